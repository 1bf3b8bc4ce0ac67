/** Typed columns to Parquet and back. Import it lazily: it compiles 5 MB of WebAssembly. */

import * as arrow from "apache-arrow";
import parquet from "parquet-wasm/node";

/** The same value for `rows` rows in a row. */
export interface Run<T> {
  value: T;
  rows: number;
}

export type Column =
  | { name: string; type: "text"; runs: Run<string>[] }
  | { name: string; type: "date"; runs: Run<number>[] }
  /** Milliseconds since 1970, in UTC. */
  | { name: string; type: "timestamp"; values: Float64Array }
  /** NaN is written as null. */
  | { name: string; type: "double"; values: Float64Array };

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
    .setMaxRowGroupSize(ROW_GROUP);
  for (const { name, type } of columns) {
    if (type === "text") properties = properties.setColumnDictionaryEnabled(name, true);
    else if (type !== "double") properties = properties.setColumnEncoding(name, parquet.Encoding.DELTA_BINARY_PACKED);
  }
  return parquet.writeParquet(table, properties.build());
}

function toArrow(column: Column, length: number): arrow.Data {
  switch (column.type) {
    case "text":
      return arrow.makeData({ type: new arrow.Utf8(), length, ...repeatTexts(column.runs, length) });
    case "date": {
      const data = new Int32Array(length);
      let row = 0;
      for (const { value, rows } of column.runs) for (const end = row + rows; row < end; row++) data[row] = value;
      return arrow.makeData({ type: new arrow.DateDay(), length, data });
    }
    case "timestamp":
      return arrow.makeData({ type: new arrow.TimestampMillisecond("UTC"), length, data: toInt64(column.values) });
    case "double":
      return arrow.makeData({ type: new arrow.Float64(), length, data: column.values, ...nullsOf(column.values) });
  }
}

function repeatTexts(runs: Run<string>[], length: number): { valueOffsets: Int32Array; data: Uint8Array } {
  const valueOffsets = new Int32Array(length + 1);
  let row = 0;
  for (const { value, rows } of runs) {
    const size = Buffer.byteLength(value);
    for (const end = row + rows; row < end; row++) valueOffsets[row + 1] = valueOffsets[row]! + size;
  }
  return { valueOffsets, data: Buffer.from(runs.map(({ value, rows }) => value.repeat(rows)).join("")) };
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

/** Reads a file once; the result gives its timestamp and double columns by name. */
export function readNumbers(bytes: Uint8Array): (name: string) => Float64Array {
  const table = arrow.tableFromIPC(parquet.readParquet(bytes, { batchSize: ROW_GROUP }).intoIPCStream());
  return (name) => {
    const column = new Float64Array(table.numRows);
    let at = 0;
    for (const chunk of table.getChild(name)!.data) {
      const values: Float64Array | BigInt64Array = chunk.values;
      for (let i = 0; i < chunk.length; i++) column[at++] = chunk.getValid(i) ? Number(values[i]) : Number.NaN;
    }
    return column;
  };
}
