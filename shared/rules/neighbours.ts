/**
 * Rules that compare a slice with the same symbol's others. They see only slices that passed on their own,
 * never the neighbours' verdicts, so a parallel backfill and a load night by night agree.
 */

import { median, quantile, remember } from "../collections.ts";
import { type Claim, forEachSlice, type Ledger } from "../partition/ledger.ts";
import type { Span } from "../partition/partitioning.ts";
import { grouped } from "../text.ts";
import { formatDay } from "../time/day.ts";
import type { RuleSettings } from "./catalog.ts";
import { GRADE, type Verdict, verdict } from "./finding.ts";
import { farFrom, rounded, timesOf } from "./levels.ts";

/** Four weeks hold 20 sessions. */
export const DAYS_BEFORE = 28;
/** Reaches past the longest run of holidays. */
const DAYS_AFTER = 11;
/** A median of fewer says nothing. */
export const FEWEST_NEIGHBOURS = 3;

/** The dates whose slices bear on the verdicts within `span`. */
export function neighbourhood({ from, to }: Span): Span {
  return { from: from - DAYS_BEFORE, to: to + DAYS_AFTER };
}

/** For each symbol, by session, the version of each slice that its neighbours see. `ledgers` are in date order. */
export function seriesOf(ledgers: Ledger[]): Map<string, Claim[]> {
  const bySymbol = new Map<string, Claim[]>();
  for (const { claims } of ledgers) {
    let series: Claim[] = [];
    forEachSlice(claims, (from, to) => {
      const { symbol } = claims[from]!;
      if (symbol !== claims[from - 1]?.symbol) series = remember(bySymbol, symbol, () => []);
      let best = from;
      while (best < to && claims[best]!.grade !== GRADE.passed) best++;
      if (best < to) series.push(claims[best]!);
    });
  }
  return bySymbol;
}

const NONE: Verdict[] = [];

export function compareWithNeighbours(
  rules: RuleSettings,
  bySymbol: Map<string, Claim[]>,
): (claim: Claim) => Verdict[] {
  const factor = Math.min(rules["price-spike"].factor, rules["price-jump"].factor);
  const { ratio } = rules["low-volume"];
  let series: Claim[] = [];
  let at = 0;
  return (claim) => {
    if (series[0]?.symbol !== claim.symbol) series = bySymbol.get(claim.symbol)!;
    // Claims mostly come in the series' own order.
    at = series[at + 1]?.session === claim.session ? at + 1 : positionOf(series, claim.session);
    let first = at;
    let busiest = 0;
    for (; first > 0 && series[first - 1]!.session >= claim.session - DAYS_BEFORE; first--) {
      busiest = Math.max(busiest, series[first - 1]!.volume);
    }
    const oddPrice = first < at && farFrom(claim.level, series[at - 1]!.level, factor) !== 0;
    const oddVolume = claim.volume < busiest * ratio;
    if (!oddPrice && !oddVolume) return NONE;

    const before = series.slice(first, at);
    const next = series[at + 1];
    const after = next && next.session <= claim.session + DAYS_AFTER ? next : undefined;
    return [
      ...(oddPrice ? priceLevel(rules, claim, before, after) : []),
      ...(oddVolume ? lowVolume(rules, claim, before) : []),
    ];
  };
}

function positionOf(series: Claim[], session: number): number {
  let [low, high] = [0, series.length - 1];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (series[middle]!.session < session) low = middle + 1;
    else high = middle;
  }
  return low;
}

function priceLevel(rules: RuleSettings, { level }: Claim, before: Claim[], next: Claim | undefined): Verdict[] {
  const previous = before.at(-1)!;
  const against = (other: Claim): string =>
    `${timesOf(level, other.level)} that of ${formatDay(other.session)} (${rounded(other.level)})`;
  const price = `the price, ${rounded(level)}, is ${against(previous)}`;
  const { factor } = rules["price-spike"];
  const side = farFrom(level, previous.level, factor);
  if (side !== 0 && next && farFrom(level, next.level, factor) === side) {
    return verdict(rules, "price-spike", `${price} and ${against(next)}`);
  }
  // The way back from a spike is not another one.
  const earlier = before.slice(-6, -1).map((claim) => claim.level);
  const usual = earlier.length > 0 ? median(earlier) : previous.level;
  const jump = rules["price-jump"].factor;
  if (
    farFrom(level, usual, Math.min(factor, jump)) === 0 &&
    farFrom(previous.level, usual, Math.min(factor, jump)) !== 0
  )
    return NONE;
  if (side !== 0 && !next) {
    const remedy = "It loads once the next session confirms the level. Run barlake accept if you know it is right.";
    return verdict(rules, "price-spike", `${price}, and no later session confirms it yet`, remedy);
  }
  return farFrom(level, previous.level, jump) === 0
    ? NONE
    : verdict(rules, "price-jump", `${price}, and the jump lasts`);
}

function lowVolume(rules: RuleSettings, { volume }: Claim, before: Claim[]): Verdict[] {
  const { ratio, minVolume } = rules["low-volume"];
  const volumes = before.map((claim) => claim.volume);
  const usual = median(volumes);
  if (volumes.length < FEWEST_NEIGHBOURS || volume >= usual * ratio) return NONE;
  // Where quiet days are common, one more is no sign of anything.
  if (usual < minVolume || quantile(volumes, 0.25) < usual / 2) return NONE;
  const share = `${Number(((100 * volume) / usual).toPrecision(2))}%`;
  const message = `the volume, ${grouped(rounded(volume))}, is ${share} of the median of the ${volumes.length} sessions before (${grouped(rounded(usual))})`;
  return verdict(rules, "low-volume", message);
}
