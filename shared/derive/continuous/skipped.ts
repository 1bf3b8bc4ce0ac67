/** Contracts that a choice by volume or open interest would leave aside only because their bars are missing. */

import { sum } from "../../base/collections.ts";
import type { Month } from "../../base/contracts.ts";
import type { Day } from "../../base/day.ts";
import type { Traded } from "./traded.ts";

/** A contract as it was last seen, and the one that would be held in its place as it was then, if it had a bar. */
export interface Skipped {
  last: Traded;
  rival: Traded | undefined;
  /** The sessions since. */
  missing: number;
}

/** Where a series stops, since to hold `next` from `day` would skip the contract of `last`. */
export interface Skip {
  last: Traded;
  day: Day;
  next: Traded;
}

/** In sessions. One alone may be a Sunday evening, on which a few lots lead by chance. */
const WEEK = 5;

/**
 * The contracts from `earliest` on that are not among `known`, and were busier than `leader` when they were last seen in
 * `past`, or over the week up to then. The latest to be seen comes first.
 */
export function skippedFor(leader: Month, earliest: Month, known: Traded[], past: Traded[][]): Skipped[] {
  const hasFigure = ({ activity, month }: Traded): boolean => activity !== null && month !== null;
  const seen = new Set(known.filter(hasFigure).map(({ month }) => month));
  const newest = past.toReversed();
  return newest.flatMap((session, missing) => {
    const lost = session.filter((own) => hasFigure(own) && own.month! >= earliest && !seen.has(own.month));
    for (const { month } of lost) seen.add(month);
    const activityOf = (month: Month | null, sessions: number): number =>
      sum(newest.slice(missing, missing + sessions).flat(), (own) => (own.month === month ? (own.activity ?? 0) : 0));
    return lost
      .filter(({ month }) => [1, WEEK].some((sessions) => activityOf(month, sessions) > activityOf(leader, sessions)))
      .map((last) => ({ last, rival: session.find(({ month }) => month === leader), missing }));
  });
}
