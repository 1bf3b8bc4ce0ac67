/** Where one file ends at the time at which the next starts: how many of that time's rows are in both. */

import type { Overlapping } from "../../dataset/provenance.ts";

/**
 * How many rows `later` starts with that `earlier` has given already. Both are the fingerprints of one time's rows, in
 * their file's order. Undefined if they contradict the setting, or leave more than one number possible.
 */
export function repeatedRows(
  boundary: Exclude<Overlapping, boolean>,
  earlier: number[],
  later: number[],
): number | undefined {
  const isAll = earlier.toSorted().join() === later.toSorted().join();
  if (boundary === "last-time") return isAll ? later.length : undefined;
  if (boundary === "last-row") return earlier.at(-1) === later[0] ? 1 : undefined;
  const counts = new Set(isAll ? [later.length] : []);
  for (let rows = 1; rows <= Math.min(earlier.length, later.length) && counts.size < 2; rows++) {
    const from = earlier.length - rows;
    let at = 0;
    while (at < rows && earlier[from + at] === later[at]) at++;
    if (at === rows) counts.add(rows);
  }
  return counts.size === 1 ? [...counts][0] : undefined;
}
