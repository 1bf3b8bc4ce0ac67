import { zone } from "../../base/zone.ts";
import { barIndex, inRegularHours, withinExtendedHours } from "../../calendar/grid.ts";
import type { Session } from "../../calendar/types.ts";
import type { Dataset } from "../../dataset/settings.ts";
import type { Bars } from "../../kinds/bars/columns.ts";
import { apartFrom, smallestFactor } from "./levels.ts";

/** What can be wrong with one row. Rows are flagged in one quick pass, and only flagged slices are put into words. */
export const FLAG = {
  fault: 1 << 0,
  wrongSession: 1 << 1,
  disordered: 1 << 2,
  repeated: 1 << 3,
  infinite: 1 << 4,
  nonPositive: 1 << 5,
  inconsistent: 1 << 6,
  negativeVolume: 1 << 7,
  outsideHours: 1 << 8,
  outsideExtended: 1 << 9,
  offGrid: 1 << 10,
  spread: 1 << 11,
  jump: 1 << 12,
} as const;

export interface Flagged {
  /** Every flag that any of the rows has. */
  any: number;
  /** How many of the calendar's bars are there. */
  regular: number;
}

/** Adds to `flags` for rows `from` to `to`: one slice, in time order. */
export function flagRows(
  dataset: Dataset,
  session: Session | undefined,
  bars: Bars,
  flags: Uint16Array,
  from: number,
  to: number,
): Flagged {
  const { ts, open, high, low, close, volume } = bars;
  const { rules } = dataset.settings;
  const spread = rules["price-spike"].factor;
  const jump = apartFrom(smallestFactor(rules));
  const gridded = dataset.interval > 0;
  let any = 0;
  let regular = 0;
  for (let i = from; i < to; i++) {
    const o = open[i]!;
    const h = high[i]!;
    const l = low[i]!;
    const c = close[i]!;
    let flag = flags[i]!;
    if (Math.abs(o) + Math.abs(h) + Math.abs(l) + Math.abs(c) === Infinity || volume[i] === Infinity)
      flag |= FLAG.infinite;
    else if (h < o || h < c || l > o || l > c) flag |= FLAG.inconsistent;
    else if (l > 0 && h >= l * spread) flag |= FLAG.spread;
    if (o <= 0 || h <= 0 || l <= 0 || c <= 0) flag |= FLAG.nonPositive;
    if (volume[i]! < 0) flag |= FLAG.negativeVolume;
    if (i > from && (c >= close[i - 1]! * jump || close[i - 1]! >= c * jump)) flag |= FLAG.jump;

    const time = ts[i]!;
    if (gridded && i > from && time === ts[i - 1]) flag |= FLAG.repeated;
    else if (session && !(flag & FLAG.wrongSession) && !Number.isNaN(time)) {
      if (gridded ? barIndex(session, dataset.interval, time) >= 0 : inRegularHours(session, time)) regular++;
      else flag |= flagIrregular(dataset, session, time);
    }
    flags[i] = flag;
    any |= flag;
  }
  return { any, regular };
}

function flagIrregular({ settings, interval, calendar }: Dataset, session: Session, time: number): number {
  if (inRegularHours(session, time)) return FLAG.offGrid;
  if (!withinExtendedHours(session, time)) return FLAG.outsideExtended;
  if (settings.extendedHours !== "keep") return FLAG.outsideHours;
  if (interval === 0) return 0;
  // Outside regular hours vendors count from the open, from the close or by the clock.
  const origins = [session.open, session.close, session.extended?.start, session.lunch?.start];
  const aligned = origins.some((origin) => origin !== undefined && (time - origin) % interval === 0);
  return aligned || zone(calendar.timezone).toWall(time) % interval === 0 ? 0 : FLAG.offGrid;
}
