/** Sessions that open the evening before their date. */

import { DAY, type Day, MINUTE } from "../../base/day.ts";
import { zone } from "../../base/zone.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { Calendar, Session } from "../../calendar/types.ts";

export function crossesMidnight({ timezone }: Calendar, { open, day }: Session): boolean {
  return zone(timezone).dayAt(open) < day;
}

/** Whether a session lasts from one evening to the next, as those of spot currencies do. */
export function hasNoPause(calendar: Calendar, day: Day): boolean {
  const session = sessionOn(calendar, day);
  return session !== undefined && session.close - session.open === DAY && crossesMidnight(calendar, session);
}

/** Past the longest run of days with no session. */
const DAYS_AHEAD = 7;

/** The session that orders and quotes of a date are for. On a closed day that is the next, if it opens the evening before. */
export function dayAhead(calendar: Calendar, day: Day): Day {
  for (let next = day; next <= day + DAYS_AHEAD; next++) {
    const session = sessionOn(calendar, next);
    if (session) return next === day || crossesMidnight(calendar, session) ? next : day;
  }
  return day;
}

/** More than this outside a session is a wrong zone or calendar, and no accident. */
const MOST_ASTRAY = 5 * MINUTE;

/** Whether rows at these times outside a session, each `interval` long, are few enough to be a real market's strays. */
export function areStrays(calendar: Calendar, session: Session, times: number[], interval: number): boolean {
  const minutes = new Set(times.map((time) => Math.floor(time / MINUTE))).size;
  return crossesMidnight(calendar, session) && minutes * Math.max(interval, MINUTE) <= MOST_ASTRAY;
}
