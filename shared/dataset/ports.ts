import type { Storage } from "../store/ports.ts";
import type { ColumnSpec } from "../table/table.ts";
import type { Settings } from "./settings.ts";
import type { Source } from "./source.ts";

/** What the steps need from the world. A folder and AWS each supply one. */
export interface Ports extends Storage {
  source(dataset: string, settings: Settings): Source;
  /** Turns an Arrow stream into Parquet on another thread. It may take the stream's buffer. */
  toParquet?(stream: Uint8Array, columns: ColumnSpec[]): Promise<Uint8Array>;
  /** Where the store's keys live, as `s3://bucket/`. When set, `indice/` is published beside `lago/`. */
  indexRoot?: string;
}
