/** Tells a feed that is down from a book that is quiet, by the habit of each in that session. */

import { sum } from "../../base/collections.ts";
import { MINUTE, SECOND } from "../../base/day.ts";
import { regularTime } from "../../calendar/breaks.ts";
import type { Session, Stretch } from "../../calendar/types.ts";
import { FAR_LONGER, SHORTEST_SILENCE } from "../../judge/prices/lulls.ts";
import { MANY_ROWS } from "../../judge/prices/tapes.ts";
import type { Lack } from "./settings.ts";

/** The events of one session, for one symbol or for all. Times are milliseconds, rounded up. */
export interface Feed {
  events: number;
  first: number;
  last: number;
}

/** The time between two seconds with a change. `length` is how much of it is in regular hours. */
export interface Pause extends Stretch {
  length: number;
}

/** Of the pauses of one book, or of all together, that lie in regular hours. */
export interface Habit {
  /** The time of the last change. */
  changed: number;
  /** How many events there are, if a snapshot counts as one. */
  moves: number;
  /** How many end with an update. A feed of snapshots has none. */
  updates: number;
  /** Nine in ten of those are no longer. */
  usual: number;
  pauses: number;
  /** Up to `MOST_HOLES` and one, the longest first. */
  longest: number[];
  /** In order, all that may be silences. */
  long: Pause[];
  /** When the vendor says that trading is halted or resumes. */
  halts: number[];
}

/** An unusual pause, which a sign of a loss may be laid to. */
export interface Silence extends Pause {
  /** It needs no such sign, and is a loss unless something shows that it was none. */
  isHole: boolean;
  /** It is one of all books together. */
  isShared?: boolean;
}

/** Each limit takes so many pauses or events to judge by, and is so many times their measure, and so long. */
export const UNUSUAL = { after: 10, times: 5, least: SECOND };
export const HOLE = { after: 50, times: 30, least: MINUTE };
const BEFORE_NIGHT = { after: 10, times: 3, least: MINUTE };
const AFTER_BURST = { after: 1000, times: 1000 };
/** More long pauses than this are a habit, as a future's are at night. */
export const MOST_HOLES = 8;

function limitOf({ after, times, least }: typeof UNUSUAL, seen: number, measure: number): number {
  return seen >= after ? Math.max(least, times * measure) : Infinity;
}

/** After a longer silence, a snapshot that differs shows that the book was stale. After a shorter one it may be news. */
export function patienceOf({ updates, usual }: Habit): number {
  return limitOf(UNUSUAL, updates, usual);
}

/** Holes must not vouch for each other, so one pause in fifty is left out of their measure. */
function holeLimitOf({ pauses, longest }: Habit): number {
  return limitOf(HOLE, pauses, longest[Math.min(MOST_HOLES, Math.floor(pauses / HOLE.after))]!);
}

/** Whether a snapshot at `next` that differs would show a loss before the close. Books also change while a market is shut. */
export function endsInDoubt(book: Habit & Feed, { close }: Session, next: number): boolean {
  const isShut = next - close > BEFORE_NIGHT.least;
  return close - book.last > (isShut ? limitOf(BEFORE_NIGHT, book.updates, book.longest[0]!) : patienceOf(book));
}

function silencesOf(habit: Habit & Feed, session: Session, isLacking: (pause: Pause) => boolean): Silence[] {
  const [patience, limit] = [patienceOf(habit), holeLimitOf(habit)];
  return pausesOf(habit, session).flatMap((pause) => {
    if (isHalt(pause, habit.halts)) return [];
    const isHole = pause.length > limit || isLacking(pause);
    return isHole || pause.length > patience ? { ...pause, isHole } : [];
  });
}

/** It takes a row at each end, since a loss may hold the other. */
function isHalt({ start, end }: Pause, halts: number[]): boolean {
  const near = (edge: number): number[] =>
    halts.filter((time) => Math.abs(time - edge) < Math.min(MINUTE, (end - start) / 2));
  return near(start).length > 0 && near(end).length > 0;
}

/** Those that may be silences. The last ends at infinity. */
function pausesOf({ long, changed }: Habit, session: Session): Pause[] {
  return [...long, { start: changed, end: Infinity, length: regularTime(session, changed, session.close) }];
}

/** A download that is cut within a minute has too few pauses to judge by. */
function isCut({ events, first, last }: Feed, { close }: Session): boolean {
  return close - last > Math.max(SHORTEST_SILENCE, (AFTER_BURST.times * (last - first)) / events);
}

export function silencesOfBook(book: Habit & Feed, session: Session, lack: Lack | undefined): Silence[] {
  const least = Math.max(SHORTEST_SILENCE, limitOf({ ...UNUSUAL, times: FAR_LONGER }, book.updates, book.usual));
  // `run` misses only those hours of a symbol that would have held many rows.
  const active = regularTime(session, session.open, session.close) - sum(pausesOf(book, session), (own) => own.length);
  const isMissed = (length: number): boolean =>
    lack === "part" || (lack === "hours" && book.events * length >= MANY_ROWS * active);
  const isOver = book.events >= AFTER_BURST.after && isCut(book, session);
  return silencesOf(
    book,
    session,
    ({ length, end }) => (length >= least && isMissed(length)) || (isOver && end === Infinity),
  );
}

/** Those of all books together, which count for each. `own` are the books' own. */
export function silencesOfFeed(
  feed: Habit & Feed,
  own: Silence[],
  session: Session,
  given: Lack | undefined,
): Silence[] {
  const isAccountedFor = own.some(({ isHole }) => isHole);
  // Hours that no book is seen to lack may be any book's.
  const lack = given === "hours" && !isAccountedFor ? "part" : given;
  const lengths = pausesOf(feed, session).map(({ length }) => length);
  // What is lacking lies in the longest silence, unless some book's hole accounts for it.
  const longest = lack === "part" && isAccountedFor ? Infinity : Math.max(HOLE.least, ...lengths);
  // `run` also calls a few events an extract, though those may end early by chance.
  const isBusy = feed.moves >= MANY_ROWS;
  const isShort = lack === "part" || (lack === "extract" && isBusy);
  const isOver = isBusy && isCut(feed, session);
  const isLacking = ({ length, end }: Pause): boolean =>
    (isOver && end === Infinity) ||
    (isShort && (length === longest || (length >= SHORTEST_SILENCE && (lack === "part" || end === Infinity))));
  const all = silencesOf(feed, session, isLacking);
  // Where quiet books trickle on, it is only the busy one that has stopped.
  const touches = (a: Silence | undefined, b: Silence | undefined): boolean =>
    a !== undefined && b !== undefined && a.isHole && b.isHole && a.start > feed.first && b.start - a.end < SECOND;
  return all.filter((one, i) => lack === "part" || !(touches(all[i - 1], one) || touches(one, all[i + 1])));
}

/** Those that one book's loss casts doubt on for the others: the longest, and any that are much like it. */
export function likeliestOf(silences: Silence[]): Silence[] {
  const longest = silences.reduce((most, { length }) => Math.max(most, length), 0);
  return silences.filter(({ length }) => 2 * length >= longest);
}
