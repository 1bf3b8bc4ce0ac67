import type { BaseCalendar } from "../spec.ts";
import {
  BOXING_DAY,
  byRules,
  CHRISTMAS,
  CHRISTMAS_EVE,
  EASTER_MONDAY,
  GOOD_FRIDAY,
  MONDAY,
  NEW_YEAR,
  NEW_YEARS_EVE,
  TO_FRIDAY,
  TO_MONDAY,
  TWO_DAYS_ON,
} from "./common.ts";

/** London Stock Exchange. */
export const XLON: BaseCalendar = byRules({
  timezone: "Europe/London",
  first: "2010-01-01",
  last: "2030-12-31",
  hours: { open: "08:00", close: "16:30" },
  holidays: [
    { ...NEW_YEAR, ...TO_MONDAY },
    GOOD_FRIDAY,
    EASTER_MONDAY,
    { date: "05-01", weekday: MONDAY, except: [2020] }, // early May bank holiday
    { date: "05-25", weekday: MONDAY, except: [2012, 2022] }, // spring bank holiday
    { date: "08-25", weekday: MONDAY }, // summer bank holiday
    { ...CHRISTMAS, ...TWO_DAYS_ON },
    { ...BOXING_DAY, ...TWO_DAYS_ON },
    "2011-04-29", // royal wedding
    ...["2012-06-04", "2012-06-05"], // Diamond Jubilee
    "2020-05-08", // 75th anniversary of VE Day
    ...["2022-06-02", "2022-06-03"], // Platinum Jubilee
    "2022-09-19", // funeral of Elizabeth II
    "2023-05-08", // coronation of Charles III
  ],
  earlyCloses: [
    {
      close: "12:30",
      on: [
        { ...CHRISTMAS_EVE, ...TO_FRIDAY },
        { ...NEW_YEARS_EVE, ...TO_FRIDAY },
      ],
    },
  ],
});
