import { DAY, type Day, HOUR } from "../base/day.ts";
import { UsageError } from "../base/errors.ts";
import { zone } from "../base/zone.ts";
import { outOfRange } from "./calendar.ts";
import { instantAt, parseClock } from "./clock.ts";
import type { Calendar, Session } from "./types.ts";

/** When a vendor should have delivered: calendar days after the session, and milliseconds after local midnight. */
export interface Due {
  days: number;
  time: number;
}

const GRACE = 2.5 * HOUR;

/** Reads "18:30" and "+1d 11:00". */
export function parseDue(text: string): Due | undefined {
  const parts = /^(?:\+(\d{1,3})d +)?(\S+)$/.exec(text.trim());
  const clock = parseClock(parts?.[2] ?? "");
  return Number.isNaN(clock) ? undefined : split(Number(parts?.[1] ?? 0) * DAY + clock);
}

/** Vendors keep their usual timetable on half days, so this counts from the regular close. */
export function defaultDue(calendar: Calendar, day: Day): Due {
  return split(calendar.regularClose(day) + GRACE);
}

function split(afterMidnight: number): Due {
  return { days: Math.floor(afterMidnight / DAY), time: afterMidnight % DAY };
}

/** The instant from which `session` is expected, which is never before its close. */
export function dueAt(calendar: Calendar, session: Session, due?: string): number {
  const when = due === undefined ? defaultDue(calendar, session.day) : parseDue(due);
  if (!when) throw new UsageError(`due: "${due}" is not a time. Write it as "18:30" or "+1d 11:00".`);
  return Math.max(instantAt(zone(calendar.timezone), session.day + when.days, when.time), session.close);
}

/** The last session that closed at or before `now`. */
export function lastClosed(calendar: Calendar, now: number): Day | undefined {
  const today = calendar.dayAt(now);
  if (today > calendar.last) throw outOfRange(calendar, today);
  for (let day = today; day >= calendar.first; day--) {
    const session = calendar.session(day);
    if (session && session.close <= now) return day;
  }
  return undefined;
}
