import { type Day, parseDay } from "../base/day.ts";
import type { Zone } from "../base/zone.ts";
import { instantAt, parseClock } from "./clock.ts";
import type { Corrections } from "./spec.ts";
import type { Session } from "./types.ts";

type Corrector = (day: Day, scheduled: Session | undefined) => Session | undefined;

/** Gives a day's session as the user corrected it. */
export function corrector(corrections: Corrections, zone: Zone): Corrector {
  const closed = new Set(corrections.closed.map(parseDay));
  const opened = byDay(corrections.open);
  const earlyCloses = byDay(corrections.earlyClose);
  const at = (day: Day, clock: string): number => instantAt(zone, day, parseClock(clock));

  return (day, scheduled) => {
    if (closed.has(day)) return undefined;
    const hours = opened.get(day);
    const session = hours ? around(scheduled?.lunch, day, at(day, hours.open), at(day, hours.close)) : scheduled;
    const early = earlyCloses.get(day);
    return session && early ? around(session.lunch, day, session.open, at(day, early)) : session;
  };
}

function byDay<T>(byDate: Record<string, T>): Map<Day, T> {
  return new Map(Object.entries(byDate).map(([date, value]) => [parseDay(date), value]));
}

/**
 * A session with new hours, which keeps its lunch break. Hours that start or end in the break leave only the other half
 * of the day: with a break from 12:00 to 13:00, a close at 12:30 becomes a close at 12:00.
 */
function around(lunch: Session["lunch"], day: Day, open: number, close: number): Session {
  if (!lunch) return { day, open, close };
  const morning = open < lunch.start;
  const afternoon = close > lunch.end;
  if (morning && afternoon) return { day, open, close, lunch };
  if (morning) return { day, open, close: Math.min(close, lunch.start) };
  return { day, open: afternoon ? Math.max(open, lunch.end) : open, close };
}
