/** One symbol's prices and actions, as the factors and their checks see them. */

import type { Day } from "../../base/day.ts";

/** One of the sessions that the factors depend on (see marks.ts), with its prices as the vendor gave them. */
export interface KeySession {
  day: Day;
  open: number;
  close: number;
  volume: number | null;
  /** The key session before this one is the symbol's previous session. That is always so across an ex-date. */
  follows: boolean;
}

export interface Action {
  day: Day;
  /** New shares for each old one, or cash as paid. */
  value: number;
}

/** All in date order. Actions are those after the first session, since the others touch no price. */
export interface History {
  dataset: string;
  symbol: string;
  sessions: KeySession[];
  splits: Action[];
  dividends: Action[];
  /** Splits on which the sources disagree. Their value is NaN. */
  disputed: Action[];
  /** The vendor has applied the splits up to this day: -Infinity in raw prices. */
  through: Day;
}

/** The actions after one day and up to another. */
export function between(actions: Action[], after: Day, upTo: Day): Action[] {
  return actions.filter(({ day }) => day > after && day <= upTo);
}

export function productOf(splits: Action[]): number {
  return splits.reduce((product, { value }) => product * value, 1);
}

/** The last session before an ex-date, and the first from it on. */
export function sessionsAround({ sessions }: History, exDate: Day): [KeySession, KeySession | undefined] {
  const at = sessions.findLastIndex(({ day }) => day < exDate);
  return [sessions[at]!, sessions[at + 1]];
}

/** A session's close for one share as it traded on `day`: a raw close of 100 is 50 after a 2-for-1 split. */
export function closeInSharesOf({ splits, through }: History, session: KeySession, day: Day): number {
  const basis = Math.max(session.day, through);
  return (session.close * productOf(between(splits, day, basis))) / productOf(between(splits, basis, day));
}
