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

export interface Encoded {
  /** The file's next bytes. A file of one row group comes in one piece. */
  pieces: Uint8Array[];
  /** The stream that was given, whose memory is free again. */
  spent: Uint8Array<ArrayBuffer>;
}

/** Takes one file's row groups in order, each as an Arrow stream. */
export type Encoder = (stream: Uint8Array<ArrayBuffer>, isLast: boolean) => Promise<Encoded>;

export function openEncoder(columns: ColumnSpec[]): Encoder {
  let inParts: Encoder | undefined;
  let turn: Promise<unknown> = Promise.resolve();
  return async (stream, isLast) => {
    if (isLast && !inParts)
      return {
        pieces: [parquet.writeParquet(parquet.Table.fromIPCStream(stream), propertiesOf(columns))],
        spent: stream,
      };
    inParts ??= encoderInParts(columns);
    const encoded = turn.then(() => inParts!(stream, isLast));
    turn = encoded;
    return encoded;
  };
}

/** Gives the same bytes, and holds one row group. A call must end before the next. */
function encoderInParts(columns: ColumnSpec[]): Encoder {
  const batches = new TransformStream<parquet.RecordBatch>();
  const input = batches.writable.getWriter();
  const pieces: Uint8Array[] = [];
  let written: Promise<void> | undefined;
  async function write(): Promise<void> {
    for await (const piece of await parquet.transformParquetStream(batches.readable, propertiesOf(columns)))
      pieces.push(piece);
  }
  return async (stream, isLast) => {
    written ??= write();
    const table = parquet.Table.fromIPCStream(stream);
    const batch = table.recordBatch(0);
    table.free();
    if (batch) await Promise.race([input.write(batch), written]);
    if (isLast) await Promise.all([input.close(), written]);
    return { pieces: pieces.splice(0), spent: stream };
  };
}
