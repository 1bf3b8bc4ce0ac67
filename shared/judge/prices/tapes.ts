/** The hours of a session that its files reach over, and those that they leave without a row. */

import { groupBy, remember, sum } from "../../base/collections.ts";
import { clock, DAY, type Day, MINUTE, weekday } from "../../base/day.ts";
import { stretchesOf } from "../../calendar/breaks.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { Session, Stretch } from "../../calendar/types.ts";
import type { Neighbours } from "../../dataset/kind.ts";
import { isCorrection, mayBeVersion } from "../../dataset/names.ts";
import { withoutDate } from "../../dataset/part-names.ts";
import type { SliceVersion } from "../../dataset/provenance.ts";
import type { PriceDataset } from "./settings.ts";

/** To lack so many rows is no matter of chance. */
export const MANY_ROWS = 50;
const SHORTEST_SILENCE = 5 * MINUTE;
/** A random wait is this many times its median once in a million. */
const LONG_WAIT = 20;

/** What one file has of a session. Its times count from the open. */
export interface Share extends Stretch {
  name: string;
  rows: number;
  bySymbol: Map<string, Stretch[]>;
}

/** All that was delivered for a session, refused or not. */
export interface Tape {
  session: Session;
  shares: Share[];
  /** Those of files with no rows included. */
  names: string[];
  /** The names without their dates. */
  labels: Set<string>;
  /** By label, the shares of dated files that are no new version of another. */
  parts: Map<string, Share>;
  /** The times that each file's rows of a symbol reach over. */
  bySymbol: Map<string, Stretch[]>;
  silence: Silence;
}

/** Hours that no file reaches over. `length` counts the regular ones, and `rows` is what they would hold at the pace of the rest. */
export interface Silence extends Stretch {
  length: number;
  rows: number;
}

export interface Tapes {
  tapeOn(day: Day): Tape | null;
  /** Those of the `length` dates before or after a day, the nearest first. */
  tapesFrom(day: Day, step: 1 | -1, length: number): Tape[];
}

export function tapesIn(dataset: PriceDataset, { provenances }: Neighbours): Tapes {
  const tapes = new Map<Day, Tape | null>();
  const tapeOn = (day: Day): Tape | null =>
    remember(tapes, day, () => {
      const [session, provenance] = [sessionOn(dataset.calendar, day), provenances.get(dataset.partitions.of(day))];
      const versions = provenance?.versions.filter(({ times }) => times) ?? [];
      const names = provenance?.parts.map(({ name }) => name) ?? [];
      return session && versions.length > 0 ? tapeOf(dataset, session, versions, names) : null;
    });
  return {
    tapeOn,
    tapesFrom: (day, step, length) => Array.from({ length }, (_, i) => tapeOn(day + step * (i + 1)) ?? []).flat(),
  };
}

function tapeOf({ settings }: PriceDataset, session: Session, versions: SliceVersion[], names: string[]): Tape {
  const open = session.open - session.day * DAY;
  const stretchOf = ({ times }: SliceVersion): Stretch => ({ start: times!.first - open, end: times!.last - open });
  const bySymbol = (own: SliceVersion[]): Map<string, Stretch[]> =>
    new Map([...groupBy(own, ({ symbol }) => symbol)].map(([symbol, all]) => [symbol, all.map(stretchOf)]));
  const shares = [...groupBy(versions, ({ part }) => part.name)].map(([name, own]): Share => {
    const newest = own.reduce((seq, { part }) => Math.max(seq, part.seq), 0);
    const rows = sum(own, (version) => (version.part.seq === newest ? version.rows : 0));
    return { name, rows, bySymbol: bySymbol(own), ...hull(own.map(stretchOf)) };
  });
  const isPart = ({ name }: Share): boolean =>
    withoutDate(name) !== name && !mayBeVersion(name) && !isCorrection(settings, name);
  return {
    session,
    shares,
    names,
    labels: new Set(names.map(withoutDate)),
    parts: new Map(shares.filter(isPart).map((share) => [withoutDate(share.name), share])),
    bySymbol: bySymbol(versions),
    silence: longest(silencesIn(session, shares)),
  };
}

export function hull(stretches: Stretch[]): Stretch {
  return stretches.reduce((a, b) => ({ start: Math.min(a.start, b.start), end: Math.max(a.end, b.end) }));
}

/** Before the first share, between them and after the last. */
export function silencesIn(session: Session, shares: (Stretch & { rows: number })[]): Silence[] {
  const whole = { start: 0, end: session.close - session.open };
  const lengthOf = ({ start, end }: Stretch): number =>
    sum(stretchesOf(session), (own) =>
      Math.max(0, Math.min(own.end - session.open, end) - Math.max(own.start - session.open, start)),
    );
  const gaps: Stretch[] = [];
  let reached = 0;
  for (const { start, end } of shares.toSorted((a, b) => a.start - b.start)) {
    if (start > reached) gaps.push({ start: reached, end: Math.min(start, whole.end) });
    reached = Math.max(reached, end);
  }
  gaps.push({ start: reached, end: whole.end });
  const pace = sum(shares, ({ rows }) => rows) / Math.max(MINUTE, lengthOf(whole) - sum(gaps, lengthOf));
  return gaps.map((gap) => ({ ...gap, length: lengthOf(gap), rows: pace * lengthOf(gap) }));
}

export function isTelling({ length, rows }: Silence): boolean {
  return length >= SHORTEST_SILENCE && rows >= MANY_ROWS;
}

export function during({ open }: Session, { start, end }: Stretch): string {
  return `from ${clock(open + start)} to ${clock(open + end)}`;
}

export function longest(silences: Silence[]): Silence {
  return silences.reduce((a, b) => (b.length > a.length ? b : a));
}

/** Unless they are allowed, bars that are lacking have a rule of their own. */
export function mayLackHours({ kind, settings }: PriceDataset, silence: Silence): boolean {
  const isUncounted = !kind.rowsPerSession || (settings as { missingBars?: string }).missingBars === "allow";
  return isUncounted && isTelling(silence);
}

/** Than half of the others. A median would not do: of two sessions, one may have only just begun. */
export function isFarLonger({ length }: Silence, others: Silence[]): boolean {
  return others.length > 0 && 2 * others.filter((own) => length > LONG_WAIT * own.length).length >= others.length;
}

/** A calendar of whole days may stand in for a market's real hours, which differ from Friday to Sunday. */
export function alikeAmong(others: Tape[], { open, close, day }: Session): Tape[] {
  if (close - open < DAY || open % DAY !== 0) return others;
  const isMidweek = (own: Day): boolean => weekday(own) >= 1 && weekday(own) <= 4;
  const same = others.filter(({ session }) => (day - session.day) % 7 === 0);
  return same.length > 0 || !isMidweek(day) ? same : others.filter(({ session }) => isMidweek(session.day));
}
