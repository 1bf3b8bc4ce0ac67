/** Whether a roll's gap is one that the two contracts' earlier closes belie. */

/** How many of the gaps before it tell what is usual. */
export const WITNESSES = { fewest: 3, most: 10 };
/** An outlier is further from the usual gap than both of these: a multiple of the scatter, and a share of the price. */
const FAR = { scatters: 10, share: 0.005 };

/**
 * SQL for the columns `usual_gap` and `scatter` of the list `gaps`, or nulls if it is too short. The scatter takes in three
 * quarters of them: a spread that is on the move widens it, and another wrong bar does not.
 */
export function usualOf(gaps: string): string {
  return `
    if(len(${gaps}) >= ${WITNESSES.fewest}, list_median(${gaps}), null) as usual_gap,
    list_aggregate([abs(gap - usual_gap) for gap in ${gaps}], 'quantile_disc', 0.75) as scatter`;
}

export function isOutlier(old: number, next: number, usual: number, scatter: number): boolean {
  return Math.abs(next - old - usual) > Math.max(FAR.scatters * scatter, FAR.share * Math.abs(old));
}
