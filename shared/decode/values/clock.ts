/** The time of day that follows a date, in 32 bits. It is 0 for a date that has none. */
import { HOUR, MINUTE, SECOND } from "../../base/day.ts";

export interface Clock {
  /** Milliseconds since midnight, in whole seconds. */
  time: number;
  /** Milliseconds ahead of UTC, or NaN if the file does not say. */
  offset: number;
}

/** Offsets are within 15 hours of UTC, so in minutes and with this added they are above 0 and fit 11 bits. */
const BIAS = 1024;

export function packClock(time: number, offset: number): number {
  if (Number.isNaN(time)) return 0;
  return ((Math.floor(time / SECOND) + 1) << 11) | (Number.isNaN(offset) ? 0 : offset / MINUTE + BIAS);
}

export function unpackClock(packed: number): Clock {
  const minutes = packed & (2 * BIAS - 1);
  return { time: ((packed >> 11) - 1) * SECOND, offset: minutes === 0 ? Number.NaN : (minutes - BIAS) * MINUTE };
}

/** Whether a time of day in UTC is one at which the next day starts further east, from Tokyo on. */
export function mayBeMidnight(time: number): boolean {
  return time >= 15 * HOUR && time % (30 * MINUTE) === 0;
}
