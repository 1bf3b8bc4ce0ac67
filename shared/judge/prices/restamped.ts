/** The rule `repeated-file` for rows with dates of their own: an earlier session's, stamped anew. */

import { groupBy, remember } from "../../base/collections.ts";
import { type Day, formatDay } from "../../base/day.ts";
import { grouped } from "../../base/text.ts";
import type { Provenance, SliceRange, SliceVersion } from "../../dataset/provenance.ts";
import { lastSession, sameSlice } from "../../dataset/provenance.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import { DAYS_AFTER, DAYS_BEFORE } from "../neighbourhood.ts";
import { isDistinctive, mayBeChance, varietyOf } from "./chance.ts";
import type { Replacements } from "./replaced.ts";
import { hasPassed } from "./seen.ts";
import type { PriceDataset } from "./settings.ts";
import type { Point, Timeline, Timelines } from "./timelines.ts";

/** A quiet symbol may repeat its close and volume by chance, but not so many on one day. */
const MANY_SYMBOLS = 5;

/** The rest of a week. */
const FEWEST_OTHERS = 4;

/** Made-up files may have the same rows every day. A repeat of dated rows tells only where most sessions differ. */
function isUnusual(sessions: number, repeats: number): boolean {
  return sessions >= FEWEST_OTHERS && 2 * repeats < sessions;
}

/** A bar that is one of so many tells by its prices, though its symbol's volume never changes. */
const FINE = 100_000;

function sumsAlike(a: SliceVersion, b: SliceVersion): boolean {
  return a.rows === b.rows && Object.is(a.level, b.level) && Object.is(a.volume, b.volume);
}

function endAlike(a: SliceVersion, b: SliceVersion): boolean {
  return a.shape === b.shape && Object.is(a.level, b.level);
}

/** Which rows two slices have alike, if any. */
function rowsAlike(a: SliceVersion, b: SliceVersion): string | undefined {
  if (endAlike(a, b)) return sumsAlike(a, b) ? grouped(a.rows) : "last";
  if (a.times!.head && a.times!.head === b.times!.head) return "first";
  return a.times!.middle && a.times!.middle === b.times!.middle ? "middle" : undefined;
}

function isCopy(a: SliceVersion, b: SliceVersion): boolean {
  return rowsAlike(a, b) !== undefined;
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
  { replaces, yieldsTo }: Replacements,
): (version: SliceVersion, isInLake: boolean) => Verdict[] {
  let bySymbol: Map<string, SliceVersion[]> | undefined;
  const originalOf = (own: SliceVersion, among: SliceVersion[], isLike = isCopy): SliceVersion | undefined =>
    among.find(
      (other) => other.session < own.session && other.session >= own.session - DAYS_BEFORE && isLike(own, other),
    );

  function standsOut(version: SliceVersion, all: SliceVersion[]): boolean {
    const near = all.filter(
      ({ session }) => session >= version.session - DAYS_BEFORE && session <= version.session + DAYS_AFTER,
    );
    const others = near.filter(({ session }) => session !== version.session);
    const sessionsOf = (versions: SliceVersion[]): number => new Set(versions.map(({ session }) => session)).size;
    // A made-up day stays a repeat though some of its prices are edited.
    const repeats = others.filter((own) => originalOf(own, others, (a, b) => isCopy(a, b) || sumsAlike(a, b)));
    return isUnusual(sessionsOf(others), sessionsOf(repeats));
  }

  return (version, isInLake) => {
    if (!version.times || !version.shape) return [];
    bySymbol ??= groupBy(
      provenances.flatMap(({ versions }) => witnessesIn(versions)),
      ({ symbol }) => symbol,
    );
    const all = bySymbol.get(version.symbol) ?? [];
    const earlier = originalOf(
      version,
      all,
      (own, other) => isCopy(own, other) && !(isInLake && yieldsTo(other, own.session)),
    );
    const isTakenFrom = (other: SliceVersion): boolean =>
      other.session > version.session && other.session <= version.session + DAYS_AFTER && isCopy(version, other);
    const later = earlier || isInLake ? undefined : all.find(isTakenFrom);
    const original = earlier ?? later;
    if (!original || (later && !replaces(version))) return [];
    if (!version.part.likeness && !standsOut(later ?? version, all)) return [];
    const message = `its ${rowsAlike(version, original)} rows repeat those of ${formatDay(original.session)} in ${original.part.name}`;
    if (later || !replaces(original)) return verdict(rules, "repeated-file", message);
    const remedy = `That session was sent again with these rows, so it may be the copy. Ask the vendor for both. If this one is right, run barlake accept on it, and barlake retract on ${formatDay(original.session)}.`;
    return verdict(rules, "repeated-file", message, { remedy });
  };
}

/** Positions in the timelines. */
interface Repeat {
  at: number;
  original: number;
}

/** Daily bars that repeat one of their symbol's last four weeks, or the close and volume of its last on a day when most symbols' do. */
export function restampedDays(
  { rules }: PriceDataset,
  timelines: Timelines,
  symbolsOn: (day: Day) => number,
  isRefused: (symbol: string, bar: Point, later: Day) => boolean,
): { verdictsOn(version: SliceVersion, isInLake: boolean): Verdict[]; doubts(range: SliceRange): boolean } {
  const { session, level, volume } = timelines;
  /** The position of the nearest bar from `first` on with the same close and volume as that at `at`, or -1. */
  function originalOf(first: number, at: number): number {
    const close = level[at];
    for (let i = at - 1; i >= first; i--) if (level[i] === close && Object.is(volume[at], volume[i])) return i;
    return -1;
  }
  /** Whether each of `columns` moves on most days around. Made-up bars often stand still, or go round in a cycle. */
  function usuallyMove(columns: Float32Array[], line: Timeline, at: number, back: number): boolean {
    const first = timelines.firstNear(line, at, session[at]!);
    const end = timelines.positionOf(line, session[at]! + DAYS_AFTER + 1);
    function stillOver(step: number): number {
      let still = 0;
      for (let i = first + step; i < end; i++) if (i !== at && columns.some((own) => own[i] === own[i - step])) still++;
      return still;
    }
    return isUnusual(end - first - 1, stillOver(1)) && (back === 1 || 3 * stillOver(back) < end - first - back);
  }
  /** By symbol and session, the positions of each repeat and its original. */
  const repeats = new Map<string, Map<Day, Repeat>>();
  const repeatsOn = new Map<Day, number>();
  for (const symbol of timelines.symbols()) {
    const line = timelines.of(symbol);
    for (let at = line.from + 1, first = line.from; at < line.to; at++) {
      const day = session[at]!;
      while (session[first]! < day - DAYS_BEFORE) first++;
      const original = volume[at] === 0 ? -1 : originalOf(first, at);
      if (original < 0 || !usuallyMove([level], line, at, at - original)) continue;
      const isFine = (): boolean => varietyOf(timelines.shapeAt(symbol, at)) >= FINE;
      if (!usuallyMove([level, volume], line, at, at - original) && !isFine()) continue;
      remember(repeats, symbol, () => new Map()).set(day, { at, original });
      if (original === at - 1 && volume[at]! > 0) repeatsOn.set(day, (repeatsOn.get(day) ?? 0) + 1);
    }
  }

  const traded = new Map<Day, number>();
  if ([...repeatsOn.values()].some((symbols) => symbols >= MANY_SYMBOLS)) {
    for (const [at, day] of session.entries()) if (volume[at]! > 0) traded.set(day, (traded.get(day) ?? 0) + 1);
  }
  function signOf(symbol: string, { at, original }: Repeat): string | undefined {
    const [day, before] = [session[at]!, session[original]!];
    const symbols = original === at - 1 ? (repeatsOn.get(day) ?? 0) : 0;
    if (symbols >= MANY_SYMBOLS && 2 * symbols > traded.get(day)!)
      return `its close and volume repeat those of ${formatDay(before)}, as do ${grouped(symbols)} of ${grouped(traded.get(day)!)} symbols'`;
    const shape = timelines.shapeAt(symbol, at);
    const isTelling = original === at - 1 ? isDistinctive(shape) : !mayBeChance(shape, symbolsOn(day));
    return isTelling && shape === timelines.shapeAt(symbol, original)
      ? `the whole bar repeats that of ${formatDay(before)}`
      : undefined;
  }

  return {
    verdictsOn(own, isInLake) {
      const repeat = repeats.get(own.symbol)?.get(own.session);
      const isThat = repeat && own.level === level[repeat.at] && Object.is(own.volume, volume[repeat.at]);
      if (isThat && isInLake && isRefused(own.symbol, timelines.point(repeat.original), own.session)) return [];
      const sign = isThat && signOf(own.symbol, repeat);
      return sign ? verdict(rules, "repeated-file", sign) : [];
    },
    doubts: (range) =>
      repeats.has(range.symbol) &&
      [...repeats.get(range.symbol)!].some(
        ([day, repeat]) => day >= range.session && day <= lastSession(range) && signOf(range.symbol, repeat),
      ),
  };
}
