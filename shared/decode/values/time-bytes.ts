import { dayOf, HOUR, MINUTE, SECOND } from "../../base/day.ts";
import { isDigit } from "../table.ts";
import { LAST_FRACTION } from "./time-text.ts";

const [SPACE, PLUS, DASH, DOT, ZERO, COLON, T, Z] = [32, 43, 45, 46, 48, 58, 84, 90];
const POWERS = [1, 10, 100, 1e3, 1e4, 1e5, 1e6];

/** Two digits as a number; far below zero for anything else. */
function pair(bytes: Buffer, at: number): number {
  const tens = bytes[at]! - ZERO;
  const ones = bytes[at + 1]! - ZERO;
  return tens >>> 0 <= 9 && ones >>> 0 <= 9 ? tens * 10 + ones : -10_000;
}

/** Reads the usual ISO spellings from bytes, giving what `parseStamp` would. */
export class IsoReader {
  day = 0.5;
  time = 0.5;
  offset = 0.5;
  nanos = 0;
  private month = -1;
  private monthStart = 0;
  private monthLength = 0;

  /** False if the cell is spelled any other way. */
  read(bytes: Buffer, start: number, end: number): boolean {
    if (end - start < 10 || bytes[start + 4] !== DASH || bytes[start + 7] !== DASH) return false;
    const year = pair(bytes, start) * 100 + pair(bytes, start + 2);
    const month = pair(bytes, start + 5);
    const date = pair(bytes, start + 8);
    if (year < 1800 || month < 1 || month > 12) return false;
    if (year * 12 + month !== this.month) this.enterMonth(year, month);
    if (date < 1 || date > this.monthLength) return false;
    this.day = this.monthStart + date - 1;
    this.time = this.offset = Number.NaN;
    this.nanos = 0;
    return end === start + 10 || this.readClock(bytes, start + 10, end);
  }

  private enterMonth(year: number, month: number): void {
    this.month = year * 12 + month;
    this.monthStart = dayOf(year, month, 1);
    this.monthLength = (month === 12 ? dayOf(year + 1, 1, 1) : dayOf(year, month + 1, 1)) - this.monthStart;
  }

  private readClock(bytes: Buffer, start: number, end: number): boolean {
    if (end - start < 6 || (bytes[start] !== T && bytes[start] !== SPACE) || bytes[start + 3] !== COLON) return false;
    const hour = pair(bytes, start + 1);
    const minute = pair(bytes, start + 4);
    if (hour < 0 || hour > 23 || minute < 0 || minute > 59) return false;
    let time = hour * HOUR + minute * MINUTE;
    let at = start + 6;
    if (at + 3 <= end && bytes[at] === COLON) {
      const second = pair(bytes, at + 1);
      if (second < 0 || second > 59) return false;
      time += second * SECOND;
      at += 3;
      if (at < end && bytes[at] === DOT) {
        const from = ++at;
        while (at < end && isDigit(bytes[at]!)) at++;
        if (at === from || at - from > 9) return false;
        const fine = at - from - 3;
        time += small(bytes, from, Math.min(at, from + 3)) * POWERS[Math.max(0, -fine)]!;
        if (fine > 0) {
          this.nanos = small(bytes, from + 3, at) * POWERS[6 - fine]!;
          time += fraction(this.nanos);
        }
      }
    }
    this.time = time;
    if (at === end) return true;
    this.offset = 0;
    if (bytes[at] === Z) return at + 1 === end;
    if (at + 6 !== end || (bytes[at] !== PLUS && bytes[at] !== DASH) || bytes[at + 3] !== COLON) return false;
    const hours = pair(bytes, at + 1);
    const minutes = pair(bytes, at + 4);
    this.offset = (bytes[at] === DASH ? -1 : 1) * (hours * HOUR + minutes * MINUTE);
    return hours >= 0 && hours <= 14 && minutes >= 0 && minutes <= 59;
  }
}

/** Up to nine digits as a number; -1 for anything else. */
function small(bytes: Buffer, start: number, end: number): number {
  let value = 0;
  for (let at = start; at < end; at++) {
    const digit = bytes[at]! - ZERO;
    if (digit >>> 0 > 9) return -1;
    value = (Math.imul(value, 10) + digit) | 0;
  }
  return value;
}

function fraction(nanos: number): number {
  return Math.min(nanos / 1e6, LAST_FRACTION);
}

/** Reads epoch times from 2001 to 2033 from bytes, giving what `parseDigits` would. */
export class EpochReader {
  epoch = 0.5;
  nanos = 0;

  /** False unless the cell is such a time, with `fine` digits below the millisecond. */
  read(bytes: Buffer, start: number, end: number, fine: number): boolean {
    if (end - start !== 13 + fine || bytes[start] !== ZERO + 1) return false;
    const point = Math.min(end, start + 13);
    const high = small(bytes, start, start + 7);
    const low = small(bytes, start + 7, point);
    const rest = small(bytes, point, end);
    if ((high | low | rest) < 0) return false;
    this.nanos = fine > 0 ? rest * POWERS[6 - fine]! : 0;
    this.epoch = high * 1e6 + (fine < 0 ? low * 1000 : low) + fraction(this.nanos);
    return true;
  }
}
