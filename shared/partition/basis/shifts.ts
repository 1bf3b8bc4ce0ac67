import { remember } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import type { Dataset } from "../../dataset/kind.ts";
import { outranks } from "../../dataset/names.ts";
import type { Provenance, Shift, SliceVersion } from "../../dataset/provenance.ts";
import { currentParts, forEachSlice } from "../../dataset/provenance.ts";
import { SLICE_STATUS } from "../../dataset/rules.ts";
import { farFrom } from "../../judge/prices/levels.ts";
import type { PriceRules } from "../../judge/prices/settings.ts";
import type { IsOutdated } from "./state.ts";

/** Vendors that compute in floating point move prices by less than this from one download to the next. */
const NOISE = 1e-5;

export function hasMoved(now: { level: number }, before: { level: number }): boolean {
  return Math.abs(now.level / before.level - 1) > NOISE;
}

type Trading = Pick<SliceVersion, "level" | "volume">;

/** At a split, the prices move too. */
export function hasOtherVolume(dataset: Dataset, now: Trading, before: Trading): boolean {
  const ratio = now.volume / before.volume;
  return ratio > 0 && ratio < Infinity && isOtherUnit(dataset, ratio) && !isFar(now.level / before.level);
}

/** Two deliveries, as a `Shift` names them. */
type Pair = [name: string, seq: number, otherName: string, otherSeq: number];

export function shiftsIn(dataset: Dataset, { versions }: Provenance): Shift[] {
  const found = new Map<string, { pair: Pair; sessions: Set<Day>; far: Set<Day> }>();
  forEachSlice(versions, (from, to) => {
    if (to - from === 1) return;
    const passed = versions.slice(from, to).filter(({ status }) => status === SLICE_STATUS.passed);
    const isBetter = ({ part: a }: SliceVersion, { part: b }: SliceVersion): boolean =>
      a.name === b.name ? a.seq > b.seq : outranks(dataset.settings, a.name, b.name);
    const best = passed.reduce((a, b) => (isBetter(b, a) ? b : a), passed[0]!);
    // Parts that end at different times have different last prices anyway.
    const isMoved = (now: SliceVersion) => (version: SliceVersion) =>
      isBetter(now, version) &&
      version.times?.last === now.times?.last &&
      (hasMoved(now, version) || hasOtherVolume(dataset, now, version));
    const newest = passed.filter(({ part }, i) => part.name !== passed[i - 1]?.part.name);
    const now = best && [best, ...newest].find((own) => passed.some(isMoved(own)));
    if (!now) return;
    const before = passed.filter(isMoved(now)).reduce((a, b) => (isBetter(b, a) ? b : a));
    const pair: Pair = [now.part.name, now.part.seq, before.part.name, before.part.seq];
    const { sessions, far } = remember(found, JSON.stringify(pair), () => ({
      pair,
      sessions: new Set<Day>(),
      far: new Set<Day>(),
    }));
    sessions.add(now.session);
    if (isFar(now.level / before.level) || hasOtherVolume(dataset, now, before)) far.add(now.session);
  });
  return [...found.values()].map(({ pair, sessions, far }) =>
    far.size > 0 ? [...pair, sessions.size, far.size] : [...pair, sessions.size],
  );
}

export function isOtherUnit({ rules }: Dataset, ratio: number): boolean {
  const { severity, factor } = (rules as PriceRules)["changed-unit"];
  return severity !== "off" && farFrom(ratio, 1, factor) !== 0;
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

/** A move of one or two sessions may be a correction, unless it is as large as the smallest usual split. */
export function isFar(ratio: number): boolean {
  return Math.max(ratio, 1 / ratio) >= 1.19;
}
