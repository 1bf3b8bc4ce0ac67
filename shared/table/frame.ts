/**
 * The one Parquet reader. It takes a file from any writer, since `check` must read what a person may have put in the lake.
 * Import it lazily: it compiles 5 MB of WebAssembly.
 */

import * as arrow from "apache-arrow";
import parquet from "parquet-wasm/node";
import { remember } from "../base/collections.ts";
import type { Content } from "../base/content.ts";
import { asBuffer, bytesOf, readInto, sizeOf } from "../base/content.ts";
import { DAY } from "../base/day.ts";
import { HELD } from "../base/limits.ts";
import type { Column, Rows, Texts } from "./rows.ts";
import { integersAsDoubles, makeRows, NO_INTEGER } from "./rows.ts";
import type { ColumnSpec } from "./table.ts";
import { ROW_GROUP } from "./table.ts";

export interface Field {
  name: string;
  /** One of the lake's types, or else Arrow's name for it. */
  type: ColumnSpec["type"] | (string & {});
  /** Of a timestamp. Null when it has none. */
  zone: string | null;
}

export interface Frame {
  rows: number;
  fields: Field[];
  /** Times in milliseconds, dates in days, true as 1. A null is NaN, as is every value of a column that is absent or is text. */
  numbers(name: string): Float64Array;
  /** A null is the empty text. */
  texts(name: string): string[];
  /** Some columns, exactly. They must be there, with these types. */
  typed(columns: ColumnSpec[]): Rows;
}

/** Throws if the bytes are not Parquet. */
export function readArrow(bytes: Uint8Array): arrow.Table {
  return arrow.tableFromIPC(parquet.readParquet(bytes, { batchSize: 65_536 }).intoIPCStream());
}

/** A file's rows as typed columns, each converted when it is first asked for. */
export function readFrame(bytes: Uint8Array): Frame {
  return frameOf(readArrow(bytes));
}

export function frameOf(table: arrow.Table): Frame {
  const [numbers, texts] = [new Map<string, Float64Array>(), new Map<string, string[]>()];
  const typed = ({ name, type }: ColumnSpec): Column => {
    const vector = table.getChild(name)!;
    return type === "text"
      ? toTexts(vector)
      : type === "integer"
        ? toIntegers(vector)
        : toNumbers(vector, table.numRows);
  };
  return {
    rows: table.numRows,
    fields: table.schema.fields.map(({ name, type }) => ({ name, type: typeName(type), zone: type.timezone ?? null })),
    numbers: (name) => remember(numbers, name, () => toNumbers(table.getChild(name), table.numRows)),
    texts: (name) => remember(texts, name, () => toStrings(table.getChild(name), table.numRows)),
    typed: (columns) => makeRows(columns, typed),
  };
}

/** A file that barlake wrote and that has been checked against its hash. Only the rows that are asked for are decoded. */
export interface ParquetRows {
  read(start: number, rows: number, columns?: string[]): Promise<arrow.Table>;
  /** All of it, a few row groups at a time. */
  tables(): AsyncIterable<arrow.Table>;
}

/** The reader would hang on a promise that rejects, so it is given the bytes of a failed read as zeros. */
function asBlob(content: Content, failures: unknown[], from = 0, to = sizeOf(content)): Blob {
  async function arrayBuffer(): Promise<ArrayBuffer> {
    const bytes = new Uint8Array(to - from);
    await readInto(content, bytes, from).catch((error) => failures.push(error));
    return bytes.buffer;
  }
  const slice = (a: number, b: number): Blob => asBlob(content, failures, from + a, from + b);
  return { size: to - from, slice, arrayBuffer } as Blob;
}

/** A file of any writer, a row group at a time. One with no rows gives an empty batch, for its columns. */
export async function* batchesOfParquet(content: Content): AsyncIterable<arrow.RecordBatch> {
  const failures: unknown[] = [];
  const file = await parquet.ParquetFile.fromFile(asBlob(content, failures));
  try {
    const groups = file.metadata().numRowGroups();
    if (groups === 0) yield* arrow.tableFromIPC(file.schema().intoIPCStream()).batches;
    for (let group = 0; group < groups; group++) {
      const found = await file.read({ rowGroups: [group], batchSize: 2 * ROW_GROUP });
      if (failures.length > 0) throw failures[0];
      yield* arrow.tableFromIPC(found.intoIPCStream()).batches;
    }
  } finally {
    file.free();
  }
}

/** `total` is the number of its rows. */
export function openParquet(content: Content, total: number): ParquetRows {
  let opened: Promise<parquet.ParquetFile> | undefined;
  let whole: Promise<arrow.Table> | undefined;
  const failures: unknown[] = [];
  async function read(start: number, rows: number, columns?: string[]): Promise<arrow.Table> {
    if (total <= ROW_GROUP) {
      whole ??= bytesOf(content).then(readArrow);
      return rows === total ? whole : (await whole).slice(start, start + rows);
    }
    opened ??= parquet.ParquetFile.fromFile(asBlob(content, failures));
    const [first, last] = [Math.floor(start / ROW_GROUP), Math.floor((start + rows - 1) / ROW_GROUP)];
    const rowGroups = Array.from({ length: last - first + 1 }, (_, i) => first + i);
    const found = await (await opened).read({ rowGroups, batchSize: ROW_GROUP, ...(columns && { columns }) });
    const table = arrow.tableFromIPC(found.intoIPCStream());
    if (failures.length > 0) throw failures[0];
    return table.slice(start - first * ROW_GROUP, start - first * ROW_GROUP + rows);
  }

  const explained: ParquetRows["read"] = (...range) =>
    read(...range).catch((error) => Promise.reject(failures[0] ?? error));
  return {
    read: explained,
    async *tables() {
      const step = Math.ceil(HELD.blockRows / ROW_GROUP) * ROW_GROUP;
      for (let start = 0; start < total; start += step) yield await explained(start, Math.min(step, total - start));
    },
  };
}

const { DataType } = arrow;

function typeName(type: arrow.DataType): Field["type"] {
  if (DataType.isDictionary(type)) return typeName(type.dictionary);
  if (DataType.isUtf8(type) || DataType.isLargeUtf8(type) || DataType.isUtf8View(type)) return "text";
  if (DataType.isTimestamp(type)) return "timestamp";
  if (DataType.isDate(type)) return "date";
  if (DataType.isBool(type)) return "boolean";
  return { Float64: "double", Int64: "integer" }[String(type)] ?? String(type);
}

/** How many of the stored units make one of ours; undefined if the values are not plain numbers. */
function unitsOf(type: arrow.DataType): number | undefined {
  if (DataType.isTimestamp(type)) return 1000 ** (type.unit - arrow.TimeUnit.MILLISECOND);
  if (DataType.isDate(type)) return type.unit === arrow.DateUnit.DAY ? 1 : DAY;
  return DataType.isInt(type) || DataType.isFloat(type) ? 1 : undefined;
}

function toNumbers(vector: arrow.Vector | null, rows: number): Float64Array {
  if (vector && DataType.isBool(vector.type)) return toFlags(vector);
  const units = vector && unitsOf(vector.type);
  if (!units) return new Float64Array(rows).fill(Number.NaN);
  const [first, second] = vector.data;
  if (first?.values instanceof Float64Array && !second && first.nullCount === 0) return first.values.subarray(0, rows);
  const column = new Float64Array(rows);
  let at = 0;
  for (const chunk of vector.data) {
    const { values, length, nullCount } = chunk;
    const own = column.subarray(at, at + length);
    if (values instanceof BigInt64Array) integersAsDoubles(values, own);
    else if (values instanceof BigUint64Array) own.set(Array.from(values.subarray(0, length), Number));
    else own.set(values.subarray(0, length));
    if (units !== 1) for (let i = 0; i < length; i++) own[i]! /= units;
    if (nullCount > 0) for (let i = 0; i < length; i++) if (!chunk.getValid(i)) own[i] = Number.NaN;
    at += length;
  }
  return column;
}

function toFlags(vector: arrow.Vector): Float64Array {
  const column = new Float64Array(vector.length);
  let row = 0;
  for (const chunk of vector.data) {
    const { values, offset, length } = chunk;
    for (let i = 0, bit = offset; i < length; i++, bit++)
      column[row++] = chunk.getValid(i) ? (values[bit >> 3] >> (bit & 7)) & 1 : Number.NaN;
  }
  return column;
}

function toIntegers(vector: arrow.Vector): BigInt64Array {
  const column = new BigInt64Array(vector.length);
  let at = 0;
  for (const chunk of vector.data) {
    const { values, length, nullCount } = chunk;
    column.set(values.subarray(0, length), at);
    if (nullCount > 0) for (let i = 0; i < length; i++) if (!chunk.getValid(i)) column[at + i] = NO_INTEGER;
    at += length;
  }
  return column;
}

function toStrings(vector: arrow.Vector | null, rows: number): string[] {
  if (!vector) return new Array(rows).fill("");
  if (!DataType.isUtf8(vector.type)) return Array.from(vector, (value) => String(value ?? ""));
  const { values, codes } = toTexts(vector);
  const strings = new Array<string>(rows);
  for (let i = 0; i < rows; i++) strings[i] = codes[i]! < 0 ? "" : values[codes[i]!]!;
  return strings;
}

/** A symbol repeats for many rows, so it is decoded only where its bytes change. */
function toTexts(vector: arrow.Vector): Texts {
  const known = new Map<string, number>();
  const codes = new Int32Array(vector.length);
  let row = 0;
  for (const chunk of vector.data) {
    const { valueOffsets: offsets, length, nullCount } = chunk;
    const values = asBuffer(chunk.values);
    for (let i = 0, code = -1; i < length; i++) {
      const from = offsets[i];
      const size = offsets[i + 1] - from;
      let same = i > 0 && size === from - offsets[i - 1];
      for (let k = 0; same && k < size; k++) same = values[from + k] === values[from - size + k];
      if (!same) code = remember(known, values.toString("utf8", from, from + size), () => known.size);
      codes[row++] = nullCount > 0 && !chunk.getValid(i) ? -1 : code;
    }
  }
  return { values: [...known.keys()], codes };
}
