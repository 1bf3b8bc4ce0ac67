import type { BaseCalendar } from "../spec.ts";
import {
  BOXING_DAY,
  byRules,
  CHRISTMAS,
  CHRISTMAS_EVE,
  GOOD_FRIDAY,
  MONDAY,
  NEW_YEAR,
  TO_MONDAY,
  TWO_DAYS_ON,
} from "./common.ts";

/** Toronto Stock Exchange. */
export const XTSE: BaseCalendar = byRules({
  timezone: "America/Toronto",
  first: "2010-01-01",
  last: "2030-12-31",
  hours: { open: "09:30", close: "16:00" },
  holidays: [
    { ...NEW_YEAR, ...TO_MONDAY },
    { date: "02-15", weekday: MONDAY }, // Family Day
    GOOD_FRIDAY,
    { date: "05-18", weekday: MONDAY }, // Victoria Day
    { date: "07-01", ...TO_MONDAY }, // Canada Day
    { date: "08-01", weekday: MONDAY }, // Civic Holiday
    { date: "09-01", weekday: MONDAY }, // Labour Day
    { date: "10-08", weekday: MONDAY }, // Thanksgiving
    { ...CHRISTMAS, ...TWO_DAYS_ON },
    { ...BOXING_DAY, ...TWO_DAYS_ON },
  ],
  earlyCloses: [{ close: "13:00", on: [CHRISTMAS_EVE] }],
});
