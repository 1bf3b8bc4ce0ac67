/** Under a `{date}` path: which days' files hold a session, and when it is due. */

import type { Day } from "../base/day.ts";
import { DAY, HOUR } from "../base/day.ts";
import type { Span } from "../base/span.ts";
import { daysIn, inSpan } from "../base/span.ts";
import { zone } from "../base/zone.ts";
import { clockAt, formatClock, instantAt } from "../calendar/clock.ts";
import { dueAt } from "../calendar/due.ts";
import { sessionOn, sessionsWithin } from "../calendar/grid.ts";
import type { Session } from "../calendar/types.ts";
import type { Dataset } from "./kind.ts";

const GRACE = 2.5 * HOUR;

export function cutZone({ settings }: Dataset): string {
  return settings.timezone ?? "UTC";
}

/** When a day by which the vendor cuts its files starts. */
export function startOfDate(dataset: Dataset, date: Day): number {
  return instantAt(zone(cutZone(dataset)), date, 0);
}

export interface Touched {
  /** The days of its regular hours. */
  regular: Span;
  /** Those and the days that may have no more of it than extended hours, or the stamp of a bar that ends at midnight. */
  all: Span;
}

export function daysTouched(dataset: Dataset, { open, close, extended }: Session): Touched {
  const { dayAt } = zone(cutZone(dataset));
  const { extendedHours, label } = dataset.settings as { extendedHours?: string; label?: string };
  const regular = { from: dayAt(open), to: dayAt(close - 1) };
  const more = extendedHours === "keep" ? extended : undefined;
  const last = Math.max(label === "end" ? close : close - 1, (more?.end ?? 0) - 1);
  return { regular, all: { from: dayAt(more?.start ?? open), to: dayAt(last) } };
}

/** The dates that a row of one day's file can be of. */
export function datesOfFile(dataset: Dataset, date: Day): Span {
  const { dayAt } = dataset.calendar;
  const [start, end] = [startOfDate(dataset, date), startOfDate(dataset, date + 1)];
  const isEndLabelled = (dataset.settings as { label?: string }).label === "end";
  return { from: Math.min(date, dayAt(isEndLabelled ? start - 1 : start)), to: Math.max(date, dayAt(end - 1)) };
}

/** The dataset's sessions that are not complete without one day's file. */
export function sessionsNeeding(dataset: Dataset, date: Day): Session[] {
  const near = { from: Math.max(date - 2, dataset.start), to: Math.min(date + 2, dataset.end) };
  return sessionsWithin(dataset.calendar, near).filter((session) => inSpan(date, daysTouched(dataset, session).all));
}

/** Whether a dataset falls due after the end of a calendar day, and not after its sessions' close. */
export function isDueByDate({ settings, pattern, kind }: Dataset): boolean {
  return settings.due === undefined && pattern.byDate && kind.everySession;
}

/** The instant from which a session is expected. */
export function dueOf(dataset: Dataset, session: Session): number {
  if (!isDueByDate(dataset)) return dueAt(dataset.calendar, session, dataset.settings.due);
  return startOfDate(dataset, daysTouched(dataset, session).all.to + 1) + GRACE;
}

/** Whether a session has rows in other files than those of these days. */
export function isShared(dataset: Dataset, dates: Set<Day>, day: Day): boolean {
  const session = dates.size > 0 && dataset.table.unit === "day" && sessionOn(dataset.calendar, day);
  return Boolean(session && daysIn(daysTouched(dataset, session).all).some((date) => !dates.has(date)));
}

/** As the setting `due` would say it: the latest time of the year by which the files of a session's regular hours are due. */
export function dueByDate(dataset: Dataset): string {
  const { calendar, start } = dataset;
  const times = sessionsWithin(calendar, { from: start, to: start + 366 }).map((session) => {
    const due = startOfDate(dataset, daysTouched(dataset, session).regular.to + 1) + GRACE;
    return clockAt(zone(calendar.timezone), session.day, due);
  });
  const latest = Math.max(0, ...times);
  return `+${Math.floor(latest / DAY)}d ${formatClock(latest % DAY)}`;
}

/** A file of a month or a year may be cut at midnight too, and so hold some of the session before it or after it. */
export function withSessionsAtEnds(dataset: Dataset, { from, to }: Span): Span {
  if (dataset.table.unit !== "day") return { from, to };
  const days = (date: Day): Day[] => sessionsNeeding(dataset, date).map(({ day }) => day);
  return { from: Math.min(from, ...days(from)), to: Math.max(to, ...days(to)) };
}

/** A day with no session has nothing to wait for. */
export function isDue(dataset: Dataset, day: Day, now: number): boolean {
  const session = sessionOn(dataset.calendar, day);
  return !session || dueOf(dataset, session) <= now;
}
