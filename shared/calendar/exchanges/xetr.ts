import type { BaseCalendar } from "../spec.ts";
import { byRules, CHRISTMAS_EVE, EURO_HOLIDAYS, NEW_YEARS_EVE, TO_FRIDAY } from "./common.ts";

/** Xetra. */
export const XETR: BaseCalendar = byRules({
  timezone: "Europe/Berlin",
  first: "2010-01-01",
  last: "2030-12-31",
  hours: { open: "09:00", close: "17:30" },
  holidays: [
    ...EURO_HOLIDAYS,
    CHRISTMAS_EVE,
    NEW_YEARS_EVE,
    { easter: 50, from: 2015, to: 2021 }, // Whit Monday
    { date: "10-03", from: 2014, to: 2021 }, // Day of German Unity
    "2017-10-31", // 500th anniversary of the Reformation
  ],
  // The year's last session. The exchange decides this anew each year.
  earlyCloses: [{ close: "14:00", on: [{ date: "12-30", ...TO_FRIDAY }] }],
});
