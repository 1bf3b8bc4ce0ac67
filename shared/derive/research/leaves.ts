/** What a sql dataset that feeds a panel is made from, so that its query can be run again on less. */

import { DAY } from "../../base/day.ts";
import { parseInterval } from "../../base/interval.ts";
import { dateLiteral, identifier } from "../../table/duckdb.ts";
import type { Input, Resolver } from "../kind.ts";
import type { SqlSettings } from "../sql/sql.ts";
import { withDetails } from "../sql/sql.ts";
import { lastAvailable, sessionsOf, stepsOf } from "./grid.ts";
import type { ResearchSettings, Timing } from "./settings.ts";

/** A dataset that a query starts from. */
export interface Leaf {
  name: string;
  rows: string;
  /** The column of times at which its rows are known, or of bars begin. Reference data that goes by dates has none. */
  time?: string | undefined;
  /** Of bars. */
  timing?: Timing | undefined;
  /** Of a panel. */
  labels?: string[] | undefined;
}

export type Query = { name: string } & Pick<SqlSettings, "query" | "shape" | "order">;

/** When the rows of a dataset of bars are known. */
export function timingOf({ calendar, start, end, interval, due, settings }: Input): Timing {
  const extended = "hours" in settings && settings.hours === "extended";
  return { calendar: calendar!, start: start!, end, interval: parseInterval(interval!)!, extended, due, latency: 0 };
}

/** The queries that make `source`, in the order to run them, and the other datasets that they read. */
export function madeFrom(resolver: Resolver, key: string, source: Input): { starts: Input[]; queries: Query[] } {
  const [seen, starts, queries]: [Set<string>, Input[], Query[]] = [new Set(), [], []];
  function follow(input: Input): void {
    if (seen.has(input.name)) return;
    seen.add(input.name);
    if (input.rows !== "sql") return void starts.push(withDetails(input));
    const { inputs, query, shape, order } = input.settings as SqlSettings;
    for (const above of Object.keys(inputs)) follow(resolver.input(key, above));
    queries.push({ name: input.name, query, shape, order });
  }
  follow(source);
  return { starts, queries };
}

const TIMES: Record<string, string> = {
  fundamentals: "filed_at",
  series: "available_at",
  research: "ts_available",
  predictions: "ts_available",
};

export function leafOf(input: Input): Leaf {
  const { name, rows, settings, table } = input;
  const time = TIMES[rows] ?? (table.columns.some((column) => column.name === "ts") ? "ts" : undefined);
  const labels = rows === "research" ? (settings as ResearchSettings).labels.map(({ name }) => name) : undefined;
  return { name, rows, time, labels, timing: rows === "bars" ? timingOf(input) : undefined };
}

/** Whether any query may read one of these columns: it names one, or takes all. */
export function mayRead(queries: Query[], columns: string[]): boolean {
  const named = new RegExp(
    `\\b(${[...columns, "columns"].join("|")})\\b|(select|,|\\.)\\s*\\*|(^|\\()\\s*from\\b`,
    "i",
  );
  return queries.some(({ query }) => named.test(query));
}

/** An input of the batch, where a temporary table hides its name. */
export const whole = (name: string): string => `memory.main.${identifier(name)}`;

/** A query for what `source`, which holds a leaf's rows, showed at `time`. */
export function knownBy(leaf: Leaf, time: number, today: string, source = whole(leaf.name)): string {
  const { rows, timing, labels = [] } = leaf;
  const where = (condition: string, replaced: string[] = []): string =>
    `select * ${replaced.length > 0 ? `replace (${replaced.join(", ")})` : ""} from ${source} where ${condition}`;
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
  const closed = (label: string): string =>
    `if(epoch_ms(${identifier(`${label}_end`)}) <= ${time}, ${identifier(label)}, null) as ${identifier(label)}`;
  if (leaf.time) return where(`epoch_ms(${leaf.time}) <= ${time}`, labels.map(closed));
  if (rows === "actions") return where(`ex_date <= ${today}`);
  return where(`valid_from <= ${today}`, [`if(valid_to < ${today}, valid_to, null) as valid_to`]);
}
