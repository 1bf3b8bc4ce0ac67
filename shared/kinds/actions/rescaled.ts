/** The rule `changed-unit` for dividends: a file sends them again with their decimal point moved. */

import { groupBy } from "../../base/collections.ts";
import { count } from "../../base/text.ts";
import { type SliceVersion, sliceKey } from "../../dataset/provenance.ts";
import { SLICE_STATUS, type Verdict, verdict } from "../../dataset/rules.ts";
import { rounded, timesOf } from "../../judge/prices/levels.ts";
import { isDecimalShift } from "../../judge/rescaled.ts";
import { type ActionDataset, TOPICS } from "./settings.ts";

/** Fewer are a slip or its correction, which the prices judge where the dividend is applied. */
const FEWEST = 3;

/** The version that `own` has replaced in another unit. `alike` are those of its slice, and a `shape` is a value. */
export function rescaledFrom(own: SliceVersion, alike: SliceVersion[]): SliceVersion | undefined {
  if (TOPICS[own.topic] !== "dividend" || !own.shape) return undefined;
  const first = alike
    .filter(({ part, status }) => part.name === own.part.name && status === SLICE_STATUS.passed)
    .reduce((a, b) => (b.part.seq < a.part.seq ? b : a), own);
  return first.shape && isDecimalShift(own.shape / first.shape) ? first : undefined;
}

export function reviewUnits({ rules }: ActionDataset, versions: SliceVersion[]): (loaded: SliceVersion) => Verdict[] {
  const bySlice = groupBy(versions, sliceKey);
  const formerOf = (own: SliceVersion): SliceVersion | undefined => rescaledFrom(own, bySlice.get(sliceKey(own)) ?? []);
  const byFile = groupBy(versions.filter(formerOf), ({ part }) => part.name);
  const moved = new Map([...byFile].map(([name, own]) => [name, new Set(own.map(sliceKey)).size]));
  return (loaded) => {
    const [former, many] = [formerOf(loaded), moved.get(loaded.part.name) ?? 0];
    if (!former || many < FEWEST) return [];
    const [now, before] = [loaded.shape!, former.shape!];
    const message = `the dividend, ${rounded(now)}, is ${timesOf(now, before)} what was delivered before (${rounded(before)}), as are ${count(many - 1, "other")} of its file`;
    return verdict(rules, "changed-unit", message);
  };
}
