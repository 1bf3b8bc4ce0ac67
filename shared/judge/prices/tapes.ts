/** The hours of a session that its files reach over, and those that they leave without a row. */

import { groupBy, remember, sum } from "../../base/collections.ts";
import { clock, DAY, type Day, MINUTE, SECOND } from "../../base/day.ts";
import { regularTime } from "../../calendar/breaks.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { Session, Stretch } from "../../calendar/types.ts";
import type { Neighbours } from "../../dataset/kind.ts";
import { isCorrection, mayBeVersion } from "../../dataset/names.ts";
import { labelOf, withoutDate } from "../../dataset/part-names.ts";
import type { Lulls, Part, SliceVersion } from "../../dataset/provenance.ts";
import { SHORTEST_SILENCE } from "./lulls.ts";
import type { PriceDataset } from "./settings.ts";

/** To lack so many rows is no matter of chance. */
export const MANY_ROWS = 50;

/** How many rows are before the open, and after the close. */
type Outside = [early: number, late: number];

const NONE_OUTSIDE: Outside = [0, 0];

/** What one delivery has of a symbol, or of all. Its times count from the open, and `rows` is 0 once it was sent again. */
export interface Reach extends Stretch {
  part: Part;
  rows: number;
  lulls: Lulls;
  outside: Outside;
}

/** What one file has of a session. */
export interface Share extends Stretch {
  name: string;
  rows: number;
  /** With those that are dropped or refused. */
  read: number;
  /** Is the same for files with the same rows. */
  print: string;
  /** The `Times.head` of its first symbol. */
  head?: number | undefined;
  /** Of a zip: see `Part`. */
  members?: Part["members"];
  /** Of a zip's member: the zip, and what it has in common with the other parts of its series. */
  within?: { zip: string; series: string };
  bySymbol: Map<string, Stretch[]>;
}

/** When a session has rows, of one symbol or of any. */
export interface Cover {
  session: Session;
  rows: number;
  /** Those before, between and after the files. */
  atEnds: Silence[];
  /** Those, and the gaps within the files. */
  silences: Silence[];
  /** No other wait between rows is longer. */
  wait: number;
  /** The most that any one delivery has. */
  outside: Outside;
}

/** All that was delivered for a session, refused or not. */
export interface Tape {
  session: Session;
  shares: Share[];
  /** Those of files with no rows included. */
  names: string[];
  /** The names without their dates and random ids. */
  labels: Set<string>;
  /** By label, the shares of dated files that are no new version of another. */
  parts: Map<string, Share>;
  bySymbol: Map<string, Reach[]>;
  cover: Cover;
}

/** Hours with no row. `length` counts the regular ones, and `rows` is what they would hold at the pace of the rest. */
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
  const newest = new Map<string, number>();
  for (const { part } of versions) newest.set(part.name, Math.max(part.seq, newest.get(part.name) ?? 0));
  const reaches = versions.map(({ symbol, part, rows, times, hash }) => ({
    symbol,
    part,
    hash,
    start: times!.first - open,
    end: times!.last - open,
    rows: part.seq === newest.get(part.name) ? rows : 0,
    lulls: times!,
    outside: times!.outside ?? NONE_OUTSIDE,
  }));
  const bySymbol = (own: typeof reaches): Map<string, Reach[]> => groupBy(own, ({ symbol }) => symbol);
  const together = (own: Reach[]): Stretch & { rows: number } => ({ ...hull(own), rows: sum(own, ({ rows }) => rows) });
  const shares = [...groupBy(reaches, ({ part }) => part.name)].map(([name, own]): Share => {
    const current = own.filter(({ rows }) => rows > 0);
    const { read, members } = current[0]!.part;
    const print = `${current[0]!.symbol}/${sum(current, ({ hash }) => hash)}`;
    return { name, read, members, print, head: current[0]!.lulls.head, bySymbol: bySymbol(own), ...together(own) };
  });
  const deliveries = [...groupBy(reaches, ({ part }) => part)].map(
    ([part, own]): Reach => ({
      part,
      lulls: part.lulls ?? own[0]!.lulls,
      outside: [sum(own, ({ outside }) => outside[0]), sum(own, ({ outside }) => outside[1])],
      ...together(own),
    }),
  );
  return {
    session,
    shares,
    names,
    labels: new Set(names.map(labelOf)),
    parts: partsAmong(settings, shares),
    bySymbol: bySymbol(reaches),
    cover: coverOf(session, deliveries),
  };
}

export function partsAmong(settings: PriceDataset["settings"], shares: Share[]): Tape["parts"] {
  const isPart = ({ name }: Share): boolean =>
    withoutDate(name) !== name && !mayBeVersion(name) && !isCorrection(settings, name);
  return new Map(shares.filter(isPart).map((share) => [labelOf(share.name), share]));
}

export function coverOf(session: Session, reaches: Reach[]): Cover {
  const open = session.open - session.day * DAY;
  const between = ({ start, end, rows, lulls: { gaps = [] } }: Reach): (Stretch & { rows: number })[] => {
    const cuts = gaps.map((gap) => ({ start: gap.start - open, end: gap.end - open }));
    // A lone row between two gaps is a stretch too.
    const [starts, ends] = [
      [start, ...cuts.map((cut) => cut.end)],
      [...cuts.map((cut) => cut.start), end],
    ];
    return starts.map((from, i) => ({ start: from, end: ends[i]!, rows: i === 0 ? rows : 0 }));
  };
  // Rows of extended hours say nothing of the pace within regular ones.
  const regular = reaches.map((own) => ({ ...own, rows: Math.max(0, own.rows - own.outside[0] - own.outside[1]) }));
  const atEnds = silencesIn(session, regular);
  const mostOutside = (side: 0 | 1): number => reaches.reduce((most, own) => Math.max(most, own.outside[side]), 0);
  return {
    session,
    rows: sum(reaches, ({ rows }) => rows),
    atEnds,
    silences: reaches.some(({ lulls }) => lulls.gaps) ? silencesIn(session, regular.flatMap(between)) : atEnds,
    wait: SECOND * reaches.reduce((wait, { lulls }) => Math.max(wait, lulls.wait), 0),
    outside: [mostOutside(0), mostOutside(1)],
  };
}

/** In regular hours. */
export function lengthIn(session: Session, { start, end }: Stretch): number {
  return regularTime(session, session.open + start, session.open + end);
}

export function hull(stretches: Stretch[]): Stretch {
  return stretches.reduce((a, b) => ({ start: Math.min(a.start, b.start), end: Math.max(a.end, b.end) }));
}

/** Before the first share, between them and after the last. */
export function silencesIn(session: Session, shares: (Stretch & { rows: number })[]): Silence[] {
  const whole = { start: 0, end: session.close - session.open };
  const lengthOf = (stretch: Stretch): number => lengthIn(session, stretch);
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
  if (start === -Infinity) return `before ${clock(open + end)}`;
  if (end === Infinity) return `after ${clock(open + start)}`;
  return `from ${clock(open + start)} to ${clock(open + end)}`;
}

export function longest(silences: Silence[]): Silence {
  return silences.reduce((a, b) => (b.length > a.length ? b : a));
}
