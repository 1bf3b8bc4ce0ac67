/** Where trading pauses, each day and for the weekend. In a market that trades round the clock, that shows a wrong time zone. */

import { median, remember, sum } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import { DAY, HOUR, MINUTE, weekday } from "../../base/day.ts";
import { parseInterval } from "../../base/interval.ts";
import { zone } from "../../base/zone.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { Session } from "../../calendar/types.ts";
import { cutZone } from "../../dataset/cut-days.ts";
import { hasNoPause } from "./overnight.ts";
import { FATE, type Placed } from "./place.ts";
import type { PriceDataset } from "./settings.ts";

const BIN = 5 * MINUTE;
/** The share of a stretch's bins that must have rows. */
const BUSY = 0.6;
/** Some brokers quote for two hours before the week opens. */
const EARLY_HOURS = 2;
/** No two zones' clocks are further apart, so longer trading is the weekend's own. */
const MOST_HOURS = 20;
const PAUSE = { least: 30 * MINUTE, most: 3 * HOUR };
/** A lull is in the wrong place if it is so many hours from the rollover, and the rollover is so many times as busy. */
const LULL = { hours: 3, times: 2 };
/** The rows or volume that the median hour must have, for a quiet one to be no matter of chance. */
const BUSY_HOUR = 50;
/** The nearest first. */
const SHIFTS = Array.from({ length: 24 }, (_, i) => (i % 2 === 0 ? 1 : -1) * (1 + Math.floor(i / 2)) * HOUR);

/** By a row's fate. */
const SEEN = Object.values(FATE).map((fate) =>
  [FATE.sliced, FATE.extendedHours, FATE.start, FATE.end].some((own) => own === fate),
);

/** A Sunday is of the week that opens on its evening. */
export function mondayOf(day: Day): Day {
  return day - weekday(day) + 1;
}

/** Is shown a file's rows, and notes how many each five minutes have. */
export class Pauses {
  private readonly dataset: PriceDataset;
  private readonly rows = new Map<number, number>();
  /** A vendor may pad a pause with bars of no volume. */
  private readonly volumes = new Map<number, number>();
  private readonly shifts = new Map<Day, number>();

  constructor(dataset: PriceDataset) {
    this.dataset = dataset;
  }

  /** Rows before `start` and after `end` count too, since one session may have no pause to show. */
  see({ fate, symbol, numbers: { ts }, rows }: Placed, volume: Float64Array | undefined): void {
    let [last, count, traded] = [Number.NaN, 0, 0];
    for (let row = 0; row < rows; row++) {
      if (!SEEN[fate[row]!] || symbol[row]! < 0) continue;
      const bin = Math.floor(ts[row]! / BIN);
      if (bin !== last) {
        this.add(last, count, traded);
        last = bin;
        count = traded = 0;
      }
      count++;
      if (volume && volume[row]! > 0) traded += volume[row]!;
    }
    this.add(last, count, traded);
  }

  private add(bin: number, rows: number, volume: number): void {
    if (Number.isNaN(bin)) return;
    this.rows.set(bin, (this.rows.get(bin) ?? 0) + rows);
    if (volume > 0) this.volumes.set(bin, (this.volumes.get(bin) ?? 0) + volume);
  }

  private get amounts(): Map<number, number> {
    return this.volumes.size > 0 ? this.volumes : this.rows;
  }

  /**
   * Currencies are quietest around their rollover. If it is busy in a week that the file does not show to start or end
   * on time, this is how many milliseconds later the lull is, going round the clock. Otherwise it is 0.
   */
  lullOn(day: Day): number {
    const { calendar, settings } = this.dataset;
    const monday = mondayOf(day);
    if (!settings.timezone || !hasNoPause(calendar, day) || this.fits(monday)) return 0;
    // The week's first hour has the weekend's news.
    const opens = [1, 2, 3, 4].flatMap((days) => this.session(monday + days)?.open ?? []);
    const hours = Array.from({ length: DAY / HOUR }, (_, hour) => {
      const amounts = opens.map((open) => this.amountIn(open + hour * HOUR)).filter(Boolean);
      return amounts.length > 0 ? median(amounts) : 0;
    });
    if (hours.filter((amount) => amount === 0).length > 1 || median(hours) < BUSY_HOUR) return 0;
    const around = hours.map((amount, hour) => hours.at(hour - 1)! + amount + hours[(hour + 1) % hours.length]!);
    const least = Math.min(...around);
    const quietest = around.indexOf(least);
    const isElsewhere = quietest >= LULL.hours && quietest <= hours.length - LULL.hours;
    // News may make one or two hours at the rollover busy, but hardly all three.
    const atRollover = 3 * Math.min(hours.at(-1)!, hours[0]!, hours[1]!);
    return isElsewhere && atRollover > LULL.times * least ? quietest * HOUR : 0;
  }

  private amountIn(hour: number): number {
    return sum(Array(HOUR / BIN).keys(), (i) => this.amounts.get(Math.floor(hour / BIN) + i) ?? 0);
  }

  /** By how many milliseconds the trading of this day's week is plainly off, or 0. */
  shiftOn(day: Day): number {
    const monday = mondayOf(day);
    // The week at the end of a file may have no pause to show.
    const besides = (): number => (this.fits(monday) ? 0 : this.shiftOf(monday - 7) || this.shiftOf(monday + 7));
    return this.shiftOf(monday) || besides();
  }

  private shiftOf(monday: Day): number {
    return remember(this.shifts, monday, () => {
      const daily = [0, 1, 2, 3].map((days) => this.shiftOfPause(monday + days));
      return daily.find(Boolean) ?? this.shiftOfWeekend(monday);
    });
  }

  /** Trading goes on through the pause after a session, and stops for just as long some hours away. */
  private shiftOfPause(day: Day): number {
    const from = this.session(day)?.close ?? Number.NaN;
    const length = (this.session(day + 1)?.open ?? Number.NaN) - from;
    if (!(length >= PAUSE.least && length <= PAUSE.most && this.isBusy(from, length))) return 0;
    // A file may end at the close, with a stray row just after it. One that ends at midnight was merely cut there.
    const isMidnight = (time: number): boolean => zone(cutZone(this.dataset)).toWall(time) % DAY === 0;
    const isPause = (start: number): boolean =>
      this.filled(start + BIN, length - BIN) === 0 &&
      !this.isBusy(start, length) &&
      this.isBusy(start - HOUR) &&
      (this.isBusy(start + length) || !isMidnight(start));
    return SHIFTS.find((shift) => isPause(from + shift)) ?? 0;
  }

  private shiftOfWeekend(monday: Day): number {
    const [first, last] = [this.session(monday), this.session(monday + 4)];
    const late = last ? this.busyHours(last.close, 1) : 0;
    if (late > 0) return late * HOUR;
    const early = first ? this.busyHours(first.open - HOUR, -1) : 0;
    const endsEarly = [monday + 4, monday - 3].some((friday) => this.stops(friday, early));
    return early > EARLY_HOURS || (early > 0 && endsEarly) ? -early * HOUR : 0;
  }

  /** The week starts or ends just when it should. */
  private fits(monday: Day): boolean {
    const open = this.session(monday)?.open ?? Number.NaN;
    return this.stops(monday + 4, 0) || (this.isBusy(open) && !this.isBusy(open - HOUR));
  }

  /** Whether trading stops so many hours before a session's close. */
  private stops(day: Day, hours: number): boolean {
    const time = (this.session(day)?.close ?? Number.NaN) - hours * HOUR;
    return this.isBusy(time - HOUR) && !this.isBusy(time);
  }

  private busyHours(from: number, direction: number): number {
    let hours = 0;
    while (hours <= MOST_HOURS && this.isBusy(from + direction * hours * HOUR)) hours++;
    return hours > MOST_HOURS ? 0 : hours;
  }

  private isBusy(from: number, length = HOUR): boolean {
    const { interval } = this.dataset.settings;
    return this.filled(from, length) >= (BUSY * length) / Math.max(BIN, interval ? parseInterval(interval)! : 0);
  }

  private filled(from: number, length: number): number {
    const bins = this.amounts;
    let filled = 0;
    for (let time = from; time < from + length; time += BIN) filled += Number(bins.has(Math.floor(time / BIN)));
    return filled;
  }

  private session(day: Day): Session | undefined {
    return sessionOn(this.dataset.calendar, day);
  }
}
