import type { DuckDBConnection } from "@duckdb/node-api";
import { identifier } from "../../table/duckdb.ts";
import type { ColumnSpec } from "../../table/table.ts";

/** A query for rows that were computed outside SQL. Their cells are text, doubles and `Day`s, and a NaN becomes null. */
export async function selectRows(
  connection: DuckDBConnection,
  columns: ColumnSpec[],
  rows: (string | number | null)[][],
  table = "computed rows",
): Promise<string> {
  const typed = columns.map(({ name, type }) => `${identifier(name)} ${type === "text" ? "text" : "double"}`);
  await connection.run(`create table ${identifier(table)} (${typed.join(", ")})`);
  const appender = await connection.createAppender(table);
  for (const row of rows) {
    for (const cell of row) {
      if (typeof cell === "string") appender.appendVarchar(cell);
      else if (cell === null || Number.isNaN(cell)) appender.appendNull();
      else appender.appendDouble(cell);
    }
    appender.endRow();
  }
  appender.closeSync();
  const shown = columns.map(({ name, type }) =>
    type === "date" ? `date '1970-01-01' + ${identifier(name)}::integer as ${identifier(name)}` : identifier(name),
  );
  return `select ${shown.join(", ")} from ${identifier(table)}`;
}
