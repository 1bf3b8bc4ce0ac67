import type { Span } from "../base/span.ts";

/** Four weeks hold 20 sessions. */
export const DAYS_BEFORE = 28;

/** Reaches past the longest run of holidays. */
export const DAYS_AFTER = 11;

/** The dates whose slices bear on the verdicts within `span`. */
export function neighbourhood({ from, to }: Span): Span {
  return { from: from - DAYS_BEFORE, to: to + DAYS_AFTER };
}
