/** A partition's provenance: every version of every slice that was ever delivered for it, and which are loaded. */

import { byteOrder } from "../base/text.ts";
import type { Finding } from "../judge/verdict.ts";
import type { Rows, Slice } from "../table/rows.ts";

/** One delivery's share of the partition. */
export interface Part {
  name: string;
  seq: number;
  sha256: string | null;
  /** Its rows: those of its claims, `strays` and `dropped`. */
  read: number;
  /** Refused rows that are of no slice. */
  strays: number;
  dropped: Record<string, number>;
  findings: Finding[];
  /** The values of its text columns. */
  texts?: string[];
}

/** One version of one slice. */
export interface Claim extends Slice {
  part: Part;
  /** The fingerprint of its values. */
  hash: number;
  /** A `GRADE`, by the rules that need no other slice. */
  grade: number;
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

export interface Ledger {
  /** By name, then oldest first. */
  parts: Part[];
  /** By symbol and session, then the one with the best right to be loaded first. */
  claims: Claim[];
  /** Those of `claims` that the partition's file holds. */
  loaded: Claim[];
}

export const EMPTY_LEDGER: Ledger = { parts: [], claims: [], loaded: [] };

export function sliceOrder(a: Slice, b: Slice): number {
  return byteOrder(a.symbol, b.symbol) || a.session - b.session || a.topic - b.topic;
}

function sameSlice(a: Slice, b: Slice): boolean {
  return a.session === b.session && a.topic === b.topic && a.symbol === b.symbol;
}

/** Sequence orders one name's deliveries; between names, the greater wins. Arrival order never matters. */
function precedence(a: Claim, b: Claim): number {
  return sliceOrder(a, b) || byteOrder(b.part.name, a.part.name) || b.part.seq - a.part.seq;
}

/** Each name's newest part. */
export function newestParts(parts: Part[]): Map<string, Part> {
  return new Map(parts.map((part) => [part.name, part]));
}

/** Adds newly indexed deliveries, in the order of the index. One that was indexed twice counts once. */
export function fold(ledger: Ledger, additions: Ledger[]): Ledger {
  if (additions.length === 0) return ledger;
  const newest = newestParts(ledger.parts);
  const fresh = new Set<Part>();
  for (const part of additions.flatMap(({ parts }) => parts)) {
    if (part.seq <= (newest.get(part.name)?.seq ?? 0)) continue;
    newest.set(part.name, part);
    fresh.add(part);
  }
  const all = ledger.claims.slice();
  for (const { parts, claims } of additions) {
    const allFresh = parts.every((part) => fresh.has(part));
    for (const claim of claims) if (allFresh || fresh.has(claim.part)) all.push(claim);
  }
  all.sort(precedence);

  const claims: Claim[] = [];
  const used = new Set(newest.values());
  let part: Part | undefined;
  for (const claim of all) {
    if (isRepeat(claim, claims)) continue;
    claims.push(claim);
    if (claim.part !== part) used.add(claim.part);
    part = claim.part;
  }
  const parts = [...used].sort((a, b) => byteOrder(a.name, b.name) || a.seq - b.seq);
  return { parts, claims, loaded: ledger.loaded };
}

/** Whether a later delivery of the same name, already in `kept`, gave the same values. */
function isRepeat(claim: Claim, kept: Claim[]): boolean {
  for (let i = kept.length - 1; i >= 0; i--) {
    const later = kept[i]!;
    if (!sameSlice(later, claim) || later.part.name !== claim.part.name) break;
    if (later.hash === claim.hash && later.grade <= claim.grade) return true;
  }
  return false;
}

/** Calls `visit` with the bounds of each slice's claims. */
export function forEachSlice(claims: Claim[], visit: (from: number, to: number) => void): void {
  for (let from = 0, to = 0; from < claims.length; from = to) {
    while (to < claims.length && sameSlice(claims[from]!, claims[to]!)) to++;
    visit(from, to);
  }
}

/** A slice whose loaded values differ between two revisions. */
export interface Change {
  before: Claim | undefined;
  after: Claim | undefined;
}

export function forEachChange(
  before: Claim[],
  after: Claim[],
  visit: (old: Claim | undefined, next: Claim | undefined) => void,
): void {
  for (let i = 0, j = 0; i < before.length || j < after.length; ) {
    const order = i === before.length ? 1 : j === after.length ? -1 : sliceOrder(before[i]!, after[j]!);
    const old = order <= 0 ? before[i++] : undefined;
    const next = order >= 0 ? after[j++] : undefined;
    if (old?.hash !== next?.hash) visit(old, next);
  }
}

export function changesBetween(before: Claim[], after: Claim[]): Change[] {
  const changes: Change[] = [];
  forEachChange(before, after, (old, next) => changes.push({ before: old, after: next }));
  return changes;
}

/** Says that the rows of `claims` lie one after another in `values`. */
export function locate(claims: Claim[], values: Rows | StoredRows): void {
  let start = 0;
  for (const claim of claims) {
    claim.values = values;
    claim.start = start;
    start += claim.rows;
  }
}
