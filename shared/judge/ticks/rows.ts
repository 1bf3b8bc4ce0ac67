/** What the judges of trades, quotes and a book's events have in common. */

import { remember } from "../../base/collections.ts";
import { halvesOf, setNanoseconds } from "../../table/rows.ts";
import { UNPACK } from "../prices/members.ts";
import { FLAG, type RowRule } from "../prices/row-rules.ts";
import type { PriceDataset } from "../prices/settings.ts";
import type { InOrder } from "../prices/slicing.ts";

type Chunk = InOrder<PriceDataset>;

/** `seq` keeps the order that the times, and then the file, gave. */
export function timesOfTicks(chunk: Chunk): { ts: Float64Array; ts_ns: BigInt64Array; seq: BigInt64Array } {
  const { room, ts } = chunk;
  const times = {
    ts: room.take(Float64Array, ts.length),
    ts_ns: room.take(BigInt64Array, ts.length),
    seq: room.take(BigInt64Array, ts.length),
  };
  fillTimes(chunk, times.ts, halvesOf(times.ts_ns), halvesOf(times.seq));
  return times;
}

function fillTimes(chunk: Chunk, floored: Float64Array, exact: Int32Array, seq: Int32Array): void {
  const [{ ts, symbol, session }, nanos] = [chunk, chunk.nanos("ts")];
  for (let i = 0, from = 0; i < ts.length; i++) {
    const time = Math.floor(ts[i]!);
    floored[i] = time;
    setNanoseconds(exact, i, time, nanos[i]!);
    if (symbol[i] !== symbol[from] || session[i] !== session[from]) from = i;
    seq[2 * i] = i - from;
  }
}

export function forEachSliceOf({ symbol, session }: Chunk, visit: (from: number, to: number) => void): void {
  for (let from = 0, to = 0; from < symbol.length; from = to) {
    while (to < symbol.length && symbol[to] === symbol[from] && session[to] === session[from]) to++;
    visit(from, to);
  }
}

/** Gives each row of a slice that has no price the last one before it, and the first rows the first. */
export function fillPrices(price: Float64Array, from: number, to: number): void {
  let first = from;
  while (first < to && Number.isNaN(price[first])) first++;
  if (first === to) return;
  price.fill(price[first]!, from, first);
  for (let i = first + 1; i < to; i++) if (Number.isNaN(price[i])) price[i] = price[i - 1]!;
}

/** For the rows that `repeatFlagger` flags. */
export function inTwoMembers(rowName: string): RowRule {
  const what = "that another member of the zip has too";
  return {
    rule: "ambiguous-boundary",
    flag: FLAG.own,
    names: [`${rowName} ${what}`, `${rowName}s ${what}`],
    remedy: () =>
      `If the members overlap, ${UNPACK}: files count such ${rowName}s once. If not, run barlake accept --boundary cut.`,
  };
}

/** A zip's members are read as one file, so a row that two of them have would load twice. Undefined for other files. */
export function repeatFlagger(
  { decoded, rows, flags, ts }: Chunk,
  exact: BigInt64Array,
  columns: (Float64Array | BigInt64Array | Int32Array)[],
): ((from: number, to: number) => void) | undefined {
  const { memberOf, lines } = decoded;
  if (!memberOf) return undefined;
  const memberAt = (i: number): number => memberOf(lines[rows[i]!]!);
  return (from, to) => {
    for (let start = from, end = from + 1; start < to; start = end++) {
      while (end < to && ts[end] === ts[start]) end++;
      let other = start + 1;
      while (other < end && memberAt(other) === memberAt(start)) other++;
      if (other === end) continue;
      const holders = new Map<string, number>();
      for (let i = start; i < end; i++) {
        const holder = remember(holders, `${exact[i]}/${columns.map((column) => column[i])}`, () => memberAt(i));
        if (holder !== memberAt(i)) flags[i]! |= FLAG.own;
      }
    }
  };
}
