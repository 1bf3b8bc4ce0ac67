/** Sums up each session of the filings or releases behind a feature, as the profile does a column of the panel. */

import type { DuckDBConnection } from "@duckdb/node-api";
import type { Span } from "../../base/span.ts";
import { dateLiteral, identifier, literal } from "../../table/duckdb.ts";
import type { Input } from "../kind.ts";
import { withOwners } from "../owners.ts";
import { sessionsOf, stepsOf } from "../research/grid.ts";
import { PREFERRED } from "../research/helpers/figures.ts";
import { knownAt, localDate } from "../research/helpers/times.ts";
import { QUARTERS } from "../research/helpers/ttm.ts";
import type { FeatureConfig } from "../research/schema.ts";
import type { Timing } from "../research/settings.ts";
import { JUMPS, REPEATED } from "./judge/history.ts";
import type { Splits } from "./settings.ts";
import { MOVES } from "./values.ts";

/**
 * SQL for the `symbol`, `ends`, `length` and `known` of the rows with the feature's length of period. `x` is null in those of other
 * fields, and is for one quarter where lengths are mixed. `symbol` is empty for a value that all share.
 */
export function figureRows(timing: Timing, source: Input, keys: FeatureConfig): string {
  const table = identifier(source.name);
  if (source.rows === "series") {
    const own = [keys.field && `field = ${literal(keys.field)}`, keys.symbol && `symbol = ${literal(keys.symbol)}`];
    return `
      select ${keys.symbol ? "''" : "coalesce(symbol, '')"} as symbol, period::date as ends, '' as length, ${knownAt(timing, source, "available_at")} as known, value as x
      from ${table} where ${own.filter(Boolean).join(" and ") || "true"}`;
  }
  if (keys.asof !== undefined) {
    const known = knownAt(timing, source, keys.time!);
    return `
      select ${hasOwnRows(source, keys) ? "symbol" : "''"} as symbol, ${localDate(timing.calendar.timezone, known)} as ends, '' as length, ${known} as known,
        ${identifier(keys.column!)}::double as x
      from ${table} where ${keys.symbol ? `symbol = ${literal(keys.symbol)}` : "true"}`;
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
    select symbol, period_end::date as ends, ${period} as length, ${knownAt(timing, source, "filed_at")} as known,
      if(${isOwn}, value::double / ${keys.ttm ? quarters : 1}, null) as x
    from ${table} where ${isTaken}`;
}

/** Whether an `asof` of a sql dataset gives each security a value of its own. */
export function hasOwnRows({ table }: Input, keys: FeatureConfig): boolean {
  return !keys.symbol && table.columns.some(({ name, type }) => name === "symbol" && type === "text");
}

/** Makes `_closes`: when each session's last row is available. A figure counts in the first that can see it. */
export async function createCloses(connection: DuckDBConnection, timing: Timing, span: Span): Promise<void> {
  const closes = sessionsOf(timing, { from: span.from - 10, to: span.to }).map(
    (session) => `(${dateLiteral(session.day)}, ${stepsOf(timing, session).at(-1)!.available})`,
  );
  await connection.run(`create temp table _closes as from (values ${closes.join(", ")}) c(session, available)`);
}

/**
 * SQL for the `session` and the fields of a `Sight`, from `figureRows`. A symbol has one move in a session: from its last
 * figure to that of its latest period, or better from an earlier figure to its repetition in another unit. Other
 * restatements are left out. Whether it has the field is asked of each first word of a new period.
 */
export function figureSights(rows: string, splits: Splits | undefined): string {
  const firsts = (where: string): string => `
    select session, symbol, x, lag(x) over own as was, row_number() over own = 1 as is_first from (
      select symbol, session, first(x order by x is null, ends desc, abs(x), x) as x
      from (from dated where ${where} qualify session = min(session) over (partition by symbol, ends)) group by all
    ) window own as (partition by symbol order by session)`;
  return `
    with dated as (
      select symbol, ends, length, known, session, nullif(x, 0) as x
      from (${rows}) r asof join _closes c on r.known <= c.available
    ), moves as (
      select session, symbol, is_first, coalesce(r.x, f.x) as x, coalesce(r.was, f.was) as was, r.x is not null as is_repeated
      from (${firsts("x is not null")}) f full join (${REPETITIONS}) r using (session, symbol)
    ), figures as (
      select session, ${MOVES}, count_if(is_first) as joined, max(x) filter (symbol = '') as middle,
        first(far order by abs(far) desc nulls last, far) as furthest, max(amount) as stride,
        max(amount) filter (far >= ln(${JUMPS.small})) as gain
      from (
        select *, abs(abs(x) - abs(was)) as amount, ln(abs(x / was)) + if(is_repeated, ${REPEATED} * sign(abs(x) - abs(was)), 0) as far
        from (${splits ? withoutSplits(splits) : "from moves"})
      ) group by all
    ), filings as (
      select session, count_if(x is null and was is not null) as lost, count_if(x is not null and was is null and not is_first) as gained
      from (${firsts("symbol <> ''")}) group by all
    )
    select * exclude (joined), sum(coalesce(joined, 0)) over (order by session) as valued, valued as members, abs(middle) as size,
      (middle is null)::double as varied, 0 as zeros, 0 as higher, 0 as lower
    from figures full join filings using (session)`;
}

/** For so many days after a change, a company's filings still repeat figures from before it. */
const ECHO = 460;

/** A company's first figure that comes again times a power of ten, give or take its rounding. */
const REPETITIONS = `
  select distinct on (session, symbol) session, symbol, x, was from (
    from (
      select *, lag(x) over own as was, log10(if(x / was > 0 and known > lag(known) over own, x / was, 1)) as power
      from dated where symbol <> '' and x is not null window own as (partition by symbol, ends, length order by known, x)
    ) where round(power) <> 0 and abs(power - round(power)) < 0.005
    qualify coalesce(session - lag(session) over (partition by symbol, round(power) order by session) > ${ECHO}, true)
  ) order by session, symbol, power`;

/** A split moves figures of shares, and those per share, as a unit does. */
function withoutSplits({ actions, master }: Splits): string {
  return `
    select distinct session, symbol, is_first, x, is_repeated, if(exists (
      from ${identifier(actions)} a
      where a.type = 'split' and a.security_id = m.security_id and m.session - a.session between 0 and ${ECHO}
    ), null, was) as was
    from (${withOwners(master, "from moves")}) m`;
}
