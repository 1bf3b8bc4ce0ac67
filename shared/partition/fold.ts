/** Adds newly indexed deliveries to a provenance. */

import { remember } from "../base/collections.ts";
import type { Fingerprints } from "../dataset/fingerprints.ts";
import { fingerprintsOf } from "../dataset/fingerprints.ts";
import type { Dataset } from "../dataset/kind.ts";
import type { SliceRange } from "../dataset/provenance.ts";
import {
  currentParts,
  type Holding,
  inSliceOrder,
  isRange,
  lastSession,
  newestParts,
  type Part,
  type Provenance,
  partOrder,
  type SliceVersion,
  sameSlice,
  sliceOrder,
  storedOrder,
} from "../dataset/provenance.ts";
import type { Rows } from "../table/rows.ts";
import { spellOut } from "./ranges.ts";

/** Everything of both, in order. `additions` are in the order of the index, and a delivery that is there twice counts once. */
export function combine(provenance: Provenance, additions: Provenance[]): Provenance {
  if (additions.length === 0) return provenance;
  const newest = newestParts(provenance.parts);
  const [parts, versions, ranges] = [provenance.parts.slice(), provenance.versions.slice(), provenance.ranges.slice()];
  for (const addition of additions) {
    const repeated = new Set<Part>();
    for (const part of addition.parts) {
      if (part.seq <= (newest.get(part.name)?.seq ?? 0)) repeated.add(part);
      else newest.set(part.name, parts[parts.push(part) - 1]!);
    }
    const isFresh = ({ part }: Holding): boolean => repeated.size === 0 || !repeated.has(part);
    for (const version of addition.versions) if (isFresh(version)) versions.push(version);
    for (const range of addition.ranges) if (isFresh(range)) ranges.push(range);
  }
  return {
    parts: parts.sort(partOrder),
    versions: versions.sort(storedOrder),
    loaded: [],
    ranges: ranges.sort(sliceOrder),
  };
}

/**
 * Spells out the ranges whose slices may not simply be loaded, and leaves out what later deliveries have repeated.
 * The rows of the ranges must be in memory.
 */
export function settle(
  dataset: Dataset,
  combined: Provenance,
  isOfOtherBasis?: (range: SliceRange) => boolean,
): Provenance {
  const current = currentParts(combined.parts);
  const isResent = current.size < combined.parts.length;
  const provenance = isResent ? { ...combined, ranges: withoutContinued(dataset, combined.ranges) } : combined;
  const contested = overlapping(provenance);
  for (const { findings } of provenance.parts) for (const { symbol } of findings) contested.add(symbol);
  const spelt = spellOut(dataset, provenance, (range) => {
    const isReplaced = isResent && !current.has(range.part);
    return isReplaced || (contested.size > 0 && contested.has(range.symbol)) || isOfOtherBasis?.(range) === true;
  });

  const versions: SliceVersion[] = [];
  for (const version of spelt.versions) if (!isRepeat(dataset, version, versions)) versions.push(version);
  if (!isResent) return { ...spelt, versions };
  const used = new Set(versions.map(({ part }) => part));
  return { ...spelt, versions, parts: spelt.parts.filter((part) => current.has(part) || used.has(part)) };
}

/** Leaves out each range that its name has since repeated and added to. That is every night's case, so none is spelt out. */
function withoutContinued(dataset: Dataset, ranges: SliceRange[]): SliceRange[] {
  const known = new Map<Rows, Fingerprints>();
  const printOf = ({ values, start }: SliceRange, rows: number): string => {
    const { hash, detail } = remember(known, values as Rows, () => fingerprintsOf(dataset, values as Rows));
    return `${hash(start, start + rows)}/${detail(start, start + rows)}`;
  };
  const continues = (old: SliceRange, next: SliceRange): boolean =>
    sameSlice(old, next) &&
    old.part.name === next.part.name &&
    old.part.seq < next.part.seq &&
    (next.days & (-1 >>> Math.clz32(old.days))) === old.days &&
    printOf(old, old.rows) === printOf(next, old.rows);
  const kept: SliceRange[] = [];
  for (const range of ranges) {
    const old = kept.at(-1);
    if (old && continues(old, range)) kept[kept.length - 1] = { ...range, was: old.was ?? old };
    else kept.push(range);
  }
  return kept;
}

/** The symbols that have a range with something else among its days. */
function overlapping({ versions, ranges }: Provenance): Set<string | null> {
  const symbols = new Set<string | null>();
  let [symbol, reached, rangeReached] = ["", -Infinity, -Infinity];
  for (const holding of ranges.length === 0 ? [] : inSliceOrder(versions, ranges)) {
    if (holding.symbol !== symbol) [symbol, reached, rangeReached] = [holding.symbol, -Infinity, -Infinity];
    if (holding.session <= (isRange(holding) ? reached : rangeReached)) symbols.add(symbol);
    if (isRange(holding)) rangeReached = Math.max(rangeReached, lastSession(holding));
    reached = Math.max(reached, holding.session, rangeReached);
  }
  return symbols;
}

/**
 * Whether a later delivery of the same name, already in `kept`, gave the same values. Where a slice can lose rows, only the
 * next one counts: after A, B, A it is B that is to be held against A. A `review` too must see that A came first.
 */
function isRepeat({ kind }: Dataset, version: SliceVersion, kept: SliceVersion[]): boolean {
  for (let i = kept.length - 1; i >= 0; i--) {
    const later = kept[i]!;
    if (!sameSlice(later, version) || later.part.name !== version.part.name) break;
    if (later.hash === version.hash && later.detail === version.detail && later.status <= version.status) return true;
    if (version.times || kind.review) break;
  }
  return false;
}
