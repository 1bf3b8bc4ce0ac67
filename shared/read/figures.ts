/** The figures of an evaluation, as people read them. */

import type { Estimate } from "../derive/skill/mean.ts";

const NONE = "none";

/** `0.031 ± 0.008`. */
export function withError({ mean, stderr }: Estimate): string {
  if (mean === null) return NONE;
  return `${mean.toFixed(3)} ± ${stderr === null ? "?" : stderr.toFixed(3)}`;
}

/** `12.3%`. A share that is above zero never shows as zero. */
export function share(value: number | null): string {
  if (value === null) return NONE;
  return value > 0 && value < 0.0005 ? "<0.1%" : `${(100 * value).toFixed(1)}%`;
}

/** Three digits, since a label may be a return over a minute or over a year, or a rank. */
export function labelled(value: number | null): string {
  return value === null ? NONE : value.toPrecision(3);
}
