/** A feature that loses its values, or whose values become all one, as when a vendor fills its gaps with zeros. */

import { median, quantile } from "../../../base/collections.ts";
import { percent } from "../../../base/text.ts";
import { type Break, MEMORY, type Sight } from "./history.ts";

/** For how many sessions a share must be lost, or regained. */
const LASTING = 3;

/** A share that comes and goes must be lost in half of so many sessions, and is back after twice as many. */
const FITFUL = 10;

/** How many sessions it must have been there before. */
const LEAST_PAST = 5;

/** The latest sessions are no part of its past, or a slow loss would lower the bar as it went. */
const SLOW = 30;

interface Rule {
  type: Break["type"];
  /** NaN where the session says nothing. */
  share(sight: Sight): number;
  /** Whether a share is lost, where it has seldom been under `low`. */
  isLost(share: number, low: number, sight: Sight): boolean;
  evidence(before: number, now: number): string;
}

export const COVERAGE: Rule = {
  type: "coverage",
  share: ({ valued, members }) => valued / members,
  isLost: (share, low, { members }) => low > 0 && (share === 0 || share <= low - Math.max(low / 4, 3 / members)),
  evidence: (before, now) => `lost its values (coverage ${percent(before)} -> ${percent(now)})`,
};

export const CONSTANT: Rule = {
  type: "constant",
  share: ({ valued, varied }) => (valued >= 10 ? varied : Number.NaN),
  isLost: (share, low) => low >= 0.75 && share <= 0.1,
  evidence: (_, now) => `became constant (${percent(1 - now)} of its values are equal)`,
};

/** Of a vendor's column that is never 0. A flag, whose size is 1, may be off for any number, and `CONSTANT` has the rest. */
export const NOT_ZERO: Rule = {
  type: "constant",
  share: ({ valued, zeros, size }) => (valued >= 10 && size !== 1 ? 1 - zeros / valued : Number.NaN),
  isLost: (share, low, sight) => low >= 0.95 && share > 0.1 && COVERAGE.isLost(share, low, sight),
  evidence: (_, now) => `became 0 for some members (${percent(1 - now)} of its values)`,
};

export function shareBreaks(sights: Sight[], rule: Rule): Break[] {
  const breaks: Break[] = [];
  let past: number[] = [];
  let open: { found: Break; low: number; past: number[]; isFitful: boolean } | undefined;
  let losses: number[] = [];
  let [lost, regained, highest] = [0, 0, 0];
  for (const [at, sight] of sights.entries()) {
    const share = rule.share(sight);
    // Warm-up is no part of a feature's past.
    if (Number.isNaN(share) || (share === 0 && highest === 0)) continue;
    highest = Math.max(highest, share);
    const isBack = open !== undefined && share >= 0.9 * open.low;
    if (open && regained > 0 && !isBack) open.isFitful = true;
    regained = isBack ? regained + 1 : 0;
    if (open && regained === (open.isFitful ? 2 * FITFUL : LASTING)) {
      open.found.back = at;
      [past, open] = [open.past, undefined];
    }
    const isInDoubt = past.length >= LEAST_PAST && rule.isLost(share, Math.max(highest, 0.75), sight);
    const low = isInDoubt ? lowOf(past.slice(-MEMORY, Math.max(LEAST_PAST, past.length - SLOW))) : 0;
    lost = rule.isLost(share, low, sight) ? lost + 1 : 0;
    past.push(share);
    if (lost === 0 || open?.isFitful) continue;
    losses = [...losses.filter((earlier) => earlier > at - FITFUL), at];
    if (lost < LASTING && losses.length < FITFUL / 2) continue;
    const before = past.slice(-MEMORY, -LASTING);
    const evidence = rule.evidence(median(before), share);
    breaks.push({ type: rule.type, at, onset: lost < LASTING ? losses[0]! : at - LASTING + 1, evidence });
    open = { found: breaks.at(-1)!, low, past: before, isFitful: losses.length > lost };
    [past, losses, lost] = [[], [], 0];
  }
  return breaks;
}

/** What the share has seldom been under, since it first came near its usual level. */
function lowOf(past: number[]): number {
  const usual = median(past);
  return quantile(past.slice(past.findIndex((share) => share >= usual)), 0.1);
}
