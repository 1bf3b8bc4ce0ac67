/** DuckDB's vectors copied into typed columns, with no JavaScript value for each cell. Import it lazily. */

import type { DuckDBConnection, DuckDBDataChunk } from "@duckdb/node-api";
import duckdb from "@duckdb/node-bindings";
import { dayNumber, identifier } from "./duckdb.ts";
import { type Column, makeRows, NO_INTEGER, type Rows, type Texts } from "./rows.ts";
import type { ColumnSpec } from "./table.ts";

/** Numbers, and the codes of text that repeats, come as `Rows` holds them, with no separate note of their nulls. */
function asStored({ name, type, repeats }: ColumnSpec): string {
  const column = identifier(name);
  if (type === "text") return repeats ? `coalesce(enum_code(${column}::${enumOf(name)})::integer, -1)` : column;
  if (type === "integer") return `coalesce(${column}, (${NO_INTEGER})::bigint)`;
  const number = type === "date" ? dayNumber(column) : type === "timestamp" ? `epoch_ms(${column})` : column;
  return `coalesce(${number}::double, 'nan'::double)`;
}

function enumOf(column: string): string {
  return identifier(`values of ${column}`);
}

/** By column, the values of the text that repeats. Its rows are then neither sorted nor decoded as text. */
async function createEnums(
  connection: DuckDBConnection,
  columns: ColumnSpec[],
  source: string,
): Promise<Map<string, string[]>> {
  const enums = new Map<string, string[]>();
  for (const { name } of columns.filter(({ type, repeats }) => type === "text" && repeats)) {
    const found = await connection.runAndReadAll(`
      create or replace type ${enumOf(name)} as enum (select distinct ${identifier(name)} from ${source} where ${identifier(name)} is not null);
      select unnest(enum_range(null::${enumOf(name)}))`);
    enums.set(name, (found.getColumnsJS()[0] ?? []) as string[]);
  }
  return enums;
}

/** Selects `columns` from `source`, in the `order` of some expressions. Each call of the result gives the next so many rows. */
export async function columnReader(
  connection: DuckDBConnection,
  columns: ColumnSpec[],
  source: string,
  order: string[] = [],
): Promise<(rows: number) => Promise<Rows>> {
  const enums = await createEnums(connection, columns, source);
  const sorted = order.length > 0 ? `order by ${order.join(", ")}` : "";
  const result = await connection.stream(`select ${columns.map(asStored).join(", ")} from ${source} ${sorted}`);
  let chunk: DuckDBDataChunk | null = null;
  let used = 0;
  return async (rows) => {
    const into = makeRows(columns, ({ name, type }): Column => {
      if (type === "text") return { values: enums.get(name) ?? [], codes: new Int32Array(rows) };
      return type === "integer" ? new BigInt64Array(rows) : new Float64Array(rows);
    });
    for (let filled = 0; filled < rows; ) {
      if (!chunk || used === chunk.rowCount) {
        [chunk, used] = [await result.fetchChunk(), 0];
        if (!chunk?.rowCount) throw new Error(`DuckDB stopped after ${filled} of ${rows} rows.`);
      }
      const end = Math.min(chunk.rowCount, used + rows - filled);
      for (const [index, { name }] of columns.entries()) {
        const column = into[name]!;
        if ("codes" in column && !enums.has(name)) copyTexts(chunk, index, used, end, column, filled);
        else {
          const { buffer, BYTES_PER_ELEMENT: width } = "codes" in column ? column.codes : column;
          new Uint8Array(buffer).set(rawBytes(chunk, index, end * width).subarray(used * width), filled * width);
        }
      }
      filled += end - used;
      used = end;
    }
    // Reading ahead finds the end of the result, which frees the connection after the last row.
    if (used === chunk?.rowCount) [chunk, used] = [await result.fetchChunk(), 0];
    return into;
  };
}

function rawBytes({ chunk }: DuckDBDataChunk, column: number, length: number): Uint8Array {
  return duckdb.vector_get_data(duckdb.data_chunk_get_vector(chunk, column), length);
}

/** DuckDB keeps each text as 16 bytes that hold it or point to it. A row that repeats those bytes need not be decoded. */
function copyTexts(chunk: DuckDBDataChunk, column: number, from: number, to: number, into: Texts, at: number): void {
  const texts = chunk.getColumnVector(column);
  const words = new Int32Array(new Uint8Array(rawBytes(chunk, column, to * 16)).buffer);
  const mask = duckdb.vector_get_validity(duckdb.data_chunk_get_vector(chunk.chunk, column), Math.ceil(to / 64) * 8);
  const present = (row: number): boolean => !mask || ((mask[row >> 3]! >> (row & 7)) & 1) === 1;
  const repeats = (i: number): boolean =>
    words[i] === words[i - 4] &&
    words[i + 1] === words[i - 3] &&
    words[i + 2] === words[i - 2] &&
    words[i + 3] === words[i - 1];

  const { values, codes } = into;
  for (let row = from; row < to; row++) {
    if (present(row) && !(row > from && present(row - 1) && repeats(row * 4)))
      values.push(texts.getItem(row) as string);
    codes[at + row - from] = present(row) ? values.length - 1 : -1;
  }
}
