/** A panel's members as a model sees them: numbers or nulls, one time after another. */

import type { DuckDBConnection } from "@duckdb/node-api";
import { batches, sum } from "../../base/collections.ts";
import { identifier } from "../../table/duckdb.ts";
import type { Numbers } from "../../table/rows.ts";

/** SQL for a column as a double. An infinity or a NaN is missing, as a null is. */
export function finite(column: string): string {
  return `if(isfinite(${identifier(column)}::double), ${identifier(column)}::double, null)`;
}

/** SQL for whether a row has any of the features. One that has none is neither trained on nor scored. */
export function hasAny(features: string[]): string {
  return `coalesce(${features.map(finite).join(", ")}) is not null`;
}

/** Many times are read at once, since each read has a cost for each column. */
const BLOCK_ROWS = 16_384;

/** Gives the rows of `source` for each `ts_event` in turn, by security. `columns` has SQL by name, and a null is NaN. */
export async function* crossSections(
  connection: DuckDBConnection,
  source: string,
  columns: Record<string, string>,
): AsyncIterable<Numbers> {
  const { columnReader } = await import("../../table/vectors.ts");
  const counted = await connection.runAndReadAll(
    `select count(*)::integer from ${source} group by ts_event order by ts_event`,
  );
  const sizes = (counted.getColumnsJS()[0] ?? []) as number[];
  if (sizes.length === 0) return;
  // By place, since SQL does not tell names apart by their case.
  const names = Object.keys(columns);
  const select = names.map((name, i) => `${columns[name]} as _${i}`).join(", ");
  const take = await columnReader(
    connection,
    names.map((_, i) => ({ name: `_${i}`, type: "double" })),
    `(select ${select}, ts_event, security_id from ${source})`,
    ["ts_event", "security_id"],
  );
  for (const block of batches(sizes, { items: Infinity, weight: BLOCK_ROWS }, Number)) {
    const rows = (await take(sum(block, Number))) as Numbers;
    let from = 0;
    for (const size of block) {
      yield Object.fromEntries(names.map((name, i) => [name, rows[`_${i}`]!.subarray(from, from + size)]));
      from += size;
    }
  }
}

/** For `crossSections`. No feature's name starts with `_`, so other columns should. */
export function featureColumns(features: string[]): Record<string, string> {
  return Object.fromEntries(features.map((name) => [name, finite(name)]));
}

export function isBlank(features: Float64Array[], row: number): boolean {
  for (const values of features) if (!Number.isNaN(values[row])) return false;
  return true;
}
