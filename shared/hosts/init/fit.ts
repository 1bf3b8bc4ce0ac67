/** How well a calendar, a time zone and a label explain the times in some files. */

import { remember, sum } from "../../base/collections.ts";
import { DAY, type Day, HOUR } from "../../base/day.ts";
import { zone } from "../../base/zone.ts";
import { barCount, barIndex, inRegularHours, sessionOn, startOfBarEnding } from "../../calendar/grid.ts";
import type { Calendar, Session } from "../../calendar/types.ts";
import type { Series } from "./digest.ts";

export type Label = "start" | "end";

export interface DateFit {
  /** Dates that have rows, within the calendar's years and outside them. */
  dates: number;
  uncovered: number;
  /** Those on which it was closed. */
  closed: number;
  /** Its sessions, between the first date and the last, that have none. */
  missing: number;
}

/** A longer hole is in the vendor's files, and says nothing of holidays. */
const LONGEST_HOLIDAY = 10;

export function fitDates(calendar: Calendar, all: Day[]): DateFit {
  const distinct = [...new Set(all)];
  const days = distinct.filter((day) => day >= calendar.first && day <= calendar.last).sort((a, b) => a - b);
  const missing = sum(days.keys(), (i) => {
    const [before = days[i]!, day] = [days[i - 1], days[i]!];
    return day - before > LONGEST_HOLIDAY ? 0 : calendar.sessions(before + 1, day - 1).length;
  });
  const closed = days.filter((day) => !calendar.session(day)).length;
  return { dates: days.length, uncovered: distinct.length - days.length, closed, missing };
}

/** One way to read intraday times. */
export interface Clockwork {
  calendar: Calendar;
  /** Undefined where the times carry their own. */
  timezone: string | undefined;
  label: Label;
}

export function instantOf({ timezone }: Pick<Clockwork, "timezone">, time: number): number {
  return timezone === undefined ? time : (zone(timezone).instants(time)[0] ?? zone(timezone).instants(time + HOUR)[0]!);
}

/** The date of the session that a row with this time is of. */
export function sessionAt(how: Clockwork, time: number): Day {
  return how.calendar.dayAt(instantOf(how, time) - (how.label === "end" ? 1 : 0));
}

/** One symbol's bars of one date. */
export interface Tally {
  day: Day;
  expected: number;
  regular: number;
  /** Those outside regular hours, and those of them that are not extended hours either. */
  others: number;
  strays: number;
  /** The volume, or else the number of bars: of the regular ones, and of all. */
  inside: number;
  all: number;
}

export interface HoursFit {
  slices: Tally[];
  /** The share of the calendar's regular bars that are there. */
  coverage: number;
  /** The share of the volume that falls on them. */
  inside: number;
  /** The share of bars that no setting would load. */
  strays: number;
  /** The share of bars that would be extended hours which the calendar does not know of. */
  unknown: number;
  /** The share of sessions that have every regular bar, and of those that have others. */
  complete: number;
  extended: number;
}

/** An exchange's extended hours lie within this of its regular ones, where its calendar does not give them. */
const BEYOND = 5.5 * HOUR;

function isExtended(session: Session | undefined, start: number): boolean {
  if (!session || inRegularHours(session, start) || session.close - session.open > DAY / 2) return false;
  const { start: from, end: to } = session.extended ?? { start: session.open - BEYOND, end: session.close + BEYOND };
  return start >= from && start <= to;
}

/** A symbol's session may be in several of `series`. */
export function fitHours(series: Series[], interval: number, how: Clockwork): HoursFit {
  const { calendar, label } = how;
  const bySymbol = new Map<string | undefined, Map<Day, Tally>>();
  for (const { symbol, times, volumes, isCut } of series) {
    const days = remember(bySymbol, symbol, () => new Map<Day, Tally>());
    let slice: Tally | undefined;
    let session: Session | undefined;
    for (let i = 0; i < times.length; i++) {
      const time = instantOf(how, times[i]!);
      const day = calendar.dayAt(label === "end" ? time - 1 : time);
      if (day !== slice?.day) {
        session = sessionOn(calendar, day);
        const expected = session ? barCount(session, interval) : 0;
        slice = remember(days, day, () => ({ day, expected, regular: 0, others: 0, strays: 0, inside: 0, all: 0 }));
      }
      const start = session && label === "end" ? startOfBarEnding(session, interval, time) : time;
      const weight = volumes[i] || 1;
      slice.all += weight;
      if (session && barIndex(session, interval, start) >= 0) {
        slice.regular++;
        slice.inside += weight;
      } else {
        slice.others++;
        if (!isExtended(session, start)) slice.strays++;
      }
    }
    // The rest of its last session was not looked at.
    if (isCut && slice && days.size > 1) days.delete(slice.day);
  }
  const slices = [...bySymbol.values()].flatMap((days) => [...days.values()]);
  const share = (part: number, whole: number): number => (whole === 0 ? 0 : Math.min(1, part / whole));
  const total = (key: keyof Tally): number => sum(slices, (slice) => slice[key]);
  return {
    slices,
    coverage: share(total("regular"), total("expected")),
    inside: share(total("inside"), total("all")),
    strays: share(total("strays"), total("regular") + total("others")),
    unknown: share(
      sum(slices, ({ day, others, strays }) => (sessionOn(calendar, day)?.extended ? 0 : others - strays)),
      total("regular") + total("others"),
    ),
    complete: share(slices.filter(({ regular, expected }) => regular >= Math.max(1, expected)).length, slices.length),
    extended: share(slices.filter(({ others }) => others > 0).length, slices.length),
  };
}

/** Some weeks of minutes, since a market that never closes at night shows its hours only at weekends. */
export const ENOUGH_BARS = 60_000;

/** The first `most` bars of them all. */
export function firstBars(series: Series[], most: number): Series[] {
  let room = most;
  return series.flatMap((own) => {
    const { length } = own.times;
    const taken = Math.min(room, length);
    room -= taken;
    return taken === 0 ? [] : [{ ...own, times: own.times.slice(0, taken), isCut: own.isCut || taken < length }];
  });
}
