import { Spool } from "../base/spool.ts";
import { memoryScratch } from "../store/memory.ts";
import type { Scratch, Storage } from "../store/ports.ts";
import type { WriterPorts } from "../table/parquet-writer.ts";
import type { Settings } from "./settings.ts";
import type { Source } from "./source.ts";

/** What the steps need from the world. A folder and AWS each supply one. */
export interface Ports extends Storage, WriterPorts {
  source(dataset: string, settings: Settings): Source;

  /** Lends `use` a scratch lake on disk. Without it, scratch is kept in memory and in one temporary file. */
  scratch?<T>(use: (scratch: Scratch) => Promise<T>): Promise<T>;
  /** DuckDB's own settings, such as `threads` and `memory_limit`. They change no byte of a result. */
  duckdb?: Record<string, string> | undefined;
  /** The folder in which a dataset's command is to run, if it may run here. Only a person's machine has this. */
  commandFolder?: ((dataset: string, command: string[]) => string | undefined) | undefined;
  /** Where the store's keys live, as `s3://bucket/`. When set, `indice/` is published beside `lago/`. */
  indexRoot?: string;
}

/** The same lake, with nothing new at the vendor and no trainer. */
export function withoutVendor(ports: Ports): Ports {
  const source = (): Source => ({ list: async () => [], next: async () => undefined });
  return { ...ports, source, commandFolder: undefined };
}

export function withScratchOf<T>(ports: Ports, use: (scratch: Scratch) => Promise<T>): Promise<T> {
  if (ports.scratch) return ports.scratch(use);
  const overflow = new Spool();
  return use(memoryScratch(overflow)).finally(() => overflow.discard());
}
