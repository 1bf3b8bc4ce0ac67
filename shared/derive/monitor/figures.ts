/** Sums up each session of the filings or releases behind a feature, as the profile does a column of the panel. */

import type { DuckDBConnection } from "@duckdb/node-api";
import type { Span } from "../../base/span.ts";
import { dateLiteral, identifier, literal } from "../../table/duckdb.ts";
import type { Input } from "../kind.ts";
import { sessionsOf, stepsOf } from "../research/grid.ts";
import { PREFERRED } from "../research/helpers/figures.ts";
import { knownAt } from "../research/helpers/times.ts";
import { QUARTERS } from "../research/helpers/ttm.ts";
import type { FeatureConfig } from "../research/schema.ts";
import type { Timing } from "../research/settings.ts";
import { MOVES } from "./values.ts";

/**
 * SQL for the `symbol`, `ends` and `known` of the rows with the feature's length of period. `x` is null in those of other
 * fields, and is for one quarter where lengths are mixed. `symbol` is empty for a value that all share.
 */
export function figureRows(timing: Timing, source: Input, keys: FeatureConfig): string {
  const table = identifier(source.name);
  if (source.rows === "series") {
    const own = [keys.field && `field = ${literal(keys.field)}`, keys.symbol && `symbol = ${literal(keys.symbol)}`];
    return `
      select ${keys.symbol ? "''" : "coalesce(symbol, '')"} as symbol, period::date as ends, ${knownAt(timing, source, "available_at")} as known, value as x
      from ${table} where ${own.filter(Boolean).join(" and ") || "true"}`;
  }
  const period = source.table.columns.some(({ name }) => name === "period") ? "period" : "null::varchar";
  const isOwn = `field = ${literal(keys.fundamental!)}`;
  const cases = Object.entries(QUARTERS).map(([name, count]) => `when ${literal(name)} then ${count}`);
  const quarters = `case coalesce(${period}, 'quarter') ${cases.join(" ")} end`;
  const rank = `coalesce(list_position(${PREFERRED}, ${period}), 9)`;
  const isTaken = keys.ttm
    ? `${quarters} is not null`
    : keys.period
      ? `${period} = ${literal(keys.period)}`
      : `${rank} = (select min(${rank}) from ${table} where ${isOwn})`;
  return `
    select symbol, period_end::date as ends, ${knownAt(timing, source, "filed_at")} as known,
      if(${isOwn}, value::double / ${keys.ttm ? quarters : 1}, null) as x
    from ${table} where ${isTaken}`;
}

/** Makes `_closes`: when each session's last row is available. A figure counts in the first that can see it. */
export async function createCloses(connection: DuckDBConnection, timing: Timing, span: Span): Promise<void> {
  const closes = sessionsOf(timing, { from: span.from - 10, to: span.to }).map(
    (session) => `(${dateLiteral(session.day)}, ${stepsOf(timing, session).at(-1)!.available})`,
  );
  await connection.run(`create temp table _closes as from (values ${closes.join(", ")}) c(session, available)`);
}

/**
 * SQL for the `session` and the fields of a `Sight`, from `figureRows`. A symbol has one new figure in a session, that of
 * its latest period. Restatements are left out. Whether it has the field is asked of each first word of a new period.
 */
export function figureSights(rows: string): string {
  const firsts = (where: string): string => `
    select session, symbol, x, lag(x) over own as was, row_number() over own = 1 as is_first from (
      select symbol, session, first(x order by x is null, ends desc, abs(x), x) as x
      from (from dated where ${where} qualify session = min(session) over (partition by symbol, ends)) group by all
    ) window own as (partition by symbol order by session)`;
  return `
    with dated as (
      select symbol, ends, session, nullif(x, 0) as x from (${rows}) r asof join _closes c on r.known <= c.available
    ), figures as (
      select session, ${MOVES}, count_if(is_first) as joined, max(abs(x)) filter (symbol = '') as size
      from (${firsts("x is not null")}) group by all
    ), filings as (
      select session, count_if(x is null and was is not null) as lost, count_if(x is not null and was is null and not is_first) as gained
      from (${firsts("symbol <> ''")}) group by all
    )
    select * exclude (joined), sum(joined) over (order by session) as valued, valued as members, (size is null)::double as varied,
      0 as higher, 0 as lower
    from figures full join filings using (session)`;
}
