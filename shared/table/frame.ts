/**
 * The one Parquet reader. It takes a file from any writer, since `check` must read what a person may have put in the lake.
 * Import it lazily: it compiles 5 MB of WebAssembly.
 */

import * as arrow from "apache-arrow";
import parquet from "parquet-wasm/node";
import { remember } from "../base/collections.ts";
import { DAY } from "../base/day.ts";
import { fingerprintText } from "../base/hash.ts";
import type { ColumnSpec } from "./table.ts";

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
  /** Times in milliseconds and dates in days. A null is NaN, as is every value of a column that is absent or is text. */
  numbers(name: string): Float64Array;
  /** A null is the empty text. */
  texts(name: string): string[];
}

/** Throws if the bytes are not Parquet. */
export function readArrow(bytes: Uint8Array): arrow.Table {
  return arrow.tableFromIPC(parquet.readParquet(bytes, { batchSize: 65_536 }).intoIPCStream());
}

/** A file's rows as typed columns, each converted when it is first asked for. */
export function readFrame(bytes: Uint8Array): Frame {
  const table = readArrow(bytes);
  const [numbers, texts] = [new Map<string, Float64Array>(), new Map<string, string[]>()];
  return {
    rows: table.numRows,
    fields: table.schema.fields.map(({ name, type }) => ({ name, type: typeName(type), zone: type.timezone ?? null })),
    numbers: (name) => remember(numbers, name, () => toNumbers(table.getChild(name), table.numRows)),
    texts: (name) => remember(texts, name, () => toTexts(table.getChild(name), table.numRows)),
  };
}

/** Reads a file once; the result gives a column by name as `Rows` holds it, a text as its fingerprint. */
export function readNumbers(bytes: Uint8Array): (name: string) => Float64Array {
  const table = readArrow(bytes);
  return (name) => {
    const column = table.getChild(name)!;
    return typeName(column.type) === "text" ? toFingerprints(column) : toNumbers(column, table.numRows);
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
  const column = new Float64Array(rows).fill(Number.NaN);
  const units = vector && unitsOf(vector.type);
  if (!units) return column;
  let at = 0;
  for (const chunk of vector.data) {
    const { values, length, nullCount } = chunk;
    if (values instanceof Float64Array) column.set(values.subarray(0, length), at);
    else for (let i = 0; i < length; i++) column[at + i] = Number(values[i]) / units;
    if (nullCount > 0) for (let i = 0; i < length; i++) if (!chunk.getValid(i)) column[at + i] = Number.NaN;
    at += length;
  }
  return column;
}

function toTexts(vector: arrow.Vector | null, rows: number): string[] {
  if (!vector) return new Array(rows).fill("");
  if (!DataType.isUtf8(vector.type)) return Array.from(vector, (value) => String(value ?? ""));
  // A symbol repeats for many rows, so it is decoded only where its bytes change.
  const texts: string[] = [];
  const decoder = new TextDecoder();
  for (const { values, valueOffsets: offsets, length } of vector.data) {
    for (let i = 0; i < length; i++) {
      const [from, size] = [offsets[i], offsets[i + 1] - offsets[i]];
      let same = i > 0 && size === from - offsets[i - 1];
      for (let k = 0; same && k < size; k++) same = values[from + k] === values[from - size + k];
      texts.push(same ? texts[texts.length - 1]! : decoder.decode(values.subarray(from, from + size)));
    }
  }
  return texts;
}

function toFingerprints(vector: arrow.Vector): Float64Array {
  const known = new Map<string, number>();
  return Float64Array.from(vector, (text: string | null) =>
    text === null ? Number.NaN : remember(known, text, () => fingerprintText(text)),
  );
}
