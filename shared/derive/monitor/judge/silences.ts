/** A feature that has no values, or only zeros, for longer than its own pauses explain. */

import { median, quantile, sum } from "../../../base/collections.ts";
import { type Break, MEMORY, QUARTER, type Sight } from "./history.ts";

/** How many pauses show a feature's rhythm. */
const LEAST_PAUSES = 3;

/** For how many sessions a feature must be zero. A flag may be off for all members in a bad week. */
const ZEROS = 8;

/** A flag that is set for fewer members is as good as off. */
const FEW = 2.5;

/** A level stays within this factor, and so does not come to zero by itself. */
const LEVEL = 1.25;

/** Of a feature that has values only in some sessions, and so has no usual coverage to lose. */
export function absenceBreaks(sights: Sight[]): Break[] {
  const breaks: Break[] = [];
  const pauses: number[] = [];
  let last: number | undefined;
  let open: Break | undefined;
  for (const [at, { valued, members }] of sights.entries()) {
    if (valued > 0) {
      if (open) open.back = at;
      else if (last !== undefined && (pauses.length > 0 || at > last + 1)) pauses.push(at - last - 1);
      [last, open] = [at, undefined];
    } else if (members > 0 && last !== undefined && !open) {
      const own = pauses.slice(-MEMORY);
      if (sum(own, Number) < own.length / 10 || at - last < patience(own)) continue;
      open = { type: "coverage", at, onset: last + 1, evidence: `lost its values (none for ${at - last} sessions)` };
      breaks.push(open);
    }
  }
  return breaks;
}

/** A value that all members share pauses until its next release. */
export function zeroBreaks(sights: Sight[]): Break[] {
  const breaks: Break[] = [];
  const [pauses, sizes]: [number[], number[]] = [[], []];
  let [fresh, onset, last] = [-1, -1, 0];
  let open: Break | undefined;
  for (const [at, { valued, size, varied }] of sights.entries()) {
    if (valued === 0) continue;
    if (size > 0) {
      if (open) open.back = at;
      if (varied > 0 ? varied * valued >= FEW : size !== last) {
        if (fresh >= 0 && !open) pauses.push(at - fresh - 1);
        sizes.push(size);
        fresh = at;
      }
      open = undefined;
    } else if (last > 0 || sizes.length === 0) {
      onset = at;
      sizes.push(0);
    }
    last = size;
    if (size > 0 || fresh < 0 || open || at - onset + 1 < ZEROS) continue;
    const isSure = isLevel(sizes.slice(-21, -1)) && (pauses.length >= 2 || onset - fresh > QUARTER);
    if (!isSure && at - onset + 1 < patience(pauses.slice(-MEMORY))) continue;
    open = { type: "constant", at, onset, evidence: "became constant (all of its values are zero)" };
    breaks.push(open);
  }
  return breaks;
}

/** A flag, whose size is always 1, is none. */
function isLevel(sizes: number[]): boolean {
  return sizes.some((size) => size !== 1) && Math.max(...sizes) < LEVEL * Math.min(...sizes);
}

/** In sessions: two of its longest periods, and more where they are irregular. */
function patience(pauses: number[]): number {
  if (pauses.length < LEAST_PAUSES) return Infinity;
  const [usual, longest] = [median(pauses), Math.max(...pauses)];
  // A few pauses may be alike by chance.
  const doubt = (60 * (longest - Math.min(...pauses))) / pauses.length;
  return Math.max(2 * (longest + 1), usual + Math.max(doubt, 12 * (quantile(pauses, 0.9) - usual)));
}
