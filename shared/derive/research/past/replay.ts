/**
 * A helper that holds what a sql dataset gave on the nights that knew its inputs otherwise than the lake does now. Today's
 * query is run on those inputs as they then stood, once for each era. Other nights need none: the audit shows that later
 * rows do not change what a query gives for them.
 *
 * A row's `session` is the last night of its era. A row with a `mark` says that the era stands for the session `day`,
 * which is a `night` or a `backfill` that its windows read, or that the query `failed` on what that night knew.
 */

import type { DuckDBConnection } from "@duckdb/node-api";
import type { Day } from "../../../base/day.ts";
import { DAY, dayOf } from "../../../base/day.ts";
import type { Span } from "../../../base/span.ts";
import { inSpan } from "../../../base/span.ts";
import { dateLiteral, dayNumber, identifier, selectFiles } from "../../../table/duckdb.ts";
import type { ColumnSpec } from "../../../table/table.ts";
import { columnsOf } from "../../../table/table.ts";
import type { Builder, DerivedSettings } from "../../kind.ts";
import { PASSING, prepareQuery } from "../../sql/sql.ts";
import { between, calendarOf, lastAvailable, lifeOf, sessionsOf, stepsOf, within } from "../grid.ts";
import type { Leaf, Query } from "../leaves.ts";
import { knownBy } from "../leaves.ts";
import type { Timing } from "../settings.ts";
import type { Change, Era } from "./eras.ts";
import { erasOf } from "./eras.ts";
import { backfilledSymbols, beginningOf, figureVersions, ONE_RUN, priceVersions } from "./known.ts";
import { FOREVER } from "./past.ts";

/** What a panel takes from a sql dataset. Its queries read the dataset by its name. */
export interface Taken {
  columns: ColumnSpec[];
  /** A query for those `columns`, and perhaps a `day`. It may read `ERA` and `BASELINE`. */
  query: string;
  /** The query that makes `BASELINE` from the latest values, so that only differences need be kept. */
  baseline?: string;
}

/** A table with a row for each `day` that the era stands for. Its rows are available from `begins` to `ends`. */
export const ERA = '"era replayed"';
export const BASELINE = '"latest rows"';

export const REPLAY_COLUMNS = columnsOf({ session: "date", mark: "text", day: "date" });

/** A leaf that vendors can correct. Figures have the `month` of known.ts. */
export type Corrected = Leaf & { past: string; key: string[]; month?: string | undefined };

export interface ReplaySettings extends DerivedSettings {
  kind: "replay";
  timing: Timing;
  taken: Taken;
  queries: Query[];
  corrected: Corrected[];
  /** The other leaves, which apply to all nights as they are now. */
  fixed: Leaf[];
  /** The helpers of nights.ts, and of the past of the panel's bars. */
  nights: string;
  loads: string;
  /** For how many days before a night its windows may read the dataset. */
  horizon: number;
}

/** Before any row, and a date that SQL can be given. */
const FIRST_DAY = dayOf(1000, 1, 1);

/** One month in the making. */
interface Month {
  connection: DuckDBConnection;
  settings: ReplaySettings;
  span: Span;
}

/** The dates of every row that is known to a session of `span`, in any time zone. */
function upTo(timing: Timing, span: Span): Span {
  return { from: -Infinity, to: lastAvailable(timing, span.to) + 4 };
}

export const replay: Builder<ReplaySettings> = {
  reads: ({ inputs, timing, nights, horizon }, span) =>
    Object.keys(inputs).map((dataset) => ({
      dataset,
      span:
        dataset === nights ? within({ from: span.from - horizon, to: span.to }, lifeOf(timing)) : upTo(timing, span),
    })),
  covers: ({ nights }, held) => held(nights),
  // A month may run the query for each of its nights.
  batchPartitions: () => 2,
  // Floats must be added in the same order as the sql dataset added them.
  oneThread: true,

  async compute({ settings, connection, partitions }) {
    await connection.run(`create table _replayed as ${selectFiles([], settings.shape.table.columns)}`);
    for (const { span } of partitions) await replayMonth({ connection, settings, span });
    return { query: "from _replayed" };
  },
};

async function replayMonth(month: Month): Promise<void> {
  const { connection, settings, span } = month;
  const { timing, taken, corrected, horizon } = settings;
  const found = await connection.runAndReadAll(
    `select ${dayNumber("session")}, cutoff from ${identifier(settings.nights)} order by 1`,
  );
  const cutoffs = new Map(found.getRowsJS() as [Day, number][]);
  const all = [...cutoffs.keys()];
  const nights = all.filter((day) => inSpan(day, span));
  if (nights.length === 0) return;
  const eras = erasOf(await readChanges(month, nights, cutoffs), nights, cutoffs).filter(({ cutoff }) => cutoff);
  if (eras.length === 0) return;

  // In the order of the leaf's own files, which a query may depend on.
  for (const leaf of corrected) {
    const partition = `date_trunc('${settings.inputs[leaf.name]!.unit}', session)`;
    await connection.run(`
      create or replace table ${versionsTable(leaf)} as from (${versionsOf(month, leaf)}) order by ${partition}, ${leaf.key.join(", ")}`);
  }
  const latest = { ...eras.at(-1)!, cutoff: FOREVER / 2 };
  const hasBaseline =
    !taken.baseline || (await runOn(month, latest, `create or replace table ${BASELINE} as ${taken.baseline}`));
  for (const era of eras) {
    const days = nights
      .filter((night) => inSpan(night, era))
      .flatMap((night) => {
        const from = Math.max(night - horizon, (all[all.indexOf(night) - 1] ?? -Infinity) + 1, lifeOf(timing).from);
        return sessionsOf(timing, { from: Math.min(from, night), to: night }).map(({ day }) => day);
      });
    const rows = days.map((day) => `(${dateLiteral(day)}, '${cutoffs.has(day) ? "night" : "backfill"}')`);
    await connection.run(`
      create or replace table ${ERA} as
      select *, ${beginningOf(timing, days[0]!)} as begins, ${endOf(timing, era.to)} as ends from (values ${rows.join(", ")}) days(day, mark)`);
    const insert = `insert into _replayed by name select ${dateLiteral(era.to)} as session,`;
    const isMade = hasBaseline && (await runOn(month, era, `${insert} * from (${taken.query})`));
    await connection.run(`${insert} day, ${isMade ? "mark" : "'failed' as mark"} from ${ERA}`);
  }
}

/** When the last row of a session becomes available. */
function endOf(timing: Timing, day: Day): number {
  return stepsOf(timing, calendarOf(timing).session(day)!).at(-1)!.available;
}

function versionsTable({ name }: Leaf): string {
  return identifier(`versions of ${name}`);
}

/** SQL for every version of a leaf's rows that the month may know of. What was a backfill counts as always known. */
function versionsOf({ settings, span }: Month, { name, past, key, month, timing }: Corrected): string {
  const dates = { from: FIRST_DAY, to: upTo(settings.timing, span).to };
  if (!month) return priceVersions(name, past, timing?.interval === DAY, key, dates);
  const isBackfilled = `symbol in (${backfilledSymbols(settings.loads, between(dates))})`;
  const first = `if(${isBackfilled}, min(_since) over (partition by field, symbol), min(_since) over (partition by field))`;
  return `
    select * replace (if(_first and _since <= ${first} + ${ONE_RUN}, 0, _since) as _since)
    from (${figureVersions(name, past, key, month)}) where ${between(dates)}`;
}

async function readChanges(month: Month, nights: Day[], cutoffs: Map<Day, number>): Promise<Change[]> {
  const { timing, corrected } = month.settings;
  const times = corrected.map(
    (leaf) =>
      `select epoch_ms(${leaf.time})::double as known, unnest([_since, _until]) as time from (${versionsOf(month, leaf)})`,
  );
  const found = await month.connection.runAndReadAll(`
    select min(known), time from (${times.join(" union all ")})
    where time > ${cutoffs.get(nights[0]!)} and time < ${FOREVER} group by time`);
  const ends = nights.map((day) => endOf(timing, day));
  return (found.getRowsJS() as [number, number][]).flatMap(([known, time]) => {
    const day = nights[ends.findIndex((end) => end >= known)];
    return day !== undefined && time > cutoffs.get(day)! ? [{ day, time }] : [];
  });
}

/** Runs the queries on what an era knew, and then `statement`. Gives false if they fail on those rows. */
async function runOn({ connection, settings }: Month, { to, cutoff }: Era, statement: string): Promise<boolean> {
  const { timing, corrected, fixed, queries, inputs } = settings;
  const end = endOf(timing, to);
  const today = dateLiteral(calendarOf(timing).dayAt(end));
  const stood = (leaf: Leaf): string => `(
    select ${inputs[leaf.name]!.columns.map(({ name }) => identifier(name)).join(", ")}
    from ${versionsTable(leaf)} where _since <= ${cutoff} and ${cutoff} < _until)`;
  // Temporary tables hide the inputs of the same name.
  const views = [
    ...corrected.map((leaf) => [leaf.name, knownBy(leaf, end, today, stood(leaf))] as const),
    ...fixed.map((leaf) => [leaf.name, knownBy(leaf, end, today)] as const),
  ];
  for (const [name, rows] of views) await connection.run(`create temp view ${identifier(name)} as ${rows}`);
  try {
    for (const query of queries) {
      const order = query.order.length > 0 ? `order by ${query.order.map(identifier).join(", ")}` : "";
      const rows = await prepareQuery(connection, query);
      await connection.run(`create or replace temp table ${identifier(query.name)} as from (${rows}) ${order}`);
    }
  } catch (error) {
    if (PASSING.test((error as Error).message)) throw error;
    return false;
  } finally {
    for (const [name] of views) await connection.run(`drop view temp.main.${identifier(name)}`);
  }
  await connection.run(statement);
  return true;
}
