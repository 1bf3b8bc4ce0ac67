/** The rule `repeated-file` for rows with dates of their own: an earlier session's, stamped anew. */

import { groupBy, remember } from "../../base/collections.ts";
import { type Day, formatDay } from "../../base/day.ts";
import { grouped } from "../../base/text.ts";
import type { Provenance, SliceRange, SliceVersion } from "../../dataset/provenance.ts";
import { lastSession, sameSlice } from "../../dataset/provenance.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import { DAYS_AFTER, DAYS_BEFORE } from "../neighbourhood.ts";
import { hasPassed } from "./seen.ts";
import type { PriceDataset } from "./settings.ts";
import type { Timelines } from "./timelines.ts";

/** A quiet symbol may repeat its close and volume by chance, but not so many on one day. */
const MANY_SYMBOLS = 5;

/** The rest of a week. */
const FEWEST_OTHERS = 4;

/** Made-up files may have the same rows every day. A repeat tells only where most sessions differ. */
function isUnusual(sessions: number, repeats: number): boolean {
  return sessions >= FEWEST_OTHERS && 2 * repeats < sessions;
}

function sumsAlike(a: SliceVersion, b: SliceVersion): boolean {
  return a.rows === b.rows && Object.is(a.level, b.level) && Object.is(a.volume, b.volume);
}

function isCopy(a: SliceVersion, b: SliceVersion): boolean {
  return a.times!.shape === b.times!.shape && sumsAlike(a, b);
}

/** Each file's share of a slice is judged alone, since a file that is cut at midnight repeats only that. */
export function restampedSlices(
  { rules }: PriceDataset,
  provenances: Provenance[],
): (version: SliceVersion) => Verdict[] {
  // A file that was mended may rightly have given up its rows to another date.
  const isWitness = (own: SliceVersion, i: number, all: SliceVersion[]): boolean =>
    Boolean(own.times?.shape && (hasPassed(own) || own.lacking)) &&
    !(i > 0 && all[i - 1]!.part.name === own.part.name && sameSlice(all[i - 1]!, own));
  let bySymbol: Map<string, SliceVersion[]> | undefined;
  const originalOf = (own: SliceVersion, among: SliceVersion[], isLike = isCopy): SliceVersion | undefined =>
    among.find(
      (other) => other.session < own.session && other.session >= own.session - DAYS_BEFORE && isLike(own, other),
    );

  return (version) => {
    if (!version.times?.shape) return [];
    bySymbol ??= groupBy(
      provenances.flatMap(({ versions }) => versions.filter(isWitness)),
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
    const repeats = others.filter((own) => originalOf(own, others, sumsAlike));
    if (!isUnusual(sessionsOf(others), sessionsOf(repeats))) return [];
    const message = `its ${grouped(version.rows)} rows repeat those of ${formatDay(original.session)} in ${original.part.name}`;
    return verdict(rules, "repeated-file", message);
  };
}

/** Daily bars that repeat their symbol's last, on a day when most of those with volume do. */
export function restampedDays(
  { rules }: PriceDataset,
  timelines: Timelines,
): { verdictsOn(version: SliceVersion): Verdict[]; doubts(range: SliceRange): boolean } {
  const { session, level, volume } = timelines;
  const isRepeat = (at: number): boolean =>
    volume[at] === volume[at - 1] &&
    level[at] === level[at - 1] &&
    volume[at]! > 0 &&
    session[at]! - session[at - 1]! <= DAYS_AFTER;
  /** Whether the bar that `at` repeats had moved in close and volume, as had the one before. Made-up bars often do not. */
  function hadMoved(at: number, from: number): boolean {
    let original = at;
    while (original > from && isRepeat(original)) original--;
    const moves = (own: number): boolean =>
      own > from && level[own] !== level[own - 1] && volume[own] !== volume[own - 1];
    return moves(original) && moves(original - 1);
  }
  const repeats = new Map<Day, Map<string, number>>();
  for (const symbol of timelines.symbols()) {
    const { from, to } = timelines.of(symbol);
    for (let at = from + 1; at < to; at++) {
      if (isRepeat(at) && hadMoved(at, from)) remember(repeats, session[at]!, () => new Map()).set(symbol, at);
    }
  }
  const suspects = [...repeats].filter(([, { size }]) => size >= MANY_SYMBOLS);
  const traded = new Map<Day, number>();
  if (suspects.length > 0) {
    for (const [at, day] of session.entries()) if (volume[at]! > 0) traded.set(day, (traded.get(day) ?? 0) + 1);
  }
  const stale = suspects.filter(([day, { size }]) => 2 * size > traded.get(day)!).map(([day]) => day);
  // Whether a day is stale depends on those before it, which must be within reach too.
  const around = (day: Day, days: Day[]): number =>
    days.filter((own) => own !== day && own >= day - DAYS_BEFORE + DAYS_AFTER && own <= day + DAYS_AFTER).length;
  const asked = stale.filter((day) => isUnusual(around(day, [...traded.keys()]), around(day, stale)));

  return {
    verdictsOn(own) {
      const at = asked.includes(own.session) ? repeats.get(own.session)!.get(own.symbol) : undefined;
      if (at === undefined || own.level !== level[at] || own.volume !== volume[at]) return [];
      const share = `${grouped(repeats.get(own.session)!.size)} of ${grouped(traded.get(own.session)!)}`;
      const message = `its close and volume repeat those of ${formatDay(session[at - 1]!)}, as do ${share} symbols'`;
      return verdict(rules, "repeated-file", message);
    },
    doubts: (range) => asked.some((day) => day >= range.session && day <= lastSession(range)),
  };
}
