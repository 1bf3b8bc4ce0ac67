/** What keeps the figures in the table `_figures` from giving the feature that is wanted. */

import type { DuckDBConnection } from "@duckdb/node-api";
import { some } from "../../../base/text.ts";
import { identifier } from "../../../table/duckdb.ts";
import type { DerivedProblem } from "../../kind.ts";
import { FOREVER } from "../past/past.ts";
import { misspelt, ofPanel, type Twins, twinsOf } from "../problems.ts";
import type { WantedFigure } from "./stream.ts";

/** What leaves the feature null throughout. */
export async function faultOf(
  connection: DuckDBConnection,
  from: string,
  { name, field, period, ttm }: WantedFigure,
): Promise<DerivedProblem | undefined> {
  const found = await connection.runAndReadAll(
    "select coalesce(list(distinct field order by field), []), bool_or(period is null) from _figures",
  );
  const [fields, isUnsaid] = found.getRowsJS()[0] as [string[], boolean | null];
  const empty = `${name} is null throughout: ${from}`;
  if (fields.length === 0) {
    const lack = `${field ?? "rows"}${period ? ` for a ${period}` : ttm ? " for a quarter or a year" : ""}`;
    const remedy = `See what it holds: barlake query "select distinct field, period from ${from}"`;
    return ofPanel("empty-feature", "warning", `${empty} has no ${lack}`, remedy);
  }
  if (fields.length > 1)
    return ofPanel("ambiguous-asof", "error", `${empty} has the fields ${some(fields)}`, "Choose one with field.");
  if (!ttm) return undefined;
  if (isUnsaid && !period) {
    const remedy = `Name period or period_start under its columns. If each figure is of one quarter, add period: quarter to ${name}.`;
    return ofPanel("unknown-period", "error", `${empty} does not say how long the periods of ${field} are`, remedy);
  }
  if (!(await areRunningTotals(connection))) return undefined;
  const message = `${empty} gives a fourth quarter of ${field} that equals the year, as totals from the year's start and balances do`;
  const remedy = `Name period_start under its columns, or label such totals 6M, 9M and FY. For a balance, remove ttm from ${name}.`;
  return ofPanel("unknown-period", "error", message, remedy);
}

/** Most years equal their last quarter, though an earlier one had something too. */
async function areRunningTotals(connection: DuckDBConnection): Promise<boolean> {
  const found = await connection.runAndReadAll(`
    with quarters as (from _figures where period = 'quarter' and value <> 0)
    select avg(is_same::integer) > 0.5 from (
      select bool_or(y.value = q.value) as is_same
      from _figures y join quarters q using (symbol, period_end)
      where y.period = 'year'
        and exists (from quarters e where e.symbol = y.symbol and y.period_end - e.period_end between 60 and 120)
      group by symbol, period_end
    )`);
  return found.getRowsJS()[0]![0] === true;
}

/** The warning that some companies have a field only for periods of another length than the one that is used. */
export async function otherPeriods(
  connection: DuckDBConnection,
  from: string,
  { name, field }: WantedFigure,
): Promise<DerivedProblem[]> {
  const found = await connection.runAndReadAll(`
    select symbol, (select arg_min(period, _rank) from _figures) from _figures
    group by symbol having min(_rank) > (select min(_rank) from _figures) order by 1`);
  const [symbols, [period] = []] = found.getColumnsJS() as string[][];
  if (!period) return [];
  const message = `${name} takes ${field} for a ${period}, which ${from} lacks for ${some(symbols!)}: it is null for them`;
  return [ofPanel("other-period", "warning", message, `Choose the length with period, or set ttm: true on ${name}.`)];
}

/** Figures that reach no row, since the bars spell their symbol otherwise. `marks` has all the bars' symbols. */
export async function otherSpellings(
  connection: DuckDBConnection,
  { from, marks, master }: { from: string; marks: string; master?: string | undefined },
  { name }: WantedFigure,
): Promise<DerivedProblem[]> {
  const listed = master ? `anti join ${identifier(master)} using (symbol)` : "";
  const found = await connection.runAndReadAll(
    `${twinsOf(`select symbol from _figures ${listed} where _until = ${FOREVER}`, `from ${identifier(marks)}`)} order by all`,
  );
  return misspelt(name, from, found.getRowsJS() as Twins[]);
}
