/** The contract that a schedule, or a cycle of months, asks for on a date. */

import { formatMonth, MONTH_CODES, type Month, monthOfDay } from "../../base/contracts.ts";
import { type Day, dayOf, formatDay, weekday } from "../../base/day.ts";
import type { Cycle, Entry } from "./settings.ts";

const FRIDAY = 5;

/** The first date on which a month's contract is no longer held. */
function leftOn({ daysBefore, of }: Cycle, month: Month): Day {
  const first = dayOf(Math.floor(month / 12), (month % 12) + 1, 1);
  return (of === "month" ? first : first + 14 + ((FRIDAY - weekday(first) + 7) % 7)) - daysBefore;
}

function inCycle(cycle: Cycle, day: Day): Month {
  let month = monthOfDay(day + cycle.daysBefore);
  while (!cycle.months.includes(MONTH_CODES[month % 12]!) || leftOn(cycle, month) <= day) month++;
  return month;
}

/** -Infinity if neither asks for any. */
export function scheduledOn(day: Day, entries: Entry[], cycle: Cycle | undefined): Month {
  return Math.max(entries.findLast(([from]) => from <= day)?.[1] ?? -Infinity, cycle ? inCycle(cycle, day) : -Infinity);
}

/** What is wrong with entries that are in date order, if anything. */
export function faultOfSchedule(entries: Entry[]): string | undefined {
  for (const [i, [day, month]] of entries.entries()) {
    const [before, held] = entries[i - 1] ?? [-Infinity, -Infinity];
    const [date, both] = [formatDay(day), `${formatMonth(held)} to that of ${formatMonth(month)}`];
    if (before === day && held !== month) return `has two contracts from ${date}`;
    if (month < held) return `goes back on ${date}, from the contract of ${both}`;
  }
  return undefined;
}
