import { FATE, type Placed } from "./place.ts";

export interface Ordered {
  /** The rows that are part of a slice, by symbol, session and time. */
  rows: Uint32Array;
  /** By row of the file: 1 where it runs against the direction of its symbol's other rows. */
  disordered: Uint8Array;
}

/** Oldest first and newest first are both ordinary, with symbols apart or interleaved. */
export function orderRows(placed: Placed): Ordered {
  const { symbol, fate } = placed;
  const starts = new Uint32Array(placed.symbols.length + 1);
  for (let row = 0; row < fate.length; row++) if (fate[row]! <= FATE.wrongSession) starts[symbol[row]! + 1]!++;
  for (let rank = 1; rank < starts.length; rank++) starts[rank]! += starts[rank - 1]!;
  const rows = new Uint32Array(starts.at(-1)!);
  const next = starts.slice();
  for (let row = 0; row < fate.length; row++) if (fate[row]! <= FATE.wrongSession) rows[next[symbol[row]!]!++] = row;

  const disordered = new Uint8Array(fate.length);
  for (let rank = 0; rank < placed.symbols.length; rank++) {
    orderSymbol(rows.subarray(starts[rank], starts[rank + 1]), placed, disordered);
  }
  return { rows, disordered };
}

function orderSymbol(rows: Uint32Array, { ts, session, fate }: Placed, disordered: Uint8Array): void {
  let [up, down, level] = [0, 0, 0];
  for (let i = 1; i < rows.length; i++) {
    const step = ts[rows[i]!]! - ts[rows[i - 1]!]!;
    const days = session[rows[i]!]! - session[rows[i - 1]!]!;
    if (step === 0 && days === 0) level++;
    else if (step > 0 && days >= 0) up++;
    else if (step < 0 && days <= 0) down++;
  }
  if (up + level >= rows.length - 1) return;
  if (down + level === rows.length - 1) {
    rows.reverse();
    return;
  }
  const timed = rows.filter((row) => fate[row] === FATE.sliced && !Number.isNaN(ts[row]));
  flagDisorder(down > up ? timed.reverse() : timed, ts, disordered);
  const timeOf = (row: number): number => (Number.isNaN(ts[row]) ? Number.MAX_VALUE : ts[row]!);
  rows.sort((a, b) => session[a]! - session[b]! || timeOf(a) - timeOf(b) || a - b);
}

/** At each step back, blames the row whose absence would mend it, or both, so that one stray row costs one slice. */
function flagDisorder(rows: Uint32Array, ts: Float64Array, disordered: Uint8Array): void {
  // Feeds interleave trades within a millisecond. Those are sorted, and are no fault.
  const at = (i: number): number => (i < 0 ? -Infinity : i >= rows.length ? Infinity : Math.floor(ts[rows[i]!]!));
  for (let i = 1; i < rows.length; i++) {
    if (at(i) >= at(i - 1)) continue;
    const firstIsStray = at(i - 2) <= at(i);
    const secondIsStray = at(i - 1) <= at(i + 1);
    if (firstIsStray || !secondIsStray) disordered[rows[i - 1]!] = 1;
    if (secondIsStray || !firstIsStray) disordered[rows[i]!] = 1;
  }
}
