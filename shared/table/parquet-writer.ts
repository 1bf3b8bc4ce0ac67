/** The one Parquet writer. Import it lazily: it compiles 5 MB of WebAssembly. */

import parquet from "parquet-wasm/node";
import type { ColumnSpec } from "./table.ts";

/** Small enough that a query for one symbol of a whole market's day skips most of the file. */
const ROW_GROUP = 32_768;

/** Equal columns give equal bytes. Only encodings that Trino reads are used. */
export function streamToParquet(stream: Uint8Array, columns: ColumnSpec[]): Uint8Array {
  const table = parquet.Table.fromIPCStream(stream);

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
