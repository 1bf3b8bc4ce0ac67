import { remember } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import type { Provenance, Shift, SliceVersion } from "../../dataset/provenance.ts";
import { currentParts, forEachSlice } from "../../dataset/provenance.ts";
import { SLICE_STATUS } from "../../dataset/rules.ts";
import type { IsOutdated } from "./state.ts";

/** Vendors that compute in floating point move prices by less than this from one download to the next. */
const NOISE = 1e-5;

export function hasMoved(now: { level: number }, before: { level: number }): boolean {
  return Math.abs(now.level / before.level - 1) > NOISE;
}

/** Two deliveries, as a `Shift` names them. */
type Pair = [name: string, seq: number, otherName: string, otherSeq: number];

export function shiftsIn({ versions }: Provenance): Shift[] {
  const found = new Map<string, { pair: Pair; sessions: Set<Day> }>();
  forEachSlice(versions, (from, to) => {
    if (to - from === 1) return;
    const [now, ...older] = versions.slice(from, to).filter(({ status }) => status === SLICE_STATUS.passed);
    const before = older.find((version) => hasMoved(now!, version));
    if (!now || !before) return;
    const pair: Pair = [now.part.name, now.part.seq, before.part.name, before.part.seq];
    remember(found, JSON.stringify(pair), () => ({ pair, sessions: new Set<Day>() })).sessions.add(now.session);
  });
  return [...found.values()].map(({ pair, sessions }) => [...pair, sessions.size]);
}

/**
 * Flags the versions that are on an old basis. Those that their own name has since restated are of no more use,
 * and are left out: otherwise a provenance would gain a whole history at every dividend.
 */
export function flagOutdated(provenance: Provenance, isOutdated: IsOutdated): Provenance {
  const current = currentParts(provenance.parts);
  const versions: SliceVersion[] = [];
  forEachSlice(provenance.versions, (from, to) => {
    let restatedBy: string | undefined;
    for (let i = from; i < to; i++) {
      const version = provenance.versions[i]!;
      version.outdated = isOutdated(version, current.has(version.part));
      if (!version.outdated || restatedBy !== version.part.name) versions.push(version);
      if (!version.outdated && version.status === SLICE_STATUS.passed) restatedBy = version.part.name;
    }
  });
  if (versions.length === provenance.versions.length) return provenance;
  const used = new Set(versions.map(({ part }) => part));
  return { ...provenance, versions, parts: provenance.parts.filter((part) => current.has(part) || used.has(part)) };
}
