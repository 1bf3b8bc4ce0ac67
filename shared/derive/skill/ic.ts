/** The rank IC: Spearman's correlation of a score with a label, across the members at one time. */

/** Two ranks always correlate by 1 or -1, which says nothing. */
export const LEAST_MEMBERS = 3;

/**
 * SQL for twice a row's rank within its `time`, less the middle rank: a whole number, even where ties share the
 * average of their ranks.
 */
export function centredRank(column: string): string {
  const ordered = `OVER (PARTITION BY time ORDER BY ${column})`;
  return `(rank() ${ordered} + count(*) ${ordered} - count(*) OVER (PARTITION BY time) - 1)`;
}

/**
 * SQL for `time, ic, members`, in no order, from a query that gives `time, score, label`. Only rows with both values are
 * ranked. A time with too few of them, or with one value for all, has no row. The sums are of whole numbers, so threads
 * cannot change them.
 */
export function rankIcSql(rows: string): string {
  return `SELECT time, sum(x * y)::DOUBLE / sqrt(sum(x * x)::DOUBLE * sum(y * y)::DOUBLE) AS ic, count(*)::INTEGER AS members
    FROM (
      SELECT time, ${centredRank("score")} AS x, ${centredRank("label")} AS y
      FROM (${rows}) WHERE NOT isnan(score::DOUBLE) AND NOT isnan(label::DOUBLE)
    )
    GROUP BY time HAVING count(*) >= ${LEAST_MEMBERS} AND sum(x * x) > 0 AND sum(y * y) > 0`;
}
