/** DuckDB's vectors copied into typed columns, with no JavaScript value for each cell. Import it lazily. */

import type { DuckDBConnection, DuckDBDataChunk } from "@duckdb/node-api";
import duckdb from "@duckdb/node-bindings";
import type { Column, Run } from "./arrow-stream.ts";
import { dayNumber, identifier } from "./duckdb.ts";
import type { ColumnSpec } from "./table.ts";

/** Every column but text comes as doubles with NaN for null, which is how `arrowStream` takes it. */
function asStored({ name, type }: ColumnSpec): string {
  const column = identifier(name);
  if (type === "text") return column;
  const number = type === "date" ? dayNumber(column) : type === "timestamp" ? `epoch_ms(${column})` : column;
  return `coalesce(${number}::double, 'nan'::double)`;
}

/** Selects `columns` from `source`. Each call of the result gives the next so many rows. */
export async function columnReader(
  connection: DuckDBConnection,
  columns: ColumnSpec[],
  source: string,
): Promise<(rows: number) => Promise<Column[]>> {
  const result = await connection.stream(`select ${columns.map(asStored).join(", ")} from ${source}`);
  let chunk: DuckDBDataChunk | null = null;
  let used = 0;
  return async (rows) => {
    const into = columns.map(
      ({ name, type }): Column =>
        type === "text" ? { name, type, runs: [] } : { name, type, values: new Float64Array(rows) },
    );
    for (let filled = 0; filled < rows; ) {
      if (!chunk || used === chunk.rowCount) {
        [chunk, used] = [await result.fetchChunk(), 0];
        if (!chunk?.rowCount) throw new Error(`DuckDB stopped after ${filled} of ${rows} rows.`);
      }
      const end = Math.min(chunk.rowCount, used + rows - filled);
      for (const [index, column] of into.entries()) {
        if (column.type === "text") appendRuns(chunk, index, used, end, column.runs);
        else new Uint8Array(column.values.buffer).set(rawBytes(chunk, index, end * 8).subarray(used * 8), filled * 8);
      }
      filled += end - used;
      used = end;
    }
    return into;
  };
}

function rawBytes({ chunk }: DuckDBDataChunk, column: number, length: number): Uint8Array {
  return duckdb.vector_get_data(duckdb.data_chunk_get_vector(chunk, column), length);
}

/** DuckDB keeps each text as 16 bytes that hold it or point to it. A row that repeats those bytes need not be decoded. */
function appendRuns(chunk: DuckDBDataChunk, column: number, from: number, to: number, runs: Run[]): void {
  const texts = chunk.getColumnVector(column);
  const words = new Int32Array(new Uint8Array(rawBytes(chunk, column, to * 16)).buffer);
  const mask = duckdb.vector_get_validity(duckdb.data_chunk_get_vector(chunk.chunk, column), Math.ceil(to / 64) * 8);
  const present = (row: number): boolean => !mask || ((mask[row >> 3]! >> (row & 7)) & 1) === 1;
  const repeats = (i: number): boolean =>
    words[i] === words[i - 4] &&
    words[i + 1] === words[i - 3] &&
    words[i + 2] === words[i - 2] &&
    words[i + 3] === words[i - 1];

  let last = runs.at(-1);
  for (let row = from; row < to; row++) {
    const known = row > from && present(row - 1) && repeats(row * 4);
    const value = !present(row) ? null : known ? last!.value : (texts.getItem(row) as string);
    if (last?.value === value) {
      last.rows++;
    } else {
      last = { value, rows: 1 };
      runs.push(last);
    }
  }
}
