/** Typed columns to Parquet and back. Import it lazily: it compiles 5 MB of WebAssembly. */

import * as arrow from "apache-arrow";
import parquet from "parquet-wasm/node";
import { remember } from "../collections.ts";
import { fingerprintText } from "../hash.ts";
import { arrowStream, type Column, type Run } from "./arrow-stream.ts";

export type { Column, Run };

/** Small enough that a query for one symbol of a whole market's day skips most of the file. */
const ROW_GROUP = 32_768;

/** Equal columns give equal bytes. Only encodings that Trino reads are used. */
export function writeParquet(columns: Column[], rows: number): Uint8Array {
  const table = parquet.Table.fromIPCStream(arrowStream(columns, rows));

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
