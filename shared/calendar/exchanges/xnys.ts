import type { BaseCalendar } from "../spec.ts";
import {
  byRules,
  CHRISTMAS,
  CHRISTMAS_EVE,
  FRIDAY,
  GOOD_FRIDAY,
  MONDAY,
  NEW_YEAR,
  THURSDAY,
  TO_NEAREST_WEEKDAY,
} from "./common.ts";

/** New York Stock Exchange. Nasdaq keeps the same days and hours. */
export const XNYS: BaseCalendar = byRules({
  timezone: "America/New_York",
  first: "1990-01-01",
  last: "2035-12-31",
  hours: { open: "09:30", close: "16:00" },
  extended: { open: "04:00", close: "20:00" },
  holidays: [
    { ...NEW_YEAR, sunday: 1 },
    { date: "01-15", weekday: MONDAY, from: 1998 }, // Martin Luther King Jr. Day
    { date: "02-15", weekday: MONDAY }, // Washington's Birthday
    GOOD_FRIDAY,
    { date: "05-25", weekday: MONDAY }, // Memorial Day
    { date: "06-19", ...TO_NEAREST_WEEKDAY, from: 2022 }, // Juneteenth
    { date: "07-04", ...TO_NEAREST_WEEKDAY }, // Independence Day
    { date: "09-01", weekday: MONDAY }, // Labor Day
    { date: "11-22", weekday: THURSDAY }, // Thanksgiving
    { ...CHRISTMAS, ...TO_NEAREST_WEEKDAY },
    "1994-04-27", // mourning for Richard Nixon
    ...["2001-09-11", "2001-09-12", "2001-09-13", "2001-09-14"], // the September 11 attacks
    "2004-06-11", // mourning for Ronald Reagan
    "2007-01-02", // mourning for Gerald Ford
    ...["2012-10-29", "2012-10-30"], // Hurricane Sandy
    "2018-12-05", // mourning for George H. W. Bush
    "2025-01-09", // mourning for Jimmy Carter
  ],
  earlyCloses: [
    { close: "14:00", on: [{ ...CHRISTMAS_EVE, to: 1992 }, "1992-11-27"] },
    {
      close: "13:00",
      on: [
        { date: "07-03", from: 1995, except: [1996, 2002] },
        ...["1996-07-05", "2002-07-05"], // the Friday after Independence Day, in place of the Wednesday before
        { date: "11-23", weekday: FRIDAY, from: 1993 }, // the day after Thanksgiving
        { ...CHRISTMAS_EVE, from: 1993 },
        ...["1997-12-26", "1999-12-31", "2003-12-26"],
      ],
    },
  ],
});
