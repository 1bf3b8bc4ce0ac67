/** Where the week's trading starts and ends. For a market that trades round the clock, that shows a wrong time zone. */

import { remember } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import { HOUR, MINUTE, weekday } from "../../base/day.ts";
import { parseInterval } from "../../base/interval.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { PriceDataset } from "./settings.ts";

const BIN = 5 * MINUTE;
/** The share of an hour's bins that must have rows. */
const BUSY = 0.6;
/** Some brokers quote for two hours before the week opens. */
const EARLY_HOURS = 2;
/** No two zones' clocks are further apart, so longer trading is the weekend's own. */
const MOST_HOURS = 20;

/** A Sunday is of the week that opens on its evening. */
export function mondayOf(day: Day): Day {
  return day - weekday(day) + 1;
}

/** Is shown a file's rows, and notes in which five minutes it has any. */
export class WeekEnds {
  private readonly dataset: PriceDataset;
  private readonly withRows = new Set<number>();
  /** A vendor may pad the weekend with bars of no volume. */
  private readonly withVolume = new Set<number>();
  private readonly shifts = new Map<Day, number>();
  private lastRow = Number.NaN;
  private lastVolume = Number.NaN;

  constructor(dataset: PriceDataset) {
    this.dataset = dataset;
  }

  see(time: number, hasVolume: boolean): void {
    const bin = Math.floor(time / BIN);
    if (bin !== this.lastRow) this.withRows.add(bin);
    if (hasVolume && bin !== this.lastVolume) this.withVolume.add(bin);
    this.lastRow = bin;
    if (hasVolume) this.lastVolume = bin;
  }

  /** By how many milliseconds the trading of this day's week is plainly off, or 0. */
  shiftOn(day: Day): number {
    return remember(this.shifts, mondayOf(day), () => {
      const [monday, friday] = [0, 4].map((days) => sessionOn(this.dataset.calendar, mondayOf(day) + days));
      const late = friday ? this.busyHours(friday.close, 1) : 0;
      if (late > 0) return late * HOUR;
      const early = monday ? this.busyHours(monday.open - HOUR, -1) : 0;
      return early > EARLY_HOURS || (early > 0 && this.endsEarly(monday!.day, early)) ? -early * HOUR : 0;
    });
  }

  /** Whether the Friday of that week, or the one before, stops as many hours before its close. */
  private endsEarly(monday: Day, hours: number): boolean {
    return [monday + 4, monday - 3].some((day) => {
      const close = sessionOn(this.dataset.calendar, day)?.close;
      return close !== undefined && !this.isBusy(close - hours * HOUR) && this.isBusy(close - (hours + 1) * HOUR);
    });
  }

  private busyHours(from: number, direction: number): number {
    let hours = 0;
    while (hours <= MOST_HOURS && this.isBusy(from + direction * hours * HOUR)) hours++;
    return hours > MOST_HOURS ? 0 : hours;
  }

  /** Of the hour from a time. */
  private isBusy(from: number): boolean {
    const { interval } = this.dataset.settings;
    const filled = this.withVolume.size > 0 ? this.withVolume : this.withRows;
    const bins = Array.from({ length: HOUR / BIN }, (_, i) => Math.floor(from / BIN) + i);
    const most = HOUR / Math.max(BIN, interval ? parseInterval(interval)! : 0);
    return bins.filter((bin) => filled.has(bin)).length >= BUSY * most;
  }
}
