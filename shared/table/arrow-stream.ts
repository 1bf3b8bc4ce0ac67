/**
 * Typed columns as an Arrow IPC stream, which is how parquet-wasm takes them. The rows are written straight into one
 * buffer: building apache-arrow's tables takes longer than decoding a small file, and copies a large one three times.
 */

import { sum } from "../base/collections.ts";
import { batchMessage, schemaMessage } from "./arrow-messages.ts";
import type { Stretch, Texts } from "./rows.ts";
import { halvesOf, isNullInteger, NO_INTEGER, sliceColumn } from "./rows.ts";
import type { ColumnSpec } from "./table.ts";

/** The stream ends with four bytes of ones and four of zeros. */
const END = 8;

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
  const stream = room(body + bodyLength + END);
  stream.set(schema);
  stream.set(header, schema.length);
  for (const [i, [, fill]] of buffers.entries()) fill(stream.buffer, body + offsets[i]!);
  return stream.fill(0, body + bodyLength).fill(0xff, body + bodyLength, body + bodyLength + 4);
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

/** Rows that hold the same value, of so many bytes. */
interface TextRun {
  value: string | undefined;
  rows: number;
  bytes: number;
}

function runsOf(pieces: Texts[]): TextRun[] {
  const runs: TextRun[] = [];
  for (const { values, codes } of pieces) {
    for (let from = 0, to = 0; from < codes.length; from = to) {
      to = endOfRun(codes, from);
      const value = codes[from]! < 0 ? undefined : values[codes[from]!]!;
      const bytes = value === undefined ? 0 : NOT_ASCII.test(value) ? Buffer.byteLength(value) : value.length;
      runs.push({ value, rows: to - from, bytes });
    }
  }
  return runs;
}

function endOfRun(codes: Int32Array, from: number): number {
  const code = codes[from];
  let to = from + 1;
  while (to < codes.length && codes[to] === code) to++;
  return to;
}

const NOT_ASCII = /[^ -~]/;

/** From this many rows on, a call that fills them is quicker than a loop. */
const LONG_RUN = 64;

function encodeTexts(pieces: Texts[], length: number): Encoded {
  const runs = runsOf(pieces);
  let [size, nulls] = [0, 0];
  for (const { value, rows, bytes } of runs) {
    if (value === undefined) nulls += rows;
    size += rows * bytes;
  }
  const codes = pieces.map((piece) => piece.codes);
  const valid = nulls === 0 ? ALL_VALID : bits(codes, length, (piece, i) => piece[i]! >= 0);
  const offsets: ArrowBuffer = [
    4 * (length + 1),
    (buffer, at) => fillOffsets(new Int32Array(buffer, at, length + 1), runs),
  ];
  return { nulls, buffers: [valid, offsets, [size, (buffer, at) => fillTexts(Buffer.from(buffer, at, size), runs)]] };
}

function fillOffsets(offsets: Int32Array, runs: TextRun[]): void {
  offsets[0] = 0;
  for (let i = 0, row = 0, offset = 0; i < runs.length; i++) {
    const { rows, bytes } = runs[i]!;
    for (const end = row + rows; row < end; offsets[++row] = offset) offset += bytes;
  }
}

function fillTexts(data: Buffer, runs: TextRun[]): void {
  for (let k = 0, at = 0; k < runs.length; k++) {
    const { value = "", rows, bytes } = runs[k]!;
    const end = at + rows * bytes;
    if (rows >= LONG_RUN || bytes !== value.length) data.fill(value, at, end);
    else {
      for (let i = 0; i < bytes; i++) data[at + i] = value.charCodeAt(i);
      for (let i = at + bytes; i < end; i++) data[i] = data[i - bytes]!;
    }
    at = end;
  }
}
