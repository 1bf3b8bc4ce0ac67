import { BAR_COLUMNS, type Bars, makeBars, type Slice } from "../bars/columns.ts";
import { md5, sha256 } from "../hash.ts";
import type { RevisionFile } from "../manifest/logs.ts";
import { revisionKey } from "../storage/keys.ts";
import type { Column, Run } from "../storage/parquet.ts";
import type { Store, StoredObject } from "../storage/ports.ts";

/** A revision's Parquet file. Rows carry no load time or delivery: equal values give equal bytes. */
export async function encodeFile(
  dataset: string,
  partition: string,
  slices: Slice[],
  bars: Bars,
): Promise<{ file: RevisionFile; object: StoredObject }> {
  const { writeParquet } = await import("../storage/parquet.ts");
  const columns: Column[] = [
    { name: "symbol", type: "text", runs: runsOf(slices, ({ symbol }) => symbol) },
    ...BAR_COLUMNS.map((name): Column => ({ name, type: name === "ts" ? "timestamp" : "double", values: bars[name] })),
    { name: "session", type: "date", runs: runsOf(slices, ({ session }) => session) },
  ];
  const bytes = writeParquet(columns, bars.ts.length);
  const file = { sha256: sha256(bytes), md5: md5(bytes), bytes: bytes.length, rows: bars.ts.length };
  return { file, object: { key: revisionKey(dataset, partition, file.sha256), bytes } };
}

function runsOf<T>(slices: Slice[], valueIn: (slice: Slice) => T): Run<T>[] {
  const runs: Run<T>[] = [];
  for (const slice of slices) {
    const last = runs[runs.length - 1];
    if (last?.value === valueIn(slice)) last.rows += slice.rows;
    else runs.push({ value: valueIn(slice), rows: slice.rows });
  }
  return runs;
}

/** The file's bytes from `historial/`, or undefined if they are missing or damaged. */
export async function getFile(
  store: Store,
  dataset: string,
  partition: string,
  file: RevisionFile,
): Promise<Uint8Array | undefined> {
  const bytes = await store.get(revisionKey(dataset, partition, file.sha256));
  return bytes && sha256(bytes) === file.sha256 ? bytes : undefined;
}

export async function readBars(
  store: Store,
  dataset: string,
  partition: string,
  file: RevisionFile,
): Promise<Bars | undefined> {
  const bytes = await getFile(store, dataset, partition, file);
  return bytes && makeBars((await import("../storage/parquet.ts")).readNumbers(bytes));
}
