import type { BaseCalendar, RuleSchedule, Yearly } from "../spec.ts";

export const MONDAY = 1;
export const THURSDAY = 4;
export const FRIDAY = 5;

type Rules = Omit<BaseCalendar, "schedule"> & Omit<RuleSchedule, "kind" | "week">;

/** A calendar that trades from Monday to Friday, unless `week` says otherwise. */
export function byRules({ timezone, first, last, ...rules }: Rules, week: number[] = [1, 2, 3, 4, 5]): BaseCalendar {
  return { timezone, first, last, schedule: { kind: "rules", week, ...rules } };
}

export const NEW_YEAR: Yearly = { date: "01-01" };
export const GOOD_FRIDAY: Yearly = { easter: -2 };
export const EASTER_MONDAY: Yearly = { easter: 1 };
const MAY_DAY: Yearly = { date: "05-01" };
export const CHRISTMAS_EVE: Yearly = { date: "12-24" };
export const CHRISTMAS: Yearly = { date: "12-25" };
export const BOXING_DAY: Yearly = { date: "12-26" };
export const NEW_YEARS_EVE: Yearly = { date: "12-31" };

/** The days on which the euro's payment system is shut. One that falls on a weekend is not made up. */
export const EURO_HOLIDAYS: Yearly[] = [NEW_YEAR, GOOD_FRIDAY, EASTER_MONDAY, MAY_DAY, CHRISTMAS, BOXING_DAY];

// Where a day goes when it falls on a weekend.
type Move = Pick<Yearly, "saturday" | "sunday">;
export const TO_NEAREST_WEEKDAY: Move = { saturday: -1, sunday: 1 };
export const TO_MONDAY: Move = { saturday: 2, sunday: 1 };
export const TO_FRIDAY: Move = { saturday: -1, sunday: -2 };
/** Christmas and Boxing Day each get a weekday of their own. */
export const TWO_DAYS_ON: Move = { saturday: 2, sunday: 2 };
