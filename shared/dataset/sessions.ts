import type { Day } from "../base/day.ts";
import { ALL_TIME, type Span } from "../base/span.ts";
import { lastClosed } from "../calendar/due.ts";
import type { Session } from "../calendar/types.ts";
import type { Dataset } from "./kind.ts";

/** The sessions that should exist within `span`. With no end to it, those up to the last that has closed. */
export function sessionsIn(dataset: Dataset, span: Span, now: number): Session[] {
  const { kind, calendar, start, end } = dataset;
  if (!kind.everySession) return [];
  const today = calendar.dayAt(now);
  const closed = (): Day => (end < today - 1 ? end : (lastClosed(calendar, now) ?? -Infinity));
  const until = today > calendar.last ? calendar.last : span.to < Infinity ? span.to : closed();
  const last = Math.min(end, span.to, until);
  const first = Math.max(start, span.from);
  return first > last ? [] : calendar.sessions(first, last);
}

const RECENT_SESSIONS = 20;

/** From the first to the last of the 20 sessions that had closed by `time`. All time for a dataset with no sessions. */
export function recentSpan(dataset: Dataset, time: number): Span {
  if (!dataset.kind.everySession) return ALL_TIME;
  const sessions = sessionsIn(dataset, ALL_TIME, time).slice(-RECENT_SESSIONS);
  return { from: sessions[0]?.day ?? dataset.start, to: sessions.at(-1)?.day ?? dataset.start - 1 };
}

/** How many days the calendar has left, or Infinity if the dataset needs none beyond it. Negative once it has run out. */
export function daysOfCalendarLeft({ kind, calendar, end }: Dataset, now: number): number {
  return kind.everySession && end > calendar.last ? calendar.last - calendar.dayAt(now) : Infinity;
}
