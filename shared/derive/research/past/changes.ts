/** How the table `_versions` of past.ts goes from one revision of a partition to the next. */

import { groupBy } from "../../../base/collections.ts";
import type { Place } from "../../../dataset/problem.ts";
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

const FOLLOWS_SPLIT = "abs(v.close - g.close) <= abs(v.close - c.close)";

/** Statements. `before` and `now` are SQL for the rows of the two revisions. They need `_marks` and `_had`. */
export function changesQuery(table: Versioned, before: string, now: string, knownAt: number, cause: Cause): string {
  const { columns, isDated } = table;
  const keyIn = (rows: string, row: string): string => isAmong(table, rows, row);
  const changed = (a: string, b: string): string =>
    `select *, ${cause.settings || !cause.vendor || isAt(table, cause.decided, "r")} as _ours from (${a} except ${b}) r`;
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
  const isDelivered = cause.delivered.length > 0 && isAt(table, cause.delivered, "c");
  // A split may turn the vote to a bar whose earlier versions were never golden.
  const turned = `select c.session from ${withGone(table, "_came")} where ${isRestated} and c.vendor <> g.vendor`;
  const inOtherShares = `
    ${hasVendor(table) ? `update _marks set lost = ${knownAt} where session in (${turned});` : ""}
    ${rescaled(table, `${isRestated} and c.open <> g.open and not ${isDelivered}`, FOLLOWS_SPLIT)}
    ${isDelivered ? splitAndCorrected(table, `${isRestated} and ${isDelivered} and not c._ours`, knownAt) : ""}`;
  // A bar that was held back for a split goes on from where it left off.
  const lastSeen = `coalesce((select max(_until) from _versions k where ${same(table, "k", "c")}), 0)`;
  const since = isRestated ? `if(${isRestated}, ${lastSeen}, ${knownAt})` : knownAt;
  return `
    create or replace table _gone as ${changed(before, now)};
    create or replace table _came as ${changed(now, before)};
    ${cause.decided.length > 0 && !cause.settings ? besideRivals(table, cause) : ""}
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
 * Statements for decided golden bars. One that was always the other vendor's keeps its versions. Any other loses them, and
 * cannot be had for the nights before another vendor last changed it.
 */
function besideRivals(table: Versioned, { decided, delivered }: Cause): string {
  const rivals = new Set(hasVendor(table) ? decided.flatMap(({ rival }) => rival ?? []) : []);
  const spared = [...rivals].map((rival) => {
    const others = decided.filter((own) => own.rival !== rival);
    const rows = ["_gone", "_came", "_versions"].map((own) => `select ${table.key.join(", ")}, vendor from ${own}`);
    const ofOthers = `(from (${rows.join(" union all ")}) where vendor <> ${literal(rival)})`;
    return `
      create or replace table _spared as select c.* from ${withGone(table, "_came")}
      where not ${isAmong(table, ofOthers, "c")} and not ${isAt(table, others, "c")};
      ${["_gone", "_came"].map((own) => `update ${own} r set _ours = false where ${isAmong(table, "_spared", "r")};`).join(" ")}`;
  });
  const lost = [...groupBy(delivered, ({ knownAt }) => knownAt)].map(
    ([knownAt, places]) => `
      update _marks set lost = greatest(lost, ${knownAt}) where session in (
        select session from (from _gone union all from _came) r where _ours and ${isAt(table, places, "r")});`,
  );
  return [...spared, ...lost].join("");
}

/**
 * Statements that take the rows which `moved` from `g` to `c` for no correction: each of their versions `v` that `follows`
 * moves by as much.
 */
function rescaled(table: Versioned, moved: string, follows: string): string {
  return `
    create or replace table _scaled as select c.*, g as _was from ${withGone(table, "_came")} where ${moved};
    ${scaledVersions(table, "_scaled", follows)}
    delete from _gone g where ${isAmong(table, "_scaled", "g")};
    delete from _came c where ${isAmong(table, "_scaled", "c")};`;
}

/**
 * Statements for the rows `c` that a vendor changed as their split came, after `rescaled` has taken the others. A price
 * that stayed, or moved just as that of another bar did, shows the split's part. The rest is a correction. With no such
 * price, the two cannot be told apart.
 */
function splitAndCorrected(table: Versioned, both: string, knownAt: number): string {
  const byVendor = (row: string): string => (hasVendor(table) ? `${row}.vendor = g.vendor` : "true");
  const ratio = (name: string): string => `coalesce(s.${name} / nullif(s._was.${name}, 0), 1)`;
  const anyPrice = (is: (name: string) => string): string => ["open", "high", "low", "close"].map(is).join(" or ");
  const fits = anyPrice((name) => `abs(g.${name} * ${ratio(name)} - c.${name}) <= 1e-9 * abs(c.${name})`);
  const split = numbersOf(table).map((name) => `g.${name} * ${ratio(name)} as ${name}`);
  return `
    create or replace table _unclear as from _came c where ${both};
    delete from _unclear c using _gone g
    where ${same(table, "c", "g")} and ${byVendor("c")} and (${anyPrice((name) => `c.${name} = g.${name}`)});
    create or replace table _split as
    select g.* replace (${split.join(", ")}) from ${withGone(table, "_unclear")} join _scaled s on s.symbol = c.symbol
    where ${["c", "s", "s._was"].map(byVendor).join(" and ")} and (${fits})
    qualify row_number() over (partition by c.symbol, c.ts order by s.volume desc, s.ts) = 1;
    ${scaledVersions(table, "_split", FOLLOWS_SPLIT)}
    delete from _gone g where ${isAmong(table, "_split", "g")};
    insert into _gone from _split;
    update _marks set lost = ${knownAt} where session in (select session from _unclear c where not ${isAmong(table, "_split", "c")});`;
}

/** A statement that moves each version `v` that `follows` by as much as its row `g` that is gone differs from `c` of `rows`. */
function scaledVersions(table: Versioned, rows: string, follows: string): string {
  const scaled = numbersOf(table).map(
    (name) =>
      `${name} = if(v._until = ${FOREVER}, c.${name}, coalesce(v.${name} * (c.${name} / nullif(g.${name}, 0)), c.${name}))`,
  );
  return `update _versions v set ${scaled.join(", ")} from ${withGone(table, rows)} where ${same(table, "v", "c")} and ${follows};`;
}

function withGone(table: Versioned, rows: string): string {
  return `${rows} c join _gone g on ${same(table, "c", "g")}`;
}

function numbersOf({ columns }: Versioned): string[] {
  return columns.filter(({ type }) => type === "double").map(({ name }) => identifier(name));
}

/** Golden bars have. */
function hasVendor({ columns }: Versioned): boolean {
  return columns.some(({ name }) => name === "vendor");
}

/** SQL for whether a row lies in one of some places. */
function isAt({ isDated }: Versioned, places: Place[], row: string): string {
  if (places.length === 0) return "false";
  const values = places.map(({ symbol, session }) => {
    const day = isDated && session !== null ? dateLiteral(session) : "null::date";
    return `(${symbol === null ? "null::varchar" : literal(symbol)}, ${day})`;
  });
  return `exists (from (values ${values.join(", ")}) d(symbol, session) where coalesce(d.symbol = ${row}.symbol, true) and coalesce(d.session = ${row}.session, true))`;
}

function same({ key }: Versioned, a: string, b: string): string {
  return key.map((name) => `${a}.${name} is not distinct from ${b}.${name}`).join(" and ");
}

function isAmong(table: Versioned, rows: string, row: string): string {
  return `exists (from ${rows} k where ${same(table, "k", row)})`;
}
