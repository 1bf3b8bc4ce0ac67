/**
 * A panel's hidden helpers. Each cuts reference data into months, so that a new listing, dividend or filing leaves
 * the other months' bytes, and with them the panel's past, alone.
 */

import { DAY } from "../../../base/day.ts";
import { identifier, literal } from "../../../table/duckdb.ts";
import { type ColumnSpec, columnsOf, type Table } from "../../../table/table.ts";
import type { DerivedSettings } from "../../kind.ts";
import { type Input, tablesByName } from "../../kind.ts";
import type { Context, JudgedContext } from "../context.ts";
import { between, lifeOf } from "../grid.ts";
import { auditsOf } from "../leaks/audit.ts";
import { unitTestOf } from "../leaks/units.ts";
import type { Taken } from "../past/replay.ts";
import { ERA } from "../past/replay.ts";
import { hasVerdicts, VERDICT_COLUMNS } from "../past/verdicts.ts";
import type { ResearchSettings } from "../settings.ts";
import type { HelperSettings } from "./helper.ts";
import { MONTHS } from "./helper.ts";
import { knownAt, localDate } from "./times.ts";

type Definition = Omit<HelperSettings, "kind" | "shape" | "order" | "inputs" | "whole"> & {
  columns: ColumnSpec[];
  whole: (Input | undefined)[];
  /** Inputs that it does not read whole. */
  others?: Input[];
};

export function addMonthly(
  { resolver }: Context,
  suffix: string,
  { columns, whole, others = [], ...rest }: Definition,
): Input {
  const read = whole.filter((input) => input !== undefined);
  const table: Table = { columns, unit: "month" };
  return resolver.helper<HelperSettings>(suffix, {
    ...rest,
    kind: "research-helper",
    shape: { rows: "research-helper", table },
    order: columns.map(({ name }) => name),
    inputs: tablesByName([...read, ...others]),
    whole: [...new Set(read.map(({ name }) => name))],
  });
}

export interface Excerpt {
  feature: string;
  column: ColumnSpec;
  time: string;
  lag: number;
  /** How many days a value may be carried. */
  days: number;
  /** It has no unit, and may yet be a price or a number of shares that a window reads. */
  mayBeLevel?: boolean | undefined;
}

/** The panel's months, and `days` more on each side. */
export function aroundBars({ bars }: Context, days: number): Pick<Definition, "over" | "others"> {
  return { over: { datasets: [bars.name], margin: days }, others: [bars] };
}

/**
 * The master's intervals, and with no `security_id` the universe's, cut at the ends of each month. `joined` are the other
 * datasets whose tickers are looked up. The nights that a universe's `replay` stands for have its members.
 */
export function listingsHelper(
  context: Context,
  attributes: ResearchSettings["attributes"],
  joined: Input[],
  replay: Input | undefined,
): Input {
  const { master, universe, bars } = context;
  const inputs = { master, universe };
  const kept = attributes.map(({ alias, column, of }) => ({
    ...inputs[of]!.table.columns.find(({ name }) => name === column)!,
    name: alias,
  }));
  const values = (own: string): string =>
    attributes.map(({ alias, column, of }) => `, ${of === own ? identifier(column) : "null"} as ${alias}`).join("");
  const members = universe && membersOf(context, universe);
  const intervals = [
    master && `select security_id, symbol, valid_from, valid_to ${values("master")} from ${identifier(master.name)}`,
    universe &&
      `select null::varchar as security_id, symbol, valid_from, valid_to ${values("universe")} from (${members})`,
  ];
  const audits = members ? auditsOf(context, universe, { feature: "universe", key: "universe", members }) : [];
  const others = [bars, ...(master ? joined : [])];
  const latest = `
    select distinct * replace (greatest(valid_from, session) as valid_from, least(valid_to, last) as valid_to)
    from (${intervals.filter(Boolean).join(" union all ")})
    join ${MONTHS} on valid_from <= last and coalesce(valid_to, last) >= session`;
  return addMonthly(context, "listings", {
    columns: [
      ...columnsOf({ session: "date", security_id: "text", symbol: "text", valid_from: "date", valid_to: "date" }),
      ...kept,
    ],
    whole: [master, universe, ...audits.flatMap(({ inputs }) => inputs)],
    others: [...others, ...(replay ? [replay] : [])],
    byMonth: replay?.name,
    over: { datasets: others.map(({ name }) => name), margin: 0 },
    audits: audits.map(({ audit }) => audit),
    errors: master && members && renamedMembers(context, identifier(master.name), members),
    query: replay ? withMembersThen(latest, identifier(replay.name)) : latest,
  });
}

/** In a month with nights that were replayed, the universe's intervals become single days. */
function withMembersThen(listings: string, replay: string): string {
  const isTouched = "security_id is null and session in (select date_trunc('month', day)::date from nights)";
  return `
    with latest as (${listings}), nights as (select day from ${replay} where mark = 'night'),
    days as (
      select symbol, unnest(generate_series(valid_from, valid_to, interval 1 day))::date as day from latest where ${isTouched}
    )
    from latest where not (${isTouched})
    union all by name select distinct date_trunc('month', day)::date as session, symbol, day as valid_from, day as valid_to from (
      from days anti join nights using (day)
      union all select symbol, day from ${replay} semi join nights using (day) where mark is null
    )`;
}

/** What the replay of a universe keeps: its members on each day. */
export function membersTaken(context: Context, universe: Input): Taken {
  return {
    columns: columnsOf({ symbol: "text" }),
    query: `
      select distinct e.day, m.symbol from (${membersOf(context, universe)}) m
      join (select day from ${ERA}) e on e.day between m.valid_from and coalesce(m.valid_to, 'infinity')`,
  };
}

/** A query for the members that a universe goes on listing under a ticker that they have given up, and not under the new. */
function renamedMembers({ timing, universe }: Context, master: string, members: string): string {
  const holds = (listing: string): string =>
    `renamed.valid_from + 7 between ${listing}.valid_from and coalesce(${listing}.valid_to, 'infinity')`;
  return `
    select 'renamed-member',
      printf('%s still lists %s, which became %s on %s: it is no member from then on', ${literal(universe!.name)}, old.symbol, renamed.symbol, renamed.valid_from::varchar),
      'End that interval, and list the new ticker from that day on.'
    from ${master} old join ${master} renamed on renamed.security_id = old.security_id and renamed.symbol <> old.symbol
      and renamed.valid_from - old.valid_to between 1 and 7
    where ${between(lifeOf(timing), "renamed.valid_from")}
      and exists (from (${members}) u where u.symbol = old.symbol and ${holds("u")})
      and not exists (from (${members}) u where u.symbol = renamed.symbol and ${holds("u")})
      and not exists (from ${master} m where m.symbol = old.symbol and ${holds("m")})
    order by all`;
}

/** SQL for a universe's intervals. A sql dataset may instead have a row for each member and session. */
function membersOf({ resolver }: Context, { name, table }: Input): string {
  const has = (wanted: string, type: string): boolean =>
    table.columns.some((own) => own.name === wanted && own.type === type);
  const isOpen = !table.columns.some((own) => own.name === "valid_to");
  if (has("symbol", "text") && has("valid_from", "date") && (isOpen || has("valid_to", "date")))
    return `select * ${isOpen ? ", null::date as valid_to" : ""} from ${identifier(name)} where symbol is not null`;
  if (has("symbol", "text") && has("session", "date"))
    return `select symbol, session as valid_from, session as valid_to from ${identifier(name)} where symbol is not null`;
  return resolver.refuse(
    "universe",
    `names ${name}, which must give the text symbol, and either the date session or the dates valid_from and valid_to.`,
  );
}

/** A delisting or one of `halts` stands at its last bar, since holders may be `paid_on` a day months later. */
export function actionsHelper(context: JudgedContext, halts: Input | undefined): Input {
  const { judged } = context;
  const ofNights = hasVerdicts(judged) ? VERDICT_COLUMNS : [];
  return addMonthly(context, "actions", {
    columns: [
      ...columnsOf({ session: "date", security_id: "text", type: "text", value: "double", paid_on: "date" }),
      ...ofNights,
    ],
    whole: [judged, halts],
    ...aroundBars(context, 0),
    query: `
      select coalesce(last_bar, ex_date) as session, security_id, type, if(last_bar is null, value, proceeds) as value,
        if(type = 'delisting', ex_date, null) as paid_on ${ofNights.map(({ name }) => `, ${name}`).join("")}
      from ${identifier(judged.name)} ${halts ? `union all by name from ${identifier(halts.name)}` : ""}`,
  });
}

/**
 * Which daily bars there are. That is all that a build needs of the weeks before its windows begin, so a value that is
 * corrected there does not have it built again.
 */
export function presenceHelper(context: Context): Input {
  return addMonthly(context, "presence", {
    columns: columnsOf({ symbol: "text", session: "date", ts: "timestamp" }),
    whole: [],
    byMonth: context.bars.name,
    ...aroundBars(context, 0),
    query: `select symbol, session, ts from ${identifier(context.bars.name)}`,
  });
}

/** One column of a sql dataset, for an as-of join, and what its replay keeps: the values that stand during an era. */
export function excerptHelper(
  context: JudgedContext,
  source: Input,
  { feature, column, time, lag, days, mayBeLevel }: Excerpt,
): { helper: Input; taken: Taken } {
  const { columns } = source.table;
  const known = knownAt(context.timing, source, time);
  const keys = columns.some(({ name }) => name === "symbol") ? ["symbol"] : [];
  const claim = {
    feature,
    key: `features.${feature}`,
    where: "true",
    known: `${known} + ${lag}`,
    keys,
    value: column.name,
  };
  const audits = auditsOf(context, source, claim);
  const isOrdered = (source.settings as DerivedSettings).order.length === 0;
  const dates = columns.filter(({ name, type }) => name !== time && (type === "date" || type === "timestamp"));
  const period = dates.find(({ name }) => /^period(_end)?$/i.test(name));
  // Of rows with one time, that of the newest period is the latest, or else the last in the query's own order.
  const newest = period ?? (dates.length === 1 && !isOrdered ? dates[0] : undefined);
  const rows = `
    select ${keys[0] ?? "''"} as symbol, ${known} as known, ${identifier(column.name)} as value, row_number() over () as place,
      ${newest ? `coalesce(epoch_ms(${identifier(newest.name)}), 0)` : 0} as period
    from ${identifier(source.name)} where known is not null and ${identifier(column.name)} is not null`;
  const untold = `
    select 'ambiguous-asof',
      printf('%s has several values of %s at %s, and nothing says which %s is to take', ${literal(source.name)},
        ${literal(column.name)}, make_timestamp_ms(min(known))::varchar, ${literal(feature)}),
      'In its query, keep one row for each symbol and time, give them a date column period, or order the one to take last.'
    from (select known from (${rows}) group by symbol, known, period having count(distinct value) > 1) having count(*) > 0`;
  const own = columnsOf({ symbol: "text", known: "integer", value: column.type });
  const query = `
    select ${localDate(context.timing.calendar.timezone, "known")} as session, symbol, known, arg_max(value, row(period, place)) as value
    from (from (${rows}) ${period ? "qualify period = max(period) over (partition by symbol order by known)" : ""})
    group by all`;
  const helper = addMonthly(context, `asof-${feature}`, {
    columns: [...columnsOf({ session: "date" }), ...own],
    whole: [source, ...audits.flatMap(({ inputs }) => inputs), mayBeLevel ? context.judged : undefined],
    unitTest: mayBeLevel
      ? unitTestOf(
          audits[0]!.inputs.filter(({ rows }) => rows !== "sql"),
          context.judged,
        )
      : undefined,
    ...aroundBars(context, days),
    audits: audits.map(({ audit }) => audit),
    errors: isOrdered ? undefined : untold,
    query,
  });
  const standing = `
    select session as day, symbol, known, value from (${query}), (select distinct begins, ends from ${ERA})
    where known between begins - ${days * DAY} and ends
    qualify coalesce(lead(known) over (partition by symbol order by known) + ${lag} > begins, true)`;
  return { helper, taken: { columns: own, query: standing } };
}
