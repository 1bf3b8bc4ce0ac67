/**
 * Rules that compare a slice with the same symbol's others. They see only slices that passed on their own,
 * never the neighbours' verdicts, so a parallel backfill and a load night by night agree.
 */

import { median, quantile, sum } from "../../base/collections.ts";
import { type Day, formatDay } from "../../base/day.ts";
import { grouped } from "../../base/text.ts";
import type { SliceRange, SliceVersion } from "../../dataset/provenance.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import { DAYS_AFTER } from "../neighbourhood.ts";
import { adjustedJump, SMALLEST_JUMP } from "./adjusted-jump.ts";
import { farFrom, rounded, smallestFactor, timesOf } from "./levels.ts";
import type { PriceDataset, PriceRules } from "./settings.ts";
import type { Point, Timeline, Timelines } from "./timelines.ts";

/** A median of fewer says nothing. */
export const FEWEST_NEIGHBOURS = 3;

/** A split's `value` is new shares for each old one, and a delisting's what a holder got. */
export interface Action {
  day: Day;
  value: number;
}

export type ActionsOf = (symbol: string, type: "split" | "delisting") => Action[];

const NONE: Verdict[] = [];

export function compareWithNeighbours(
  { rules, settings }: PriceDataset,
  timelines: Timelines,
  actionsOf: ActionsOf,
  symbolsOn: (day: Day) => number,
): { verdictsOn(version: SliceVersion): Verdict[]; doubts(range: SliceRange): boolean } {
  const { level, volume } = timelines;
  const factor = smallestFactor(rules);
  const { ratio } = rules["low-volume"];
  const isAdjusted = (settings.prices ?? "raw") !== "raw";
  /** From this factor on, a step has to be looked at. */
  const notable = isAdjusted ? Math.min(factor, SMALLEST_JUMP) : factor;

  /** Whether the median could be far above `own`: half the volumes must be. */
  function mayBeLow(own: number, first: number, at: number): boolean {
    let above = 0;
    for (let i = first; i < at; i++) if (!(own >= volume[i]! * ratio)) above++;
    return !Number.isNaN(own) && 2 * above >= at - first;
  }

  function judgeAt(symbol: string, line: Timeline, at: number, own: Point): Verdict[] {
    const first = timelines.firstNear(line, at, own.session);
    if (first === at) return NONE;
    const oddPrice = own.opening !== undefined || farFrom(own.level, level[at - 1]!, factor) !== 0;
    const mayBeSplit = isAdjusted && farFrom(own.level, level[at - 1]!, notable) !== 0;
    if (!oddPrice && !mayBeSplit && !mayBeLow(own.volume, first, at)) return NONE;

    const { earlier, next } = timelines.around(symbol, own.session);
    const isLast =
      oddPrice && !next && actionsOf(symbol, "delisting").some((end) => confirms(rules, end, own, earlier.at(-1)!));
    const jump =
      mayBeSplit && !oddPrice
        ? adjustedJump(rules, settings, { earlier, own, next }, actionsOf(symbol, "split"))
        : NONE;
    const judge = (see: (other: Point) => Point): Verdict[] => {
      const before = earlier.map(see);
      return [
        ...(oddPrice && !isLast ? priceLevel(rules, own, before, next && see(next)) : []),
        ...lowVolume(rules, own, before, symbolsOn(own.session)),
      ];
    };
    // A split excuses, and never accuses: the vendor may have applied it already.
    const verdicts = judge((other) => other);
    const splits = verdicts.length === 0 ? [] : actionsOf(symbol, "split");
    if (splits.length === 0) return [...jump, ...verdicts];
    const unexplained = judge((other) => inSharesOf(own, other, splits));
    return [...jump, ...unexplained.filter(({ rule }) => verdicts.some((raw) => raw.rule === rule))];
  }

  return {
    verdictsOn(version) {
      const line = timelines.of(version.symbol);
      return judgeAt(version.symbol, line, timelines.positionOf(line, version.session), version);
    },
    doubts({ symbol, session: day, rows }) {
      const line = timelines.of(symbol);
      const start = timelines.positionOf(line, day);
      // No volume within reach is above `busiest`, so most slices pass without a look back.
      let busiest = 0;
      for (let at = Math.max(line.from + 1, timelines.firstNear(line, start, day) + 1); at < start + rows; at++) {
        if (volume[at - 1]! > busiest) busiest = volume[at - 1]!;
        if (at < start || (!(volume[at]! < busiest * ratio) && farFrom(level[at]!, level[at - 1]!, notable) === 0))
          continue;
        if (judgeAt(symbol, line, at, timelines.point(at)).length > 0) return true;
      }
      return false;
    },
  };
}

/** A delisting stands in for the session that will never come, unless what was paid belies the last price. */
function confirms(rules: PriceRules, { day, value }: Action, last: Point, previous: Point): boolean {
  const paid = farFrom(value, last.level, rules["price-spike"].factor);
  const isBelied = paid > 0 || (last.level > previous.level && (paid < 0 || value === 0));
  return Math.abs(day - last.session) <= DAYS_AFTER && !isBelied;
}

/** `other`, counted in the shares that traded in `version`'s session. */
function inSharesOf(version: Point, other: Point, splits: Action[]): Point {
  const sharesOn = (session: Day): number =>
    splits.reduce((shares, { day, value }) => (day <= session ? shares * value : shares), 1);
  const ratio = sharesOn(version.session) / sharesOn(other.session);
  return { ...other, level: other.level / ratio, opening: openingOf(other) / ratio, volume: other.volume * ratio };
}

function openingOf({ opening, level }: Point): number {
  return opening ?? level;
}

function priceLevel(rules: PriceRules, version: Point, before: Point[], next?: Point): Verdict[] {
  const { level, opening } = version;
  const previous = before.at(-1)!;
  const against = (price: number, other: number, { session }: Point): string =>
    `${timesOf(price, other)} that of ${formatDay(session)} (${rounded(other)})`;
  const describe = (price: number): string =>
    `the price, ${rounded(price)}, is ${against(price, previous.level, previous)}`;
  const { factor } = rules["price-spike"];
  // A price is a spike when it is off what comes before it and what comes after, the same way.
  const spike = (price: number, after: number, where: Point): Verdict[] | undefined => {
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

/** Among more symbols than this, some are far below their median every night. */
export const WIDE_MARKET = 100;
const DEVIATIONS = 5;

/** Whether a volume is far below even the quietest of those before it, and beyond their ordinary swings. */
function isUnheardOf(volume: number, volumes: number[], ratio: number): boolean {
  const logs = volumes.map(Math.log);
  const mean = sum(logs, Number) / logs.length;
  const deviation = Math.sqrt(sum(logs, (log) => (log - mean) ** 2) / (logs.length - 1));
  return volume < Math.min(...volumes) * ratio && mean - Math.log(volume) > DEVIATIONS * deviation;
}

function lowVolume(rules: PriceRules, { volume }: Point, before: Point[], symbols: number): Verdict[] {
  const { ratio, minVolume } = rules["low-volume"];
  const volumes = before.map((version) => version.volume);
  const usual = median(volumes);
  if (volumes.length < FEWEST_NEIGHBOURS || !(volume < usual * ratio)) return NONE;
  // Where quiet days are common, one more is no sign of anything. A busy symbol's swings are no excuse.
  if (usual < minVolume || quantile(volumes, 0.25) < Math.min(usual / 2, minVolume)) return NONE;
  if (symbols > WIDE_MARKET && !isUnheardOf(volume, volumes, ratio)) return NONE;
  const share = `${Number(((100 * volume) / usual).toPrecision(2))}%`;
  const message = `the volume, ${grouped(rounded(volume))}, is ${share} of the median of the ${volumes.length} sessions before (${grouped(rounded(usual))})`;
  return verdict(rules, "low-volume", message);
}
