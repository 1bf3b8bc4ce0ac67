/** A user's own SELECT over other datasets, kept as one partition. */

import type { DuckDBConnection } from "@duckdb/node-api";
import * as z from "zod";
import { LIMITS } from "../../base/limits.ts";
import { ALL_TIME } from "../../base/span.ts";
import { text } from "../../dataset/values.ts";
import { sourcedTable } from "../../kinds/kinds.ts";
import { identifier, literal, SQL_TYPES } from "../../table/duckdb.ts";
import { NO_INTEGER } from "../../table/rows.ts";
import type { ColumnSpec, Table } from "../../table/table.ts";
import type { Input } from "../kind.ts";
import { BuildStopped, type DerivedKind, type DerivedSettings, tablesByName } from "../kind.ts";
import { describeQuery, firstLines, parseQuery } from "./inspect.ts";

const sqlSchema = z.strictObject({
  kind: z.literal("sql"),
  query: text.max(100_000).describe("One SELECT over other datasets, in DuckDB's dialect."),
});

export interface SqlSettings extends DerivedSettings {
  kind: "sql";
  query: string;
}

/** Faults of the machine, which another try may not meet. All others are the query's own. */
export const PASSING = /^(IO|Out of Memory|INTERRUPT|INTERNAL|FATAL) Error/i;

export function queryFailed(message: string, remedy: string): BuildStopped {
  return new BuildStopped([{ session: null, symbol: null, rule: "query-failed", severity: "error", message, remedy }]);
}

/** A column in its stored type. A value that would not survive the way to Parquet fails the query. */
function stored({ name, type }: ColumnSpec): string {
  const column = identifier(name);
  const value = `${column}::${SQL_TYPES[type]}`;
  const unless = (fault: string, message: string): string =>
    `case when ${fault} then error(${literal(`${name} holds ${message}`)}) else ${value} end`;
  if (type === "date" || type === "timestamp") return unless(`isinf(${column})`, "infinity: use null");
  const unsafe = `abs(${column}::hugeint) >= ${-NO_INTEGER}`;
  return type === "integer" ? unless(unsafe, "an integer of 2^63 or more: cast it to VARCHAR") : value;
}

/** Gives SQL for a user's rows in their stored types. It holds until the next call. */
export async function prepareQuery(
  connection: DuckDBConnection,
  { query, shape }: Pick<SqlSettings, "query" | "shape">,
): Promise<string> {
  const casts = shape.table.columns.map((column) => `${stored(column)} as ${identifier(column.name)}`);
  await connection.run(`create or replace temp view "user's query" as\n${query}`);
  // One row too many is enough to refuse it, so a runaway join ends there.
  return `select ${casts.join(", ")} from "user's query" limit ${LIMITS.whole.rows + 1}`;
}

/** Other derived kinds do not see the `details` of a kind. */
export function withDetails(input: Input): Input {
  return "source" in input.settings ? { ...input, table: sourcedTable(input.settings) } : input;
}

export const sql: DerivedKind<z.infer<typeof sqlSchema>, SqlSettings> = {
  keys: sqlSchema,
  resolve({ query }, resolver) {
    const refuse = (message: string): never => resolver.refuse("query", message);
    const { tables, ordered } = parseQuery(query, refuse);
    const spelt = (table: string): string =>
      resolver.datasets.find((name) => name.toLowerCase() === table.toLowerCase()) ?? table;
    const inputs = tablesByName(tables.map((table) => withDetails(resolver.input("query", spelt(table)))));
    const table: Table = { columns: describeQuery(query, inputs, refuse), unit: "all" };
    const order = ordered ? [] : table.columns.map(({ name }) => name);
    return { kind: "sql", shape: { rows: "sql", table }, order, inputs, query };
  },

  reads: ({ inputs }) => Object.keys(inputs).map((dataset) => ({ dataset, span: ALL_TIME })),

  // Sums of floats, ties and first() all follow the order in which rows are met, and one thread always meets them alike.
  oneThread: true,

  async compute({ settings, connection }) {
    try {
      await connection.run(`create temp table "user's rows" as ${await prepareQuery(connection, settings)}`);
    } catch (error) {
      const message = firstLines((error as Error).message);
      if (PASSING.test(message)) throw error;
      const remedy = "Change the query so that it handles these rows. The dataset keeps its last result until then.";
      throw queryFailed(message, remedy);
    }
    return { query: `from "user's rows"` };
  },
};
