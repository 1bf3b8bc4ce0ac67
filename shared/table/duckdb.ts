/** DuckDB, loaded on first use and set up so that it downloads nothing and answers alike on every machine. */

import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { DuckDBConnection } from "@duckdb/node-api";
import { type Day, formatDay } from "../base/day.ts";
import { temporaryPath } from "../base/files.ts";
import type { ColumnSpec } from "./table.ts";

export interface Database {
  connection: DuckDBConnection;
  /** A folder of its own, where it spills what does not fit in memory. `close` removes it. */
  scratch: string;
  close(): void;
}

/** An empty database in memory. `settings` are DuckDB's own, such as `threads`. */
export async function openDuckDb(settings: Record<string, string> = {}): Promise<Database> {
  const { DuckDBInstance } = await import("@duckdb/node-api");
  const scratch = fs.mkdtempSync(`${temporaryPath(tmpdir())}-sql-`);
  const instance = await DuckDBInstance.create(":memory:", {
    autoinstall_known_extensions: "false",
    autoload_known_extensions: "false",
    temp_directory: join(scratch, "spill"),
    ...settings,
  });
  const connection = await instance.connect();
  await connection.run("set global TimeZone = 'UTC'; set global Calendar = 'gregorian'");
  return {
    connection,
    scratch,
    close() {
      connection.closeSync();
      instance.closeSync();
      fs.rmSync(scratch, { recursive: true, force: true });
    },
  };
}

/** A query's rows, by column name. Nothing checks that they are `Row`s. */
export async function readObjects<Row>(connection: DuckDBConnection, query: string): Promise<Row[]> {
  return (await connection.runAndReadAll(query)).getRowObjectsJS() as unknown as Row[];
}

/** A table's or column's name in SQL. */
export function identifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** Text in SQL. */
export function literal(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** A date in SQL. */
export const dateLiteral = (day: Day): string => `date '${formatDay(day)}'`;

/** SQL for a date as a `Day`. */
export const dayNumber = (date: string): string => `(${date} - date '1970-01-01')::integer`;

export const SQL_TYPES: Record<ColumnSpec["type"], string> = {
  text: "VARCHAR",
  date: "DATE",
  timestamp: "TIMESTAMPTZ",
  double: "DOUBLE",
  integer: "BIGINT",
  boolean: "BOOLEAN",
};

/** DuckDB takes every path as a pattern. This one matches the path alone. */
export function exactPath(path: string): string {
  return path.replace(/[*?[]/g, "[$&]");
}

/**
 * A query for the rows of exactly these Parquet files. With none, it has `columns` and no rows. If they may be `mixed`,
 * as while a column is being added, each is opened beforehand to see what it has.
 */
export function selectFiles(paths: string[], columns: ColumnSpec[], mixed = false): string {
  if (paths.length === 0) {
    const nulls = columns.map(({ name, type }) => `null::${SQL_TYPES[type]} as ${identifier(name)}`);
    return `select ${nulls.join(", ")} where false`;
  }
  const list = paths.map((path) => literal(exactPath(path))).join(", ");
  return `select * from read_parquet([${list}], hive_partitioning = false, union_by_name = ${mixed})`;
}

/** Makes `name` a view of `selectFiles`. */
export async function createView(
  connection: DuckDBConnection,
  name: string,
  paths: string[],
  columns: ColumnSpec[],
  mixed = false,
): Promise<void> {
  await connection.run(`create or replace view ${identifier(name)} as ${selectFiles(paths, columns, mixed)}`);
}
