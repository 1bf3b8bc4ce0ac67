/** What holds of any stored table of ticks: trades, quotes or a book's events. */

import type { Day } from "../../base/day.ts";
import type { Calendar } from "../../calendar/types.ts";
import type { Dataset, SourcedKind } from "../../dataset/kind.ts";
import { halvesOf, isWithinMillisecond, type Rows } from "../../table/rows.ts";
import { faultOfTimes } from "../prices/kind.ts";
import { dayAhead } from "../prices/overnight.ts";

/** The columns that every such table starts with. */
export const TICK_COLUMNS = { symbol: "text", ts: "timestamp", ts_ns: "integer", seq: "integer" } as const;

/** The output contract of the times and `seq`. `faultOfValues` is that of the kind's own columns. */
export function tickContract(
  dataset: Dataset,
  rows: Rows,
  dayAt: (time: number) => Day,
  faultOfValues: (from: number, to: number, strict: boolean) => string | undefined,
): ReturnType<SourcedKind["contract"]> {
  const ts = rows.ts as Float64Array;
  const seq = halvesOf(rows.seq as BigInt64Array);
  const exact = rows.ts_ns && halvesOf(rows.ts_ns as BigInt64Array);
  return (session, from, to, strict) => {
    if (!goForwards(ts, from, to)) return "has times that go back";
    if (exact && !agree(ts, exact, from, to)) return `has two times for one ${dataset.kind.rowName}`;
    if (!countUp(seq, from, to)) return "is not numbered in order";
    return faultOfValues(from, to, strict) ?? faultOfTimes(dataset, session, ts[from]!, ts[to - 1]!, dayAt);
  };
}

/** In whole milliseconds. */
function goForwards(ts: Float64Array, from: number, to: number): boolean {
  for (let i = from, last = -Infinity; i < to; last = ts[i++]!) {
    if (!(ts[i]! >= last && ts[i]! - Math.floor(ts[i]!) === 0)) return false;
  }
  return true;
}

function agree(ts: Float64Array, exact: Int32Array, from: number, to: number): boolean {
  for (let i = from; i < to; i++) if (!isWithinMillisecond(exact, i, ts[i]!)) return false;
  return true;
}

function countUp(seq: Int32Array, from: number, to: number): boolean {
  for (let i = from; i < to; i++) if (seq[2 * i] !== i - from || seq[2 * i + 1] !== 0) return false;
  return true;
}

/** Gives the session of a quote or an order by its time. */
export function withPreOpen(calendar: Calendar): (time: number) => Day {
  return (time) => dayAhead(calendar, calendar.dayAt(time));
}
