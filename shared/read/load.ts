/** A version's rows, as an Arrow table. */

import { readFile } from "node:fs/promises";
import type { RecordBatch, Table } from "apache-arrow";
import { RunError } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { type Lake, type LakeOptions, openLake } from "../hosts/lake.ts";
import { keysOf } from "../ingest/revisions.ts";
import { readVersion, type VersionManifest } from "./versions.ts";

export interface LoadedDataset {
  /** In order of partition, and a panel's then by security and time. */
  table: Table;
  /** Record it with your results: `DATASET@HASH` loads these rows again. */
  hash: string;
  manifest: VersionManifest;
}

/** `address` is `DATASET`, `DATASET@ALIAS` or `DATASET@HASH`. `from` is an open lake, or says which to open. */
export async function loadDataset(address: string, from: Lake | LakeOptions = {}): Promise<LoadedDataset> {
  const lake = "ports" in from ? from : await openLake({ ...from, readOnly: true });
  try {
    const manifest = await readVersion(lake, address);
    const { batchesIn } = await import("../table/parquet.ts");
    const batches: RecordBatch[] = [];
    for await (const { bytes } of filesOf(lake, manifest)) batches.push(...batchesIn(bytes));
    return { table: new (await import("apache-arrow")).Table(batches), hash: manifest.hash, manifest };
  } finally {
    if (lake !== from) lake.close();
  }
}

/** A version's Parquet files on this machine, each checked against its hash. */
export async function* filesOf(
  lake: Lake,
  { dataset, partitions }: VersionManifest,
): AsyncIterable<{ path: string; bytes: Uint8Array }> {
  const keys = keysOf(dataset, partitions);
  for (const [i, path] of (await lake.localPaths(keys)).entries()) {
    const bytes = await readFile(path).catch(() => undefined);
    if (!bytes || sha256(bytes) !== partitions[i]!.sha256) {
      throw new RunError(`${keys[i]} is missing or damaged. Run barlake rebuild.`);
    }
    yield { path, bytes };
  }
}
