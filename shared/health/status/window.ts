import { type Day, parseDay } from "../../base/day.ts";
import { UsageError } from "../../base/errors.ts";
import { lastClosed } from "../../calendar/due.ts";
import type { Session } from "../../calendar/types.ts";
import type { Dataset } from "../../dataset/settings.ts";
import type { Span } from "../../table/partitioning.ts";

/** Dates as users give them: `YYYY-MM-DD`, both included. */
export interface Window {
  from?: string | undefined;
  to?: string | undefined;
}

export function readDate(text: string, what: string): Day {
  const day = parseDay(text);
  if (Number.isNaN(day)) throw new UsageError(`${what} is "${text}": write a date such as 2025-06-16.`);
  return day;
}

/** Open at an end that was not given. */
export function spanOfWindow({ from, to }: Window): Span {
  const span = {
    from: from === undefined ? -Infinity : readDate(from, "--from"),
    to: to === undefined ? Infinity : readDate(to, "--to"),
  };
  if (span.from > span.to) throw new UsageError(`--from ${from} is after --to ${to}.`);
  return span;
}

/** The sessions that should exist within `span`. With no end to it, those up to the last that has closed. */
export function sessionsIn({ kind, calendar, start, end }: Dataset, span: Span, now: number): Session[] {
  if (!kind.series) return [];
  const over = end < calendar.dayAt(now) - 1;
  const last = Math.min(end, span.to < Infinity ? span.to : over ? end : (lastClosed(calendar, now) ?? -Infinity));
  const first = Math.max(start, span.from);
  return first > last ? [] : calendar.sessions(first, last);
}
