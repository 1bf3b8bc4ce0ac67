/** A partition's provenance: every version of every slice that was ever delivered for it, and which are loaded. */

import { fingerprintText } from "../base/hash.ts";
import { byteOrder } from "../base/text.ts";
import type { Rows, Slice } from "../table/rows.ts";
import type { StoredProblem } from "./problem.ts";

/** One delivery's share of the partition. */
export interface Part {
  name: string;
  seq: number;
  sha256: string | null;
  /** Its rows: those of its versions, `strays` and `dropped`. */
  read: number;
  /** Refused rows that are of no slice. */
  strays: number;
  dropped: Record<string, number>;
  findings: StoredProblem[];
  /** The values of its text columns. */
  texts?: string[];
}

/** One version of one slice. */
export interface SliceVersion extends Slice {
  part: Part;
  /** The fingerprint of its values. */
  hash: number;
  /** A `SLICE_STATUS`, by the rules that need no other slice. */
  status: number;
  /** What the rules that need neighbours see of it: its last close, and its total volume. */
  level: number;
  volume: number;
  /** Its first close, where the price jumps on the way to `level`. */
  opening?: number;
  /** Its rows start at `start` of these, which may first have to be read. Not stored. */
  values: Rows | StoredRows | undefined;
  start: number;
  /** It is on a basis that the vendor has left. Not stored. */
  outdated?: boolean;
}

/** Undefined when they are gone, and must be made again from `crudo/`. */
export type StoredRows = (columns: string[]) => Promise<Rows | undefined>;

export interface Provenance {
  /** By name, then oldest first. */
  parts: Part[];
  /** By symbol and session, then the one with the best right to be loaded first. */
  versions: SliceVersion[];
  /** Those of `versions` that the partition's file holds. */
  loaded: SliceVersion[];
}

export const NO_PROVENANCE: Provenance = { parts: [], versions: [], loaded: [] };

export function sliceOrder(a: Slice, b: Slice): number {
  return byteOrder(a.symbol, b.symbol) || a.session - b.session || a.topic - b.topic;
}

export function sliceKey({ session, topic, symbol }: Slice): string {
  return `${session}/${topic}/${symbol}`;
}

function sameSlice(a: Slice, b: Slice): boolean {
  return a.session === b.session && a.topic === b.topic && a.symbol === b.symbol;
}

/** Sequence orders one name's deliveries; between names, the greater wins. Arrival order never matters. */
function precedence(a: SliceVersion, b: SliceVersion): number {
  return sliceOrder(a, b) || byteOrder(b.part.name, a.part.name) || b.part.seq - a.part.seq;
}

/** Each name's newest part. */
export function newestParts(parts: Part[]): Map<string, Part> {
  return new Map(parts.map((part) => [part.name, part]));
}

/** `newestParts` as a set. A version is current if it comes from one of these. */
export function currentParts(parts: Part[]): Set<Part> {
  return new Set(newestParts(parts).values());
}

/** Adds newly indexed deliveries, in the order of the index. One that was indexed twice counts once. */
export function fold(provenance: Provenance, additions: Provenance[]): Provenance {
  if (additions.length === 0) return provenance;
  const newest = newestParts(provenance.parts);
  const fresh = new Set<Part>();
  for (const part of additions.flatMap(({ parts }) => parts)) {
    if (part.seq <= (newest.get(part.name)?.seq ?? 0)) continue;
    newest.set(part.name, part);
    fresh.add(part);
  }
  const all = provenance.versions.slice();
  for (const { parts, versions } of additions) {
    const allFresh = parts.every((part) => fresh.has(part));
    for (const version of versions) if (allFresh || fresh.has(version.part)) all.push(version);
  }
  all.sort(precedence);

  const versions: SliceVersion[] = [];
  const used = new Set(newest.values());
  let part: Part | undefined;
  for (const version of all) {
    if (isRepeat(version, versions)) continue;
    versions.push(version);
    if (version.part !== part) used.add(version.part);
    part = version.part;
  }
  const parts = [...used].sort((a, b) => byteOrder(a.name, b.name) || a.seq - b.seq);
  return { parts, versions, loaded: provenance.loaded };
}

/** Whether a later delivery of the same name, already in `kept`, gave the same values. */
function isRepeat(version: SliceVersion, kept: SliceVersion[]): boolean {
  for (let i = kept.length - 1; i >= 0; i--) {
    const later = kept[i]!;
    if (!sameSlice(later, version) || later.part.name !== version.part.name) break;
    if (later.hash === version.hash && later.status <= version.status) return true;
  }
  return false;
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

export function forEachChange(
  before: SliceVersion[],
  after: SliceVersion[],
  visit: (old: SliceVersion | undefined, next: SliceVersion | undefined) => void,
): void {
  for (let i = 0, j = 0; i < before.length || j < after.length; ) {
    const order = i === before.length ? 1 : j === after.length ? -1 : sliceOrder(before[i]!, after[j]!);
    const old = order <= 0 ? before[i++] : undefined;
    const next = order >= 0 ? after[j++] : undefined;
    if (old?.hash !== next?.hash) visit(old, next);
  }
}

export function changesBetween(before: SliceVersion[], after: SliceVersion[]): Change[] {
  const changes: Change[] = [];
  forEachChange(before, after, (old, next) => changes.push({ before: old, after: next }));
  return changes;
}

/** Says that the rows of `versions` lie one after another in `values`. */
export function locate(versions: SliceVersion[], values: Rows | StoredRows): void {
  let start = 0;
  for (const version of versions) {
    version.values = values;
    version.start = start;
    start += version.rows;
  }
}

/** What one delivery holds for one partition. */
export interface JudgedPart {
  part: Part;
  versions: SliceVersion[];
}

/** The texts that the versions' text columns stand for, by fingerprint. */
export function textsOf(versions: SliceVersion[]): Map<number, string> {
  const texts = new Set([...new Set(versions.map(({ part }) => part))].flatMap((part) => part.texts ?? []));
  return new Map([...texts].map((text) => [fingerprintText(text), text]));
}

/** A delivery whose prices differ from those of an earlier one or a lesser name, in so many of a partition's sessions. */
export type Shift = [name: string, seq: number, otherName: string, otherSeq: number, sessions: number];
