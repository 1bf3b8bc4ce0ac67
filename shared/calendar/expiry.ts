/** When CME's futures on stock indices and currencies stop trading. Other products each have a rule of their own. */

import { isSpread, type Month, monthOfContract, productOf } from "../base/contracts.ts";
import { DAY, type Day, dayOf, HOUR, MINUTE, weekday } from "../base/day.ts";
import { zone } from "../base/zone.ts";
import { buildCalendar } from "./calendar.ts";
import { resolveCalendar } from "./resolve.ts";
import type { Calendar } from "./types.ts";

const INDEX = /^(M?ES|M?NQ|M?YM|RTY|M2K|EMD)$/;
const CURRENCY = /^M?6[ABCEJMNSZ]$/;
const [WEDNESDAY, FRIDAY] = [3, 5];

let newYork: Calendar | undefined;

/** Of the contract that trades as `symbol` on `day`, if its rule is known. A spread ends with its first leg. */
export function expiryOf(calendar: Calendar, symbol: string, day: Day): number | undefined {
  const leg = isSpread(symbol) ? symbol.split(/[-+/:_ ]/)[0]! : symbol;
  const month = monthOfContract(leg, day);
  if (month === undefined) return undefined;
  // Some vendors name a contract by its month alone.
  const product = productOf(leg) || { CME_EQUITY: "ES", CME_FX: "6E" }[calendar.name] || "";
  if (INDEX.test(product)) return inChicago(businessDayBefore(third(FRIDAY, month) + 1), 8 * HOUR + 30 * MINUTE);
  if (!CURRENCY.test(product)) return undefined;
  const eve = businessDayBefore(third(WEDNESDAY, month));
  return inChicago(product.endsWith("6C") ? eve : businessDayBefore(eve), 9 * HOUR + 16 * MINUTE);
}

function third(dayOfWeek: number, month: Month): Day {
  const earliest = dayOf(Math.floor(month / 12), (month % 12) + 1, 15);
  return earliest + ((dayOfWeek - weekday(earliest) + 7) % 7);
}

/** Globex trades on most holidays, so they are taken from the stock exchange. */
function businessDayBefore(day: Day): Day {
  newYork ??= buildCalendar(resolveCalendar("XNYS"));
  const before = day - 1;
  const isOpen = before < newYork.first || before > newYork.last ? weekday(before) % 6 !== 0 : newYork.session(before);
  return isOpen ? before : businessDayBefore(before);
}

function inChicago(day: Day, time: number): number {
  return zone("America/Chicago").instants(day * DAY + time)[0]!;
}
