/** The hours in which a panel's own calendar and some others are all open. */

import { remember } from "../../base/collections.ts";
import { DAY, type Day, parseDay } from "../../base/day.ts";
import { inSpan, type Span } from "../../base/span.ts";
import { byteOrder } from "../../base/text.ts";
import { sessionWith, stretchesOf } from "../../calendar/breaks.ts";
import { keptCalendar } from "../../calendar/calendar.ts";
import { barEnd, barStarts, sessionOn, sessionsWithin } from "../../calendar/grid.ts";
import type { CalendarSpec } from "../../calendar/spec.ts";
import type { Calendar, Session, Stretch } from "../../calendar/types.ts";
import { viewFor } from "../../calendar/views.ts";
import type { DerivedProblem, Resolver } from "../kind.ts";
import type { Timing } from "./settings.ts";

/** The stretches that meet are joined, as those of a market that never closes do at midnight. */
function joined(stretches: Stretch[]): Stretch[] {
  const result: Stretch[] = [];
  for (const { start, end } of stretches) {
    const last = result.at(-1);
    if (last?.end === start) last.end = end;
    else result.push({ start, end });
  }
  return result;
}

/** The session cut down to its bars that lie wholly in the regular hours of all `others`, which thus still start as they did. */
function narrowed(session: Session, interval: number, others: Calendar[]): Session | undefined {
  const { day, byClock } = session;
  if (interval === DAY) return others.every((other) => sessionOn(other, day)) ? session : undefined;
  const hours = others.map((other) =>
    joined(sessionsWithin(other, { from: day - 2, to: day + 2 }).flatMap(stretchesOf)),
  );
  const bars = Array.from(barStarts(session, interval), (start) => ({ start, end: barEnd(session, interval, start) }));
  const open = joined(
    bars.filter((bar) => hours.every((own) => own.some(({ start, end }) => start <= bar.start && bar.end <= end))),
  );
  if (open.length === 0) return undefined;
  const breaks = open.slice(1).map(({ start }, i) => ({ start: open[i]!.end, end: start }));
  return { ...sessionWith(day, open[0]!.start, open.at(-1)!.end, breaks), ...(byClock && { byClock }) };
}

const kept = new WeakMap<CalendarSpec[], Calendar>();

/** The calendar of a panel that has `alsoOpen`. */
export function sharedHours({ calendar, interval, alsoOpen }: Timing): Calendar {
  return remember(kept, alsoOpen!, () => {
    const [own, others] = [keptCalendar(calendar), alsoOpen!.map(keptCalendar)];
    const known = new Map<Day, Session | null>();
    const narrow = (whole: Session | undefined): Session | undefined =>
      (whole && remember(known, whole.day, () => narrowed(whole, interval, others) ?? null)) ?? undefined;
    return {
      ...own,
      last: Math.min(own.last, ...others.map(({ last }) => last)),
      session: (day) => narrow(own.session(day)),
      sessions: (from, to) => own.sessions(from, to).flatMap((whole) => narrow(whole) ?? []),
    };
  });
}

/** Two calendars that share any hours do so within a year. */
const TRIED_DAYS = 366;

/** `timing`, kept to the hours of the calendars that the key `calendars` names. */
export function withCalendars(timing: Timing, names: string[], { calendar, refuse }: Resolver): Timing {
  if (timing.extended)
    refuse("calendars", "keeps to regular hours, and this panel has extended ones. Leave out either.");
  const alsoOpen = names.map((name) => viewFor(calendar(name), timing.interval));
  for (const { name, first, last } of alsoOpen) {
    if (first <= timing.start && last >= (timing.end ?? timing.start)) continue;
    refuse("calendars", `names ${name}, which covers only ${first} to ${last}. Give it the dates of the bars.`);
  }
  const shared = { ...timing, alsoOpen };
  const from = parseDay(timing.start);
  if (sessionsWithin(sharedHours(shared), { from, to: from + TRIED_DAYS }).length === 0) {
    const all = [timing.calendar.name, ...names].join(" and ");
    refuse("calendars", `leaves no row: ${all} are never open together for a whole bar. Use asof for a closed market.`);
  }
  return shared;
}

/** The error of the partition that holds the last session which all calendars cover, if the bars go on after that. */
export function calendarRunOut(timing: Timing, span: Span): DerivedProblem[] {
  const [ended] = (timing.alsoOpen ?? []).toSorted((a, b) => byteOrder(a.last, b.last));
  if (!ended || ended.last >= (timing.end ?? timing.calendar.last)) return [];
  const shared = sharedHours(timing);
  const final = sessionsWithin(shared, { from: shared.last - TRIED_DAYS, to: shared.last }).at(-1);
  if (!final || !inSpan(final.day, span)) return [];
  const message = `calendar ${ended.name} ends on ${ended.last}, and the panel can have no later rows`;
  const remedy = "Add later sessions to its file, or set end on the bars.";
  return [{ session: null, symbol: null, rule: "calendar-ends", severity: "error", message, remedy }];
}
