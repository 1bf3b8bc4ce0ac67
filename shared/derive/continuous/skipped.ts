/** Contracts that a choice by volume or open interest would leave aside only because their bars are missing. */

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

/**
 * The contracts from `earliest` on that are not among `known`, and were busier than `leader` when they were last seen in
 * `past`. The latest to be seen comes first.
 */
export function skippedFor(leader: Month, earliest: Month, known: Traded[], past: Traded[][]): Skipped[] {
  const hasFigure = ({ activity, month }: Traded): boolean => activity !== null && month !== null;
  const seen = new Set(known.filter(hasFigure).map(({ month }) => month));
  return past.toReversed().flatMap((session, missing) => {
    const rival = session.find(({ month }) => month === leader);
    const lost = session.filter((own) => hasFigure(own) && own.month! >= earliest && !seen.has(own.month));
    for (const { month } of lost) seen.add(month);
    return lost.filter(({ activity }) => activity! > (rival?.activity ?? 0)).map((last) => ({ last, rival, missing }));
  });
}
