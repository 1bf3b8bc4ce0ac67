/** A symbol's daily bars that are each dated a day off, as a week of Sunday to Thursday shows. */

import { remember } from "../../base/collections.ts";
import { type Day, formatDay, weekday } from "../../base/day.ts";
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
  "If the stamps are midnights elsewhere, set timezone. If a column has the time of day, name both with columns: { ts: [DATE, TIME] }. Otherwise check calendar, leave the symbol out with symbols, or ask the vendor for trade dates.";

/** `symbolAt` gives that of a row which is to load. Throws `UnreadableFile`, since the other weekdays' bars would pass for sound. */
export function requireOwnDays(
  calendar: Calendar,
  sessions: Int32Array,
  symbolAt: (row: number) => string | undefined,
): void {
  const suspects = new Set<string | undefined>();
  for (let row = 0; row < sessions.length; row++) {
    const day = sessions[row]!;
    if (weekday(day) % 6 === 0 && symbolAt(row) !== undefined && !sessionOn(calendar, day)) suspects.add(symbolAt(row));
  }
  const bySymbol = new Map<string | undefined, Set<Day>>();
  for (let row = 0; suspects.size > 0 && row < sessions.length; row++) {
    if (suspects.has(symbolAt(row))) remember(bySymbol, symbolAt(row), () => new Set()).add(sessions[row]!);
  }
  for (const [symbol, days] of bySymbol) {
    const weekdays = new Set([...days].map(weekday));
    for (const { closed, lacking, step, says } of SHIFTS) {
      const startsWeek = (day: Day): boolean =>
        weekday(day) === closed &&
        [1, 2, 3, 4].every((i) => days.has(day + i * step)) &&
        // The bars go on past the session that they lack.
        [5, -2].some((i) => sessionOn(calendar, day + i * step) && days.has(day + (i > 0 ? 7 : -3) * step));
      const day = weekdays.has(lacking) ? undefined : [...days].find(startsWeek);
      if (day === undefined || sessionOn(calendar, day)) continue;
      throw new UnreadableFile(
        "ambiguous-format",
        `${symbol} has bars ${says}: one is dated ${formatDay(day)}`,
        REMEDY,
      );
    }
  }
}
