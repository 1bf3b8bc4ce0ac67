/** Typed columns to Parquet and back. Import it lazily: it compiles 5 MB of WebAssembly. */

import type { RecordBatch } from "apache-arrow";
import { arrowStream, type Column } from "./arrow-stream.ts";
import { readArrow, readFrame } from "./frame.ts";
import { streamToParquet } from "./parquet-writer.ts";

/** Equal columns give equal bytes. */
export function writeParquet(columns: Column[], rows: number): Uint8Array {
  return streamToParquet(arrowStream(columns, rows), columns);
}

/** Reads a file once; the result gives a column by name as `Rows` holds it, a text as its fingerprint. */
export function readNumbers(bytes: Uint8Array): (name: string) => Float64Array {
  const { fields, numbers, fingerprints } = readFrame(bytes);
  return (name) => (fields.find((field) => field.name === name)!.type === "text" ? fingerprints(name) : numbers(name));
}

export function batchesIn(bytes: Uint8Array): RecordBatch[] {
  return readArrow(bytes).batches;
}
