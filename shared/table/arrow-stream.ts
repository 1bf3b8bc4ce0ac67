/**
 * Typed columns as an Arrow IPC stream, which is how parquet-wasm takes them. apache-arrow encodes only the schema.
 * The rows are written straight into one buffer, because building that library's tables takes longer than decoding a
 * small vendor file, and copies a large one three times.
 */

import * as arrow from "apache-arrow";
import { remember } from "../base/collections.ts";
import type { ColumnSpec } from "./table.ts";

/** The same value for `rows` rows in a row. */
export interface Run {
  value: string | null;
  rows: number;
}

export type Column =
  | { name: string; type: "text"; runs: Run[] }
  /** NaN is written as null. A date counts days since 1970, a timestamp milliseconds, and true is 1. */
  | { name: string; type: Exclude<ColumnSpec["type"], "text">; values: Float64Array };

const TYPES: Record<ColumnSpec["type"], arrow.DataType> = {
  text: new arrow.Utf8(),
  date: new arrow.DateDay(),
  timestamp: new arrow.TimestampMillisecond("UTC"),
  integer: new arrow.Int64(),
  boolean: new arrow.Bool(),
  double: new arrow.Float64(),
};

const schemas = new Map<string, Uint8Array>();

function schemaMessage(columns: Column[]): Uint8Array {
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

export function arrowStream(columns: Column[], rows: number): Uint8Array {
  const encoded = columns.map((column) =>
    column.type === "text" ? encodeTexts(column.runs, rows) : encodeNumbers(column, rows),
  );
  const buffers = encoded.flatMap((column) => column.buffers);
  const offsets = [0];
  for (const [bytes] of buffers) offsets.push(offsets.at(-1)! + Math.ceil(bytes / 8) * 8);
  const bodyLength = offsets.at(-1)!;
  const nodes = encoded.flatMap(({ nulls }) => [rows, nulls]);
  const places = buffers.flatMap(([bytes], i) => [offsets[i]!, bytes]);

  const [schema, header] = [schemaMessage(columns), batchMessage(rows, nodes, places, bodyLength)];
  const body = schema.length + header.byteLength;
  const stream = new Uint8Array(body + bodyLength + PREFIX);
  stream.set(schema);
  stream.set(new Uint8Array(header.buffer), schema.length);
  for (const [i, [, fill]] of buffers.entries()) fill(stream.buffer, body + offsets[i]!);
  return stream.fill(0xff, body + bodyLength, body + bodyLength + 4);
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

function bits(rows: number, isSet: (row: number) => boolean): ArrowBuffer {
  const fill = (buffer: ArrayBuffer, at: number): void => {
    const bytes = new Uint8Array(buffer, at);
    for (let row = 0; row < rows; row++) if (isSet(row)) bytes[row >> 3]! |= 1 << (row & 7);
  };
  return [Math.ceil(rows / 8), fill];
}

function countNulls(values: Float64Array): number {
  let nulls = 0;
  for (let row = 0; row < values.length; row++) if (Number.isNaN(values[row])) nulls++;
  return nulls;
}

function encodeNumbers({ type, values }: Exclude<Column, { type: "text" }>, rows: number): Encoded {
  const nulls = countNulls(values);
  const valid = nulls === 0 ? ALL_VALID : bits(rows, (row) => !Number.isNaN(values[row]));
  const data = (): ArrowBuffer => {
    if (type === "boolean") return bits(rows, (row) => Boolean(values[row]));
    if (type === "date") return [4 * rows, (buffer, at) => new Int32Array(buffer, at, rows).set(values)];
    if (type === "double") return [8 * rows, (buffer, at) => new Float64Array(buffer, at, rows).set(values)];
    return [8 * rows, (buffer, at) => setInt64(new Int32Array(buffer, at, 2 * rows), values)];
  };
  return { nulls, buffers: [valid, data()] };
}

/** As two 32-bit halves, which is many times quicker than a BigInt for each. */
function setInt64(halves: Int32Array, values: Float64Array): void {
  for (let i = 0; i < values.length; i++) {
    halves[2 * i] = values[i]!;
    halves[2 * i + 1] = Math.floor(values[i]! / 2 ** 32);
  }
}

function encodeTexts(runs: Run[], length: number): Encoded {
  const offsets = new Int32Array(length + 1);
  const missing = new Uint8Array(runs.some(({ value }) => value === null) ? length : 0);
  let [row, nulls] = [0, 0];
  for (const { value, rows } of runs) {
    if (value === null) {
      missing.fill(1, row, row + rows);
      nulls += rows;
    }
    const size = Buffer.byteLength(value ?? "");
    for (const end = row + rows; row < end; row++) offsets[row + 1] = offsets[row]! + size;
  }
  const fillTexts = (buffer: ArrayBuffer, at: number): void => {
    const data = Buffer.from(buffer, at);
    let first = 0;
    for (const { value, rows } of runs) {
      if (value) data.fill(value, offsets[first], offsets[first + rows]);
      first += rows;
    }
  };
  const buffers: ArrowBuffer[] = [
    nulls === 0 ? ALL_VALID : bits(length, (i) => !missing[i]),
    [offsets.byteLength, (buffer, at) => new Int32Array(buffer, at, length + 1).set(offsets)],
    [offsets[length]!, fillTexts],
  ];
  return { nulls, buffers };
}
