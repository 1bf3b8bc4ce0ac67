import { DAY, type Day, formatDay, parseDay } from "../base/day.ts";
import { UsageError } from "../base/errors.ts";
import { type Zone, zone } from "../base/zone.ts";
import { corrector } from "./corrections.ts";
import { fromList } from "./listed.ts";
import { fromRules } from "./rules.ts";
import type { CalendarSpec } from "./spec.ts";
import type { Calendar, Session } from "./types.ts";

/** Sessions are worked out when first asked for, and kept. */
export function buildCalendar(spec: CalendarSpec): Calendar {
  const local = zone(spec.timezone);
  const first = parseDay(spec.first);
  const last = parseDay(spec.last);
  const schedule =
    spec.schedule.kind === "rules" ? fromRules(spec.schedule, local) : fromList(spec.schedule, first, last, local);
  const correct = corrector(spec.corrections, local);
  const known = new Array<Session | null | undefined>(last - first + 1);

  function workOut(day: Day): Session | undefined {
    const session = correct(day, schedule.session(day));
    if (session && schedule.extended) {
      const { start, end } = schedule.extended(day);
      session.extended = { start: Math.min(start, session.open), end: Math.max(end, session.close) };
    }
    return session;
  }

  function find(day: Day): Session | undefined {
    if (!(day >= first && day <= last)) return undefined;
    if (known[day - first] === undefined) known[day - first] = workOut(day) ?? null;
    return known[day - first] ?? undefined;
  }

  function inRange(day: Day): Day {
    if (day >= first && day <= last) return day;
    throw outOfRange({ name: spec.name, first, last }, day);
  }

  function sessions(from: Day, to: Day): Session[] {
    const found: Session[] = [];
    if (from > to) return found;
    for (let day = inRange(from), end = inRange(to); day <= end; day++) {
      const session = find(day);
      if (session) found.push(session);
    }
    return found;
  }

  return {
    name: spec.name,
    timezone: spec.timezone,
    first,
    last,
    session: (day) => find(inRange(day)),
    sessions,
    // Only a calendar file can have a session that crosses local midnight, as futures do.
    dayAt: dayFinder(local, spec.schedule.kind === "listed" ? find : () => undefined),
    regularClose: schedule.regularClose,
  };
}

export function outOfRange({ name, first, last }: Pick<Calendar, "name" | "first" | "last">, day: Day): UsageError {
  const date = Number.isNaN(new Date(day * DAY).getTime()) ? "The date" : formatDay(day);
  return new UsageError(
    `${date} is outside calendar ${name}, which covers ${formatDay(first)} to ${formatDay(last)}. ` +
      "Keep to those dates, or give the calendar a `file` of sessions under `calendars`.",
  );
}

/** Rows come in time order, so remember the stretch of time over which the last answer holds. */
function dayFinder(local: Zone, find: (day: Day) => Session | undefined): (time: number) => Day {
  let from = 0;
  let until = 0;
  let answer: Day = 0;

  function locate(time: number): void {
    const wall = local.toWall(time);
    answer = Math.floor(wall / DAY);
    from = time - (wall - answer * DAY);
    until = from + DAY;
    const clocksChange = local.toWall(until - 1) - local.toWall(from) !== DAY - 1;
    if (clocksChange) until = from;
    for (const session of [find(answer - 1), find(answer), find(answer + 1)]) {
      if (!session) continue;
      if (time >= session.close) from = Math.max(from, session.close);
      else if (time < session.open) until = Math.min(until, session.open);
      else {
        [from, until, answer] = [session.open, session.close, session.day];
        return;
      }
    }
  }

  return (time) => {
    if (!(time >= from && time < until)) locate(time);
    return answer;
  };
}
