/**
 * Finds a price or a number of shares that a sql dataset gives under a name which does not say so. A window would read it
 * across a split as it stands. The query is run again as if all shares had always been split in two.
 */

import type { DuckDBConnection } from "@duckdb/node-api";
import { identifier } from "../../../table/duckdb.ts";
import type { Input } from "../../kind.ts";
import { BuildStopped } from "../../kind.ts";
import { PASSING } from "../../sql/sql.ts";
import { scaleOf } from "../context.ts";
import { whole } from "../leaves.ts";
import type { Audit, FeatureRows } from "./audit.ts";

export interface UnitTest {
  /** By leaf: what replaces its prices and volumes. */
  halved: Record<string, string>;
  /** The helper of the judged actions. */
  judged: string;
}

export function unitTestOf(starts: Input[], judged: Input): UnitTest {
  const halved = starts.flatMap(({ name, table, kept }) => {
    const columns = table.columns.flatMap(({ name: column, type }) => {
      const scale = type === "double" && scaleOf(kept, column);
      return scale ? `${identifier(column)} ${scale === "price" ? "/" : "*"} 2 as ${identifier(column)}` : [];
    });
    return columns.length > 0 ? [[name, columns.join(", ")]] : [];
  });
  return { halved: Object.fromEntries(halved), judged: judged.name };
}

/** Stops the build if some security splits, and most of the audited values turn out to be prices, or numbers of shares. */
export async function passUnitTest(connection: DuckDBConnection, audit: Audit, test: UnitTest): Promise<void> {
  const splits = await connection.runAndReadAll(
    `from ${identifier(test.judged)} where type = 'split' and security_id is not null limit 1`,
  );
  const unit = splits.currentRowCount > 0 && (await unitOf(connection, audit, test));
  if (!unit) return;
  const { feature } = audit.claim;
  const message = `a window reads ${feature}, which ${audit.dataset} gives as ${unit === "shares" ? "a number of shares" : "a price"}, and a split would break it`;
  const remedy = `Add unit: ${unit} to ${feature}. Nothing was published.`;
  throw new BuildStopped([
    { session: null, symbol: null, rule: "window-across-split", severity: "error", message, remedy },
  ]);
}

async function unitOf(
  connection: DuckDBConnection,
  { dataset, claim, queries }: Audit,
  { halved }: UnitTest,
): Promise<string | undefined> {
  const { known, value } = claim as FeatureRows;
  const values = (table: string): string =>
    `(select symbol, ${known} as known, max(${identifier(value)})::double as value from ${table} group by all)`;
  const mostly = (factor: number): string => `avg((abs(b.value / a.value / ${factor} - 1) < 0.01)::integer) > 0.5`;
  await connection.run("begin");
  try {
    for (const [name, columns] of Object.entries(halved))
      await connection.run(`create temp view ${identifier(name)} as select * replace (${columns}) from ${whole(name)}`);
    for (const { name, query } of queries) await connection.run(`create temp table ${identifier(name)} as\n${query}`);
    const found = await connection.runAndReadAll(`
      select case when ${mostly(0.5)} then 'per-share' when ${mostly(2)} then 'shares' end
      from ${values(whole(dataset))} a join ${values(identifier(dataset))} b using (symbol, known) where a.value <> 0`);
    return (found.getRowsJS()[0]![0] as string | null) ?? undefined;
  } catch (error) {
    // A query that holds only for the true prices says nothing of its unit.
    if (PASSING.test((error as Error).message)) throw error;
    return undefined;
  } finally {
    await connection.run("rollback");
  }
}
