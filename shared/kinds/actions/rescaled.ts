/** The rule `changed-unit` for dividends: a file sends them again with their decimal point moved. */

import { groupBy } from "../../base/collections.ts";
import { count } from "../../base/text.ts";
import { type SliceVersion, sliceKey } from "../../dataset/provenance.ts";
import { SLICE_STATUS, type Verdict, verdict } from "../../dataset/rules.ts";
import { rounded, timesOf } from "../../judge/prices/levels.ts";
import { isDecimalShift } from "../../judge/rescaled.ts";
import type { Slice } from "../../table/rows.ts";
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

/** `rescaled` are the slices of that kind that nobody has accepted. A dividend that has come with them is in their unit too. */
export function reviewUnits(
  { rules }: ActionDataset,
  versions: SliceVersion[],
  rescaled: Omit<Slice, "rows">[],
): (loaded: SliceVersion) => Verdict[] {
  if (rescaled.length < FEWEST) return () => [];
  const bySlice = groupBy(versions, sliceKey);
  const formerOf = (own: SliceVersion): SliceVersion | undefined => rescaledFrom(own, bySlice.get(sliceKey(own)) ?? []);
  const moved = rescaled.flatMap((slice) => bySlice.get(sliceKey(slice))?.find(formerOf) ?? []);
  const byFile = groupBy(moved, ({ part }) => part.name);
  return (loaded) => {
    const others = byFile.get(loaded.part.name) ?? [];
    if (others.length < FEWEST || TOPICS[loaded.topic] !== "dividend") return [];
    const isOfSymbol = (own: SliceVersion): boolean => own.symbol === loaded.symbol && own.part.seq <= loaded.part.seq;
    const isAdded = bySlice.get(sliceKey(loaded))?.length === 1 && others.some(isOfSymbol);
    const [former, now, many] = [formerOf(loaded), loaded.shape!, count(others.length, "dividend")];
    if (!former && !isAdded) return [];
    const own = former
      ? `is ${timesOf(now, former.shape!)} what was delivered before (${rounded(former.shape!)})`
      : "is new";
    return verdict(
      rules,
      "changed-unit",
      `the dividend, ${rounded(now)}, ${own}, and its file has ${many} in another unit`,
    );
  };
}
