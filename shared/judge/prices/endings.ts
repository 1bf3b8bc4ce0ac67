/** Signs that a symbol has stopped trading, so that its last rows are no cut file's. */

import { median } from "../../base/collections.ts";
import { type Day, formatDay } from "../../base/day.ts";
import { expiryOf } from "../../calendar/expiry.ts";
import { sessionOn } from "../../calendar/grid.ts";
import { DAYS_AFTER } from "../neighbourhood.ts";
import type { ActionsOf } from "./neighbours.ts";
import type { PriceDataset } from "./settings.ts";
import type { Timelines } from "./timelines.ts";

/** Trading falls under this share of its usual level before a contract expires. */
const FADED = 0.25;

export interface Endings {
  /** Whether there is a sign that `last` was its last session, where it has none on `day`. */
  hasEnded(symbol: string, last: Day, day: Day): boolean;
  /** The earliest time at which its rows may stop for good on that day. Fading tells only beside others that trade on. */
  endIn(symbol: string, day: Day, isAmongOthers: boolean): number;
}

export function endingsIn({ calendar }: PriceDataset, timelines: Timelines, actionsOf: ActionsOf): Endings {
  const edgeOn = (day: Day, edge: "open" | "close"): number => sessionOn(calendar, day)?.[edge] ?? Number.NaN;
  let totals: Map<Day, number> | undefined;
  /** On a holiday's short session all symbols are quiet, so the others' fall is allowed for. */
  function hasFaded(symbol: string, before: Day): boolean {
    const { earlier } = timelines.around(symbol, before);
    if (earlier.length === 0) return false;
    totals ??= timelines.volumesByDay();
    const fall = (volumes: number[]): number => volumes.at(-1)! / median(volumes);
    const ofOthers = fall(earlier.map(({ session, volume }) => totals!.get(session)! - volume));
    return fall(earlier.map(({ volume }) => volume)) < FADED * Math.min(1, ofOthers || 1);
  }

  /** It is delisted at about that day, or has its date in its name. */
  const isLastDay = (symbol: string, day: Day): boolean =>
    actionsOf(symbol, "delisting").some((end) => Math.abs(end.day - day) <= DAYS_AFTER) ||
    symbol.includes(formatDay(day).replaceAll("-", "").slice(2));

  /** A rule by which it had expired before that session is not its own. */
  function expiryFrom(symbol: string, day: Day): number | undefined {
    const expiry = expiryOf(calendar, symbol, day);
    return expiry !== undefined && expiry >= edgeOn(day, "open") ? expiry : undefined;
  }

  return {
    // A contract may expire before the hours that a vendor sends.
    hasEnded: (symbol, last, day) =>
      isLastDay(symbol, last) ||
      (expiryFrom(symbol, last) ?? Infinity) <= edgeOn(day, "close") ||
      hasFaded(symbol, day),
    endIn(symbol, day, isAmongOthers) {
      if (timelines.around(symbol, day).next) return Infinity;
      if (isLastDay(symbol, day)) return -Infinity;
      return expiryFrom(symbol, day) ?? (isAmongOthers && hasFaded(symbol, day) ? -Infinity : Infinity);
    },
  };
}
