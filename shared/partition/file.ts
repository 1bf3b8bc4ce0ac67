import { md5, sha256 } from "../base/hash.ts";
import type { Dataset } from "../dataset/kind.ts";
import type { RevisionFile } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { type SliceVersion, textsOf } from "../dataset/provenance.ts";
import { getIntact } from "../store/doc.ts";
import { revisionKey } from "../store/keys.ts";
import type { Store, StoredObject } from "../store/ports.ts";
import type { Column, Run } from "../table/arrow-stream.ts";
import { countOf, makeRows, type Rows } from "../table/rows.ts";

/** A revision's Parquet file. Rows carry no load time or delivery: equal values give equal bytes. */
export async function encodeFile(
  { name: dataset, table, kind }: Dataset,
  partition: string,
  versions: SliceVersion[],
  values: Rows,
  toParquet: Ports["toParquet"] = async (...args) =>
    (await import("../table/parquet-writer.ts")).streamToParquet(...args),
): Promise<{ file: RevisionFile; object: StoredObject }> {
  const { arrowStream } = await import("../table/arrow-stream.ts");
  const rows = countOf(values);
  const columns = table.columns.map(({ name, type }): Column => {
    if (name === "symbol") return { name, type: "text", runs: symbolRuns(versions) };
    if (type === "text") return { name, type, runs: textRuns(versions, values[name]!) };
    return { name, type, values: name === kind.sessionColumn ? sessionsOf(versions, rows) : values[name]! };
  });
  const bytes = await toParquet(arrowStream(columns, rows), table.columns);
  const file = { sha256: sha256(bytes), md5: md5(bytes), bytes: bytes.length, rows };
  return { file, object: { key: revisionKey(dataset, partition, file.sha256), bytes } };
}

function extend(runs: Run[], value: string | null, rows: number): void {
  const last = runs[runs.length - 1];
  if (last?.value === value) last.rows += rows;
  else runs.push({ value, rows });
}

function symbolRuns(versions: SliceVersion[]): Run[] {
  const runs: Run[] = [];
  for (const { symbol, rows } of versions) extend(runs, symbol, rows);
  return runs;
}

function textRuns(versions: SliceVersion[], fingerprints: Float64Array): Run[] {
  const texts = textsOf(versions);
  const runs: Run[] = [];
  for (const code of fingerprints) extend(runs, texts.get(code) ?? null, 1);
  return runs;
}

function sessionsOf(versions: SliceVersion[], length: number): Float64Array {
  const days = new Float64Array(length);
  let row = 0;
  for (const { session, rows } of versions) for (const end = row + rows; row < end; row++) days[row] = session;
  return days;
}

/** Some columns of a file of `historial/`. Undefined if it is missing or damaged. */
export async function readRows(store: Store, key: string, columns: string[]): Promise<Rows | undefined> {
  const bytes = await getIntact(store, key);
  return bytes && makeRows(columns, (await import("../table/frame.ts")).readNumbers(bytes));
}
