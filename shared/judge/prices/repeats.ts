/** Where one file ends at the time at which the next starts: how many of that time's rows are in both. */

import type { Repeats } from "../../dataset/provenance.ts";

/**
 * How many rows `later` starts with that `earlier` has given already. Both are the fingerprints of one time's rows, in
 * their file's order. Undefined if they contradict the setting, or leave more than one number possible.
 */
export function repeatedRows(boundary: Repeats, earlier: number[], later: number[]): number | undefined {
  if (typeof boundary === "number") return isRepeated(boundary, earlier, later) ? boundary : undefined;
  const isAll = earlier.toSorted().join() === later.toSorted().join();
  if (boundary === "last-time") return isAll ? later.length : undefined;
  const counts = new Set(isAll ? [later.length] : []);
  for (let rows = 1; rows <= Math.min(earlier.length, later.length) && counts.size < 2; rows++) {
    if (isRepeated(rows, earlier, later)) counts.add(rows);
  }
  return counts.size === 1 ? [...counts][0] : undefined;
}

/** Whether `later` starts with the last `rows` of `earlier`. */
function isRepeated(rows: number, earlier: number[], later: number[]): boolean {
  if (rows > earlier.length || rows > later.length) return false;
  let at = 0;
  while (at < rows && earlier[earlier.length - rows + at] === later[at]) at++;
  return at === rows;
}

/** No larger count is suggested, since trying each takes quadratic time where the rows are alike. */
const MOST_SUGGESTED = 1000;

/** The values of `boundary` under which `repeatedRows` has an answer. */
export function fittingRepeats(earlier: number[], later: number[]): Repeats[] {
  const counts = Array.from({ length: Math.min(earlier.length, later.length, MOST_SUGGESTED) }, (_, i) => i + 1);
  const all: Repeats[] = [...counts, "last-time", "overlap"];
  return all.filter((boundary) => repeatedRows(boundary, earlier, later) !== undefined);
}
