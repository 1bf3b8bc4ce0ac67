/** Tells a feed that is down from a book that is quiet, by the book's own habit in that session. */

import { MINUTE, SECOND } from "../../base/day.ts";
import type { Session } from "../../calendar/types.ts";

/** The events of one session, for one symbol or for all. Times are milliseconds, rounded up. */
export interface Feed {
  events: number;
  first: number;
  last: number;
}

/** Of the pauses before the seconds in which one book is updated, in regular hours. A feed of snapshots has none. */
export interface Habit extends Feed {
  pauses: number;
  /** Nine in ten are no longer. */
  usual: number;
  longest: number;
}

/** Each silence takes so many pauses or events to judge by, and is so many times their measure, and so long. */
const UNUSUAL = { after: 10, times: 5, least: SECOND };
const UNHEARD_OF = { after: 10, times: 3, least: MINUTE };
const STOPPED = { after: 50, times: 30, least: 5 * MINUTE };
const STOPPED_BUSY = { after: 1000, times: 1000, least: 5 * MINUTE };

function limitOf({ after, times, least }: typeof UNUSUAL, seen: number, measure: number): number {
  return seen >= after ? Math.max(least, times * measure) : Infinity;
}

/** After a longer silence, a snapshot that differs shows that the book was stale. After a shorter one it may be news. */
export function patienceOf({ pauses, usual }: Habit): number {
  return limitOf(UNUSUAL, pauses, usual);
}

/** Whether a snapshot at `next` that differs would show a loss before the close. Books also change while a market is shut. */
export function endsInDoubt(habit: Habit, { close }: Session, next: number): boolean {
  const isShut = next - close > UNHEARD_OF.least;
  return close - habit.last > (isShut ? limitOf(UNHEARD_OF, habit.pauses, habit.longest) : patienceOf(habit));
}

/** Whether the events end well before the session does, as those of a cut download do. */
export function stopsEarly({ events, first, last }: Feed, { close }: Session): boolean {
  return close - last > limitOf(STOPPED_BUSY, events, (last - first) / events);
}

/** The time after which a book would stand frozen, if its own events or the whole feed's stop early. */
export function stopOf(own: Habit, feed: Feed, session: Session): number | undefined {
  if (stopsEarly(own, session) || session.close - own.last > limitOf(STOPPED, own.pauses, own.longest)) return own.last;
  return stopsEarly(feed, session) ? feed.last : undefined;
}
