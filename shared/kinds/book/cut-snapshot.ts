/** A file may be cut within a snapshot. The `clear` that its second half was given would then undo the first. */

import type { Piece } from "../../dataset/kind.ts";
import { countOf, type Rows, sliceColumn } from "../../table/rows.ts";
import { ACTION } from "./events.ts";
import { eventsOf } from "./stored.ts";

/** The pieces, less each first row that is such a `clear`. */
export function withWholeSnapshots(pieces: Piece[]): Piece[] {
  return pieces.map((piece) => {
    const times = piece.rows.ts_ns as BigInt64Array;
    const before = pieces.filter((other) => other !== piece && (other.rows.ts_ns as BigInt64Array).at(-1) === times[0]);
    if (before.length !== 1 || times.at(-1) === times[0]) return piece;
    const [first, second] = [before[0]!, piece].map(({ rows }) => snapshotAt(rows, times[0]!));
    // A snapshot that starts again names the same orders or levels.
    if (!first || !second || second.size === 0 || [...second].some((key) => first.has(key))) return piece;
    return { ...piece, rows: between(piece.rows, 1, times.length) };
  });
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
