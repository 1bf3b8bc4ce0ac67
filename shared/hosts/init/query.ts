/** The times for which Databento was asked. */

import type { Stretch } from "../../calendar/types.ts";

/** It stops before `end`. */
export interface Query extends Stretch {
  /** The most rows that were to be sent, or 0. */
  limit: number;
}

/** `start` and `end` are in nanoseconds. */
export function queryOf(start: number, end: number, limit: number): Query | undefined {
  // An end that was left open is 0, or the largest number that fits.
  return start < end && end < 2 ** 63
    ? { start: Math.round(start / 1e6), end: Math.round(end / 1e6), limit }
    : undefined;
}

/** `head` is the start of a file's bytes. */
export function queryInHeader(head: Buffer): Query | undefined {
  if (head.toString("latin1", 0, 3) !== "DBN" || head[3]! >= 9 || head.length < 50) return undefined;
  const at = (offset: number): number => Number(head.readBigUInt64LE(offset));
  return queryOf(at(26), at(34), at(42));
}
