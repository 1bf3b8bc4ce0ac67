/** An intraday bar that holds the closing auction is complete only some time after its end. */

import { DAY, MINUTE, parseDay } from "../../base/day.ts";
import { parseInterval } from "../../base/interval.ts";
import { stretchesOf } from "../../calendar/breaks.ts";
import { keptCalendar } from "../../calendar/calendar.ts";
import { inRegularHours, sessionOn, sessionsWithin } from "../../calendar/grid.ts";
import type { Input, Resolver } from "../kind.ts";
import type { ResampleSettings } from "../resample/settings.ts";
import { findAbove } from "./context.ts";
import { calendarOf } from "./grid.ts";
import type { Timing } from "./settings.ts";

/** An auction's print has come by then. */
const AUCTION_MINUTES = 15;

/** Refuses a panel that could trade after a close on an auction which was yet to be printed. `names` are what it reads. */
export function refuseEarlyAuctions(timing: Timing, names: string[], resolver: Resolver): void {
  if (timing.interval === DAY || timing.latency >= AUCTION_MINUTES * MINUTE) return;
  const holders = names.flatMap((name) => withAuction(name, resolver));
  const holder = holders.find((own) => timing.extended || isOpenAtClose(timing, own));
  if (!holder) return;
  const remedy = `Read bars with no closeAuction, or set a latency of ${AUCTION_MINUTES}m or more.`;
  resolver.refuse(
    "latency",
    `lets the panel trade just after the close, and the last regular bar of ${holder.name} has an auction that is printed later. ${remedy}`,
  );
}

/** Whether the panel's market trades on when that of the bars closes, at any time of a year. */
function isOpenAtClose(timing: Timing, bars: Input): boolean {
  const [own, from] = [calendarOf(timing), parseDay(timing.start)];
  const closes = sessionsWithin(keptCalendar(bars.calendar!), { from, to: from + 366 }).flatMap(stretchesOf);
  return closes.some(({ end }) => {
    const session = sessionOn(own, own.dayAt(end));
    return session !== undefined && inRegularHours(session, end);
  });
}

/** The intraday bars with `closeAuction` that a dataset is, or is made from. */
function withAuction(name: string, resolver: Resolver): Input[] {
  if (!resolver.datasets.includes(name)) return [];
  return findAbove(
    resolver.input("from", name),
    resolver,
    ({ settings }) => settings.kind === "resample" && Boolean((settings as ResampleSettings).closeAuction),
    ({ interval }) => !interval || parseInterval(interval) !== DAY,
  );
}
