import { sum } from "../base/collections.ts";
import type { Day } from "../base/day.ts";

/**
 * Rows as typed columns of equal length. The symbol and the session are left out, since each slice has only one of each.
 * A null is NaN. A text is held as its `fingerprintText`, and the text itself is kept once, in its part's `texts`.
 */
export type Rows = Record<string, Float64Array>;

export function makeRows(names: readonly string[], column: (name: string, index: number) => Float64Array): Rows {
  return Object.fromEntries(names.map((name, index) => [name, column(name, index)]));
}

export function countOf(rows: Rows): number {
  return Object.values(rows)[0]?.length ?? 0;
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

/** Below this, a loop is quicker than making a view to copy from. */
const SHORT = 100;

/** Copies the stretches into `target`, one after another. */
export function copyStretches(stretches: Stretch[], target: Rows): void {
  for (const [name, column] of Object.entries(target)) {
    let at = 0;
    for (const { values, start, rows } of stretches) {
      const source = values[name]!;
      if (rows >= SHORT) column.set(source.subarray(start, start + rows), at);
      else for (let i = 0; i < rows; i++) column[at + i] = source[start + i]!;
      at += rows;
    }
  }
}

/** Rows laid out in one buffer, column after column. */
export function rowsIn(names: readonly string[], buffer: ArrayBufferLike, offset: number, rows: number): Rows {
  return makeRows(names, (_, index) => new Float64Array(buffer, offset + index * rows * 8, rows));
}

/** The stretches as one set of columns, without copying if they already are. */
export function joinStretches(names: readonly string[], stretches: Stretch[]): Rows {
  const rows = sum(stretches, (stretch) => stretch.rows);
  const merged: Stretch[] = [];
  for (const stretch of stretches) addStretch(merged, stretch.values, stretch.start, stretch.rows);
  if (merged.length === 1 && countOf(merged[0]!.values) === rows) return merged[0]!.values;
  const joined = rowsIn(names, new ArrayBuffer(rows * names.length * 8), 0, rows);
  copyStretches(merged, joined);
  return joined;
}
