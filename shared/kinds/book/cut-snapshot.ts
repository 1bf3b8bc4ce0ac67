/** A file may be cut within a snapshot. The `clear` that its second half was given would then undo the first. */

import type { Piece } from "../../dataset/kind.ts";
import { countOf, type Rows, sliceColumn } from "../../table/rows.ts";
import { ACTION } from "./events.ts";
import { LONGEST_PAUSE, Snapshots } from "./snapshots.ts";
import { eventsOf } from "./stored.ts";

type Times = Record<"ts" | "unfinished", Float64Array>;

/** The pieces, less each first row that is such a `clear`. */
export function withWholeSnapshots(pieces: Piece[]): Piece[] {
  const cuts = new Map<Piece, Piece>();
  for (const piece of pieces) {
    const before = pieces.filter((other) => other !== piece && isContinued(other.rows, piece.rows));
    if (before.length === 1) cuts.set(before[0]!, piece);
  }
  const seconds = new Set(cuts.values());
  return pieces.map((piece) => {
    const rows = seconds.has(piece) ? between(piece.rows, 1, countOf(piece.rows)) : piece.rows;
    if (!cuts.has(piece)) return { ...piece, rows };
    const unfinished = (rows.unfinished as Float64Array).with(-1, 1);
    return { ...piece, rows: { ...rows, unfinished } };
  });
}

function isContinued(first: Rows, second: Rows): boolean {
  const [before, after] = [first.ts_ns as BigInt64Array, second.ts_ns as BigInt64Array];
  if (before.at(-1)! < after[0]!) return takesUp(first, second);
  if (before.at(-1) !== after[0] || after.at(-1) === after[0]) return false;
  const [own, other] = [snapshotAt(first, after[0]!), snapshotAt(second, after[0]!)];
  // A snapshot that starts again names the same orders or levels.
  return !!own && !!other && other.size > 0 && ![...other].some((key) => own.has(key));
}

/** Whether the second starts a little later with rows that, in one file, would have gone on with the first's last snapshot. */
function takesUp(first: Rows, second: Rows): boolean {
  const [{ ts, unfinished }, next] = [first as Times, second as Times];
  if (next.ts[0]! - ts.at(-1)! > LONGEST_PAUSE || !next.unfinished[0] || next.ts.length < 2) return false;
  let from = ts.length - 1;
  while (unfinished[from - 1]) from--;
  const [tail, head] = [eventsOf(between(first, from, ts.length)), eventsOf(between(second, 0, 2))];
  if (tail.action[0] !== ACTION.clear || head.action[0] !== ACTION.clear || tail.action.length < 2) return false;
  const snapshots = new Snapshots();
  const starts = ({ action, side, price }: typeof tail, i: number, time: number, slack: number): boolean =>
    snapshots.starts(0, time, side[i]!, price[i]!, action[i] === ACTION.add, slack);
  for (let i = 1; i < tail.action.length; i++) starts(tail, i, ts[from + i]!, LONGEST_PAUSE);
  return !starts(head, 1, next.ts[1]!, -1);
}

function between(rows: Rows, from: number, to: number): Rows {
  return Object.fromEntries(Object.entries(rows).map(([name, column]) => [name, sliceColumn(column, from, to)]));
}

/** The orders or levels of the rows at one time, if those start with a `clear`. */
function snapshotAt(rows: Rows, time: bigint): Set<string> | undefined {
  const times = rows.ts_ns as BigInt64Array;
  const own = between(rows, times.indexOf(time), times.lastIndexOf(time) + 1);
  const { action, side, price, order } = eventsOf(own);
  if (action[0] !== ACTION.clear) return undefined;
  const keys = new Set<string>();
  for (let i = 1; i < countOf(own) && (action[i] === ACTION.add || action[i] === ACTION.set); i++)
    keys.add(action[i] === ACTION.add ? `${order[i]}` : `${side[i]}/${price[i]}`);
  return keys;
}
