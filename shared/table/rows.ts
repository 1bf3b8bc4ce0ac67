import { remember, sum } from "../base/collections.ts";
import type { Day } from "../base/day.ts";
import type { ColumnSpec } from "./table.ts";

/** Row `i` holds `values[codes[i]]`. The code of a null is -1. */
export interface Texts {
  values: string[];
  codes: Int32Array;
}

/**
 * Integers have 64 bits, and `NO_INTEGER` for null. All other numbers are doubles with NaN for null: a date counts days
 * since 1970, a timestamp milliseconds, and true is 1.
 */
export type Column = Float64Array | BigInt64Array | Texts;

export const NO_INTEGER: bigint = -(2n ** 63n);

/** Typed columns of equal length. A slice's rows leave out the symbol and the session, since it has only one of each. */
export type Rows = Record<string, Column>;

/** Those of some `Rows` that are doubles. */
export type Numbers = Record<string, Float64Array>;

export function makeRows<C extends Column>(
  columns: readonly ColumnSpec[],
  column: (spec: ColumnSpec) => C,
): Record<string, C> {
  const rows: Record<string, C> = {};
  for (const spec of columns) rows[spec.name] = column(spec);
  return rows;
}

export function arrayOf(column: Column): Float64Array | BigInt64Array | Int32Array {
  return "codes" in column ? column.codes : column;
}

export function countOf(rows: Rows): number {
  const [first] = Object.values(rows);
  return first ? arrayOf(first).length : 0;
}

/** A column of eight-byte values as their 32-bit halves, the low one first. That is many times quicker than BigInts. */
export function halvesOf(column: Float64Array | BigInt64Array): Int32Array {
  return new Int32Array(column.buffer, column.byteOffset, column.length * 2);
}

const HALF = 2 ** 32;
/** To multiply by it is exact, and quicker than to divide. */
const PER_HALF = 2 ** -32;
const NULL_HALF = -(2 ** 31);

export function isNullInteger(halves: Int32Array, row: number): boolean {
  return halves[2 * row + 1] === NULL_HALF && halves[2 * row] === 0;
}

/** Rounded beyond 2^53. */
export function integersAsDoubles(integers: BigInt64Array, doubles = new Float64Array(integers.length)): Float64Array {
  const halves = halvesOf(integers);
  for (let i = 0; i < doubles.length; i++) {
    doubles[i] = isNullInteger(halves, i) ? Number.NaN : halves[2 * i + 1]! * HALF + (halves[2 * i]! >>> 0);
  }
  return doubles;
}

/** Sets a row to the nanoseconds of a whole number of milliseconds and `nanos` more, without rounding. */
export function setNanoseconds(halves: Int32Array, row: number, milliseconds: number, nanos: number): void {
  const high = Math.floor(milliseconds * PER_HALF);
  const low = (milliseconds - high * HALF) * 1e6 + nanos;
  halves[2 * row] = low;
  halves[2 * row + 1] = Number.isNaN(low) ? NULL_HALF : high * 1e6 + Math.floor(low * PER_HALF);
}

/** Whether a row's nanoseconds are those of a whole number of milliseconds, and less than one more. */
export function isWithinMillisecond(halves: Int32Array, row: number, milliseconds: number): boolean {
  const high = Math.floor(milliseconds * PER_HALF);
  const nanos =
    (halves[2 * row + 1]! - high * 1e6) * HALF + (halves[2 * row]! >>> 0) - (milliseconds - high * HALF) * 1e6;
  return nanos >= 0 && nanos < 1e6;
}

/** Builds a column of text from its values. */
export function textsOf(cells: (string | null)[]): Texts {
  const known = new Map<string, number>();
  const codes = Int32Array.from(cells, (cell) => (cell === null ? -1 : remember(known, cell, () => known.size)));
  return { values: [...known.keys()], codes };
}

/** The rows of one symbol in one session. */
export interface Slice {
  symbol: string;
  session: Day;
  /** Tells apart the slices of one symbol and session, such as a split and a dividend on one day. Otherwise 0. */
  topic: number;
  rows: number;
}

/** `rows` rows of `values`, from `start`. */
export interface Stretch {
  values: Rows;
  start: number;
  rows: number;
}

/** Adds rows to a list of stretches, as part of the last if they follow it. */
export function addStretch(stretches: Stretch[], values: Rows, start: number, rows: number): void {
  const last = stretches.length === 0 ? undefined : stretches[stretches.length - 1];
  if (last?.values === values && last.start + last.rows === start) last.rows += rows;
  else stretches.push({ values, start, rows });
}

export function sliceColumn(column: Column, from: number, to: number): Column {
  return "codes" in column ? { ...column, codes: column.codes.subarray(from, to) } : column.subarray(from, to);
}

/** The stretches as one set of columns. Unless `copy` is set, rows that already follow each other stay where they are. */
export function joinStretches(columns: readonly ColumnSpec[], stretches: Stretch[], { copy = false } = {}): Rows {
  const merged: Stretch[] = [];
  for (const { values, start, rows } of stretches) addStretch(merged, values, start, rows);
  const rows = sum(merged, (stretch) => stretch.rows);
  return makeRows(columns, ({ name, type }): Column => {
    if (merged.length === 1 && !copy)
      return sliceColumn(merged[0]!.values[name]!, merged[0]!.start, merged[0]!.start + rows);
    if (type === "text") return joinTexts(merged, name, rows);
    return type === "integer" ? joinIntegers(merged, name, rows) : joinDoubles(merged, name, new Float64Array(rows));
  });
}

/** Below this, a loop is quicker than making a view to copy from. */
const SHORT = 100;

export function joinDoubles(stretches: Stretch[], name: string, joined: Float64Array): Float64Array {
  let at = 0;
  for (const { values, start, rows } of stretches) {
    const source = values[name] as Float64Array;
    if (rows >= SHORT) joined.set(source.subarray(start, start + rows), at);
    else for (let i = 0; i < rows; i++) joined[at + i] = source[start + i]!;
    at += rows;
  }
  return joined;
}

function joinIntegers(stretches: Stretch[], name: string, length: number): BigInt64Array {
  const joined = new BigInt64Array(length);
  let at = 0;
  for (const { values, start, rows } of stretches) {
    joined.set((values[name] as BigInt64Array).subarray(start, start + rows), at);
    at += rows;
  }
  return joined;
}

/** The result lists only the values that occur. */
export function joinTexts(stretches: Stretch[], name: string, length: number): Texts {
  const known = new Map<string, number>();
  const joined = new Int32Array(length);
  let at = 0;
  for (const stretch of stretches) {
    const { values, codes } = stretch.values[name] as Texts;
    let [old, code] = [-1, -1];
    for (let i = stretch.start; i < stretch.start + stretch.rows; i++) {
      if (codes[i] !== old) {
        old = codes[i]!;
        code = old < 0 ? -1 : (known.get(values[old]!) ?? remember(known, values[old]!, () => known.size));
      }
      joined[at++] = code;
    }
  }
  return { values: [...known.keys()], codes: joined };
}

export function rowsIn(slices: { rows: number }[]): number {
  let total = 0;
  for (const { rows } of slices) total += rows;
  return total;
}
