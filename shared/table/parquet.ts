/** Typed columns to Parquet and back. Import it lazily: it compiles 5 MB of WebAssembly. */

import * as arrow from "apache-arrow";
import parquet from "parquet-wasm/node";
import { remember } from "../base/collections.ts";
import { fingerprintText } from "../base/hash.ts";
import { arrowStream, type Column, type Run } from "./arrow-stream.ts";
import { ROW_GROUP, streamToParquet } from "./parquet-writer.ts";

export type { Column, Run };

/** Equal columns give equal bytes. */
export function writeParquet(columns: Column[], rows: number): Uint8Array {
  return streamToParquet(arrowStream(columns, rows), columns);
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
