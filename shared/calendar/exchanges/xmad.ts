import type { BaseCalendar } from "../spec.ts";
import { byRules, CHRISTMAS_EVE, EURO_HOLIDAYS, NEW_YEARS_EVE } from "./common.ts";

/** Bolsa de Madrid. */
export const XMAD: BaseCalendar = byRules({
  timezone: "Europe/Madrid",
  first: "2010-01-01",
  last: "2030-12-31",
  hours: { open: "09:00", close: "17:30" },
  holidays: [...EURO_HOLIDAYS, "2010-12-24", "2010-12-31", "2021-12-24", "2021-12-31"],
  earlyCloses: [{ close: "14:00", on: [CHRISTMAS_EVE, NEW_YEARS_EVE] }],
});
