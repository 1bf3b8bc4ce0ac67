/** The checks of any table of prices through time. */

import { DAY, type Day, formatDay, formatTime } from "../../base/day.ts";
import { inSpan } from "../../base/span.ts";
import { count, grouped } from "../../base/text.ts";
import { inRegularHours, sessionOn, withinExtendedHours } from "../../calendar/grid.ts";
import type { Calendar, Session } from "../../calendar/types.ts";
import { type Check, type CheckedSlice, DATES, type Fail, hasSlices, MEND } from "../../dataset/check.ts";
import { spanOf } from "../../table/partitioning.ts";
import { duplicatesCheck } from "../checks.ts";
import { areStrays, crossesMidnight } from "./overnight.ts";
import type { PriceDataset } from "./settings.ts";

/** When a table's rows may be. */
export interface AllowedHours {
  calendar: Calendar;
  /** Where they may lie outside regular hours. */
  outside: "never" | "extended" | "anywhere";
  /** The session of a time, if not the calendar's. */
  dayAt?(time: number): Day;
  /** What is wrong with a time within regular hours, if anything. */
  faultWithin?(session: Session, time: number): string | undefined;
}

export function hoursOf({ calendar, settings }: PriceDataset): AllowedHours {
  return { calendar, outside: settings.extendedHours === "keep" ? "extended" : "never" };
}

/** `hours` is undefined for a table with no calendar. */
export function timeChecks(hours: AllowedHours | undefined, now: number): Check[] {
  return [...(hours ? [insideSession(hours)] : []), duplicates(), noFuture(now)];
}

function timeText(time: number): string {
  return inSpan(time / DAY, DATES) ? formatTime(time) : "an unknown time";
}

/** Counts the rows of a slice that have a fault, and describes the first. */
export function failRows(slice: CheckedSlice, fail: Fail, faultOf: (i: number) => string | undefined): void {
  const { rows, symbol, session, from, to } = slice;
  let first = from;
  let faulty = 0;
  for (let i = from; i < to; i++) if (faultOf(i) !== undefined && faulty++ === 0) first = i;
  if (faulty === 0) return;
  const more = faulty > 1 ? ` (and ${grouped(faulty - 1)} more)` : "";
  fail(() => ({ session, symbol, message: `${timeText(rows.ts[first]!)} ${faultOf(first)}${more}` }), faulty);
}

function insideSession({ calendar, outside, faultWithin, dayAt = calendar.dayAt }: AllowedHours): Check {
  function faultAt(hours: Session | undefined, time: number): string | undefined {
    if (!hours) return `is on a day when ${calendar.name} has no session`;
    if (inRegularHours(hours, time)) return faultWithin?.(hours, time);
    if (outside === "anywhere") return undefined;
    const kept = outside === "extended" && inSpan(time / DAY, DATES) && withinExtendedHours(hours, time);
    return kept && dayAt(time) === hours.day ? undefined : "is outside the session";
  }
  return {
    name: "inside-session",
    passes: "every row is inside its session, and in that session's folder",
    fails: (rows) => `${count(rows, "row")} out of place`,
    file({ key, partition, frame }, fail) {
      if (partition === undefined || !hasSlices(frame.fields)) return;
      const span = spanOf(partition);
      const astray = frame.numbers("session").filter((day) => !inSpan(day, span));
      const first = inSpan(astray[0]!, DATES) ? formatDay(astray[0]!) : "no session";
      if (astray.length > 0) fail(() => ({ file: key, message: `holds rows of ${first}` }), astray.length);
    },
    slice(slice, fail) {
      const hours = sessionOn(calendar, slice.session);
      const times = slice.rows.ts.subarray(slice.from, slice.to);
      const isOutside = (time: number): boolean => !inRegularHours(hours!, time) && dayAt(time) === slice.session;
      const hasStrays =
        hours &&
        outside === "never" &&
        crossesMidnight(calendar, hours) &&
        areStrays(calendar, hours, [...times.filter(isOutside)], 0);
      failRows(slice, fail, (i) =>
        hasStrays && isOutside(slice.rows.ts[i]!) ? undefined : faultAt(hours, slice.rows.ts[i]!),
      );
    },
  };
}

function duplicates(): Check {
  return duplicatesCheck({
    slice(slice, fail) {
      const { ts, seq } = slice.rows;
      const repeats = (i: number): boolean => i > slice.from && ts[i] === ts[i - 1] && seq?.[i] === seq?.[i - 1];
      failRows(slice, fail, (i) => (repeats(i) ? "is there more than once" : undefined));
    },
  });
}

function noFuture(now: number): Check {
  return {
    name: "no-future",
    passes: "no row is in the future",
    fails: (rows) => `${count(rows, "row")} in the future`,
    remedy: `${MEND} If nothing else fails, check this machine's clock.`,
    file({ key, frame }, fail) {
      const ahead = frame.numbers("ts").filter((time) => time > now);
      if (ahead.length > 0) fail(() => ({ file: key, message: `has a row at ${timeText(ahead[0]!)}` }), ahead.length);
    },
  };
}
