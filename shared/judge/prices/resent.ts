/** The rules that hold what a file gives against what it gave before. */
import { clock, DAY, SECOND } from "../../base/day.ts";
import { count, grouped } from "../../base/text.ts";
import { without } from "../../calendar/breaks.ts";
import type { SliceRules } from "../../dataset/kind.ts";
import { isLaterName } from "../../dataset/names.ts";
import { spotKey } from "../../dataset/problem.ts";
import type { Provenance, SliceVersion } from "../../dataset/provenance.ts";
import { forEachSlice, isShiftedCopy } from "../../dataset/provenance.ts";
import type { Verdict } from "../../dataset/rules.ts";
import { SLICE_STATUS, verdict } from "../../dataset/rules.ts";
import { farFrom, rounded, timesOf } from "./levels.ts";
import { standsOut } from "./lulls.ts";
import { hasPassed, isInPlay } from "./seen.ts";
import type { PriceDataset, PriceRules } from "./settings.ts";
import type { Point, Timelines } from "./timelines.ts";

/** Fewer than this may be busted trades, however small the slice. */
const FEWEST_LOST = 3;

/** Where the calendar does not say how many rows a slice has, only its earlier versions show that some were lost. */
export function shrunkSlice(rules: PriceRules, version: SliceVersion, older: SliceVersion[]): Verdict[] {
  const { rows, times, session, status } = version;
  if (status !== SLICE_STATUS.passed) return [];
  const at = (time: number): string => clock(session * DAY + time);
  function lossAgainst(other: SliceVersion): string | undefined {
    const { rows: had, times: before } = other;
    const fewer = `${count(rows, "row")}, where an earlier delivery had ${grouped(had)}`;
    if (had - rows >= FEWEST_LOST && rows < had * rules["shrunk-slice"].ratio) return fewer;
    if (!times || !before || isShiftedCopy(version, other)) return undefined;
    // The only rows of a slice may be given other times.
    if (rows === had && times.first === times.last && before.first === before.last) return undefined;
    if (times.first > before.last || times.last < before.first)
      return `${fewer} from ${at(before.first)} to ${at(before.last)}, none of which it repeats`;
    // As many rows, of which only the first or the last has moved, are a correction of its time.
    const hasRolled = times.first > before.first && times.last > before.last;
    if (rows >= had && !hasRolled) return undefined;
    if ((times.last - before.last || times.atLast - before.atLast) < 0)
      return `${fewer}: it has lost those at the end, up to ${at(before.last)}`;
    if (times.first > before.first) return `${fewer}: it has lost those at the start, from ${at(before.first)}`;
    const [lost] = without(times.gaps ?? [], before.gaps ?? []).filter((gap) =>
      standsOut(gap.end - gap.start, before.wait * SECOND),
    );
    return lost && had - rows >= FEWEST_LOST
      ? `${fewer}: it has lost those from ${at(lost.start)} to ${at(lost.end)}`
      : undefined;
  }
  const losses = older
    .filter((other) => other.status === SLICE_STATUS.passed)
    .sort((a, b) => b.rows - a.rows)
    .map(lossAgainst);
  const message = losses.find(Boolean);
  return message ? verdict(rules, "shrunk-slice", message) : [];
}

/**
 * Gives the rule for a price that is many times what its file gave before. That mends a spike if sessions beside it have
 * had that level all along. A vendor that adjusts moves prices so at each large split, which is a new basis.
 */
export function changedUnits(
  { rules, settings }: PriceDataset,
  provenances: Provenance[],
  timelines: Timelines,
): NonNullable<SliceRules["part"]> {
  const { factor } = rules["changed-unit"];
  if (settings.prices !== undefined && settings.prices !== "raw") return () => [];
  let moved: Set<string> | undefined;
  function movedSlices(): Set<string> {
    const found = new Set<string>();
    for (const { versions } of provenances) {
      forEachSlice(versions, (from, to) => {
        const levels = versions
          .slice(from, to)
          .filter(hasPassed)
          .map(({ level }) => level);
        if (levels.some((level) => farFrom(level, levels[0]!, factor) !== 0)) found.add(spotKey(versions[from]!));
      });
    }
    return found;
  }
  return (version, older, loaded) => {
    const { symbol, session, level } = version;
    const before = loaded ?? older.find(hasPassed);
    if (!before || !isInPlay(before) || version.held || farFrom(level, before.level, factor) === 0) return [];
    if (version.part.name !== before.part.name && !isLaterName(version.part.name, before.part.name)) return [];
    moved ??= movedSlices();
    const { earlier, next } = timelines.around(symbol, session);
    const hasStayed = (other: Point): boolean => !moved!.has(spotKey({ symbol, session: other.session }));
    const confirms = (other: Point): boolean => hasStayed(other) && farFrom(level, other.level, factor) === 0;
    if ((earlier.length > 0 ? earlier : next ? [next] : []).some(confirms)) return [];
    // One session that moves alone is a matter for `price-spike`.
    if (earlier.length > 0 && hasStayed(earlier.at(-1)!) && (!next || (hasStayed(next) && !confirms(next)))) return [];
    return verdict(
      rules,
      "changed-unit",
      `the price, ${rounded(level)}, is ${timesOf(level, before.level)} what was delivered before (${rounded(before.level)})`,
    );
  };
}
