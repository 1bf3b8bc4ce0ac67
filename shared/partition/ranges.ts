/** Between ranges and the versions that they stand for. A slice that needs a verdict of its own is spelt out. */

import { remember } from "../base/collections.ts";
import { type Fingerprints, fingerprintsOf } from "../dataset/fingerprints.ts";
import type { Dataset } from "../dataset/kind.ts";
import {
  inSliceOrder,
  isRange,
  type JudgedPart,
  lowestBit,
  type Provenance,
  type SliceRange,
  type SliceVersion,
  sliceOrder,
  storedOrder,
} from "../dataset/provenance.ts";
import { SLICE_STATUS } from "../dataset/rules.ts";
import type { Numbers, Rows } from "../table/rows.ts";

/** The rows of the ranges must be in memory. */
export function versionsOfRanges(dataset: Dataset, ranges: SliceRange[]): SliceVersion[] {
  const known = new Map<Rows, Fingerprints>();
  const versions: SliceVersion[] = [];
  for (const range of ranges) {
    const { symbol, part } = range;
    const values = range.values as Numbers;
    const [levels, volumes] = [values[dataset.kind.ranged!.level]!, values[dataset.kind.ranged!.volume]!];
    const { hash, detail } = remember(known, values, () => fingerprintsOf(dataset, values));
    for (let mask = range.days, start = range.start; mask !== 0; mask &= mask - 1, start++) {
      versions.push({
        symbol,
        session: range.session + lowestBit(mask),
        topic: 0,
        part,
        hash: hash(start, start + 1),
        detail: detail(start, start + 1),
        rows: 1,
        status: SLICE_STATUS.passed,
        level: Math.fround(levels[start]!),
        volume: Math.fround(volumes[start]!),
        shape: dataset.kind.ranged!.shape(values, start),
        values,
        start,
      });
    }
  }
  return versions;
}

/** Every slice that a delivery holds for a partition, in order. */
export function versionsOfPart(dataset: Dataset, { versions, ranges }: JudgedPart): SliceVersion[] {
  return ranges.length === 0 ? versions : [...versions, ...versionsOfRanges(dataset, ranges)].sort(sliceOrder);
}

/** The same provenance with versions in place of some of its ranges. */
export function spellOut(
  dataset: Dataset,
  provenance: Provenance,
  isWanted: (range: SliceRange) => boolean,
): Provenance {
  const [wanted, ranges]: [SliceRange[], SliceRange[]] = [[], []];
  for (const range of provenance.ranges) (isWanted(range) ? wanted : ranges).push(range);
  if (wanted.length === 0) return provenance;
  const spelt = versionsOfRanges(dataset, wanted);
  const { versions, loaded } = provenance;
  return {
    ...provenance,
    versions: [...versions, ...spelt].sort(storedOrder),
    loaded: [...loaded, ...spelt].sort(sliceOrder),
    ranges,
  };
}

/** The same provenance with as much of it in ranges as can be. This is how it is stored. */
export function compacted({ kind, table }: Dataset, provenance: Provenance): Provenance {
  if (!kind.ranged || table.unit !== "month") return provenance;
  const fitting = provenance.loaded.filter(({ status, rows }) => status === SLICE_STATUS.passed && rows === 1);
  const fits = new Set(fitting);
  const ranges: SliceRange[] = [];
  let last: SliceRange | undefined;
  for (const holding of inSliceOrder(provenance.loaded, provenance.ranges)) {
    const { symbol, session, part, rows } = holding;
    const days = isRange(holding) ? holding.days : fits.has(holding) ? 1 : 0;
    if (days === 0) last = undefined;
    else if (last?.part === part && last.symbol === symbol) {
      last = { ...last, days: last.days | (days << (session - last.session)), rows: last.rows + rows };
      ranges[ranges.length - 1] = last;
    } else {
      last = isRange(holding)
        ? holding
        : {
            symbol,
            session,
            topic: 0,
            part,
            hash: Number.NaN,
            detail: Number.NaN,
            rows,
            days,
            values: undefined,
            start: 0,
          };
      ranges.push(last);
    }
  }
  const rest = (versions: SliceVersion[]): SliceVersion[] => versions.filter((version) => !fits.has(version));
  return { parts: provenance.parts, versions: rest(provenance.versions), loaded: rest(provenance.loaded), ranges };
}
