/** A partition's provenance: every version of every slice that was ever delivered for it, and which are loaded. */

import type { Day } from "../base/day.ts";
import { HELD } from "../base/limits.ts";
import { byteOrder } from "../base/text.ts";
import type { Stretch } from "../calendar/types.ts";
import type { Rows, Slice } from "../table/rows.ts";
import type { StoredProblem } from "./problem.ts";
import type { Verdict } from "./rules.ts";

/** One delivery's share of the partition. */
export interface Part {
  name: string;
  seq: number;
  /** Its rows: those of its versions and ranges, `strays` and `dropped`. */
  read: number;
  /** Refused rows that are of no slice. */
  strays: number;
  dropped: Record<string, number>;
  findings: StoredProblem[];
  /** The first and last session of a file that was sent again, if it starts in this partition or after it. */
  sessions?: [first: Day, last: Day];
  /** Its file was cut by calendar day, and another day's file holds more of this session. */
  isShare?: true;
  /** Of a zip whose members are cut so: the days that it has, around this session. */
  dates?: Day[];
  /** Of a zip: its members with rows of this session, and those others whose names bear on theirs. */
  members?: { own: MemberShare[]; others: string[] };
  /** Of a file whose rows have no date: a fingerprint of them, which is the same under any name. */
  likeness?: number;
  /** The symbols that the vendor spells in mixed case, and `rename` does not. */
  respelt?: Record<string, string>;
  /** Where settings drop all its rows: the vendor's numbers that its file has, with no gap. */
  messages?: Messages;
  /** Those of all its symbols together, to the minute, if it has several. */
  lulls?: Lulls;
}

/** What one member of a zip has of a session. */
export interface MemberShare extends Pick<Times, "first" | "last"> {
  name: string;
  rows: number;
  /** All its rows, of any session, with those that are dropped or refused. */
  read: number;
  symbols: [first: string, last: string];
  /** Is the same for members with the same rows. */
  print: number;
}

/** The messages after the first number, up to the second. */
export type Messages = [after: number, through: number];

/** Some rows that one delivery gave. */
interface Delivered extends Slice {
  part: Part;
  /** The fingerprints of its values: see `Fingerprints`. */
  hash: number;
  detail: number;
  /** Its rows start at `start` of these, which may first have to be read. Not stored. */
  values: Rows | StoredRows | undefined;
  start: number;
}

/** One version of one slice. */
export interface SliceVersion extends Delivered {
  /** A `SLICE_STATUS`, by the rules that need no other slice. */
  status: number;
  /** What the rules that need neighbours see of it: its last close, and its total volume. */
  level: number;
  volume: number;
  /** Its first close, where the price jumps on the way to `level`. */
  opening?: number;
  /** A fingerprint of its last rows, or its one bar, that does not depend on the date. Unset if the price hardly moves. */
  shape?: number | undefined;
  /** Where a slice has rows at many times. */
  times?: Times | undefined;
  /** It is refused only for rows that it lacks, which another file may have. */
  lacking?: boolean | undefined;
  /** Set if it was put together from several. Its `part` then stands for that of the first. */
  assembly?: Assembly;
  /** It is on a basis that the vendor has left. Not stored. */
  outdated?: boolean;
  /** It is on a new basis or in a new unit, and waits for the rest of the history or for a person. Not stored. */
  held?: Verdict[] | undefined;
}

/** In whole milliseconds after the UTC midnight that starts the session's date. */
export interface Times extends Lulls {
  first: number;
  last: number;
  /** How many rows are at `last`. */
  atLast: number;
  /** Like the version's `shape`, of its first rows. */
  head?: number;
  /** The same, of the rows from the middle of the session's hours on. */
  middle?: number;
  /** Its times seem to have been cut to the minute. */
  inMinutes?: true;
  /** Of quotes and books, whose sizes are no volume: their mean. */
  size?: number;
  /** How many rows are before the open and after the close, if any are. */
  outside?: [early: number, late: number];
}

/** The waits between rows, in regular hours. None are noted of bars that the calendar counts. */
export interface Lulls {
  /** The few that stand out, in order, with times like those of `Times`. */
  gaps?: Stretch[];
  /** The longest of the rest, in whole seconds. */
  wait: number;
}

/** Whether one version reaches as far as another, both ways. Rows with no times always do. */
export function covers({ times: own }: SliceVersion, { times }: SliceVersion): boolean {
  return !own || !times || (own.first <= times.first && own.last >= times.last);
}

/** Whether two versions look like the same rows at other times, as when a vendor changes its time zone. */
export function isShiftedCopy(a: SliceVersion, b: SliceVersion): boolean {
  const length = ({ times }: SliceVersion): number | undefined => times && times.last - times.first;
  return a.rows === b.rows && a.level === b.level && a.volume === b.volume && length(a) === length(b);
}

/** One of the versions that a slice was assembled from. */
export interface Ingredient extends Pick<Part, "name" | "seq">, Pick<SliceVersion, "hash" | "detail" | "rows"> {
  /** The names whose rows it replaces within its own times. It always replaces the older versions of its own name. */
  over?: string[];
  /** Its rows are of the one time at which its file ends (-1) or starts (1), and another does the opposite. */
  side?: number;
  /** How many of its rows are in the result. */
  taken: number;
}

/** How two ingredients compare within the times that both cover, in rows. `a` comes first among the ingredients. */
export interface Overlap {
  a: string;
  b: string;
  same: number;
  differing: number;
  onlyA: number;
  onlyB: number;
  /** One ends at the time at which the other starts, and these rows of that time may be in both. */
  twice: number;
  /** With `twice`: the values of `boundary` that the rows allow wherever the slice's files meet. */
  fitting?: Repeats[];
  /** Those of them that also fit its files that share several times. */
  likely?: Repeats[];
  /** The time of the first row that is not the same. */
  at?: number;
}

/**
 * What becomes of identical rows at the time at which one file ends and another starts. If true they are matched, if
 * false they are added up, and otherwise the setting `boundary` has to show how many are repeated.
 */
export type Overlapping = boolean | Repeats;

/** What a file repeats of the one before: as many rows as fit, those of its last time, or this many. */
export type Repeats = "overlap" | "last-time" | number;

export type Boundary = Repeats | "cut";

export interface Assembly {
  /** A fingerprint of what was asked for, by which it is known again. */
  key: number;
  /** The best first, and each name's newest first. */
  ingredients: Ingredient[];
  overlapping: Overlapping;
  overlaps: Overlap[];
  /** Of the rules about a whole slice. */
  verdicts: Verdict[];
  /** The versions of `ingredients`, which may know where their rows are. Not stored. */
  versions?: SliceVersion[] | undefined;
}

/** The versions that gave a slice's rows, or the slice itself if it came whole. */
export function ingredientsOf(version: SliceVersion): Ingredient[] {
  const { part, hash, detail, rows, assembly } = version;
  return assembly?.ingredients ?? [{ name: part.name, seq: part.seq, hash, detail, rows, taken: rows }];
}

/**
 * Slices of one row each, such as daily bars, that passed on their own and follow each other in a partition. It stands
 * for their versions, which can be told from the rows. Read from the manifest, it has NaN for its fingerprints.
 */
export interface SliceRange extends Delivered {
  /** Bit n is set if it holds the day `session + n`. */
  days: number;
  /** The range of an earlier delivery whose rows it starts with, and has taken the place of. Not stored. */
  was?: SliceRange;
}

export type Holding = SliceVersion | SliceRange;

export function isRange(holding: Holding): holding is SliceRange {
  return "days" in holding;
}

export function lastSession(holding: Holding): Day {
  return isRange(holding) ? holding.session + 31 - Math.clz32(holding.days) : holding.session;
}

/** The lowest bit that is set in a mask of days. Clear it with `mask &= mask - 1`. */
export function lowestBit(mask: number): number {
  return 31 - Math.clz32(mask & -mask);
}

/** A block of rows that is read when it is needed. Undefined when it is gone, and must be made again from `crudo/`. */
export type StoredRows = () => Promise<Rows | undefined>;

/** How many slices some ranges of one partition hold of each session. */
export function slicesByDay(ranges: SliceRange[]): Map<Day, number> {
  const counts = new Map<Day, number>();
  for (let from = 0, to = 0; from < ranges.length; from = to) {
    const { session, days } = ranges[from]!;
    while (to < ranges.length && ranges[to]!.session === session && ranges[to]!.days === days) to++;
    for (let mask = days; mask !== 0; mask &= mask - 1) {
      const day = session + lowestBit(mask);
      counts.set(day, (counts.get(day) ?? 0) + to - from);
    }
  }
  return counts;
}

export interface Provenance {
  /** By name, then oldest first. */
  parts: Part[];
  /** In `storedOrder`. */
  versions: SliceVersion[];
  /** What was put together from several versions, whether or not it is loaded. */
  assembled?: SliceVersion[] | undefined;
  /** Those of `versions` and `assembled` that the partition's file holds. */
  loaded: SliceVersion[];
  /** By symbol and session. The file holds all of them. */
  ranges: SliceRange[];
}

/** Two lists that are each in slice order, as one. */
export function inSliceOrder(versions: SliceVersion[], ranges: SliceRange[]): Holding[] {
  if (versions.length === 0 || ranges.length === 0) return versions.length === 0 ? ranges : versions;
  return [...versions, ...ranges].sort(sliceOrder);
}

export const NO_PROVENANCE: Provenance = { parts: [], versions: [], loaded: [], ranges: [] };

export function sliceOrder(a: Slice, b: Slice): number {
  return byteOrder(a.symbol, b.symbol) || a.session - b.session || a.topic - b.topic;
}

export function sliceKey({ session, topic, symbol }: Omit<Slice, "rows">): string {
  return `${session}/${topic}/${symbol}`;
}

export function sameSlice(a: Slice, b: Slice): boolean {
  return a.session === b.session && a.topic === b.topic && a.symbol === b.symbol;
}

/** By slice, then name, then newest first. The order of names gives none a better right. */
export function storedOrder(a: SliceVersion, b: SliceVersion): number {
  return sliceOrder(a, b) || byteOrder(b.part.name, a.part.name) || b.part.seq - a.part.seq;
}

/** Each name's newest part. */
export function newestParts(parts: Part[]): Map<string, Part> {
  const newest = new Map<string, Part>();
  for (const part of parts) newest.set(part.name, part);
  return newest;
}

export function partOrder(a: Part, b: Part): number {
  return byteOrder(a.name, b.name) || a.seq - b.seq;
}

/** `newestParts` as a set. A version is current if it comes from one of these. */
export function currentParts(parts: Part[]): Set<Part> {
  return new Set(newestParts(parts).values());
}

/** Calls `visit` with the bounds of each slice's versions. */
export function forEachSlice(versions: SliceVersion[], visit: (from: number, to: number) => void): void {
  for (let from = 0, to = 0; from < versions.length; from = to) {
    while (to < versions.length && sameSlice(versions[from]!, versions[to]!)) to++;
    visit(from, to);
  }
}

/** A slice whose loaded values differ between two revisions. */
export interface Change {
  before: SliceVersion | undefined;
  after: SliceVersion | undefined;
}

/** With `detail`, slices also count as changed that differ only in columns which no decision is about. */
export function changesBetween(before: SliceVersion[], after: SliceVersion[], { detail = true } = {}): Change[] {
  const changes: Change[] = [];
  for (let i = 0, j = 0; i < before.length || j < after.length; ) {
    const order = i === before.length ? 1 : j === after.length ? -1 : sliceOrder(before[i]!, after[j]!);
    const old = order <= 0 ? before[i++] : undefined;
    const next = order >= 0 ? after[j++] : undefined;
    if (old?.hash !== next?.hash || (detail && old?.detail !== next?.detail))
      changes.push({ before: old, after: next });
  }
  return changes;
}

/** Cuts a list into runs of about `HELD.blockRows` rows. No slice is cut. */
export function intoBlocks<T extends Slice>(holdings: T[]): T[][] {
  const blocks: T[][] = [];
  let rows = Infinity;
  for (const holding of holdings) {
    if (rows >= HELD.blockRows) {
      blocks.push([]);
      rows = 0;
    }
    blocks[blocks.length - 1]!.push(holding);
    rows += holding.rows;
  }
  return blocks;
}

/** Says that the rows of `holdings` lie one after another in `values`. Returns how many they are. */
export function locate(holdings: Holding[], values: Holding["values"]): number {
  let start = 0;
  for (const holding of holdings) {
    holding.values = values;
    holding.start = start;
    start += holding.rows;
  }
  return start;
}

/** What one delivery holds for one partition. */
export interface JudgedPart {
  part: Part;
  versions: SliceVersion[];
  ranges: SliceRange[];
}

/** A delivery whose prices, or unit of volume, differ from an earlier one's or a lesser name's in so many of a partition's sessions. `far` of them differ by a unit. */
export type Shift = [name: string, seq: number, otherName: string, otherSeq: number, sessions: number, far?: number];
