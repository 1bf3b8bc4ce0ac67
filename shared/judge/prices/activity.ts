/** The rule `shifted-session`: a day's trading that fits its session far better some hours earlier or later. */

import { median, quantile, remember, sum } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import { clock, DAY, HOUR, MINUTE, NO_DAY } from "../../base/day.ts";
import { inRegularHours, sessionOn, sessionsWithin } from "../../calendar/grid.ts";
import type { Session } from "../../calendar/types.ts";
import type { Arrival } from "../../dataset/kind.ts";
import type { Verdict } from "../../dataset/rules.ts";
import { verdict } from "../../dataset/rules.ts";
import { crossesMidnight } from "./overnight.ts";
import { Pauses } from "./pauses.ts";
import type { Placed } from "./place.ts";
import { FATE } from "./place.ts";
import type { PriceDataset } from "./settings.ts";

const BIN = 5 * MINUTE;
const BINS = DAY / BIN;
/** How many bins are looked at together: the fewest that leave few of a session's empty. */
const WIDTHS = [1, 3, 6, 12];
const FILLED = 0.8;
/** The bins of half an hour, which is the step between the shifts that are tried. */
const STEP = (30 * MINUTE) / BIN;
/** How many times busier than outside it trading must be to mark the real open or close. */
const LEAP = 2.5;
/** The same for the close of a moved session. */
const FALL = 3;
/** Fewer could fall at any hours by chance. */
const FEWEST_TICKS = 20;
/** A session this long has quiet nights within it, so only its daily pause shows where it lies. */
const ROUND_THE_CLOCK = 20 * HOUR;

/** What was traded in each five minutes of the 24 hours from a session's open, going round. */
interface Profile {
  session: Session;
  volumes: Float64Array;
  rows: Float64Array;
}

/** Is shown a file's rows before any is dropped for its hour. */
export class Activity {
  private readonly dataset: PriceDataset;
  private readonly profiles = new Map<Day, Profile | undefined>();
  private readonly verdicts = new Map<Day, Verdict[]>();
  /** For sessions that cross midnight. */
  private readonly pauses: Pauses | undefined;
  /** The one session that a file of a calendar day is held against, since that has some of two. */
  private readonly only: Day | undefined;
  private readonly letsBy: boolean;

  /** Unless it `letsBy` the rows outside regular hours, those show a day's wrong zone themselves. */
  constructor({ dataset, path }: Arrival<PriceDataset>, letsBy: boolean) {
    this.dataset = dataset;
    this.only = path.date;
    this.letsBy = letsBy;
    const [first] = sessionsWithin(dataset.calendar, { from: dataset.start, to: dataset.start + 14 });
    if (first && crossesMidnight(dataset.calendar, first)) this.pauses = new Pauses(dataset);
  }

  see(placed: Placed, volumeField: string): void {
    const volume = placed.numbers[volumeField];
    this.pauses?.see(placed, volume);
    if (this.letsBy) this.addToProfiles(placed, volume);
  }

  verdictsOn(day: Day): Verdict[] {
    return remember(this.verdicts, day, () => {
      const message = this.faultOn(day);
      return message ? verdict(this.dataset.rules, "shifted-session", message) : [];
    });
  }

  private faultOn(day: Day): string | undefined {
    const ofWeek = this.pauses?.shiftOn(day);
    if (ofWeek) return `the file's trading in this week runs ${inHours(ofWeek)} the sessions`;
    const lull = this.pauses?.lullOn(day);
    if (lull) {
      const { open } = sessionOn(this.dataset.calendar, day)!;
      return `the file's trading is busy at the rollover, ${clock(open)}, and quietest around ${clock(open + lull)}`;
    }
    const profile = this.profiles.get(this.only ?? day);
    const shift = profile && !this.isTooFew(profile) && shiftOf(profile);
    if (!shift) return undefined;
    const [open, close] = [profile.session.open, profile.session.close].map((time) => clock(time + shift));
    return `the day's trading runs from ${open} to ${close}, ${inHours(shift)} the session`;
  }

  /** A few long bars may be a whole day. */
  private isTooFew({ session, rows }: Profile): boolean {
    const bars = this.dataset.kind.rowsPerSession?.(this.dataset, session) ?? Infinity;
    return sum(rows, Number) < Math.min(FEWEST_TICKS, bars / 2);
  }

  private addToProfiles({ session, fate, numbers: { ts }, rows }: Placed, volume: Float64Array | undefined): void {
    let [day, profile]: [Day, Profile | undefined] = [NO_DAY, undefined];
    for (let row = 0; row < rows; row++) {
      if (fate[row] !== FATE.sliced && fate[row] !== FATE.extendedHours) continue;
      if (session[row] !== day) {
        day = session[row]!;
        profile = this.profileOf(this.only ?? day);
      }
      if (!profile) continue;
      const bin = (((Math.floor((ts[row]! - profile.session.open) / BIN) | 0) % BINS) + BINS) % BINS;
      profile.rows[bin]!++;
      if (volume && volume[row]! > 0) profile.volumes[bin]! += volume[row]!;
    }
  }

  private profileOf(day: Day): Profile | undefined {
    return remember(this.profiles, day, () => {
      const session = sessionOn(this.dataset.calendar, day);
      if (!session || session.close - session.open > DAY - STEP * BIN) return undefined;
      return { session, volumes: new Float64Array(BINS), rows: new Float64Array(BINS) };
    });
  }
}

function inHours(shift: number): string {
  return `${Math.abs(shift) / HOUR} ${Math.abs(shift) === HOUR ? "hour" : "hours"} ${shift < 0 ? "before" : "after"}`;
}

/** By how much the session would have to move to hold the trading, if that is plain. */
function shiftOf({ session, volumes, rows }: Profile): number | undefined {
  const isLong = session.close - session.open >= ROUND_THE_CLOCK;
  const amounts = isLong ? rows.map(Math.sign) : volumes.some((volume) => volume > 0) ? volumes : rows;
  const isOpen = Array.from(amounts, (_, bin) => inRegularHours(session, session.open + bin * BIN));
  const heldUnder = (bins: number): number =>
    amounts.reduce((total, amount, bin) => total + (isOpen[(bin - bins + BINS) % BINS] ? amount : 0), 0);
  const [total, held] = [amounts.reduce((a, b) => a + b, 0), heldUnder(0)];
  if (held > 0.99 * total) return undefined;
  const length = Math.ceil((session.close - session.open) / BIN);
  const shifts = Array.from({ length: BINS / STEP }, (_, i) => i * STEP - BINS / 2).filter(
    (bins) => Math.abs(bins) > STEP,
  );
  const isWholeDay = (bins: number): boolean =>
    spansSession(rows, bins, length) &&
    (held > 0 || startsBusy(amounts, bins, length)) &&
    endsBusy(amounts, bins, length) &&
    !showsRealEdge(amounts, bins, length);
  const fitting = shifts.filter(
    (bins) =>
      heldUnder(bins) > Math.max(0.7 * total, held) && (isLong || isWholeDay(bins)) && fits(amounts, isOpen, bins),
  );
  // Whole hours go first, since a closing auction just past the close draws the best fit half an hour on.
  // Of equal fits the latest is right: a week that starts late leaves room for every smaller shift.
  const best = fitting.sort(
    (a, b) => Math.abs(a % (2 * STEP)) - Math.abs(b % (2 * STEP)) || heldUnder(b) - heldUnder(a) || b - a,
  )[0];
  return best === undefined ? undefined : best * BIN;
}

function within(amounts: Float64Array, from: number, bins: number): number {
  let total = 0;
  for (let bin = from; bin < from + bins; bin++) total += amounts[(bin + BINS) % BINS]!;
  return total;
}

/** The busier half of the hour from a bin. Hourly bars leave the other empty. */
function peak(amounts: Float64Array, from: number): number {
  return Math.max(within(amounts, from, STEP), within(amounts, from + STEP, STEP));
}

/**
 * Trading leaps at the real open, or falls away at the real close, and what the moved session gains there is quiet.
 * A file of the morning alone would otherwise pass for a session that began in the pre-market.
 */
function showsRealEdge(amounts: Float64Array, bins: number, length: number): boolean {
  const hour = 2 * STEP;
  if (bins < 0) return within(amounts, 0, STEP) > LEAP * Math.max(peak(amounts, -hour), peak(amounts, bins));
  // A closing auction may be in the first bin after the close.
  const after = Math.max(peak(amounts, length + 1), peak(amounts, length + 1 + bins - hour));
  return peak(amounts, length + 1 - hour) > LEAP * after;
}

/** The busier halves of the moved session's hours. */
function peaksOf(amounts: Float64Array, bins: number, length: number): number[] {
  return Array.from({ length: Math.floor(length / (2 * STEP)) }, (_, i) => peak(amounts, bins + 2 * STEP * i));
}

/** The moved session starts as a real one does. A pre-market, which is as long as a half day, builds up instead. */
function startsBusy(amounts: Float64Array, bins: number, length: number): boolean {
  return (
    peak(amounts, bins) >= median(peaksOf(amounts, bins, length)) / 2 &&
    peak(amounts, bins) > LEAP * peak(amounts, bins - 2 * STEP)
  );
}

/** The moved session ends as a real one does. An evening of news, in a file of the afternoon alone, fades instead. */
function endsBusy(amounts: Float64Array, bins: number, length: number): boolean {
  // With the closing auction.
  const last = peak(amounts, bins + length + 1 - 2 * STEP);
  return last >= median(peaksOf(amounts, bins, length)) / 2 && last > FALL * peak(amounts, bins + length + 1);
}

/** The rows reach both ends of the moved session, as those of a pre-market alone do not. */
function spansSession(rows: Float64Array, bins: number, length: number): boolean {
  const filled = Array.from({ length }, (_, bin) => rows[(bins + bin + BINS) % BINS]! > 0);
  return filled.lastIndexOf(true) - filled.indexOf(true) >= length - 2 * STEP;
}

/** The moved session is busy throughout, and both what it leaves of the real one and the rest of the day are quiet. */
function fits(amounts: Float64Array, isOpen: boolean[], bins: number): boolean {
  const where = (real: boolean, moved: boolean, width: number): number[] => {
    const own = amounts.filter((_, bin) => isOpen[bin] === real && isOpen[(bin - bins + BINS) % BINS] === moved);
    return Array.from({ length: Math.floor(own.length / width) }, (_, i) =>
      sum(own.subarray(i * width, (i + 1) * width), Number),
    );
  };
  for (const width of WIDTHS) {
    const [gained, lost, rest] = [where(false, true, width), where(true, false, width), where(false, false, width)];
    const moved = [...gained, ...where(true, true, width)];
    if (gained.length === 0 || lost.length === 0 || quantile(moved, 1 - FILLED) === 0 || median(gained) === 0) continue;
    const usual = median(moved);
    const busy = rest.filter((amount) => amount > usual / 2).length * width * BIN;
    return (
      median(gained) >= usual / 3 && quantile(lost, 0.75) <= Math.min(usual, median(gained)) / 5 && busy < 30 * MINUTE
    );
  }
  return false;
}
