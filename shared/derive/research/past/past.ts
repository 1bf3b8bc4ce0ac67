/**
 * A helper that holds when each session of a dataset was first loaded, and every version of the rows that a vendor has
 * since changed, added or withdrawn. A version stood from `_since` until `_until`, and `_first` says that none came
 * before it, nor an earlier price of its symbol. A row with no `_first` is a mark: it gives only the `_since` of all other rows of its `session`.
 * If it has an `_until`, some bar of that session cannot be had as it stood before then.
 */

import type { DuckDBConnection } from "@duckdb/node-api";
import pMap from "p-map";
import { groupBy } from "../../../base/collections.ts";
import type { Day } from "../../../base/day.ts";
import { DAY, HOUR } from "../../../base/day.ts";
import type { Ports } from "../../../dataset/ports.ts";
import { revisionsOf } from "../../../ingest/revisions.ts";
import { readPast } from "../../../store/commit.ts";
import { READS_IN_FLIGHT, readDoc } from "../../../store/doc.ts";
import { dateLiteral, identifier, SQL_TYPES, selectFiles } from "../../../table/duckdb.ts";
import { spanOf } from "../../../table/partitioning.ts";
import { type ColumnSpec, columnsOf } from "../../../table/table.ts";
import type { Builder, Carried, DerivedSettings, Earlier, Input, Read, Resolver } from "../../kind.ts";
import { tablesByName } from "../../kind.ts";
import { derivedLog } from "../../logs.ts";
import { EVERYTHING } from "../settings.ts";
import type { Cause } from "./causes.ts";
import { causeOf, entriesOf, isVendors } from "./causes.ts";
import { changesQuery } from "./changes.ts";

export interface PastSettings extends DerivedSettings {
  kind: "past";
  from: string;
  /** The columns by which a row is known. */
  key: string[];
  /** No row of the panel looks back further, in days. */
  horizon: number;
}

export { FOREVER } from "./changes.ts";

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

/** With no `cause`, it is the revision that the helper's last file was made from. */
type Step = Earlier & { knownAt: number; cause?: Cause };

/** A revision of an earlier partition, which shows symbols that the lake had before rows were added to `precedes`. */
type Precedent = Earlier & { precedes: string };

export const past: Builder<PastSettings> = {
  reads: ({ from }, span) => [{ dataset: from, span }],
  holdsLoadTimes: true,
  // So that a night reads the revisions since the last, and not all that there have been.
  carries: true,

  async earlier(ports, settings, reads, carried) {
    const lastFiles = new Map(carried.map((own) => [own.partition, own]));
    const stepsOf = (read: Read): Promise<Earlier[]> => readSteps(ports, settings, read, lastFiles.get(read[1]));
    return (await pMap(reads, stepsOf, { concurrency: READS_IN_FLIGHT })).flat();
  },

  async compute({ name, settings, connection, earlier }) {
    await connection.run(`
      create table _all as ${selectFiles([], settings.shape.table.columns)};
      create table _versions as from _all;
      create table _marks (session date, loaded double, lost double)`);
    const all = earlier as ((Step | Precedent | Carried) & { rows: string })[];
    const revisions = all.filter((own) => "knownAt" in own);
    for (const [partition, steps] of groupBy(revisions, (step) => step.partition)) {
      const shown = all.flatMap((own) => ("precedes" in own && own.precedes === partition ? [own.rows] : []));
      await connection.run(`
        create or replace table _had (symbol text);
        ${shown.map((rows) => `insert into _had select distinct symbol from (${rows});`).join(" ")}`);
      const last = all.find((own) => own.dataset === name && own.partition === partition);
      await addPartition(connection, settings, steps, last?.rows);
    }
    return { query: "from _all" };
  },
};

/** The revisions of one partition that are still to be gone through. */
async function readSteps(ports: Ports, settings: PastSettings, read: Read, carried?: Carried): Promise<Earlier[]> {
  const [dataset, partition, revision] = read;
  const entries = await entriesOf(ports, dataset, partition, 0, revision);
  const revisions = entries.filter(({ seq, body }) => body.revision === seq && (body.file || seq > 1));
  const last = (spanOf(partition).to + settings.horizon) * DAY;
  // No row that was loaded on time sees a partition that came so late.
  const seen = revisions[0]!.knownAt > last ? revisions.slice(0, 1) : revisions;
  const done = carried ? await revisionBehind(ports, carried, revision) : 0;
  const steps: Step[] = [];
  for (const entry of seen.filter((_, i) => (seen[i + 1]?.seq ?? Infinity) > done)) {
    const step = { dataset, partition, sha256: entry.body.file?.sha256 ?? null, knownAt: entry.knownAt };
    const cause = entry.seq > done ? await causeOf(ports, dataset, entries[entry.seq - 2], entry) : undefined;
    const before = steps.length > 1 ? steps.at(-1) : undefined;
    // Nor need it tell apart what a vendor changed after then.
    if (before && before.knownAt > last && isVendors(before.cause!) && isVendors(cause!)) steps.pop();
    steps.push(cause ? { ...step, cause } : step);
  }
  const grown = revisions.find(
    ({ knownAt, body }, i) =>
      i > 0 &&
      knownAt > (spanOf(partition).from + LONG_AFTER) * DAY &&
      (body.file?.rows ?? 0) > (revisions[i - 1]!.body.file?.rows ?? 0),
  );
  const isAsked = grown && steps.length > 1 && hasSessions(settings.inputs[settings.from]!.columns);
  return [...steps, ...(isAsked ? await precedents(ports, dataset, partition, grown.knownAt - ONE_RUN) : [])];
}

/** The revision, of those `upTo` one, that a file of this helper was made from. It is 0 for a file of other settings. */
async function revisionBehind(ports: Ports, carried: Carried, upTo: number): Promise<number> {
  const entries = await readPast(ports, derivedLog(carried.dataset), carried.partition);
  for (const { body } of entries.toReversed()) {
    if (body.file?.sha256 !== carried.sha256 || body.settings.sha256 !== carried.settings) continue;
    const [read] = await readDoc(ports.store, body.reads);
    if (read![2] <= upTo) return read![2];
  }
  return 0;
}

/** Adds one partition's rows to `_all`. `carried` is SQL for those that it had. */
async function addPartition(
  connection: DuckDBConnection,
  settings: PastSettings,
  steps: (Step & { rows: string })[],
  carried: string | undefined,
): Promise<void> {
  const { columns } = settings.inputs[settings.from]!;
  const rowsOf = (rows: string): string => withColumns(settings, rows, spanOf(steps[0]!.partition).from);
  const table = { key: settings.key, columns, isDated: hasSessions(columns) };
  for (const [i, { rows, knownAt, cause }] of steps.entries()) {
    if (!cause) {
      await connection.run(`
        insert into _versions from (${carried}) where _first is not null;
        insert into _marks select session, _since, _until from (${carried}) where _first is null`);
      continue;
    }
    const before = steps[i - 1]?.rows ?? selectFiles([], columns);
    const changes = i > 0 || !isVendors(cause) ? changesQuery(table, rowsOf(before), rowsOf(rows), knownAt, cause) : "";
    await connection.run(`${changes}
      insert into _marks select distinct session, ${knownAt}, null from (${rowsOf(rows)}) anti join _marks using (session)`);
  }
  await connection.run(`
    insert into _all from _versions;
    insert into _all by name select session, loaded as _since, lost as _until from _marks;
    delete from _versions; delete from _marks`);
}

/** Prices have, and reference data has not. */
export function hasSessions(columns: ColumnSpec[]): boolean {
  return columns.some(({ name }) => name === "session");
}

async function precedents(ports: Ports, dataset: string, precedes: string, asOf: number): Promise<Precedent[]> {
  const before = (await revisionsOf(ports, dataset, asOf)).filter(({ partition }) => partition < precedes);
  return before
    .filter((_, i) => i === 0 || LOOKS_BACK.includes(before.length - i))
    .map(({ partition, sha256 }) => ({ dataset, partition, sha256, precedes }));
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
