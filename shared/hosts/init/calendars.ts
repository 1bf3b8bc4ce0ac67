/** The calendars that `init` chooses among, and the words for its choice. */

import { groupBy } from "../../base/collections.ts";
import { HOUR } from "../../base/day.ts";
import { count, percent } from "../../base/text.ts";
import { isZone } from "../../base/zone.ts";
import { keptCalendar } from "../../calendar/calendar.ts";
import { ALL_DAY, EXCHANGES } from "../../calendar/exchanges.ts";
import { OVERNIGHT } from "../../calendar/overnight.ts";
import { resolveCalendar } from "../../calendar/resolve.ts";
import type { CalendarSpec } from "../../calendar/spec.ts";
import type { Calendar } from "../../calendar/types.ts";
import { type Grid, viewFor } from "../../calendar/views.ts";
import { unpackClock } from "../../decode/values/clock.ts";
import { type Answers, type Draft, setKey } from "./draft.ts";
import type { DateFit, HoursFit } from "./fit.ts";
import { calendarOfRoot, calendarOfSymbol, isSpread } from "./markets.ts";
import { leanRootIn } from "./names.ts";
import type { PriceSample } from "./sample.ts";

/** Of two that fit alike, the earlier is taken. */
export function candidates({ calendar }: Answers): string[] {
  return calendar
    ? [calendar]
    : [...EXCHANGES.keys(), ...OVERNIGHT.keys(), ...ALL_DAY.keys()].filter((name) => name !== "XNAS");
}

/** A calendar of whole days keeps the vendor's clock, if that is a zone's own. */
export function specOf(name: string, timezone: string | undefined, interval: number, grid?: Grid): CalendarSpec {
  return viewFor(
    resolveCalendar(name, ALL_DAY.has(name) && timezone && isZone(timezone) ? { timezone } : {}),
    interval,
    grid,
  );
}

export function calendarOf(...spec: Parameters<typeof specOf>): Calendar {
  return keptCalendar(specOf(...spec));
}

export function setCalendar(draft: Draft, { name, timezone }: Calendar, why: string | undefined): void {
  if (why !== undefined) setKey(draft, "calendar", name, why);
  if (ALL_DAY.has(name) && timezone !== "UTC") draft.calendarZone = { calendar: name, timezone };
}

/** The calendar that most of the symbols point to, or else the vendor does. */
export function hintOf(samples: PriceSample[], named: (string | undefined)[]): string | undefined {
  const { habits, name, daily } = samples[0]!;
  const root = leanRootIn(name);
  const symbols = [...new Set(samples.flatMap(({ symbols }, i) => symbols ?? named[i] ?? []))].filter(
    (symbol) => !isSpread(symbol),
  );
  const [most] = [...groupBy(symbols, calendarOfSymbol)].sort((a, b) => b[1].length - a[1].length);
  // ES is also a share's ticker, but no share's day starts late on the evening before.
  const isEvening = samples[0]!.stamps.some(([, clock]) => clock !== 0 && unpackClock(clock).time >= 22 * HOUR);
  const bare = isEvening && symbols.length > 0 ? calendarOfRoot(symbols[0]!) : undefined;
  const hint = root ? calendarOfRoot(root) : (most?.[0] ?? bare ?? habits.calendar);
  if (!daily && hint === "weekdays") return undefined;
  // These vendors' daily bars of futures are of days in UTC, and not of sessions.
  return daily && hint?.startsWith("CME") && ["Databento", "Lean"].includes(habits.vendor!) ? "24/7" : hint;
}

/** If more than this share of dates does not fit, another exchange's holidays are likelier than a vendor's slips. */
export const POOR_FIT = 0.02;

export interface Choice {
  name: string;
  dates: DateFit;
  hours?: HoursFit | undefined;
  /** The others that fit as well. */
  rivals: string[];
  isHinted: boolean;
}

export function describeChoice({ name, dates: { dates, closed, missing }, hours, rivals, isHinted }: Choice): string {
  const misfits = [
    closed > 0 && `${count(closed, "date")} on which it was closed`,
    missing > 0 && `${count(missing, "session")} without rows`,
  ].filter(Boolean);
  const fit = `it fits the ${count(dates, "date")} ${misfits.length > 0 ? `best, with ${misfits.join(" and ")}` : "exactly"}`;
  if (isHinted && name === "weekdays") {
    return `ASSUMED: the symbols are of an exchange that is not built in, and ${fit}. Give its file under calendars`;
  }
  if (isHinted) return `the symbols or the vendor point to it, and ${fit}`;
  // Bars that are missing inside the hours, while trading goes on outside them, point to another exchange.
  const fewBars = hours !== undefined && hours.coverage < (hours.inside < 0.75 ? 0.75 : 0.5);
  if (fewBars || closed + missing > Math.max(1, POOR_FIT * dates)) {
    const bars = fewBars ? `, and only ${percent(hours.coverage)} of its bars are there` : "";
    return `ASSUMED, and a poor fit: ${fit}${bars}. For another exchange, give its file under calendars`;
  }
  if (rivals.length > 0) {
    return `ASSUMED: ${fit}, but so ${rivals.length > 1 ? "do" : "does"} ${rivals.join(", ")} (--calendar)`;
  }
  return name === "weekdays" && missing > 0 ? `${fit}; for another exchange, give its file under calendars` : fit;
}
