/** Whether a roll's gap is one that the two contracts' earlier closes belie. */

/** How many gaps it takes to tell what is usual, and how many count as the latest. */
export const WITNESSES = { fewest: 3, latest: 10 };
/** An outlier is further from the usual gap than both of these: a multiple of the scatter, and a share of the price. */
const FAR = { scatters: 10, share: 0.005 };

/**
 * SQL for the median of the list `gaps` if the gap between the closes `old` and `next` is far from it, and else null. The
 * scatter takes in three quarters of them: a spread that is on the move widens it, and some more wrong bars do not.
 */
export function belyingOf(old: string, next: string, gaps: string): string {
  const scatter = `list_aggregate([abs(gap - usual) for gap in ${gaps}], 'quantile_disc', 0.75)`;
  const limit = `greatest(${FAR.scatters} * ${scatter}, ${FAR.share} * abs(${old}))`;
  const isFar = `len(${gaps}) >= ${WITNESSES.fewest} and abs(${next} - ${old} - usual) > ${limit}`;
  return `[usual for usual in [list_median(${gaps})] if ${isFar}][1]`;
}
