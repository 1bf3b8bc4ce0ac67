/** What is noted of a slice for the rules that do not see its rows. */

import type { Day } from "../../base/day.ts";
import { DAY } from "../../base/day.ts";
import { fingerprint } from "../../base/hash.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { SliceVersion, Times } from "../../dataset/provenance.ts";
import { areCutToMinutes } from "./coarse-times.ts";
import { farFrom, smallestFactor } from "./levels.ts";
import { lullsIn } from "./lulls.ts";
import type { SlicedFile } from "./row-rules.ts";
import type { PriceDataset } from "./settings.ts";
import type { RowJudge } from "./slice-rules.ts";

export function summarise(
  { dataset, dated, ts }: SlicedFile,
  { price, volume, sizes, values }: RowJudge,
  session: Day,
  from: number,
  to: number,
): Pick<SliceVersion, "level" | "volume" | "opening" | "shape" | "times"> {
  let total = 0;
  for (let i = from; i < to; i++) total += volume[i]!;
  const [opening, level] = [Math.fround(price[from]!), Math.fround(price[to - 1]!)];
  const jumps = opening < Infinity && farFrom(opening, level, smallestFactor(dataset.rules)) !== 0;
  const times = dated ? undefined : timesOf(dataset, ts.subarray(from, to), session);
  const printFrom = (row: number, beyond: number): number | undefined => printOfMoves(ts, price, volume, row, beyond);
  const tail = times && printFrom(to - 1, from - 1);
  // It fits the 24 bits of a float.
  const shape = dated ? dataset.kind.ranged?.shape(values, from) : tail && 1 + (tail % 2 ** 24);
  const head = times && printFrom(from, to);
  if (head) times.head = head;
  const halfway = head ? halfwayIn(dataset, session, ts.subarray(from, to)) : 0;
  const middle = halfway > 0 && printFrom(from + halfway, to);
  if (middle) times!.middle = middle;
  const size = times && sizes && meanOf(sizes, from, to);
  if (size) times.size = size;
  return { level, volume: Math.fround(total), shape, times, ...(jumps && { opening }) };
}

/** The first row from the middle of the session's hours on, or 0 unless there are rows on both sides. */
function halfwayIn({ calendar }: PriceDataset, session: Day, ts: Float64Array): number {
  const hours = sessionOn(calendar, session);
  const middle = hours ? (hours.open + hours.close) / 2 : -Infinity;
  let row = 0;
  while (row < ts.length && ts[row]! < middle) row++;
  return row < ts.length ? row : 0;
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
  if (areCutToMinutes(ts)) times.inMinutes = true;
  const hours = dataset.settings.extendedHours === "keep" && sessionOn(dataset.calendar, session);
  if (!hours) return times;
  let [early, late] = [0, 0];
  while (ts[early]! < hours.open) early++;
  while (ts[end - late]! >= hours.close) late++;
  if (early + late > 0) times.outside = [early, late];
  return times;
}

/** So many moves of the price stand for a stretch of a slice. */
const MOVES = { most: 12, fewest: 4 };
const sample = new Float64Array(4 * MOVES.most);
const sampleWords = [new Int32Array(sample.buffer)];

/**
 * A fingerprint of the rows from `end` towards `beyond`, without their date. A vendor's day may start anywhere in a
 * session, so one that comes again repeats only an end of it. Rows of one time, as a book's snapshot has, are no moves.
 */
function printOfMoves(
  ts: Float64Array,
  price: Float64Array,
  volume: Float64Array,
  end: number,
  beyond: number,
): number | undefined {
  const step = Math.sign(beyond - end);
  let length = 0;
  for (let i = end + step, last = end; i !== beyond && length < sample.length; i += step) {
    if ((price[i] || 0) === (price[last] || 0) || ts[i] === ts[last]) continue;
    sample[length++] = price[i] || 0;
    sample[length++] = volume[i] || 0;
    sample[length++] = ts[i]! - ts[end]! || 0;
    sample[length++] = i - end;
    last = i;
  }
  return length < 4 * MOVES.fewest ? undefined : fingerprint(sampleWords, 0, length);
}
