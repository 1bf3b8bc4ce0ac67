/**
 * Typed columns as an Arrow IPC stream, which is how parquet-wasm takes them. apache-arrow encodes only the schema.
 * The rows are written straight into one buffer, because building that library's tables takes longer than decoding a
 * small vendor file, and copies a large one three times.
 */

import * as arrow from "apache-arrow";
import { remember, sum } from "../base/collections.ts";
import type { Stretch, Texts } from "./rows.ts";
import { halvesOf, isNullInteger, NO_INTEGER, sliceColumn } from "./rows.ts";
import type { ColumnSpec } from "./table.ts";

const TYPES: Record<ColumnSpec["type"], arrow.DataType> = {
  text: new arrow.Utf8(),
  date: new arrow.DateDay(),
  timestamp: new arrow.TimestampMillisecond("UTC"),
  integer: new arrow.Int64(),
  boolean: new arrow.Bool(),
  double: new arrow.Float64(),
};

const schemas = new Map<string, Uint8Array>();

function schemaMessage(columns: ColumnSpec[]): Uint8Array {
  return remember(schemas, JSON.stringify(columns.map(({ name, type }) => [name, type])), () => {
    const schema = new arrow.Schema(columns.map(({ name, type }) => new arrow.Field(name, TYPES[type], true)));
    const stream = Buffer.from(arrow.tableToIPC(new arrow.Table(schema), "stream"));
    return stream.subarray(0, PREFIX + stream.readInt32LE(4));
  });
}

/** Each message starts with four bytes of ones and its length. */
const PREFIX = 8;

/** One of a column's buffers: its size, and how to fill it where it lies. */
type ArrowBuffer = [bytes: number, fill: (buffer: ArrayBuffer, at: number) => void];

/** `room` gives the memory, which need not be clean. */
export function arrowStream(
  columns: ColumnSpec[],
  stretches: Stretch[],
  room = (bytes: number): Uint8Array<ArrayBuffer> => new Uint8Array(bytes),
): Uint8Array<ArrayBuffer> {
  const rows = sum(stretches, (stretch) => stretch.rows);
  const encoded = columns.map(({ name, type }) => {
    const pieces = stretches.map(({ values, start, rows }) => sliceColumn(values[name]!, start, start + rows));
    if (type === "text") return encodeTexts(pieces as Texts[], rows);
    return type === "integer"
      ? encodeIntegers(pieces as BigInt64Array[], rows)
      : encodeDoubles(type, pieces as Float64Array[], rows);
  });
  const buffers = encoded.flatMap((column) => column.buffers);
  const offsets = [0];
  for (const [bytes] of buffers) offsets.push(offsets.at(-1)! + Math.ceil(bytes / 8) * 8);
  const bodyLength = offsets.at(-1)!;
  const nodes = encoded.flatMap(({ nulls }) => [rows, nulls]);
  const places = buffers.flatMap(([bytes], i) => [offsets[i]!, bytes]);

  const [schema, header] = [schemaMessage(columns), batchMessage(rows, nodes, places, bodyLength)];
  const body = schema.length + header.byteLength;
  const stream = room(body + bodyLength + PREFIX);
  stream.set(schema);
  stream.set(new Uint8Array(header.buffer), schema.length);
  for (const [i, [, fill]] of buffers.entries()) fill(stream.buffer, body + offsets[i]!);
  return stream.fill(0, body + bodyLength).fill(0xff, body + bodyLength, body + bodyLength + 4);
}

/** The flatbuffer of a Message that holds a RecordBatch (Message.fbs in Arrow's format), as 32-bit words. */
function batchMessage(rows: number, nodes: number[], buffers: number[], bodyLength: number): Int32Array {
  const pair = (low: number, high: number): number => low | (high << 16);
  const longs = (values: number[]): number[] => values.flatMap((value) => [value, Math.floor(value / 2 ** 32)]);
  const [V5, RECORD_BATCH] = [4, 3];
  // biome-ignore format: a line for each table
  const words = [
    16, // where the Message starts
    pair(12, 24), pair(4, 6), pair(8, 16), // its vtable: sizes, then where version, type, header and bodyLength lie
    12, pair(V5, RECORD_BATCH), 32, 0, ...longs([bodyLength]),
    pair(10, 24), pair(16, 4), 8, 0, // the RecordBatch's vtable: sizes, then length, nodes and buffers
    16, 24, 28 + 8 * nodes.length, 0, ...longs([rows]),
    0, nodes.length / 2, ...longs(nodes),
    0, buffers.length / 2, ...longs(buffers),
  ];
  return Int32Array.from([-1, 4 * words.length, ...words]);
}

interface Encoded {
  nulls: number;
  buffers: ArrowBuffer[];
}

const ALL_VALID: ArrowBuffer = [0, () => {}];

/** A bit for each row of the pieces. */
function bits<P extends { length: number }>(
  pieces: P[],
  rows: number,
  isSet: (piece: P, i: number) => boolean,
): ArrowBuffer {
  const fill = (buffer: ArrayBuffer, at: number): void => {
    const bytes = new Uint8Array(buffer, at, Math.ceil(rows / 8)).fill(0);
    let row = 0;
    for (const piece of pieces) {
      for (let i = 0; i < piece.length; i++, row++) if (isSet(piece, i)) bytes[row >> 3]! |= 1 << (row & 7);
    }
  };
  return [Math.ceil(rows / 8), fill];
}

/** A buffer with `width` bytes for each row, which `fill` is given piece by piece. */
function fixed<P extends { length: number }>(
  pieces: P[],
  rows: number,
  width: number,
  fill: (piece: P, buffer: ArrayBuffer, at: number) => void,
): ArrowBuffer {
  const fillAll = (buffer: ArrayBuffer, start: number): void => {
    let at = start;
    for (const piece of pieces) {
      fill(piece, buffer, at);
      at += width * piece.length;
    }
  };
  return [width * rows, fillAll];
}

function countNaNs(values: Float64Array): number {
  let nulls = 0;
  for (let row = 0; row < values.length; row++) if (Number.isNaN(values[row])) nulls++;
  return nulls;
}

function encodeDoubles(type: ColumnSpec["type"], pieces: Float64Array[], rows: number): Encoded {
  const nulls = sum(pieces, countNaNs);
  const valid = nulls === 0 ? ALL_VALID : bits(pieces, rows, (piece, i) => !Number.isNaN(piece[i]));
  const data = (): ArrowBuffer => {
    if (type === "boolean") return bits(pieces, rows, (piece, i) => Boolean(piece[i]));
    if (type === "date")
      return fixed(pieces, rows, 4, (piece, buffer, at) => new Int32Array(buffer, at, piece.length).set(piece));
    if (type === "double")
      return fixed(pieces, rows, 8, (piece, buffer, at) => new Float64Array(buffer, at, piece.length).set(piece));
    return fixed(pieces, rows, 8, (piece, buffer, at) => setInt64(new Int32Array(buffer, at, 2 * piece.length), piece));
  };
  return { nulls, buffers: [valid, data()] };
}

function setInt64(halves: Int32Array, values: Float64Array): void {
  for (let i = 0; i < values.length; i++) {
    halves[2 * i] = values[i]!;
    halves[2 * i + 1] = Math.floor(values[i]! / 2 ** 32);
  }
}

function countNullIntegers(values: BigInt64Array): number {
  const halves = halvesOf(values);
  let nulls = 0;
  for (let row = 0; row < values.length; row++) if (isNullInteger(halves, row)) nulls++;
  return nulls;
}

function encodeIntegers(pieces: BigInt64Array[], rows: number): Encoded {
  const nulls = sum(pieces, countNullIntegers);
  const valid = nulls === 0 ? ALL_VALID : bits(pieces, rows, (piece, i) => piece[i] !== NO_INTEGER);
  const data = fixed(pieces, rows, 8, (piece, buffer, at) => new BigInt64Array(buffer, at, piece.length).set(piece));
  return { nulls, buffers: [valid, data] };
}

/** Calls `visit` for each run of rows that hold the same value. */
function forEachRun(pieces: Texts[], visit: (value: string | undefined, rows: number) => void): void {
  for (const { values, codes } of pieces) {
    for (let from = 0, to = 0; from < codes.length; from = to) {
      const code = codes[from]!;
      while (to < codes.length && codes[to] === code) to++;
      visit(code < 0 ? undefined : values[code], to - from);
    }
  }
}

const NOT_ASCII = /[^ -~]/;

/** From this many rows on, a call that fills them is quicker than a loop. */
const LONG_RUN = 64;

function encodeTexts(pieces: Texts[], length: number): Encoded {
  let [size, nulls] = [0, 0];
  const bytesIn = (value = ""): number => (NOT_ASCII.test(value) ? Buffer.byteLength(value) : value.length);
  forEachRun(pieces, (value, rows) => {
    if (value === undefined) nulls += rows;
    size += rows * bytesIn(value);
  });
  const fillOffsets = (buffer: ArrayBuffer, at: number): void => {
    const offsets = new Int32Array(buffer, at, length + 1);
    let row = 0;
    offsets[0] = 0;
    forEachRun(pieces, (value, rows) => {
      const bytes = bytesIn(value);
      for (const end = row + rows; row < end; row++) offsets[row + 1] = offsets[row]! + bytes;
    });
  };
  const fillTexts = (buffer: ArrayBuffer, start: number): void => {
    const data = Buffer.from(buffer, start, size);
    let at = 0;
    forEachRun(pieces, (value = "", rows) => {
      const bytes = bytesIn(value);
      const end = at + rows * bytes;
      if (rows >= LONG_RUN || bytes !== value.length) data.fill(value, at, end);
      else {
        for (let i = 0; i < bytes; i++) data[at + i] = value.charCodeAt(i);
        for (let i = at + bytes; i < end; i++) data[i] = data[i - bytes]!;
      }
      at = end;
    });
  };
  const codes = pieces.map((piece) => piece.codes);
  const valid = nulls === 0 ? ALL_VALID : bits(codes, length, (piece, i) => piece[i]! >= 0);
  return { nulls, buffers: [valid, [4 * (length + 1), fillOffsets], [size, fillTexts]] };
}
