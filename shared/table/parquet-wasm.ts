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
  for (const { name, type } of columns) {
    if (type === "text") properties = properties.setColumnDictionaryEnabled(name, true);
    else if (type === "double")
      properties = properties.setColumnStatisticsEnabled(name, parquet.EnabledStatistics.None);
    else if (type !== "boolean") properties = properties.setColumnEncoding(name, parquet.Encoding.DELTA_BINARY_PACKED);
  }
  return properties.build();
}

/** The file of one Arrow stream. */
export function streamToParquet(stream: Uint8Array, columns: ColumnSpec[]): Uint8Array {
  return parquet.writeParquet(parquet.Table.fromIPCStream(stream), propertiesOf(columns));
}

/** The same file, piece by piece, from an Arrow stream for each row group. */
export async function* groupsToParquet(
  groups: AsyncIterable<Uint8Array>,
  columns: ColumnSpec[],
): AsyncIterable<Uint8Array> {
  const source = groups[Symbol.asyncIterator]();
  const failures: unknown[] = [];
  async function pull(controller: ReadableStreamDefaultController): Promise<void> {
    // A failure ends the input as if it were whole, so that the writer frees its memory, and is thrown after that.
    const next = await source.next().catch((error) => void failures.push(error));
    if (!next || next.done) return controller.close();
    const table = parquet.Table.fromIPCStream(next.value);
    controller.enqueue(table.recordBatch(0));
    table.free();
  }
  const batches = new ReadableStream({ pull }, { highWaterMark: 0 });
  try {
    yield* await parquet.transformParquetStream(batches, propertiesOf(columns));
  } catch (error) {
    failures.push(error);
  }
  if (failures.length > 0) throw failures[0];
}
