import type { BaseCalendar } from "../spec.ts";
import { byRules } from "./common.ts";
import { XETR } from "./xetr.ts";
import { XLON } from "./xlon.ts";
import { XMAD } from "./xmad.ts";
import { XNYS } from "./xnys.ts";
import { XPAR } from "./xpar.ts";
import { XTSE } from "./xtse.ts";

export const EXCHANGES: Map<string, BaseCalendar> = new Map(
  Object.entries({ XNYS, XNAS: XNYS, XLON, XETR, XMAD, XPAR, XTSE }),
);

/** Calendars of no exchange, whose zone the user may choose. */
export const ALL_DAY: Map<string, BaseCalendar> = new Map([
  ["24/7", allDay([0, 1, 2, 3, 4, 5, 6])],
  ["weekdays", allDay()],
]);

/** What people call the exchanges. Only used to suggest a name. */
export const NICKNAMES: Map<string, string> = new Map(
  Object.entries({ NYSE: "XNYS", NASDAQ: "XNAS", LSE: "XLON", XETRA: "XETR", BME: "XMAD", TSX: "XTSE" }),
);

function allDay(week?: number[]): BaseCalendar {
  const hours = { open: "00:00", close: "24:00" };
  return byRules(
    { timezone: "UTC", first: "1900-01-01", last: "2099-12-31", hours, holidays: [], earlyCloses: [] },
    week,
  );
}
