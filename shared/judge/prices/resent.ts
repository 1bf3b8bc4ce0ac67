/** The rules that hold what is noted of a slice against what its file gave before: its unit, and its rows twice. */
import { median, remember, sum } from "../../base/collections.ts";
import { count, grouped } from "../../base/text.ts";
import type { SlicePast, SliceRules } from "../../dataset/kind.ts";
import { isLaterName, outranks } from "../../dataset/names.ts";
import { spotKey } from "../../dataset/problem.ts";
import type { Part, Provenance, SliceVersion } from "../../dataset/provenance.ts";
import { forEachSlice } from "../../dataset/provenance.ts";
import type { ActiveRules, Verdict } from "../../dataset/rules.ts";
import { SLICE_STATUS, verdict } from "../../dataset/rules.ts";
import { farFrom, rounded, timesOf } from "./levels.ts";
import { hasPassed, isInPlay } from "./seen.ts";
import type { PriceDataset } from "./settings.ts";
import { powerOfTen, sizeOfRatio } from "./split-like.ts";
import type { Point, Timelines } from "./timelines.ts";

type PartRule = NonNullable<SliceRules["part"]>;

/** The keys of the slices that have two versions which are apart. */
function movedSlices(provenances: Provenance[], areApart: (a: SliceVersion, b: SliceVersion) => boolean): Set<string> {
  const found = new Set<string>();
  for (const { versions } of provenances) {
    forEachSlice(versions, (from, to) => {
      const passed = versions.slice(from, to).filter(hasPassed);
      if (passed.some((a, i) => passed.some((b, k) => k < i && areApart(a, b)))) found.add(spotKey(versions[from]!));
    });
  }
  return found;
}

/**
 * Gives the rule for a price that is many times what its file gave before. That mends a spike if sessions beside it have
 * had that level all along. A vendor that adjusts moves prices so at each large split, which is a new basis.
 */
export function changedUnits(
  { rules, settings }: PriceDataset,
  provenances: Provenance[],
  timelines: Timelines,
): PartRule {
  const { factor } = rules["changed-unit"];
  if (settings.prices !== undefined && settings.prices !== "raw") return () => [];
  let moved: Set<string> | undefined;
  return (version, { older, loaded }) => {
    const { symbol, session, level } = version;
    const before = loaded ?? older.find(hasPassed);
    if (!before || !isInPlay(before) || version.held || farFrom(level, before.level, factor) === 0) return [];
    if (version.part.name !== before.part.name && !isLaterName(version.part.name, before.part.name)) return [];
    moved ??= movedSlices(provenances, (a, b) => farFrom(a.level, b.level, factor) !== 0);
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

/** The versions that a resend may replace: those in the lake, and then its file's own from the first. */
export function inTurn({ ingredients, older }: SlicePast): SliceVersion[] {
  return [...ingredients, ...older.toReversed()];
}

/** The version whose rows this one would replace. */
function replacedBy({ settings }: PriceDataset, version: SliceVersion, past: SlicePast): SliceVersion | undefined {
  const { name } = version.part;
  return inTurn(past).find(
    (other) =>
      (hasPassed(other) || other.lacking) &&
      (other.part.name === name || outranks(settings, name, other.part.name)) &&
      shareTimes(version, other),
  );
}

function shareTimes({ times: a }: SliceVersion, { times: b }: SliceVersion): boolean {
  return !a || !b || a.first === b.first || (a.first < b.last && b.first < a.last);
}

/** A slice that has too few rows to show that they are doubled shows it against the delivery before. */
export function doubledSlice(dataset: PriceDataset, version: SliceVersion, past: SlicePast): Verdict[] {
  const rules: ActiveRules = dataset.rules;
  const before = rules["doubled-rows"] && version.status === SLICE_STATUS.passed && replacedBy(dataset, version, past);
  const { rows, volume, times } = version;
  if (!before || before.rows === 1 || !before.times || !times) return [];
  const fold = rows / before.rows;
  const isMultiple =
    fold > 1 &&
    Number.isInteger(fold) &&
    times.first === before.times.first &&
    times.last === before.times.last &&
    times.atLast === fold * before.times.atLast &&
    Math.abs(volume / before.volume - fold) < 1e-5;
  const message = `${count(rows, "row")}: ${fold} times the rows and the volume of an earlier delivery, over the same times`;
  return isMultiple ? verdict(rules, "doubled-rows", message) : [];
}

/** Up to this share of the rows may come or go too. */
const OTHER_ROWS = 0.1;
/** A volume in another unit is rounded, and so is off a power of ten by up to this factor. */
const ROUNDING = 1.012;

function meanSize({ times, volume, rows }: SliceVersion): number {
  return times?.size ?? volume / rows;
}

/** Whether the same trading has `factor` times the volume, or such a fraction, or none. At a split, the prices move too. */
function isRescaled(now: SliceVersion, before: SliceVersion, factor: number): boolean {
  const [size, was] = [meanSize(now), meanSize(before)];
  return (
    (farFrom(size, was, factor) !== 0 || (size === 0 && was > 0)) &&
    Math.abs(now.rows - before.rows) <= OTHER_ROWS * Math.max(now.rows, before.rows) &&
    farFrom(now.level, before.level, 2) === 0 &&
    shareTimes(now, before)
  );
}

/** Gives the rule for volumes that come again in another unit, such as shares for lots. */
export function changedVolumes(dataset: PriceDataset, provenances: Provenance[], timelines: Timelines): PartRule {
  const { rules } = dataset;
  const { factor } = rules["changed-unit"];
  let moved: Set<string> | undefined;
  const movedIn = new Map<Part, number>();

  /** A trade that is reported late multiplies the volume of a few quiet symbols, and not by a power of ten. */
  function isOddOne(version: SliceVersion, before: SliceVersion): boolean {
    const { part } = version;
    const ratio = meanSize(version) / meanSize(before);
    if (ratio === 0 || powerOfTen(ratio, ROUNDING)) return false;
    const movedRows = (other: SliceVersion): number =>
      other.part === part && moved!.has(spotKey(other)) ? other.rows : 0;
    return 2 * remember(movedIn, part, () => sum(provenances, ({ versions }) => sum(versions, movedRows))) < part.read;
  }

  /** Whether the sessions beside it, which have not moved, had the new unit all along. */
  function mends({ symbol, session, volume }: SliceVersion, before: SliceVersion): boolean {
    const { earlier, next } = timelines.around(symbol, session);
    const stayed = (earlier.length > 0 ? earlier : next ? [next] : []).filter(
      (other) => !moved!.has(spotKey({ symbol, session: other.session })),
    );
    if (stayed.length === 0) return false;
    const usual = median(stayed.map((other) => other.volume));
    // The version may be only a part of its session.
    const total = timelines.volume[timelines.positionOf(timelines.of(symbol), session)]!;
    // Volumes swing from day to day, so it is enough that this one is twice as near, in logarithms.
    const off = (own: number): number => sizeOfRatio(own / usual);
    return total === usual || off(total) < Math.min(factor, Math.sqrt(off(total - volume + before.volume)));
  }

  return (version, past) => {
    const before = replacedBy(dataset, version, past);
    if (!before || version.held || !isRescaled(version, before, factor)) return [];
    moved ??= movedSlices(provenances, (a, b) => isRescaled(a, b, factor) || isRescaled(b, a, factor));
    if (isOddOne(version, before) || mends(version, before)) return [];
    const [now, was] = [version, before].map(({ times, volume }) => times?.size ?? volume) as [number, number];
    const message = `the ${version.times?.size ? "mean size" : "volume"}, ${grouped(rounded(now))}, is ${now > 0 ? timesOf(now, was) : "none of"} what was delivered before (${grouped(rounded(was))}), at the same prices`;
    return verdict(rules, "changed-unit", message);
  };
}
