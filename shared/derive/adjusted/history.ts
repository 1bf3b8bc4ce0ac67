/** One symbol's prices and actions, as the factors and their checks see them. */

import type { Day } from "../../base/day.ts";

/** One session, in the vendor's basis. */
export interface Mark {
  day: Day;
  open: number;
  close: number;
  volume: number | null;
  /** The mark before it is the symbol's session before. Always so across an ex-date. */
  follows: boolean;
}

export interface Action {
  day: Day;
  /** New shares for each old one, or cash as paid. */
  value: number;
}

/** All in date order. Actions are those after the first mark, since the others touch no price. */
export interface History {
  dataset: string;
  symbol: string;
  marks: Mark[];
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

/** The last mark before an ex-date, and the first from it on. */
export function marksAround({ marks }: History, exDate: Day): [before: Mark, after: Mark | undefined] {
  const at = marks.findLastIndex(({ day }) => day < exDate);
  return [marks[at]!, marks[at + 1]];
}

/** A mark's close for one share as it traded on `day`. */
export function closeInSharesOf({ splits, through }: History, mark: Mark, day: Day): number {
  const basis = Math.max(mark.day, through);
  return (mark.close * productOf(between(splits, day, basis))) / productOf(between(splits, basis, day));
}
