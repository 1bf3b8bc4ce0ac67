/** Daily bars that are each dated a day off, as a week of Sunday to Thursday shows. */

import { type Day, formatDay, NO_DAY, weekday } from "../../base/day.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { Calendar } from "../../calendar/types.ts";
import { UnreadableFile } from "../../decode/types.ts";

/** The closed weekday that then has bars, the one that has none, and the way from the first into its week. */
const SHIFTS = [
  { closed: 0, lacking: 5, step: 1, says: "from Sunday to Thursday and none on a Friday, as if each were a day early" },
  {
    closed: 6,
    lacking: 1,
    step: -1,
    says: "from Tuesday to Saturday and none on a Monday, as if each were a day late",
  },
];

const REMEDY =
  "If the stamps are midnights elsewhere, set timezone. If a column has the time of day, name both with columns: { ts: [DATE, TIME] }. Otherwise check calendar, or ask the vendor for trade dates.";

/** Throws `UnreadableFile`, since the bars of the other weekdays would pass for sound. */
export function requireOwnDays(calendar: Calendar, sessions: Int32Array): void {
  const weekdays = new Uint8Array(7);
  for (let row = 0; row < sessions.length; row++) if (sessions[row] !== NO_DAY) weekdays[weekday(sessions[row]!)] = 1;
  const shift = SHIFTS.find(({ closed, lacking }) => weekdays[closed] && !weekdays[lacking]);
  if (!shift) return;
  const days = new Set(sessions);
  const { closed, step, says } = shift;
  const startsWeek = (day: Day): boolean =>
    weekday(day) === closed &&
    !sessionOn(calendar, day) &&
    [1, 2, 3, 4].every((i) => days.has(day + i * step)) &&
    // The file goes on past the session that it lacks.
    [5, -2].some((i) => sessionOn(calendar, day + i * step) && days.has(day + (i > 0 ? 7 : -3) * step));
  const day = [...days].find(startsWeek);
  if (day === undefined) return;
  throw new UnreadableFile("ambiguous-format", `the file has bars ${says}: one is dated ${formatDay(day)}`, REMEDY);
}
