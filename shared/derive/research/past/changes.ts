/** How the table `_versions` of past.ts goes from one revision of a partition to the next. */

import { dateLiteral, identifier, literal } from "../../../table/duckdb.ts";
import type { ColumnSpec } from "../../../table/table.ts";
import type { Cause } from "./causes.ts";

/** The `_until` of a version that still stands. */
export const FOREVER = 1e18;

interface Versioned {
  key: string[];
  columns: ColumnSpec[];
  /** Its rows have sessions of their own. */
  isDated: boolean;
}

/** Statements. `before` and `now` are SQL for the rows of the two revisions. They need `_marks` and `_had`. */
export function changesQuery(table: Versioned, before: string, now: string, knownAt: number, cause: Cause): string {
  const { columns, isDated } = table;
  const keyIn = (rows: string, row: string): string => isAmong(table, rows, row);
  const places = cause.decided.map(({ symbol, session }) => {
    const day = isDated && session !== null ? dateLiteral(session) : "null::date";
    return `(${symbol === null ? "null::varchar" : literal(symbol)}, ${day})`;
  });
  const isDecided =
    places.length > 0
      ? `exists (from (values ${places.join(", ")}) d(symbol, session) where coalesce(d.symbol = r.symbol, true) and coalesce(d.session = r.session, true))`
      : "false";
  const changed = (a: string, b: string): string =>
    `select *, ${cause.settings || !cause.vendor || isDecided} as _ours from (${a} except ${b}) r`;
  // Rows that fill a gap in a symbol's prices are late, however long the gap. Those of a new symbol may be its history.
  const goesOn = isDated
    ? `c.symbol in (from _had) or exists (from (${before}) b where b.symbol = c.symbol and b.session < c.session)`
    : "false";
  const hasPrices = columns.some(({ name }) => name === "close");
  const isRestated =
    hasPrices && cause.restated.length > 0 && `c.symbol in (${cause.restated.map(literal).join(", ")})`;
  // Settings that put a bar into another unit do the same to what its vendor gave before.
  const inOtherUnit = rescaled(
    table,
    "abs(c.close * g.open - c.open * g.close) <= 1e-9 * abs(c.close * g.open)",
    "true",
  );
  // So does a split, but not to the versions from before the vendor applied it. What leaves the open alone is no split.
  const inOtherShares = rescaled(
    table,
    `${isRestated} and c.open <> g.open`,
    "abs(v.close - g.close) <= abs(v.close - c.close)",
  );
  // A bar that was held back for a split goes on from where it left off.
  const lastSeen = `coalesce((select max(_until) from _versions k where ${same(table, "k", "c")}), 0)`;
  const since = isRestated ? `if(${isRestated}, ${lastSeen}, ${knownAt})` : knownAt;
  return `
    create or replace table _gone as ${changed(before, now)};
    create or replace table _came as ${changed(now, before)};
    ${cause.settings && hasPrices ? inOtherUnit : isRestated ? inOtherShares : ""}
    delete from _versions v where ${keyIn("(from _gone where _ours union all from _came where _ours)", "v")};
    insert into _versions by name
    select g.* exclude (_ours), m.loaded as _since, ${FOREVER} as _until, true as _first
    from _gone g join _marks m using (session) where not _ours and not ${keyIn("_versions", "g")};
    update _versions v set _until = ${knownAt} where _until = ${FOREVER} and ${keyIn("_gone", "v")};
    insert into _versions by name
    select c.* exclude (_ours), if(_ours, 0, ${since}) as _since, ${FOREVER} as _until, not (${keyIn("_versions", "c")} or ${goesOn}) as _first
    from _came c where if(_ours, not ${keyIn("_gone", "c")}, session in (select session from _marks));`;
}

/**
 * Statements that take the rows which `moved` from `g` to `c` for no correction: each of their versions `v` that `follows`
 * moves by as much.
 */
function rescaled(table: Versioned, moved: string, follows: string): string {
  const pairs = (came: string): string => `${came} c join _gone g on ${same(table, "c", "g")}`;
  const scaled = table.columns
    .filter(({ type }) => type === "double")
    .map(({ name }) => identifier(name))
    .map(
      (name) =>
        `${name} = if(v._until = ${FOREVER}, c.${name}, coalesce(v.${name} * (c.${name} / nullif(g.${name}, 0)), c.${name}))`,
    );
  return `
    create or replace table _scaled as select c.* from ${pairs("_came")} where ${moved};
    update _versions v set ${scaled.join(", ")} from ${pairs("_scaled")} where ${same(table, "v", "c")} and ${follows};
    delete from _gone g where ${isAmong(table, "_scaled", "g")};
    delete from _came c where ${isAmong(table, "_scaled", "c")};`;
}

function same({ key }: Versioned, a: string, b: string): string {
  return key.map((name) => `${a}.${name} is not distinct from ${b}.${name}`).join(" and ");
}

function isAmong(table: Versioned, rows: string, row: string): string {
  return `exists (from ${rows} k where ${same(table, "k", row)})`;
}
