/** Small limits, so that a small file takes the paths of a huge one. */

import { onTestFinished } from "vitest";
import { HELD, LIMITS } from "../../shared/base/limits.ts";

/** Changes some keys of `LIMITS` and `HELD` until the test ends, or until the result is called. */
export function shrink({ held = {}, ...limits }) {
  const before = [{ ...LIMITS }, { ...HELD }];
  const restore = () => void [Object.assign(LIMITS, before[0]), Object.assign(HELD, before[1])];
  Object.assign(LIMITS, limits);
  Object.assign(HELD, held);
  onTestFinished(restore);
  return restore;
}

/** A window of some kilobytes, and runs of some dozen rows. */
export const TINY = { lineBytes: 1024, held: { bytes: 2048, runRows: 100, blockRows: 40 } };

/** What `work` gives under other limits. */
export function under(limits, work) {
  const restore = shrink(limits);
  return work().finally(restore);
}
