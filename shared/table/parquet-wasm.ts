/** The calls that write Parquet. Import it lazily: it compiles 5 MB of WebAssembly. */

import parquet from "parquet-wasm/node";
import { type ColumnSpec, ROW_GROUP } from "./table.ts";

/** Only encodings that Trino reads are used. Writing consumes the properties, so they are made anew for each file. */
function propertiesOf(columns: ColumnSpec[]): parquet.WriterProperties {
  let properties = new parquet.WriterPropertiesBuilder()
    .setCreatedBy("barlake")
    .setCompression(parquet.Compression.ZSTD)
    .setDictionaryEnabled(false)
    .setStatisticsEnabled(parquet.EnabledStatistics.Chunk)
    .setWriteBatchSize(ROW_GROUP)
    .setMaxRowGroupSize(ROW_GROUP);
  for (const { name, type, repeats } of columns) {
    if (type === "text" || repeats) properties = properties.setColumnDictionaryEnabled(name, true);
    if (type === "double") properties = properties.setColumnStatisticsEnabled(name, parquet.EnabledStatistics.None);
    else if (type !== "boolean" && type !== "text")
      properties = properties.setColumnEncoding(name, parquet.Encoding.DELTA_BINARY_PACKED);
  }
  return properties.build();
}

/** A whole file of the rows of an Arrow stream. They are held in memory, so the writer gives it one row group. */
export function encodeGroup(columns: ColumnSpec[], stream: Uint8Array): Uint8Array {
  return parquet.writeParquet(parquet.Table.fromIPCStream(stream), propertiesOf(columns));
}
