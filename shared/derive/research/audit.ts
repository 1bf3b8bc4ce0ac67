/**
 * The truncation test of a sql dataset that feeds a panel. Its rows say when they were known, so its query is run
 * again on what its own inputs held at such times, and must give the same rows.
 */

import type { DuckDBConnection } from "@duckdb/node-api";
import { DAY, formatTime } from "../../base/day.ts";
import { parseInterval } from "../../base/interval.ts";
import { dateLiteral, identifier } from "../../table/duckdb.ts";
import type { DerivedProblem, Input, Resolver } from "../kind.ts";
import type { SqlSettings } from "../sql/sql.ts";
import { calendarOf, lastAvailable, lifeOf, nextAvailable, sessionsOf, stepsOf } from "./grid.ts";
import type { ResearchSettings, Timing } from "./settings.ts";
import { looksAhead, spread } from "./truncation.ts";

/** A dataset that a query starts from. */
interface Leaf {
  name: string;
  rows: string;
  /** Of bars. */
  timing?: Timing | undefined;
  /** Of a panel. */
  labels?: string[] | undefined;
}

/** The rows of a sql dataset that a feature takes. */
export interface FeatureRows {
  feature: string;
  /** The SQL condition that picks them. */
  where: string;
  /** SQL for the time at which a row says that it became known, in milliseconds. */
  known: string;
  /** The columns that tell apart the rows of one time. */
  keys: string[];
  value: string;
}

export interface Audit {
  dataset: string;
  timing: Timing;
  /** The key's spelling is part of the hashed settings. */
  claim: FeatureRows;
  numeric: boolean;
  leaves: Leaf[];
  /** In the order to run them. */
  queries: { name: string; query: string }[];
}

/** When the rows of a dataset of bars are known. */
export function timingOf({ calendar, start, end, interval, due, settings }: Input): Timing {
  const extended = "hours" in settings && settings.hours === "extended";
  return { calendar: calendar!, start: start!, end, interval: parseInterval(interval!)!, extended, due, latency: 0 };
}

/** The audit of a feature's source, and every dataset that it reads. There is none unless the source is a sql dataset. */
export function auditsOf(
  { resolver, timing }: { resolver: Resolver; timing: Timing },
  source: Input,
  featureRows: FeatureRows,
): { audit: Audit; inputs: Input[] }[] {
  if (source.rows !== "sql") return [];
  const numeric = source.table.columns.some(({ name, type }) => name === featureRows.value && type === "double");
  const audit: Audit = { dataset: source.name, timing, claim: featureRows, numeric, leaves: [], queries: [] };
  const seen = new Map<string, Input>();
  function follow(input: Input): void {
    const { name, rows, settings } = input;
    if (seen.has(name)) return;
    seen.set(name, input);
    if (rows === "sql") {
      const { inputs, query } = settings as SqlSettings;
      for (const above of Object.keys(inputs)) follow(resolver.input(`features.${featureRows.feature}`, above));
      audit.queries.push({ name, query });
    } else {
      const labels = rows === "research" ? (settings as ResearchSettings).labels.map(({ name }) => name) : undefined;
      audit.leaves.push({ name, rows, labels, timing: rows === "bars" ? timingOf(input) : undefined });
    }
  }
  follow(source);
  return [{ audit, inputs: [...seen.values()] }];
}

const whole = (name: string): string => `memory.main.${identifier(name)}`;

/** A query for a dataset as it stood at `time`. */
function knownBy({ name, rows, timing, labels = [] }: Leaf, time: number, today: string): string {
  const where = (condition: string, replaced: string[] = []): string =>
    `select * ${replaced.length > 0 ? `replace (${replaced.join(", ")})` : ""} from ${whole(name)} where ${condition}`;
  if (timing) {
    const day = Math.floor(time / DAY);
    const recent = sessionsOf(timing, { from: day - (lastAvailable(timing, day) - day) - 30, to: day + 1 });
    if (timing.interval === DAY) {
      const last = recent.findLast((session) => stepsOf(timing, session)[0]!.available <= time);
      return where(`session <= ${dateLiteral(last?.day ?? day - 30)}`);
    }
    // The last bar of a session may be short.
    const close = recent.findLast((session) => session.close <= time)?.close ?? 0;
    return where(`epoch_ms(ts) <= ${Math.max(time - timing.interval, close - 1)}`);
  }
  if (rows === "trades") return where(`epoch_ms(ts) <= ${time}`);
  if (rows === "fundamentals") return where(`epoch_ms(filed_at) <= ${time}`);
  if (rows === "actions") return where(`ex_date <= ${today}`);
  if (rows !== "research")
    return where(`valid_from <= ${today}`, [`if(valid_to < ${today}, valid_to, null) as valid_to`]);
  const closed = (label: string): string =>
    `if(epoch_ms(${identifier(`${label}_end`)}) <= ${time}, ${identifier(label)}, null) as ${identifier(label)}`;
  return where(`epoch_ms(ts_available) <= ${time}`, labels.map(closed));
}

const CUTS = 6;

export async function auditQuery(connection: DuckDBConnection, audit: Audit): Promise<DerivedProblem[]> {
  const { dataset, timing, claim: featureRows } = audit;
  const life = lifeOf(timing);
  const stamps = await connection.runAndReadAll(`
    select distinct greatest(${featureRows.known}, ${life.from * DAY})::double as known from ${whole(dataset)}
    where ${featureRows.where} and ${featureRows.known} < ${(life.to + 1) * DAY} order by known`);
  // A row that is stamped too early shows it best at the first moment at which the panel would use it.
  const cuts = spread(stamps.getColumnsJS()[0] ?? [], CUTS).flatMap(
    (time) => nextAvailable(timing, time as number) ?? [],
  );
  for (const cut of new Set(cuts)) {
    if (await holdsAt(connection, audit, cut)) continue;
    const evidence = `rows that ${dataset} gives as known by ${formatTime(cut)} change when its inputs after that time are removed`;
    const remedy = `In the query of ${dataset}, stamp each row with the time when all that it is made from was known, such as filed_at.`;
    return [looksAhead(featureRows.feature, evidence, remedy)];
  }
  return [];
}

async function holdsAt(connection: DuckDBConnection, audit: Audit, cut: number): Promise<boolean> {
  const { dataset, timing, claim: featureRows, leaves, queries, numeric } = audit;
  const today = dateLiteral(calendarOf(timing).dayAt(cut));
  const keys = [...featureRows.keys.map((key) => `${identifier(key)}::varchar`), featureRows.known].join(", ");
  const value = `${identifier(featureRows.value)}::${numeric ? "double" : "varchar"}`;
  const ranked = (table: string): string => `(
    select row(${keys}) as key, ${value} as value, row_number() over (order by ${keys}, ${value}) as place
    from ${table} where ${featureRows.where} and ${featureRows.known} <= ${cut} and ${value} is not null
      ${numeric ? `and not isnan(${value})` : ""})`;
  // A query may add the same floats in another order when it has fewer rows.
  const near = numeric ? "abs(a.value - b.value) <= 1e-9 * abs(a.value) + 1e-12" : "false";

  // Temporary tables hide those of the same name, and are gone again with the transaction.
  await connection.run("begin");
  try {
    for (const leaf of leaves) {
      await connection.run(`create temp view ${identifier(leaf.name)} as ${knownBy(leaf, cut, today)}`);
    }
    for (const { name, query } of queries) await connection.run(`create temp table ${identifier(name)} as\n${query}`);
    const differing = await connection.runAndReadAll(`
      select 1 from ${ranked(whole(dataset))} a full join ${ranked(`temp.main.${identifier(dataset)}`)} b using (place)
      where a.key is distinct from b.key or not (a.value = b.value or ${near}) limit 1`);
    return differing.currentRowCount === 0;
  } finally {
    await connection.run("rollback");
  }
}
