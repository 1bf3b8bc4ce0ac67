/**
 * A helper that holds when each session of a dataset was first loaded, and every version of the rows that a vendor has
 * since changed, added or withdrawn. A version stood from `_since` until `_until`, and `_first` says that none came
 * before it, nor an earlier price of its symbol. A row with no `_first` is a mark: it gives only the `_since` of all other rows of its `session`.
 */

import type { DuckDBConnection } from "@duckdb/node-api";
import pMap from "p-map";
import { groupBy } from "../../../base/collections.ts";
import type { Day } from "../../../base/day.ts";
import { DAY, HOUR } from "../../../base/day.ts";
import type { Ports } from "../../../dataset/ports.ts";
import { revisionsOf } from "../../../ingest/revisions.ts";
import { READS_IN_FLIGHT } from "../../../store/doc.ts";
import { dateLiteral, identifier, literal, SQL_TYPES, selectFiles } from "../../../table/duckdb.ts";
import { spanOf } from "../../../table/partitioning.ts";
import { type ColumnSpec, columnsOf } from "../../../table/table.ts";
import type { Builder, Computation, DerivedSettings, Earlier, Input, Read, Resolver } from "../../kind.ts";
import { tablesByName } from "../../kind.ts";
import { EVERYTHING } from "../settings.ts";
import type { Cause } from "./causes.ts";
import { causeOf, entriesOf } from "./causes.ts";

export interface PastSettings extends DerivedSettings {
  kind: "past";
  from: string;
  /** The columns by which a row is known. */
  key: string[];
  /** No row of the panel looks back further, in days. */
  horizon: number;
}

/** The `_until` of a version that still stands. */
export const FOREVER = 1e18;

/** What one run loads may be committed this far apart. */
export const ONE_RUN = HOUR;

/** Rows that come more days than this after their date are no late delivery of a night. */
export const LONG_AFTER = 5;

/** In its first partition and so many before this one, the lake is asked whether it had a symbol whose rows come late. */
const LOOKS_BACK = [1, 2, 3, 5, 8, 13];

/** By the kind of rows. */
export const ROW_KEYS: Record<string, string[]> = {
  bars: ["symbol", "ts"],
  trades: ["symbol", "ts", "seq"],
  fundamentals: ["symbol", "period_end", "filed_at", "field", "period"],
  series: ["symbol", "period", "available_at", "field"],
};

const TIMES = columnsOf({ _since: "double", _until: "double", _first: "boolean" });

/** Undefined for rows that apply to all nights as they are now, such as actions. Ticks of any kind are known as trades are. */
export function keyOf({ rows, table }: Input): string[] | undefined {
  const isOfTicks = ROW_KEYS.trades!.every((key) => table.columns.some(({ name }) => name === key));
  return ROW_KEYS[rows] ?? (isOfTicks && rows !== "research" ? ROW_KEYS.trades : undefined);
}

/** `horizon` holds for prices. A figure is carried for long, so all its versions are kept. */
export function pastHelper({ helper }: Resolver, suffix: string, source: Input, horizon: number): Input {
  const { columns, unit } = source.table;
  const isDated = hasSessions(columns);
  const key = keyOf(source)!;
  return helper<PastSettings>(suffix, {
    kind: "past",
    shape: {
      rows: "past",
      table: { columns: [...columns, ...(isDated ? [] : columnsOf({ session: "date" })), ...TIMES], unit },
    },
    order: [...new Set(["session", ...key, "_since", "_until", ...columns.map(({ name }) => name)])],
    inputs: tablesByName([source]),
    from: source.name,
    key,
    horizon: isDated ? horizon : EVERYTHING,
  });
}

type Step = Earlier & { knownAt: number; cause: Cause };

/** A revision of an earlier partition, which shows symbols that the lake had before rows were added to `precedes`. */
type Precedent = Earlier & { precedes: string };

export const past: Builder<PastSettings> = {
  reads: ({ from }, span) => [{ dataset: from, span }],
  holdsLoadTimes: true,

  earlier: readSteps,

  async compute({ settings, connection, earlier }) {
    await createPast(connection, settings, earlier);
    return { query: "from _all" };
  },
};

/** The revisions that `createPast` needs. With `keepsLate`, a partition that came beyond the horizon has its corrections too. */
export async function readSteps(
  ports: Ports,
  settings: PastSettings,
  reads: Read[],
  keepsLate = false,
): Promise<Earlier[]> {
  const { horizon } = settings;
  const stepsOf = async ([dataset, partition, revision]: Read): Promise<(Step | Precedent)[]> => {
    const entries = await entriesOf(ports, dataset, partition, 0, revision);
    const revisions = entries.filter(({ seq, body }) => body.revision === seq && (body.file || seq > 1));
    const last = (spanOf(partition).to + horizon) * DAY;
    const steps: Step[] = [];
    // No row that was loaded on time sees a partition that came so late.
    for (const entry of revisions[0]!.knownAt > last && !keepsLate ? revisions.slice(0, 1) : revisions) {
      const cause = await causeOf(ports, dataset, entries[entry.seq - 2], entry);
      const before = steps.at(-1);
      // Nor does it tell apart what a vendor changed after then.
      if (before && steps.length > 1 && before.knownAt > last && isVendors(before.cause) && isVendors(cause))
        steps.pop();
      steps.push({ dataset, partition, sha256: entry.body.file?.sha256 ?? null, knownAt: entry.knownAt, cause });
    }
    const grown = revisions.find(
      ({ knownAt, body }, i) =>
        i > 0 &&
        knownAt > (spanOf(partition).from + LONG_AFTER) * DAY &&
        (body.file?.rows ?? 0) > (revisions[i - 1]!.body.file?.rows ?? 0),
    );
    const isAsked = grown && steps.length > 1 && hasSessions(settings.inputs[settings.from]!.columns);
    return [...steps, ...(isAsked ? await precedents(ports, dataset, partition, grown.knownAt - ONE_RUN) : [])];
  };
  return (await pMap(reads, stepsOf, { concurrency: READS_IN_FLIGHT })).flat();
}

/** Makes `_all`: the helper's rows for the partitions whose revisions are `earlier`. */
export async function createPast(
  connection: DuckDBConnection,
  settings: PastSettings,
  earlier: Computation<unknown>["earlier"],
): Promise<void> {
  await connection.run(`
      create table _all as ${selectFiles([], settings.shape.table.columns)};
      create table _versions as from _all;
      create table _marks (session date, loaded double)`);
  const all = earlier as ((Step | Precedent) & { rows: string })[];
  const revisions = all.filter((own) => "cause" in own);
  for (const [partition, steps] of groupBy(revisions, (step) => step.partition)) {
    const rowsOf = (rows: string): string => withColumns(settings, rows, spanOf(partition).from);
    const shown = all.flatMap((own) => ("precedes" in own && own.precedes === partition ? [own.rows] : []));
    await connection.run(`
        create or replace table _had (symbol text);
        ${shown.map((rows) => `insert into _had select distinct symbol from (${rows});`).join(" ")}`);
    for (const [i, step] of steps.entries()) {
      const before = steps[i - 1]?.rows ?? selectFiles([], settings.inputs[settings.from]!.columns);
      const changes =
        i > 0 || !isVendors(step.cause) ? changesQuery(settings, rowsOf(before), rowsOf(step.rows), step) : "";
      await connection.run(`${changes}
          insert into _marks select distinct session, ${step.knownAt} from (${rowsOf(step.rows)}) anti join _marks using (session)`);
    }
    await connection.run(`
        insert into _all from _versions;
        insert into _all by name select session, loaded as _since from _marks;
        delete from _versions; delete from _marks`);
  }
}

/** Prices have, and reference data has not. */
function hasSessions(columns: ColumnSpec[]): boolean {
  return columns.some(({ name }) => name === "session");
}

async function precedents(ports: Ports, dataset: string, precedes: string, asOf: number): Promise<Precedent[]> {
  const before = (await revisionsOf(ports, dataset, asOf)).filter(({ partition }) => partition < precedes);
  return before
    .filter((_, i) => i === 0 || LOOKS_BACK.includes(before.length - i))
    .map(({ partition, sha256 }) => ({ dataset, partition, sha256, precedes }));
}

function isVendors({ vendor, settings, decided }: Cause): boolean {
  return vendor && !settings && decided.length === 0;
}

/** A revision under today's columns. Reference data has no sessions, so its partition counts as one. */
function withColumns({ inputs, from }: PastSettings, rows: string, first: Day): string {
  const { columns } = inputs[from]!;
  const own = columns.map(
    ({ name, type }) => `try_cast(${identifier(name)} as ${SQL_TYPES[type]}) as ${identifier(name)}`,
  );
  const session = hasSessions(columns) ? [] : [`${dateLiteral(first)} as session`];
  return `select ${[...own, ...session].join(", ")} from (${rows} union all by name ${selectFiles([], columns)})`;
}

/** Statements that take `_versions` from one revision to the next. */
function changesQuery(settings: PastSettings, before: string, now: string, { knownAt, cause }: Step): string {
  const { columns } = settings.inputs[settings.from]!;
  const same = (a: string, b: string): string =>
    settings.key.map((key) => `${a}.${key} is not distinct from ${b}.${key}`).join(" and ");
  const keyIn = (table: string, row: string): string => `exists (from ${table} k where ${same("k", row)})`;
  const places = cause.decided.map(({ symbol, session }) => {
    const day = hasSessions(columns) && session !== null ? dateLiteral(session) : "null::date";
    return `(${symbol === null ? "null::varchar" : literal(symbol)}, ${day})`;
  });
  const isDecided =
    places.length > 0
      ? `exists (from (values ${places.join(", ")}) d(symbol, session) where coalesce(d.symbol = r.symbol, true) and coalesce(d.session = r.session, true))`
      : "false";
  const changed = (a: string, b: string): string =>
    `select *, ${cause.settings || !cause.vendor || isDecided} as _ours from (${a} except ${b}) r`;
  // Settings that put a bar into another unit do the same to what its vendor gave before.
  const scaled = columns
    .filter(({ type }) => type === "double")
    .map(({ name }) => identifier(name))
    .map(
      (name) =>
        `${name} = if(v._until = ${FOREVER}, c.${name}, coalesce(v.${name} * (c.${name} / nullif(g.${name}, 0)), c.${name}))`,
    );
  const rescale = `
    create or replace table _scaled as
    select c.* from _came c join _gone g on ${same("c", "g")} where abs(c.close * g.open - c.open * g.close) <= 1e-9 * abs(c.close * g.open);
    update _versions v set ${scaled.join(", ")} from _scaled c join _gone g on ${same("c", "g")} where ${same("v", "c")};
    delete from _gone g where ${keyIn("_scaled", "g")};
    delete from _came c where ${keyIn("_scaled", "c")};`;
  // Rows that fill a gap in a symbol's prices are late, however long the gap. Those of a new symbol may be its history.
  const goesOn = hasSessions(columns)
    ? `c.symbol in (from _had) or exists (from (${before}) b where b.symbol = c.symbol and b.session < c.session)`
    : "false";
  return `
    create or replace table _gone as ${changed(before, now)};
    create or replace table _came as ${changed(now, before)};
    ${cause.settings && columns.some(({ name }) => name === "close") ? rescale : ""}
    delete from _versions v where ${keyIn("(from _gone where _ours union all from _came where _ours)", "v")};
    insert into _versions by name
    select g.* exclude (_ours), m.loaded as _since, ${FOREVER} as _until, true as _first
    from _gone g join _marks m using (session) where not _ours and not ${keyIn("_versions", "g")};
    update _versions v set _until = ${knownAt} where _until = ${FOREVER} and ${keyIn("_gone", "v")};
    insert into _versions by name
    select c.* exclude (_ours), if(_ours, 0, ${knownAt}) as _since, ${FOREVER} as _until, not (${keyIn("_versions", "c")} or ${goesOn}) as _first
    from _came c where if(_ours, not ${keyIn("_gone", "c")}, session in (select session from _marks));`;
}
