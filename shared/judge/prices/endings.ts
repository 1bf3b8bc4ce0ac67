/** Signs that a symbol has stopped trading, so that its last rows are no cut file's. */

import { median } from "../../base/collections.ts";
import { type Day, formatDay } from "../../base/day.ts";
import { DAYS_AFTER } from "../neighbourhood.ts";
import type { ActionsOf } from "./neighbours.ts";
import type { Point, Timelines } from "./timelines.ts";

/** Trading falls under this share of its usual level before a contract expires. */
const FADED = 0.25;
const MONTHS = "FGHJKMNQUVXZ";
/** A contract, or the first leg of a spread: its root, its month and the last digit of its year. */
const CONTRACT = new RegExp(`^(.+?)([${MONTHS}])\\d{0,3}(\\d)(?![A-Z\\d])`);
/** Brent expires so many months before the one in its name. */
const MONTHS_AHEAD = 2;

export interface Endings {
  /** It is delisted at about `last`, or its trading has faded by the end of `earlier`. */
  hasEnded(symbol: string, last: Day, earlier: Point[]): boolean;
  /** Its name has the date, or is that of a contract that is near its month and has given way to another. */
  mayExpire(symbol: string, day: Day): boolean;
}

export function endingsIn(timelines: Timelines, actionsOf: ActionsOf): Endings {
  let totals: Map<Day, number> | undefined;
  /** On a holiday's short session all symbols are quiet, so the others' fall is allowed for. */
  function hasFaded(earlier: Point[]): boolean {
    if (earlier.length === 0) return false;
    totals ??= timelines.volumesByDay();
    const fall = (volumes: number[]): number => volumes.at(-1)! / median(volumes);
    const ofOthers = fall(earlier.map(({ session, volume }) => totals!.get(session)! - volume));
    return fall(earlier.map(({ volume }) => volume)) < FADED * Math.min(1, ofOthers || 1);
  }

  function mayExpire(symbol: string, day: Day): boolean {
    const date = formatDay(day).replaceAll("-", "");
    if (symbol.includes(date.slice(2))) return true;
    const [, root, month, year] = CONTRACT.exec(symbol) ?? [];
    if (!root) return false;
    const ahead = 12 * (Number(year) - Number(date[3])) + MONTHS.indexOf(month!) + 1 - Number(date.slice(4, 6));
    if ((ahead + 120) % 120 > MONTHS_AHEAD) return false;
    const volumeOf = (own: string): number => timelines.around(own, day).earlier.at(-1)?.volume ?? 0;
    const others = [...timelines.symbols()].filter((own) => own !== symbol && CONTRACT.exec(own)?.[1] === root);
    // With no other to give way to, there is only the third week, in which index futures expire.
    if (others.length === 0) return ahead === 0 && Math.ceil(Number(date.slice(6)) / 7) === 3;
    return others.some((own) => volumeOf(own) >= volumeOf(symbol));
  }

  return {
    hasEnded: (symbol, last, earlier) =>
      actionsOf(symbol, "delisting").some((end) => Math.abs(end.day - last) <= DAYS_AFTER) || hasFaded(earlier),
    mayExpire,
  };
}
