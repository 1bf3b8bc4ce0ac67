/** Typed columns to Parquet and back. Import it lazily: it compiles 5 MB of WebAssembly. */

import * as arrow from "apache-arrow";
import parquet from "parquet-wasm/node";
import { remember } from "../collections.ts";
import { fingerprintText } from "../hash.ts";
import type { ColumnSpec } from "../kinds/table.ts";

/** The same value for `rows` rows in a row. */
export interface Run {
  value: string | null;
  rows: number;
}

export type Column =
  | { name: string; type: "text"; runs: Run[] }
  /** NaN is written as null. A date counts days since 1970, a timestamp milliseconds, and true is 1. */
  | { name: string; type: Exclude<ColumnSpec["type"], "text">; values: Float64Array };

/** Small enough that a query for one symbol of a whole market's day skips most of the file. */
const ROW_GROUP = 32_768;

/** Equal columns give equal bytes. Only encodings that Trino reads are used. */
export function writeParquet(columns: Column[], rows: number): Uint8Array {
  const children = columns.map((column) => toArrow(column, rows));
  const fields = columns.map(({ name }, i) => new arrow.Field(name, children[i]!.type, true));
  const data = arrow.makeData({ type: new arrow.Struct(fields), length: rows, children });
  const batch = new arrow.RecordBatch(new arrow.Schema(fields), data);
  const table = parquet.Table.fromIPCStream(arrow.tableToIPC(new arrow.Table(batch), "stream"));

  // Writing consumes the table and the properties, so both are made anew for each file.
  let properties = new parquet.WriterPropertiesBuilder()
    .setCreatedBy("barlake")
    .setCompression(parquet.Compression.ZSTD)
    .setDictionaryEnabled(false)
    .setStatisticsEnabled(parquet.EnabledStatistics.Chunk)
    .setWriteBatchSize(ROW_GROUP)
    .setMaxRowGroupSize(ROW_GROUP);
  for (const { name, type } of columns) {
    if (type === "text") properties = properties.setColumnDictionaryEnabled(name, true);
    else if (type === "double")
      properties = properties.setColumnStatisticsEnabled(name, parquet.EnabledStatistics.None);
    else if (type !== "boolean") properties = properties.setColumnEncoding(name, parquet.Encoding.DELTA_BINARY_PACKED);
  }
  return parquet.writeParquet(table, properties.build());
}

function toArrow(column: Column, length: number): arrow.Data {
  if (column.type === "text") return textData(column.runs, length);
  const { values } = column;
  const shape = { length, ...nullsOf(values) };
  switch (column.type) {
    case "date":
      return arrow.makeData({ ...shape, type: new arrow.DateDay(), data: new Int32Array(values) });
    case "timestamp":
      return arrow.makeData({ ...shape, type: new arrow.TimestampMillisecond("UTC"), data: toInt64(values) });
    case "integer":
      return arrow.makeData({ ...shape, type: new arrow.Int64(), data: toInt64(values) });
    case "boolean":
      return arrow.makeData({ ...shape, type: new arrow.Bool(), data: arrow.util.packBools(values) });
    case "double":
      return arrow.makeData({ ...shape, type: new arrow.Float64(), data: values });
  }
}

function textData(runs: Run[], length: number): arrow.Data {
  const valueOffsets = new Int32Array(length + 1);
  const present = new Float64Array(runs.some(({ value }) => value === null) ? length : 0);
  let row = 0;
  for (const { value, rows } of runs) {
    if (value === null) present.fill(Number.NaN, row, row + rows);
    const size = Buffer.byteLength(value ?? "");
    for (const end = row + rows; row < end; row++) valueOffsets[row + 1] = valueOffsets[row]! + size;
  }
  const data = Buffer.allocUnsafe(valueOffsets[length]!);
  row = 0;
  for (const { value, rows } of runs) {
    if (value) data.fill(value, valueOffsets[row], valueOffsets[row + rows]);
    row += rows;
  }
  return arrow.makeData({ type: new arrow.Utf8(), length, valueOffsets, data, ...nullsOf(present) });
}

/** As two 32-bit halves, which is many times quicker than a BigInt for each. */
function toInt64(values: Float64Array): BigInt64Array {
  const halves = new Int32Array(values.length * 2);
  for (let i = 0; i < values.length; i++) {
    halves[2 * i] = values[i]!;
    halves[2 * i + 1] = Math.floor(values[i]! / 2 ** 32);
  }
  return new BigInt64Array(halves.buffer);
}

function nullsOf(values: Float64Array): { nullCount: number; nullBitmap?: Uint8Array } {
  let nullCount = 0;
  for (let i = 0; i < values.length; i++) if (Number.isNaN(values[i])) nullCount++;
  if (nullCount === 0) return { nullCount };
  const nullBitmap = new Uint8Array(Math.ceil(values.length / 8));
  for (let i = 0; i < values.length; i++) if (!Number.isNaN(values[i])) nullBitmap[i >> 3]! |= 1 << (i & 7);
  return { nullCount, nullBitmap };
}

/** Reads a file once; the result gives a column by name as `Rows` holds it, a text as its fingerprint. */
export function readNumbers(bytes: Uint8Array): (name: string) => Float64Array {
  const table = arrow.tableFromIPC(parquet.readParquet(bytes, { batchSize: ROW_GROUP }).intoIPCStream());
  return (name) => {
    const vector = table.getChild(name)!;
    if (arrow.DataType.isUtf8(vector.type)) {
      const known = new Map<string, number>();
      return Float64Array.from(vector, (text: string | null) =>
        text === null ? Number.NaN : remember(known, text, () => fingerprintText(text)),
      );
    }
    const column = new Float64Array(table.numRows);
    let at = 0;
    for (const chunk of vector.data) {
      const values: Float64Array | BigInt64Array | Int32Array = chunk.values;
      for (let i = 0; i < chunk.length; i++) column[at++] = chunk.getValid(i) ? Number(values[i]) : Number.NaN;
    }
    return column;
  };
}
