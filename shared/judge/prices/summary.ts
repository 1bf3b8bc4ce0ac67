/** What is noted of a slice for the rules that do not see its rows. */

import type { Day } from "../../base/day.ts";
import { DAY } from "../../base/day.ts";
import { fingerprint } from "../../base/hash.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { SliceVersion, Times } from "../../dataset/provenance.ts";
import { farFrom, smallestFactor } from "./levels.ts";
import { lullsIn } from "./lulls.ts";
import type { SlicedFile } from "./row-rules.ts";
import type { PriceDataset } from "./settings.ts";
import type { RowJudge } from "./slice-rules.ts";

export function summarise(
  { dataset, dated, ts }: SlicedFile,
  { price, volume, sizes }: RowJudge,
  session: Day,
  from: number,
  to: number,
): Pick<SliceVersion, "level" | "volume" | "opening" | "times"> {
  let total = 0;
  for (let i = from; i < to; i++) total += volume[i]!;
  const [opening, level] = [Math.fround(price[from]!), Math.fround(price[to - 1]!)];
  const jumps = opening < Infinity && farFrom(opening, level, smallestFactor(dataset.rules)) !== 0;
  const times = dated ? undefined : timesOf(dataset, ts.subarray(from, to), session);
  const shape = times && shapeOf(price, from, to, times.last - times.first);
  if (shape) times.shape = shape;
  const size = times && sizes && meanOf(sizes, from, to);
  if (size) times.size = size;
  return { level, volume: Math.fround(total), times, ...(jumps && { opening }) };
}

/** An empty side counts as 0. */
function meanOf(sizes: Float64Array, from: number, to: number): number {
  let total = 0;
  for (let i = from; i < to; i++) total += sizes[i] || 0;
  return Math.fround(total / (to - from));
}

/** Rows of the wrong session may be years off, and the manifest has 32 bits for a time. */
const FURTHEST = 7 * DAY;

/** Rows whose time is unreadable come last, and may be of any. */
function timesOf(dataset: PriceDataset, ts: Float64Array, session: Day): Times {
  const since = (time: number): number => Math.max(-FURTHEST, Math.min(FURTHEST, Math.floor(time) - session * DAY));
  const end = ts.findLastIndex((time) => !Number.isNaN(time));
  if (end < 0) return { first: -FURTHEST, last: FURTHEST, atLast: 1, wait: 0 };
  let atLast = 1;
  while (Math.floor(ts[end - atLast]!) === Math.floor(ts[end]!)) atLast++;
  const times: Times = { first: since(ts[0]!), last: since(ts[end]!), atLast, ...lullsIn(dataset, session, ts) };
  const hours = dataset.settings.extendedHours === "keep" && sessionOn(dataset.calendar, session);
  if (!hours) return times;
  let [early, late] = [0, 0];
  while (ts[early]! < hours.open) early++;
  while (ts[end - late]! >= hours.close) late++;
  if (early + late > 0) times.outside = [early, late];
  return times;
}

/** So many prices, evenly spread, stand for a slice's, if they move so many times. */
const SAMPLE = { prices: 32, moves: 4 };
const sample = new Float64Array(SAMPLE.prices + 1);
const sampleWords = [new Int32Array(sample.buffer)];

/** It fits the 24 bits of a float. `length` is the time from the first row to the last. */
function shapeOf(price: Float64Array, from: number, to: number, length: number): number | undefined {
  const taken = Math.min(SAMPLE.prices, to - from);
  let moves = 0;
  for (let i = 0; i < taken; i++) {
    sample[i] = price[from + Math.floor((i * (to - from)) / taken)] || 0;
    if (i > 0 && sample[i] !== sample[i - 1]) moves++;
  }
  sample[taken] = length;
  return moves < SAMPLE.moves ? undefined : 1 + (fingerprint(sampleWords, 0, taken + 1) % 2 ** 24);
}
