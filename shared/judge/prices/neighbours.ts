/**
 * Rules that compare a slice with the same symbol's others. They see only slices that passed on their own,
 * never the neighbours' verdicts, so a parallel backfill and a load night by night agree.
 */

import { median, quantile, remember } from "../../base/collections.ts";
import { type Day, formatDay } from "../../base/day.ts";
import { grouped } from "../../base/text.ts";
import { forEachSlice, type Provenance, type SliceVersion } from "../../dataset/provenance.ts";
import { SLICE_STATUS, type Verdict, verdict } from "../../dataset/rules.ts";
import { DAYS_AFTER, DAYS_BEFORE } from "../neighbourhood.ts";
import { farFrom, rounded, smallestFactor, timesOf } from "./levels.ts";
import type { PriceRules } from "./settings.ts";

/** A median of fewer says nothing. */
export const FEWEST_NEIGHBOURS = 3;

/** Of one slice's versions, the one that its neighbours see. */
export function bestPassed(versions: SliceVersion[], from: number, to: number): SliceVersion | undefined {
  for (let i = from; i < to; i++)
    if (versions[i]!.status === SLICE_STATUS.passed && !versions[i]!.outdated) return versions[i];
  return undefined;
}

/** `ratio` new shares for each old one, from `day` on. */
export interface Split {
  day: Day;
  ratio: number;
}

/** For each symbol, in date order as `provenances` are, the version of each slice that its neighbours see. */
export function timelinesOf(provenances: Provenance[]): Map<string, SliceVersion[]> {
  const bySymbol = new Map<string, SliceVersion[]>();
  for (const { versions } of provenances) {
    let timeline: SliceVersion[] = [];
    forEachSlice(versions, (from, to) => {
      const { symbol } = versions[from]!;
      if (symbol !== versions[from - 1]?.symbol) timeline = remember(bySymbol, symbol, () => []);
      const best = bestPassed(versions, from, to);
      if (best) timeline.push(best);
    });
  }
  return bySymbol;
}

const NONE: Verdict[] = [];

export function compareWithNeighbours(
  rules: PriceRules,
  bySymbol: Map<string, SliceVersion[]>,
  splitsOf: (symbol: string) => Split[],
): (version: SliceVersion) => Verdict[] {
  const factor = smallestFactor(rules);
  const { ratio } = rules["low-volume"];
  let timeline: SliceVersion[] = [];
  let at = 0;
  // No earlier volume is above `busiest`, so most slices pass without a look back. It is carried along a timeline,
  // and is unknown, Infinity, after a jump to another.
  let busiest = 0;
  return (version) => {
    const follows = timeline[at + 1] === version;
    if (!follows) timeline = bySymbol.get(version.symbol)!;
    at = follows ? at + 1 : positionOf(timeline, version.session);
    const earliest = version.session - DAYS_BEFORE;
    const previous = at > 0 && timeline[at - 1]!.session >= earliest ? timeline[at - 1] : undefined;
    busiest = follows ? Math.max(busiest, previous?.volume ?? 0) : Infinity;
    if (!previous) return NONE;
    const jumpsWithin = version.opening !== undefined;
    const oddPrice = jumpsWithin || farFrom(version.level, previous.level, factor) !== 0;
    if (!oddPrice && !(version.volume < busiest * ratio)) return NONE;

    let first = at;
    for (busiest = 0; first > 0 && timeline[first - 1]!.session >= earliest; first--) {
      if (timeline[first - 1]!.volume > busiest) busiest = timeline[first - 1]!.volume;
    }
    if (!oddPrice && !(version.volume < busiest * ratio)) return NONE;

    const next = timeline[at + 1];
    const judge = (see: (other: SliceVersion) => SliceVersion): Verdict[] => {
      const before = timeline.slice(first, at).map(see);
      const after = next && next.session <= version.session + DAYS_AFTER ? see(next) : undefined;
      return [...(oddPrice ? priceLevel(rules, version, before, after) : []), ...lowVolume(rules, version, before)];
    };
    // A split excuses, and never accuses: the vendor may have applied it already.
    const verdicts = judge((other) => other);
    const splits = verdicts.length === 0 ? [] : splitsOf(version.symbol);
    if (splits.length === 0) return verdicts;
    const unexplained = judge((other) => inSharesOf(version, other, splits));
    return unexplained.filter(({ rule }) => verdicts.some((raw) => raw.rule === rule));
  };
}

/** `other`, counted in the shares that traded in `version`'s session. */
function inSharesOf(version: SliceVersion, other: SliceVersion, splits: Split[]): SliceVersion {
  const sharesOn = (session: Day): number =>
    splits.reduce((shares, { day, ratio }) => (day <= session ? shares * ratio : shares), 1);
  const ratio = sharesOn(version.session) / sharesOn(other.session);
  return { ...other, level: other.level / ratio, opening: openingOf(other) / ratio, volume: other.volume * ratio };
}

function positionOf(timeline: SliceVersion[], session: number): number {
  let [low, high] = [0, timeline.length - 1];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (timeline[middle]!.session < session) low = middle + 1;
    else high = middle;
  }
  return low;
}

function openingOf({ opening, level }: SliceVersion): number {
  return opening ?? level;
}

function priceLevel(rules: PriceRules, version: SliceVersion, before: SliceVersion[], next?: SliceVersion): Verdict[] {
  const { level, opening } = version;
  const previous = before.at(-1)!;
  const against = (price: number, other: number, { session }: SliceVersion): string =>
    `${timesOf(price, other)} that of ${formatDay(session)} (${rounded(other)})`;
  const describe = (price: number): string =>
    `the price, ${rounded(price)}, is ${against(price, previous.level, previous)}`;
  const { factor } = rules["price-spike"];
  // A price is a spike when it is off what comes before it and what comes after, the same way.
  const spike = (price: number, after: number, where: SliceVersion): Verdict[] | undefined => {
    const side = farFrom(price, previous.level, factor);
    if (side === 0 || farFrom(price, after, factor) !== side) return undefined;
    return verdict(rules, "price-spike", `${describe(price)} and ${against(price, after, where)}`);
  };
  const spiked =
    (opening === undefined ? undefined : spike(opening, level, version)) ??
    (next && spike(level, openingOf(next), next));
  if (spiked) return spiked;

  // The way back from a spike is not another one.
  const earlier = before.slice(-6, -1).map((other) => other.level);
  const usual = earlier.length > 0 ? median(earlier) : previous.level;
  const isUsual = (price: number): boolean => farFrom(price, usual, smallestFactor(rules)) === 0;
  if (isUsual(level) && !isUsual(previous.level)) return NONE;
  if (!next && farFrom(level, previous.level, factor) !== 0) {
    const remedy = "It loads once the next session confirms the level. Run barlake accept if you know it is right.";
    return verdict(rules, "price-spike", `${describe(level)}, and no later session confirms it yet`, { remedy });
  }
  // A jump within the session was reported with its rows.
  const jumps = opening === undefined && farFrom(level, previous.level, rules["price-jump"].factor) !== 0;
  return jumps ? verdict(rules, "price-jump", `${describe(level)}, and the jump lasts`) : NONE;
}

function lowVolume(rules: PriceRules, { volume }: SliceVersion, before: SliceVersion[]): Verdict[] {
  const { ratio, minVolume } = rules["low-volume"];
  const volumes = before.map((version) => version.volume);
  const usual = median(volumes);
  if (volumes.length < FEWEST_NEIGHBOURS || volume >= usual * ratio) return NONE;
  // Where quiet days are common, one more is no sign of anything. A busy symbol's swings are no excuse.
  if (usual < minVolume || quantile(volumes, 0.25) < Math.min(usual / 2, minVolume)) return NONE;
  const share = `${Number(((100 * volume) / usual).toPrecision(2))}%`;
  const message = `the volume, ${grouped(rounded(volume))}, is ${share} of the median of the ${volumes.length} sessions before (${grouped(rounded(usual))})`;
  return verdict(rules, "low-volume", message);
}
