/** Puts together the rows that several deliveries hold of one slice of prices, time by time. */

import { remember } from "../../base/collections.ts";
import { rowPrinter } from "../../dataset/fingerprints.ts";
import type { Dataset, Joined, Piece } from "../../dataset/kind.ts";
import { isVersionOf, withoutVersion } from "../../dataset/names.ts";
import type { Overlap, Overlapping } from "../../dataset/provenance.ts";
import type { Rows, Stretch } from "../../table/rows.ts";
import { addStretch, halvesOf, joinStretches } from "../../table/rows.ts";
import { emptyOverlap } from "../judged.ts";
import { fittingRepeats, repeatedRows } from "./repeats.ts";

/** A piece that is being read. */
interface Reader {
  rank: number;
  piece: Piece;
  /** Its rows' times, exact, in any unit that all pieces share. */
  keys: Float64Array;
  first: number;
  last: number;
  /** Its rows at the present time are those from `at` to `to`. */
  at: number;
  to: number;
  print(row: number): number;
}

export interface JoinOptions {
  /** Several rows may have one time, as trades do. */
  hasTies: boolean;
  /** Each row changes what the next one means, as a book's events do. None may then be doubled, or leave its file's order. */
  isOrdered?: boolean;
  /** The columns, besides `seq`, in which two files may differ about one row. */
  ignored?: string[];
  /** Tells the rows that stand for a fault of their file, and go when it is mended. */
  implied?(rows: Rows): (row: number) => boolean;
  overlapping: Overlapping;
}

/** Files that are joined as `Streams` give all their rows, even those of one time that are alike. */
type Streams = (a: Piece, b: Piece) => boolean;

export function joinByTime(dataset: Dataset, pieces: Piece[], options: JoinOptions): Joined {
  const matched = join(dataset, pieces, options, () => false);
  const byName = new Map(pieces.map((piece) => [piece.name, piece]));
  const apart = matched.overlaps.filter(
    (overlap) =>
      options.hasTies &&
      !(options.isOrdered && overlap.same > 0) &&
      areStreams(dataset, overlap, byName.get(overlap.a)!, byName.get(overlap.b)!),
  );
  if (apart.length === 0) return matched;
  const partners = new Map(pieces.map(({ name }) => [name, new Set<string>()]));
  for (const { a, b } of apart) partners.get(a)!.add(b);
  const isPartner: Streams = (a, b) => partners.get(a.name)!.has(b.name);
  const joined = join(dataset, pieces, options, (a, b) => isPartner(a, b) || isPartner(b, a));
  const unmatched = apart.map(({ same, differing, onlyA, onlyB, ...rest }) => {
    const met = same + differing;
    return { ...rest, same: 0, differing: 0, onlyA: onlyA + met, onlyB: onlyB + met };
  });
  return { ...joined, overlaps: [...joined.overlaps, ...unmatched] };
}

/** Two venues have no more than this share of their trades in common, by chance. */
const BY_CHANCE = 0.2;
/** A small venue's trades are often legs of an order that swept a large one too, at the same time, price and size. */
const BY_SWEEPS = 0.5;

/** Whether two files hold different trades of the same hours, as those of two venues do, and are no copies of one tape. */
function areStreams({ rules }: Dataset, { same, differing, onlyA, onlyB }: Overlap, a: Piece, b: Piece): boolean {
  if (a === b || a.replaces(b) || same + differing === 0) return false;
  const isVersion = isVersionOf(a.name, b.name) || isVersionOf(b.name, a.name);
  // A correction keeps its trades' times.
  const hasOwnTimes = onlyA + onlyB >= differing;
  const [fewer, more] = [same + differing + Math.min(onlyA, onlyB), same + differing + Math.max(onlyA, onlyB)];
  if (rules["interleaved-files"]!.severity !== "off") return !isVersion && hasOwnTimes && same <= BY_CHANCE * fewer;
  // `nyse_corrected` is no version of `arca`.
  if (isVersion && (!hasOwnTimes || withoutVersion(a.name) === withoutVersion(b.name))) return false;
  return same <= Math.min(BY_SWEEPS * fewer, BY_CHANCE * more);
}

function join(dataset: Dataset, pieces: Piece[], options: JoinOptions, streams: Streams): Joined {
  const origin = Math.floor((pieces[0]!.rows.ts as Float64Array)[0]!);
  const waiting = pieces
    .map((piece, rank) => readerOf(dataset, options, piece, rank, origin))
    .sort((a, b) => b.first - a.first);
  const [stretches, taken]: [Stretch[], number[]] = [[], pieces.map(() => 0)];
  const overlaps = new Map<number, Overlap>();
  const take = ({ piece, rank }: Reader, start: number, rows: number): void => {
    addStretch(stretches, piece.rows, start, rows);
    taken[rank]! += rows;
  };
  const overlapOf = (a: Reader, b: Reader): Overlap =>
    remember(overlaps, a.rank * pieces.length + b.rank, () => emptyOverlap(a.piece, b.piece));
  let open: Reader[] = [];
  while (open.length + waiting.length > 0) {
    const time = open.reduce((least, { keys, at }) => Math.min(least, keys[at]!), waiting.at(-1)?.first ?? Infinity);
    while (waiting.at(-1)?.first === time) open = [...open, waiting.pop()!].sort((a, b) => a.rank - b.rank);
    // A piece that has no rival is taken as far as the next one's start.
    const until = open.length === 1 ? (waiting.at(-1)?.first ?? Infinity) : time;
    for (const reader of open) {
      const { keys } = reader;
      for (reader.to = reader.at; reader.to < keys.length && (keys[reader.to]! < until || keys[reader.to] === time); )
        reader.to++;
    }
    if (open.length === 1) take(open[0]!, open[0]!.at, sizeAt(open[0]!));
    else for (const [reader, row] of rowsAt(time, open, options, streams, overlapOf)) take(reader, row, 1);
    for (const reader of open) reader.at = reader.to;
    open = open.filter(({ keys, at }) => at < keys.length);
  }
  const rows = joinStretches(dataset.columns, stretches, { copy: true });
  if (rows.seq) {
    const halves = halvesOf(rows.seq as BigInt64Array);
    for (let i = 0; 2 * i < halves.length; i++) halves[2 * i] = i;
  }
  return { rows, taken, overlaps: withFitting([...overlaps.values()], pieces) };
}

/** A vendor cuts all its files alike, so a join that is in doubt keeps only the values that the others allow too. */
function withFitting(overlaps: Overlap[], pieces: Piece[]): Overlap[] {
  const times = new Map(pieces.map(({ name, rows }) => [name, rows.ts as Float64Array]));
  const [first, ...others] = overlaps.filter(({ same, twice, fitting }) => twice > 0 || (fitting && same > 0));
  const fitting = (first?.fitting ?? []).filter((value) => others.every((own) => own.fitting?.includes(value)));
  // Files that share several times show their count, unless one lies within the other.
  const showing = overlaps.filter((own) => {
    const [x, y] = [times.get(own.a)!, times.get(own.b)!];
    return own.same > 0 && !own.fitting && (x[0]! - y[0]!) * (x.at(-1)! - y.at(-1)!) > 0;
  });
  const likely = fitting.filter((value) => value === "overlap" || showing.every(({ same }) => same === value));
  return overlaps.map(({ fitting: _, ...overlap }) => (overlap.twice > 0 ? { ...overlap, fitting, likely } : overlap));
}

/** Nanoseconds since 1970 do not fit a double, but those since `origin`, a whole millisecond nearby, do. */
export function exactTimes(rows: Rows, origin: number): Float64Array {
  const { ts, ts_ns } = rows as { ts: Float64Array; ts_ns?: BigInt64Array };
  if (!ts_ns) return ts.map((time) => (time - origin) * 1e6);
  const [halves, [low, high]] = [halvesOf(ts_ns), halvesOf(BigInt64Array.of(BigInt(origin) * 1_000_000n))];
  return ts.map((_, i) => (halves[2 * i + 1]! - high!) * 2 ** 32 + (halves[2 * i]! >>> 0) - (low! >>> 0));
}

function readerOf(dataset: Dataset, { ignored = [] }: JoinOptions, piece: Piece, rank: number, origin: number): Reader {
  const keys = exactTimes(piece.rows, origin);
  let printer: Reader["print"] | undefined;
  const print = (row: number): number => {
    printer ??= rowPrinter(dataset, piece.rows, ["seq", ...ignored]);
    return printer(row);
  };
  return { rank, piece, keys, first: keys[0]!, last: keys.at(-1)!, at: 0, to: 0, print };
}

function sizeAt({ at, to }: Reader): number {
  return to - at;
}

/** How many times each of some rows is there. */
type Counts = Map<number, number>;

function countInto(counts: Counts, reader: Reader, row: number): void {
  counts.set(reader.print(row), (counts.get(reader.print(row)) ?? 0) + 1);
}

/** The rows that a piece has at the present time beyond those `counted`, which it uses up. */
function beyond(reader: Reader, counted: Counts): number[] {
  const rows: number[] = [];
  for (let row = reader.at; row < reader.to; row++) {
    const left = counted.get(reader.print(row)) ?? 0;
    if (left > 0) counted.set(reader.print(row), left - 1);
    else rows.push(row);
  }
  return rows;
}

function sharedRows(a: Reader, b: Reader): number {
  const counts: Counts = new Map();
  for (let row = a.at; row < a.to; row++) countInto(counts, a, row);
  return sizeAt(b) - beyond(b, counts).length;
}

/** The rows at a time that several pieces cover. */
function rowsAt(
  time: number,
  open: Reader[],
  { hasTies, isOrdered, overlapping }: JoinOptions,
  streams: Streams,
  overlapOf: (a: Reader, b: Reader) => Overlap,
): [Reader, row: number][] {
  const isInstant = ({ first, last, piece }: Reader): boolean => first === last && !piece.side;
  /** They have this one time in common, so a file may have been cut among its trades. */
  const meet = (a: Reader, b: Reader): boolean =>
    hasTies &&
    Math.max(a.first, b.first) === Math.min(a.last, b.last) &&
    !(isInstant(a) && isInstant(b)) &&
    (a.last === b.first || b.last === a.first);
  // A file that goes on through this time has all its trades.
  const isSpanned = open.some(({ first, last }) => first < time && time < last);
  // A file that has rolled on to a session's last time has only what was there before.
  const isRest = (a: Reader, b: Reader): boolean => a.piece.name === b.piece.name && (isInstant(a) || isInstant(b));
  const adds = (a: Reader, b: Reader): boolean => meet(a, b) && overlapping !== true && !isSpanned && !isRest(a, b);
  const turn = ({ first, last, piece }: Reader): number => piece.side ?? Number(last > time) - Number(first < time);
  const [earlier, later, third] = open.toSorted((a, b) => turn(a) - turn(b)) as [Reader, Reader, Reader?];
  // A file that rolls on under one name is taken to overlap itself, if the rows show by how much.
  const boundary =
    earlier.piece.name === later.piece.name && typeof overlapping === "boolean" ? "overlap" : overlapping;
  if (boundary !== true && !third && meet(earlier, later) && !streams(earlier.piece, later.piece)) {
    const prints = (reader: Reader): number[] => rowsOf(reader).map(([, row]) => reader.print(row));
    const [ending, starting, overlap] = [prints(earlier), prints(later), overlapOf(open[0]!, open[1]!)];
    overlap.fitting = fittingRepeats(ending, starting);
    const repeated = boundary === false ? undefined : repeatedRows(boundary, ending, starting);
    if (repeated !== undefined) {
      overlap.same += repeated;
      return [...rowsOf(earlier).slice(0, -repeated), ...rowsOf(later)];
    }
  }
  const isAtEdge = ({ first, last }: Reader): boolean => hasTies && (time === first || time === last);
  const beaten = new Set<Reader>();
  for (const [i, a] of open.entries()) {
    for (const b of open.slice(i + 1)) {
      if (streams(a.piece, b.piece)) continue;
      const [same, overlap] = [sharedRows(a, b), overlapOf(a, b)];
      const [ownA, ownB] = [sizeAt(a) - same, sizeAt(b) - same];
      if (adds(a, b)) {
        // What one name gives anew may also correct the rows that it had, unless they are a book's events.
        overlap.twice += a.piece.name === b.piece.name && !isOrdered ? Math.min(sizeAt(a), sizeAt(b)) : same;
        continue;
      }
      overlap.same += same;
      // A file that starts among the trades of one time has not withdrawn those before it.
      const goesOn = isOrdered && meet(a, b) && !isInstant(a);
      const isCutHere = isAtEdge(a) && (ownA === 0 || goesOn) && a.piece.name === b.piece.name;
      if (a.piece.replaces(b.piece) && !isCutHere) beaten.add(b);
      if (meet(a, b) && (same > 0 || !(isInstant(a) || isInstant(b)))) continue;
      const isUntold = hasTies && !overlapping && isInstant(a) && isInstant(b);
      const differing = isUntold ? 0 : Math.min(ownA, ownB);
      const onlyA = ownB === 0 && isAtEdge(b) ? 0 : ownA - differing;
      const onlyB = ownA === 0 && isAtEdge(a) ? 0 : ownB - differing;
      if (differing > 0 && !beaten.has(a)) beaten.add(b);
      overlap.differing += differing;
      overlap.onlyA += onlyA;
      overlap.onlyB += onlyB;
      const holder = sizeAt(a) > 0 ? a : b;
      if (differing + onlyA + onlyB > 0) overlap.at ??= (holder.piece.rows.ts as Float64Array)[holder.at]!;
    }
  }
  // The piece with the most rows goes first, since its order of them is the vendor's.
  const rows: [Reader, number][] = [];
  const bySize = (a: Reader, b: Reader): number => sizeAt(b) - sizeAt(a) || (isOrdered ? a.first - b.first : 0);
  const givers = open.filter((one) => !beaten.has(one));
  for (const reader of givers.toSorted(bySize)) {
    const counts: Counts = new Map();
    for (const [other, row] of rows)
      if (!adds(other, reader) && !streams(other.piece, reader.piece)) countInto(counts, other, row);
    for (const row of beyond(reader, counts)) rows.push([reader, row]);
  }
  rows.sort(([a], [b]) => turn(a) - turn(b) || b.rank - a.rank);
  const rivals = isOrdered ? givers.filter((reader) => sizeAt(reader) > 0) : [];
  if (rivals.length < 2 || keepsOrder(rows, rivals)) return rows;
  // No one order of these rows fits each file, so they conflict. The best file's stand if that is settled.
  const [best, ...others] = rivals as [Reader, ...Reader[]];
  for (const other of others) {
    const overlap = overlapOf(best, other);
    overlap.differing++;
    overlap.onlyB++;
    overlap.at ??= (best.piece.rows.ts as Float64Array)[best.at]!;
  }
  return rowsOf(best);
}

function rowsOf(reader: Reader): [Reader, row: number][] {
  return Array.from({ length: sizeAt(reader) }, (_, i) => [reader, reader.at + i]);
}

/** Whether each reader's rows at the present time stand among `rows` as they do in its file, with none between them. */
function keepsOrder(rows: [Reader, row: number][], readers: Reader[]): boolean {
  const spell = (own: typeof rows): string => `,${own.map(([reader, row]) => reader.print(row)).join()},`;
  const whole = spell(rows);
  return readers.every((reader) => whole.includes(spell(rowsOf(reader))));
}
