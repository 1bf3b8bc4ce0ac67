import type { Day } from "../time/day.ts";

/** The columns that differ from row to row within a slice, in their stored order. */
export const BAR_COLUMNS = ["ts", "open", "high", "low", "close", "volume"] as const;

/** Bars as typed columns of equal length. `volume` is NaN where the dataset has none. */
export type Bars = Record<(typeof BAR_COLUMNS)[number], Float64Array>;

export function makeBars(column: (name: (typeof BAR_COLUMNS)[number], index: number) => Float64Array): Bars {
  return Object.fromEntries(BAR_COLUMNS.map((name, index) => [name, column(name, index)])) as Bars;
}

/** A stretch of bars of one symbol in one session. */
export interface Slice {
  symbol: string;
  session: Day;
  rows: number;
}

/** Some rows of some bars. */
export interface Stretch {
  bars: Bars;
  start: number;
  rows: number;
}

/** Copies the stretches into `target`, one after another. Those that already follow each other are copied as one. */
export function copyStretches(stretches: Stretch[], target: Bars): void {
  let at = 0;
  for (let i = 0; i < stretches.length; ) {
    const { bars, start } = stretches[i]!;
    let end = start;
    for (; stretches[i]?.bars === bars && stretches[i]!.start === end; i++) end += stretches[i]!.rows;
    for (const name of BAR_COLUMNS) target[name].set(bars[name].subarray(start, end), at);
    at += end - start;
  }
}

/** Bars laid out in one buffer, column after column. */
export function barsIn(buffer: ArrayBufferLike, offset: number, rows: number): Bars {
  return makeBars((_, index) => new Float64Array(buffer, offset + index * rows * 8, rows));
}

export const BYTES_PER_BAR: number = BAR_COLUMNS.length * 8;
