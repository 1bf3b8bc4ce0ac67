import type { BaseCalendar } from "../spec.ts";
import { byRules, CHRISTMAS_EVE, EURO_HOLIDAYS, NEW_YEARS_EVE } from "./common.ts";

/** Euronext Paris. */
export const XPAR: BaseCalendar = byRules({
  timezone: "Europe/Paris",
  first: "2010-01-01",
  last: "2030-12-31",
  hours: { open: "09:00", close: "17:30" },
  holidays: EURO_HOLIDAYS,
  earlyCloses: [{ close: "14:05", on: [CHRISTMAS_EVE, NEW_YEARS_EVE] }],
});
