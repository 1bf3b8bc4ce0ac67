/** The calendar's grid of a panel, and the stretch of it that some rows depend on. */

import { sum } from "../../base/collections.ts";
import { DAY, type Day, parseDay } from "../../base/day.ts";
import type { Span } from "../../base/span.ts";
import { keptCalendar } from "../../calendar/calendar.ts";
import { dueAt } from "../../calendar/due.ts";
import { barCount, barEnd, barStarts, endOfBars, sessionsWithin } from "../../calendar/grid.ts";
import type { Calendar, Session } from "../../calendar/types.ts";
import { dateLiteral } from "../../table/duckdb.ts";
import { LONGEST_PAUSE } from "../actions/history.ts";
import { sharedHours } from "./hours.ts";
import { EVERYTHING, type Hops, type ResearchSettings, type Timing } from "./settings.ts";

/** One bar's place on the grid. */
export interface Step {
  day: Day;
  start: number;
  end: number;
  available: number;
}

export function calendarOf(timing: Timing): Calendar {
  return timing.alsoOpen ? sharedHours(timing) : keptCalendar(timing.calendar);
}

/** The dates that a panel may have rows for. */
export function lifeOf(timing: Timing): Span {
  const { first, last } = calendarOf(timing);
  const stated = { from: parseDay(timing.start), to: timing.end ? parseDay(timing.end) : Infinity };
  return within(stated, { from: first, to: last });
}

export function within(span: Span, bounds: Span): Span {
  return { from: Math.max(span.from, bounds.from), to: Math.min(span.to, bounds.to) };
}

/** An upper bound on the number of dates that a length of time touches, whatever the time zones. */
export function daysOf(length: number): number {
  return Math.ceil(length / DAY) + 2;
}

export function sessionsOf(timing: Timing, span: Span): Session[] {
  return sessionsWithin(calendarOf(timing), span);
}

/** Extended bars count back from the open and on from the close, as those of `resample` do. */
function outsideBars({ interval, extended }: Timing, session: Session): [before: number, after: number] {
  if (!extended || !session.extended || interval === DAY) return [0, 0];
  const { start, end } = session.extended;
  return [
    Math.ceil((session.open - start) / interval),
    Math.max(0, Math.ceil((end - endOfBars(session, interval)) / interval)),
  ];
}

export function stepsOf(timing: Timing, session: Session): Step[] {
  const { interval, extended, latency, due } = timing;
  const { day, open, close } = session;
  if (interval === DAY) {
    const hours = (extended && session.extended) || { start: open, end: close };
    // A label must not enter at an open that was traded on the holiday, before its row was known.
    const [start, end] = [Math.min(hours.start, session.heldOver?.open ?? Infinity), hours.end];
    return [{ day, start, end, available: Math.max(end + latency, dueAt(calendarOf(timing), session, due)) }];
  }
  const [before, after] = outsideBars(timing, session);
  const closed = endOfBars(session, interval);
  return [
    ...Array.from({ length: before }, (_, i) => open - (before - i) * interval),
    ...barStarts(session, interval),
    ...Array.from({ length: after }, (_, i) => closed + i * interval),
  ].map((start) => {
    const end = barEnd(session, interval, start);
    return { day, start, end, available: end + latency };
  });
}

/** The day of the session that lies `distance` from `day`, not counting its own. It stops at the calendar's ends. */
function walk(timing: Timing, day: Day, direction: 1 | -1, distance: number, unit: "steps" | "sessions"): Day {
  if (distance >= EVERYTHING || !Number.isFinite(day)) return direction * Infinity;
  const calendar = calendarOf(timing);
  let at = day;
  for (let left = distance; left > 0; ) {
    const next = at + direction;
    if (next < calendar.first || next > calendar.last) break;
    at = next;
    const session = calendar.session(next);
    if (!session) continue;
    const [before, after] = outsideBars(timing, session);
    left -= unit === "sessions" ? 1 : before + barCount(session, timing.interval) + after;
  }
  return at;
}

export function hop(timing: Timing, day: Day, direction: 1 | -1, hops: Hops): Day {
  return hops.reduce((at, steps) => walk(timing, at, direction, steps, "steps"), day);
}

/** For how many sessions after its last bar a symbol that no universe or master vouches for keeps its rows. */
export function lingering({ interval }: Timing): number {
  return interval === DAY ? 20 : 2;
}

/** The first day whose bars decide who has a row on `day`. */
export function seenSince(timing: Timing, day: Day): Day {
  return walk(timing, day, -1, lingering(timing), "sessions");
}

/** The last local date on which a row up to `day` becomes available. */
export function lastAvailable(timing: Timing, day: Day): Day {
  if (!Number.isFinite(day)) return day;
  const session = sessionsOf(timing, { from: day - 10, to: day }).at(-1);
  if (!session) return day;
  const late = timing.interval === DAY ? stepsOf(timing, session)[0]!.available : undefined;
  const end =
    timing.extended && session.extended ? session.extended.end + timing.interval : endOfBars(session, timing.interval);
  return Math.max(day, calendarOf(timing).dayAt(late ?? end + timing.latency));
}

/** The last session that bears on the labels of the rows up to `day`. */
function lastForLabels({ timing, labels }: ResearchSettings, day: Day): Day {
  if (labels.length === 0) return day;
  const horizon = Math.max(...labels.map((label) => label.horizon));
  const beforeExit = hop(timing, lastAvailable(timing, day), 1, [horizon]);
  const ended = walk(timing, hop(timing, lastAvailable(timing, day), 1, [horizon + 2]), 1, ending(timing), "sessions");
  // In daily bars, the helper of halts.ts knows of no shorter halt.
  return timing.interval === DAY ? Math.max(ended, beforeExit + LONGEST_PAUSE) : ended;
}

/** The sessions whose rows those of `span` are computed from. An end is infinite where a window has no bound. */
export function frameOf(settings: ResearchSettings, span: Span): Span {
  const { timing, back, ahead } = settings;
  return {
    from: hop(timing, span.from, -1, back),
    to: Math.max(hop(timing, span.to, 1, ahead), lastForLabels(settings, span.to)),
  };
}

/** The first time, from `time` on, at which a row becomes available. */
export function nextAvailable(timing: Timing, time: number): number | undefined {
  const today = Math.floor(time / DAY);
  const delay = lastAvailable(timing, today) - today;
  for (const session of sessionsOf(timing, within({ from: today - delay - 10, to: today + 30 }, lifeOf(timing)))) {
    const step = stepsOf(timing, session).find(({ available }) => available >= time);
    if (step) return step.available;
  }
  return undefined;
}

export function between({ from, to }: Span, column = "session"): string {
  return `${column} between ${dateLiteral(from)} and ${dateLiteral(to)}`;
}

/** For how many sessions a security must have no bar for that to be more than a pause. */
export function ending({ interval }: Timing): number {
  return interval === DAY ? 10 : 2;
}

/** How many steps the grid has from the panel's start up to a day, which may be before it. */
export function stepsBefore(timing: Timing, day: Day): number {
  const start = lifeOf(timing).from;
  const sessions = sessionsOf(timing, { from: Math.min(day, start), to: Math.max(day, start) - 1 });
  return (
    Math.sign(day - start) *
    sum(sessions, (session) => sum(outsideBars(timing, session), Number) + barCount(session, timing.interval))
  );
}
