/** The rule `repeated-file` for rows with dates of their own: an earlier session's, stamped anew. */

import { groupBy, remember } from "../../base/collections.ts";
import { type Day, formatDay } from "../../base/day.ts";
import { grouped } from "../../base/text.ts";
import type { Holding, Provenance, SliceRange, SliceVersion } from "../../dataset/provenance.ts";
import { isRange, lastSession, sameSlice } from "../../dataset/provenance.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import type { Rows } from "../../table/rows.ts";
import { DAYS_AFTER, DAYS_BEFORE } from "../neighbourhood.ts";
import { WIDE_MARKET } from "./neighbours.ts";
import { hasPassed, type Seen } from "./seen.ts";
import type { PriceDataset } from "./settings.ts";
import type { Timeline, Timelines } from "./timelines.ts";

/** A quiet symbol may repeat its close and volume by chance, but not so many on one day. */
const MANY_SYMBOLS = 5;

/** The rest of a week. */
const FEWEST_OTHERS = 4;

/** Made-up files may have the same rows every day. A repeat tells only where most sessions differ. */
function isUnusual(sessions: number, repeats: number): boolean {
  return sessions >= FEWEST_OTHERS && 2 * repeats < sessions;
}

/** A daily bar is held against so many before it. */
const SESSIONS_BACK = 5;

/** Among very many symbols, some daily bars of a small or round volume are alike by chance. */
export function mayBeChance(volume: number, symbols: number): boolean {
  return symbols > WIDE_MARKET && (volume < 5000 || volume % 1000 === 0);
}

function sumsAlike(a: SliceVersion, b: SliceVersion): boolean {
  return a.rows === b.rows && Object.is(a.level, b.level) && Object.is(a.volume, b.volume);
}

function endAlike(a: SliceVersion, b: SliceVersion): boolean {
  return a.shape === b.shape && Object.is(a.level, b.level);
}

function isCopy(a: SliceVersion, b: SliceVersion): boolean {
  return endAlike(a, b) || (a.times!.head !== undefined && a.times!.head === b.times!.head);
}

/** Each file's newest version of each slice, if its rows are telling. A file that was mended may rightly have given them up. */
export function witnessesIn(versions: SliceVersion[]): SliceVersion[] {
  return versions.filter(
    (own, i) =>
      Boolean(own.times && own.shape && (hasPassed(own) || own.lacking)) &&
      !(i > 0 && versions[i - 1]!.part.name === own.part.name && sameSlice(versions[i - 1]!, own)),
  );
}

/** Each file's share of a slice is judged alone, since a file that is cut at midnight repeats only that. */
export function restampedSlices(
  { rules }: PriceDataset,
  provenances: Provenance[],
): (version: SliceVersion) => Verdict[] {
  let bySymbol: Map<string, SliceVersion[]> | undefined;
  const originalOf = (own: SliceVersion, among: SliceVersion[], isLike = isCopy): SliceVersion | undefined =>
    among.find(
      (other) => other.session < own.session && other.session >= own.session - DAYS_BEFORE && isLike(own, other),
    );

  return (version) => {
    if (!version.times || !version.shape) return [];
    bySymbol ??= groupBy(
      provenances.flatMap(({ versions }) => witnessesIn(versions)),
      ({ symbol }) => symbol,
    );
    const all = bySymbol.get(version.symbol) ?? [];
    const original = originalOf(version, all);
    if (!original) return [];
    const near = all.filter(
      ({ session }) => session >= version.session - DAYS_BEFORE && session <= version.session + DAYS_AFTER,
    );
    const others = near.filter(({ session }) => session !== version.session);
    const sessionsOf = (versions: SliceVersion[]): number => new Set(versions.map(({ session }) => session)).size;
    // A made-up day stays a repeat though some of its prices are edited.
    const repeats = others.filter((own) => originalOf(own, others, (a, b) => isCopy(a, b) || sumsAlike(a, b)));
    if (!isUnusual(sessionsOf(others), sessionsOf(repeats))) return [];
    const isWhole = endAlike(version, original) && sumsAlike(version, original);
    const which = isWhole ? grouped(version.rows) : endAlike(version, original) ? "last" : "first";
    const message = `its ${which} rows repeat those of ${formatDay(original.session)} in ${original.part.name}`;
    return verdict(rules, "repeated-file", message);
  };
}

/** Daily bars that repeat one of their symbol's last few, or the close and volume of its last on a day when most symbols' do. */
export function restampedDays(
  { rules, kind }: PriceDataset,
  timelines: Timelines,
  seen: Seen[],
  symbolsOn: (day: Day) => number,
): { verdictsOn(version: SliceVersion): Verdict[]; doubts(range: SliceRange): boolean } {
  const { session, level, volume } = timelines;
  /** The position of the nearest bar before with the same close and volume, or -1. */
  function originalOf({ from }: Timeline, at: number): number {
    const close = level[at];
    for (let i = at - 1, first = Math.max(from, at - SESSIONS_BACK); i >= first; i--) {
      if (level[i] === close && Object.is(volume[at], volume[i]))
        return volume[at] !== 0 && session[at]! - session[i]! <= DAYS_AFTER ? i : -1;
    }
    return -1;
  }
  /** Whether close and volume both move on most days around. Made-up bars often stand still, or go round in a cycle. */
  function usuallyMoves(line: Timeline, at: number, back: number): boolean {
    const first = timelines.firstNear(line, at, session[at]!);
    const end = timelines.positionOf(line, session[at]! + DAYS_AFTER + 1);
    function stillOver(step: number): number {
      let still = 0;
      for (let i = first + step; i < end; i++)
        if (i !== at && (level[i] === level[i - step] || volume[i] === volume[i - step])) still++;
      return still;
    }
    return isUnusual(end - first - 1, stillOver(1)) && (back === 1 || 3 * stillOver(back) < end - first - back);
  }
  /** By symbol and session, the position of each repeat. */
  const repeats = new Map<string, Map<Day, number>>();
  const repeatsOn = new Map<Day, number>();
  for (const symbol of timelines.symbols()) {
    const line = timelines.of(symbol);
    for (let at = line.from + 1; at < line.to; at++) {
      const original = originalOf(line, at);
      if (original < 0 || !usuallyMoves(line, at, at - original)) continue;
      if (original < at - 1 && mayBeChance(volume[at]!, symbolsOn(session[at]!))) continue;
      remember(repeats, symbol, () => new Map()).set(session[at]!, at);
      if (original === at - 1 && volume[at]! > 0) repeatsOn.set(session[at]!, (repeatsOn.get(session[at]!) ?? 0) + 1);
    }
  }

  const traded = new Map<Day, number>();
  if ([...repeatsOn.values()].some((symbols) => symbols >= MANY_SYMBOLS)) {
    for (const [at, day] of session.entries()) if (volume[at]! > 0) traded.set(day, (traded.get(day) ?? 0) + 1);
  }
  let holdings: Map<string, Holding[]> | undefined;
  function shapeOn(symbol: string, day: Day): number | undefined {
    holdings ??= groupBy(
      seen.flatMap(({ passed, ranges }) => [...passed, ...ranges].filter((own) => repeats.has(own.symbol))),
      (own) => own.symbol,
    );
    const own = holdings.get(symbol)!.find((holding) => holding.session <= day && lastSession(holding) >= day)!;
    if (!isRange(own)) return own.shape;
    const line = timelines.of(symbol);
    const row = own.start + timelines.positionOf(line, day) - timelines.positionOf(line, own.session);
    return kind.ranged!.shape(own.values as Rows, row);
  }
  function signOf(symbol: string, at: number): string | undefined {
    const original = originalOf(timelines.of(symbol), at);
    const [day, before] = [session[at]!, session[original]!];
    const symbols = original === at - 1 ? (repeatsOn.get(day) ?? 0) : 0;
    if (symbols >= MANY_SYMBOLS && 2 * symbols > traded.get(day)!)
      return `its close and volume repeat those of ${formatDay(before)}, as do ${grouped(symbols)} of ${grouped(traded.get(day)!)} symbols'`;
    const shape = shapeOn(symbol, day);
    return shape && shape === shapeOn(symbol, before)
      ? `the whole bar repeats that of ${formatDay(before)}`
      : undefined;
  }

  return {
    verdictsOn(own) {
      const at = repeats.get(own.symbol)?.get(own.session);
      const sign = at && own.level === level[at] && Object.is(own.volume, volume[at]) && signOf(own.symbol, at);
      return sign ? verdict(rules, "repeated-file", sign) : [];
    },
    doubts: (range) =>
      repeats.has(range.symbol) &&
      [...repeats.get(range.symbol)!].some(
        ([day, at]) => day >= range.session && day <= lastSession(range) && signOf(range.symbol, at),
      ),
  };
}
