/**
 * The truncation test of a sql dataset that feeds a panel. Its rows say when they were known, so its query is run
 * again on what its own inputs held at such times, and must give the same rows.
 */

import type { DuckDBConnection } from "@duckdb/node-api";
import type { Day } from "../../../base/day.ts";
import { DAY, formatTime } from "../../../base/day.ts";
import { dateLiteral, identifier, literal } from "../../../table/duckdb.ts";
import type { DerivedProblem, Input, Resolver } from "../../kind.ts";
import { BuildStopped } from "../../kind.ts";
import { isOfPrices } from "../context.ts";
import { calendarOf, lastAvailable, lifeOf, nextAvailable, sessionsOf, stepsOf, within } from "../grid.ts";
import type { Leaf, Query } from "../leaves.ts";
import { knownBy, leafOf, madeFrom, mayRead, whole } from "../leaves.ts";
import { beginningOf } from "../past/known.ts";
import type { Timing } from "../settings.ts";
import { looksAhead, spread } from "./cuts.ts";

/** The rows of a sql dataset that a feature takes. */
export interface FeatureRows {
  /** The SQL condition that picks them. */
  where: string;
  /** SQL for the time at which a row says that it became known, in milliseconds. */
  known: string;
  /** The columns that tell apart the rows of one time. */
  keys: string[];
  value: string;
}

/** What the panel takes from a sql dataset: a feature's rows, or `members`, which is SQL for a universe's intervals. */
type Claim = { feature: string /** Where barlake.yaml names the dataset. */; key: string } & (
  | FeatureRows
  | { members: string }
);

export interface Audit {
  dataset: string;
  timing: Timing;
  claim: Claim;
  numeric: boolean;
  leaves: Leaf[];
  queries: Query[];
}

/** The audit of a feature's source, and every dataset that it reads. There is none unless the source is a sql dataset. */
export function auditsOf(
  { resolver, timing }: { resolver: Resolver; timing: Timing },
  source: Input,
  claim: Claim,
): { audit: Audit; inputs: Input[] }[] {
  if (source.rows !== "sql") return [];
  const numeric = source.table.columns.some(
    ({ name, type }) => "value" in claim && name === claim.value && type === "double",
  );
  const { starts, queries } = madeFrom(resolver, claim.key, source);
  const timeless = starts.find(({ rows }) => rows === "model" || rows === "monitor");
  if (timeless) {
    const why = `which is made from ${timeless.name}, whose rows do not say when they were known`;
    resolver.refuse(claim.key, `reads ${source.name}, ${why}. Make it from a panel or from predictions.`);
  }
  const audit: Audit = { dataset: source.name, timing, claim, numeric, leaves: starts.map(leafOf), queries };
  const shown = starts.find((input) => showsLaterActions(input, audit));
  if (shown) {
    const why = `which is made from ${shown.name}, whose adjusted prices show later ${shown.rolled ? "rolls" : "actions"}`;
    resolver.refuse(
      claim.key,
      `reads ${source.name}, ${why}. Make it from raw prices, or from the returns of a panel.`,
    );
  }
  return [{ audit, inputs: [source, ...starts] }];
}

/** A query that takes only symbols and dates from a vendor's adjusted bars learns nothing of their actions. */
function showsLaterActions(input: Input, { queries }: Audit): boolean {
  const { prices, settings, table, rolled } = input;
  if (!isOfPrices(input) || prices === undefined || prices === "raw") return false;
  const values = table.columns.filter(({ type }) => type === "double").map(({ name }) => name);
  return settings.kind === "adjusted" || rolled !== undefined || mayRead(queries, values);
}

const CUTS = 6;

/** Stops the build if a query fails its audit. */
export async function passAudits(connection: DuckDBConnection, audits: Audit[]): Promise<void> {
  const leaks: DerivedProblem[] = [];
  for (const audit of audits) {
    const { dataset, claim } = audit;
    for (const cut of new Set([...(await cutsOf(connection, audit)), ...(await cutsBeforeEvents(connection, audit))])) {
      if (await holdsAt(connection, audit, cut)) continue;
      const evidence = `rows that ${dataset} gives as known by ${formatTime(cut)} change when its inputs after that time are removed`;
      const remedy =
        "members" in claim
          ? `In the query of ${dataset}, decide the members of each day from what was known by then, as with a window that ends there.`
          : `In the query of ${dataset}, stamp each row with the time when all that it is made from was known, such as filed_at.`;
      leaks.push(looksAhead(claim.feature, evidence, remedy));
      break;
    }
  }
  if (leaks.length > 0) throw new BuildStopped(leaks);
}

/** A row that is stamped too early shows it best at the first moment at which the panel would use it. */
async function cutsOf(connection: DuckDBConnection, { dataset, timing, claim }: Audit): Promise<number[]> {
  const life = lifeOf(timing);
  const days = "unnest([epoch_ms(valid_from), epoch_ms(valid_to), epoch_ms(valid_to + 1)])";
  const times =
    "members" in claim
      ? `select ${days} as known from (${claim.members})`
      : `select ${claim.known} as known from ${whole(dataset)} where ${claim.where}`;
  const stamps = await connection.runAndReadAll(`
    select distinct greatest(known, ${life.from * DAY})::double from (${times}) where known < ${(life.to + 1) * DAY} order by 1`);
  const found = (stamps.getColumnsJS()[0] ?? []) as number[];
  if (!("members" in claim)) return spread(found, CUTS).flatMap((time) => nextAvailable(timing, time) ?? []);
  return spread(found, 2 * CUTS).flatMap((time) => nextAvailable(timing, beginningOf(timing, time / DAY)) ?? []);
}

/** For each type of action, and each other dataset of reference data. */
const CUTS_BEFORE_EVENTS = 2;

/** SQL for the `kind` and the first moment of what happens in a leaf only now and then. */
function eventsOf({ name, rows, time }: Leaf, { calendar }: Timing): string[] {
  const start = (date: string): string => `epoch_ms(timezone(${literal(calendar.timezone)}, (${date})::timestamp))`;
  const of = (kind: string, moment: string): string =>
    `select ${literal(name)} || '/' || ${kind} as kind, ${moment} as time from ${whole(name)}`;
  if (rows === "actions") return [of("type", start("ex_date"))];
  if (rows === "fundamentals" || rows === "series") return [of("''", `epoch_ms(${time})`)];
  return time ? [] : [of("'from'", start("valid_from")), of("'to'", start("valid_to + 1"))];
}

/** A query that foresees a rare event, such as a split, shows it only on the last rows before one. */
async function cutsBeforeEvents(connection: DuckDBConnection, { timing, leaves }: Audit): Promise<number[]> {
  const events = leaves.flatMap((leaf) => eventsOf(leaf, timing));
  if (events.length === 0) return [];
  const life = lifeOf(timing);
  const found = await connection.runAndReadAll(`
    select list(distinct time::double order by time::double) from (${events.join(" union all ")})
    where time > ${(life.from + 1) * DAY} and time < ${(life.to + 1) * DAY} group by kind order by kind`);
  return ((found.getColumnsJS()[0] ?? []) as number[][]).flatMap((times) =>
    spread(times, CUTS_BEFORE_EVENTS).flatMap((time) => {
      const day = Math.floor(time / DAY);
      const steps = sessionsOf(timing, within({ from: day - 14, to: day + 1 }, life)).flatMap((session) =>
        stepsOf(timing, session),
      );
      return steps.findLast(({ available }) => available < time)?.available ?? [];
    }),
  );
}

async function holdsAt(connection: DuckDBConnection, audit: Audit, cut: number): Promise<boolean> {
  const { dataset, timing, claim, leaves, queries, numeric } = audit;
  const day = "members" in claim ? sessionAt(timing, cut) : calendarOf(timing).dayAt(cut);
  const today = dateLiteral(day);
  const ranked = (): string => {
    if ("members" in claim) {
      return `select symbol as key, 0 as value, symbol as place from (${claim.members})
        where ${today} between valid_from and coalesce(valid_to, 'infinity') group by all`;
    }
    const keys = [...claim.keys.map(identifier), `(${claim.known})`].map((key) => `${key}::varchar`).join(", ");
    const value = `${identifier(claim.value)}::${numeric ? "double" : "varchar"}`;
    return `
      select [${keys}] as key, ${value} as value, row_number() over (order by ${keys}, ${value}) as place
      from ${identifier(dataset)}
      where ${claim.where} and ${claim.known} <= ${cut} and ${value} is not null ${numeric ? `and not isnan(${value})` : ""}`;
  };
  // A query may add the same floats in another order when it has fewer rows.
  const near = numeric ? "abs(a.value - b.value) <= 1e-9 * abs(a.value) + 1e-12" : "false";

  // Temporary tables hide those of the same name, and are gone again with the transaction.
  await connection.run("begin");
  try {
    await connection.run(`create temp table _whole as ${ranked()}`);
    for (const leaf of leaves)
      await connection.run(`create temp view ${identifier(leaf.name)} as ${knownBy(leaf, cut, today)}`);
    for (const { name, query } of queries) await connection.run(`create temp table ${identifier(name)} as\n${query}`);
    const differing = await connection.runAndReadAll(`
      select 1 from _whole a full join (${ranked()}) b using (place)
      where a.key is distinct from b.key or not (a.value = b.value or ${near}) limit 1`);
    return differing.currentRowCount === 0;
  } finally {
    await connection.run("rollback");
  }
}

/** The session whose first row becomes available at `time`. */
function sessionAt(timing: Timing, time: number): Day {
  const day = Math.floor(time / DAY);
  const recent = sessionsOf(timing, { from: day - (lastAvailable(timing, day) - day) - 14, to: day + 1 });
  return recent.findLast((session) => stepsOf(timing, session)[0]!.available <= time)!.day;
}
