import type { Span } from "../../base/span.ts";
import { lastClosed } from "../../calendar/due.ts";
import type { Session } from "../../calendar/types.ts";
import type { Dataset } from "../../dataset/settings.ts";

/** The sessions that should exist within `span`. With no end to it, those up to the last that has closed. */
export function sessionsIn({ kind, calendar, start, end }: Dataset, span: Span, now: number): Session[] {
  if (!kind.series) return [];
  const over = end < calendar.dayAt(now) - 1;
  const last = Math.min(end, span.to < Infinity ? span.to : over ? end : (lastClosed(calendar, now) ?? -Infinity));
  const first = Math.max(start, span.from);
  return first > last ? [] : calendar.sessions(first, last);
}
