/** Tells a feed that is down from a book that is quiet, by the habit of each in that session. */

import { MINUTE, SECOND } from "../../base/day.ts";
import { regularTime } from "../../calendar/breaks.ts";
import type { Session, Stretch } from "../../calendar/types.ts";
import { FAR_LONGER, SHORTEST_SILENCE } from "../../judge/prices/lulls.ts";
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
  /** How many end with an update. A feed of snapshots has none. */
  updates: number;
  /** Nine in ten of those are no longer. */
  usual: number;
  pauses: number;
  /** Up to `MOST_HOLES` and one, the longest first. */
  longest: number[];
  /** In order, all that may be silences. */
  long: Pause[];
}

/** An unusual pause, which a sign of a loss may be laid to. */
export interface Silence extends Pause {
  /** It needs no such sign, and is a loss unless something shows that it was none. */
  isHole: boolean;
}

/** Each limit takes so many pauses or events to judge by, and is so many times their measure, and so long. */
export const UNUSUAL = { after: 10, times: 5, least: SECOND };
export const HOLE = { after: 50, times: 30, least: MINUTE };
const BEFORE_NIGHT = { after: 10, times: 3, least: MINUTE };
const AFTER_BURST = { after: 1000, times: 1000, least: SHORTEST_SILENCE };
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

/** The last ends at infinity, if the changes end before the close. */
function silencesOf(habit: Habit & Feed, session: Session, isLacking: (pause: Pause) => boolean): Silence[] {
  const { events, first, last, changed } = habit;
  const [patience, limit] = [patienceOf(habit), holeLimitOf(habit)];
  // A download that is cut within a minute has too few pauses to judge by.
  const isCut = session.close - last > limitOf(AFTER_BURST, events, (last - first) / events);
  return [...habit.long, tailOf(changed, session)].flatMap((pause) => {
    const isHole = pause.length > limit || isLacking(pause) || (isCut && pause.end === Infinity);
    return isHole || pause.length > patience ? { ...pause, isHole } : [];
  });
}

function tailOf(start: number, session: Session): Pause {
  return { start, end: Infinity, length: regularTime(session, start, session.close) };
}

export function silencesOfBook(book: Habit & Feed, session: Session, lack: Lack | undefined): Silence[] {
  const least = Math.max(SHORTEST_SILENCE, limitOf({ ...UNUSUAL, times: FAR_LONGER }, book.updates, book.usual));
  return silencesOf(book, session, ({ length }) => lack === "part" && length >= least);
}

/** Those of all books together, which count for each. `own` are the books' own. */
export function silencesOfFeed(
  feed: Habit & Feed,
  own: Silence[],
  session: Session,
  lack: Lack | undefined,
): Silence[] {
  const lengths = [...feed.long, tailOf(feed.changed, session)].map(({ length }) => length);
  // What is lacking lies in the longest silence, unless some book's hole accounts for it.
  const longest = lack === "part" && own.some(({ isHole }) => isHole) ? Infinity : Math.max(HOLE.least, ...lengths);
  // `run` also calls a few events an extract, though those may end early by chance.
  const isShort = lack === "part" || (lack === "extract" && feed.events >= AFTER_BURST.after);
  const isLacking = ({ length, end }: Pause): boolean =>
    isShort && (length === longest || (length >= SHORTEST_SILENCE && (lack === "part" || end === Infinity)));
  const all = silencesOf(feed, session, isLacking);
  // Where quiet books trickle on, it is only the busy one that has stopped.
  const touches = (a: Silence | undefined, b: Silence | undefined): boolean =>
    a !== undefined && b !== undefined && a.isHole && b.isHole && a.start > feed.first && b.start - a.end < SECOND;
  return all.filter((one, i) => lack === "part" || !(touches(all[i - 1], one) || touches(one, all[i + 1])));
}
