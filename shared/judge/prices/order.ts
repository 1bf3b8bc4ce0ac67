import { groupBy } from "../../base/collections.ts";
import type { Room } from "../../base/room.ts";
import type { Scanned } from "../../decode/types.ts";
import type { Course } from "./course.ts";
import { FATE, type Placed } from "./place.ts";

/** Whole slices. If they are only some of one symbol's, `course` is that of all. */
export type Chunk = Placed & { course?: Course | undefined };

export interface Ordered {
  /** The rows that are part of a slice, by symbol, session and time. */
  rows: Uint32Array;
  /** None has moved, and none is left out. */
  asTheyWere: boolean;
  /** The rows that run against the direction of their symbol's other rows. */
  disordered: number[];
}

/** The rows that are part of a slice, symbol by symbol in the order of `ids`, and how many each symbol has. */
function groupBySymbol(placed: Placed, ids: number[], room: Room): { rows: Uint32Array; counts: Uint32Array } {
  const { symbol, fate } = placed;
  const { counts, next, total } = countBySymbol(placed, ids);
  const rows = room.take(Uint32Array, total);
  for (let row = 0; row < fate.length; row++) if (fate[row]! <= FATE.wrongSession) rows[next[symbol[row]!]!++] = row;
  return { rows, counts };
}

/** The same the other way round: where each row goes. Those of no slice all go to the place after the last. */
export function placesBySymbol(
  placed: Pick<Placed, "symbol" | "fate">,
  ids: number[],
  room: Room,
): { places: Uint32Array; counts: Uint32Array; total: number } {
  const { symbol, fate } = placed;
  const { counts, next, total } = countBySymbol(placed, ids);
  const places = room.take(Uint32Array, fate.length);
  for (let row = 0; row < fate.length; row++)
    places[row] = fate[row]! <= FATE.wrongSession ? next[symbol[row]!]!++ : total;
  return { places, counts, total };
}

/** `next` is where each symbol's rows start. */
function countBySymbol(
  { symbol, fate }: Pick<Placed, "symbol" | "fate">,
  ids: number[],
): { counts: Uint32Array; next: Uint32Array; total: number } {
  const counts = new Uint32Array(ids.length);
  for (let row = 0; row < fate.length; row++) if (fate[row]! <= FATE.wrongSession) counts[symbol[row]!]!++;
  const next = new Uint32Array(ids.length);
  let total = 0;
  for (const id of ids) {
    next[id] = total;
    total += counts[id]!;
  }
  return { counts, next, total };
}

/** Oldest first and newest first are both ordinary, with symbols apart or interleaved. Each member of a zip has its own order. */
export function orderRows(placed: Chunk, ids: number[], room: Room, memberOf: Scanned["memberOf"]): Ordered {
  const { rows, counts } = groupBySymbol(placed, ids, room);
  const disordered: number[] = [];
  let at = 0;
  for (const id of ids) {
    if (counts[id]! > (placed.course ? 0 : 1))
      orderSymbol(rows.subarray(at, at + counts[id]!), placed, disordered, memberOf);
    at += counts[id]!;
  }
  let asTheyWere = rows.length === placed.rows;
  for (let i = 0; asTheyWere && i < rows.length; i++) asTheyWere = rows[i] === i;
  return { rows, asTheyWere, disordered };
}

type Values = Float64Array | Int32Array | Uint8Array;

/** Puts the values of some rows into `into`, in the order of `rows`. */
export function gather<T extends Values>(source: T, rows: Uint32Array, into: T): T {
  // A loop that has seen only one type of array is several times as quick.
  if (source instanceof Float64Array) for (let i = 0; i < rows.length; i++) into[i] = source[rows[i]!]!;
  else if (source instanceof Int32Array) for (let i = 0; i < rows.length; i++) into[i] = source[rows[i]!]!;
  else for (let i = 0; i < rows.length; i++) into[i] = source[rows[i]!]!;
  return into;
}

/** Puts each row's value at its place. Where symbols are interleaved, this misses the cache far less than `gather` does. */
export function scatter<T extends Values>(source: T, places: Uint32Array, into: T): T {
  if (source instanceof Float64Array) for (let i = 0; i < places.length; i++) into[places[i]!] = source[i]!;
  else if (source instanceof Int32Array) for (let i = 0; i < places.length; i++) into[places[i]!] = source[i]!;
  else for (let i = 0; i < places.length; i++) into[places[i]!] = source[i]!;
  return into;
}

function orderSymbol(rows: Uint32Array, placed: Chunk, disordered: number[], memberOf?: Scanned["memberOf"]): void {
  const { session, fate, course } = placed;
  const [{ ts }, nanos] = [placed.numbers, placed.nanos.ts];
  let up = 0;
  let down = 0;
  let level = 0;
  for (let i = 1; i < rows.length; i++) {
    let step = ts[rows[i]!]! - ts[rows[i - 1]!]!;
    if (step === 0 && nanos) step = nanos[rows[i]!]! - nanos[rows[i - 1]!]!;
    const days = session[rows[i]!]! - session[rows[i - 1]!]!;
    if (step === 0 && days === 0) level++;
    else if (step > 0 && days >= 0) up++;
    else if (step < 0 && days <= 0) down++;
  }
  if (course) ({ up, down, level } = course);
  const steps = course?.steps ?? rows.length - 1;
  if (up + level >= steps) return;
  if (down + level === steps) {
    rows.reverse();
    return;
  }
  const timeOf = (row: number): number => (Number.isNaN(ts[row]) ? Number.MAX_VALUE : ts[row]!);
  const nanosOf = (row: number): number => (nanos && !Number.isNaN(ts[row]) ? nanos[row]! : 0);
  const byTime = (a: number, b: number): number =>
    session[a]! - session[b]! || timeOf(a) - timeOf(b) || nanosOf(a) - nanosOf(b);
  if (memberOf) {
    const members = [...groupBy(rows, (row) => memberOf(placed.lines[row]!)).values()].map((own) =>
      Uint32Array.from(own),
    );
    for (const own of members) orderSymbol(own, { ...placed, course: undefined }, disordered);
    // Of the rows of one time, those of the member that starts earlier come first.
    members.sort((a, b) => byTime(a[0]!, b[0]!) || byTime(a.at(-1)!, b.at(-1)!));
    rows.set(members.flatMap((own) => Array.from(own)).sort(byTime));
    return;
  }
  const timed = rows.filter((row) => fate[row] === FATE.sliced && !Number.isNaN(ts[row]));
  if (!course) flagDisorder(down > up ? timed.reverse() : timed, ts, disordered);
  else for (const row of timed) if (course.disordered.has(placed.lines[row]!)) disordered.push(row);
  // Trades of one time are read from the end of a file that has the newest first.
  const direction = nanos && down > up ? -1 : 1;
  // An array's sort takes one pass over rows that are nearly in order, as a typed array's does not.
  rows.set(Array.from(rows).sort((a, b) => byTime(a, b) || direction * (a - b)));
}

/** At each step back, blames the row whose absence would mend it, or both, so that one stray row costs one slice. */
function flagDisorder(rows: Uint32Array, ts: Float64Array, disordered: number[]): void {
  // Feeds interleave trades within a millisecond. Those are sorted, and are no fault.
  const at = (i: number): number => (i < 0 ? -Infinity : i >= rows.length ? Infinity : Math.floor(ts[rows[i]!]!));
  for (let i = 1; i < rows.length; i++) {
    if (at(i) >= at(i - 1)) continue;
    const firstIsStray = at(i - 2) <= at(i);
    const secondIsStray = at(i - 1) <= at(i + 1);
    if (firstIsStray || !secondIsStray) disordered.push(rows[i - 1]!);
    if (secondIsStray || !firstIsStray) disordered.push(rows[i]!);
  }
}
