/** A version's rows, as an Arrow table. */

import type { RecordBatch, Table } from "apache-arrow";
import { fileContent } from "../base/content.ts";
import type { LakeView } from "../config/resolve.ts";
import { keysOf } from "../ingest/revisions.ts";
import { readVersion, type VersionManifest } from "./versions.ts";

export interface LoadedDataset {
  /** In order of partition, and a panel's then by security and time. */
  table: Table;
  /** Record it with your results: `DATASET@HASH` loads these rows again. */
  hash: string;
  manifest: VersionManifest;
}

export async function loadVersion(lake: LakeView, address: string): Promise<LoadedDataset> {
  const manifest = await readVersion(lake, address);
  const batches: RecordBatch[] = [];
  for await (const batch of batchesOf(lake, manifest)) batches.push(batch);
  return { table: new (await import("apache-arrow")).Table(batches), hash: manifest.hash, manifest };
}

export function pathsOf(lake: LakeView, { dataset, partitions }: VersionManifest): Promise<string[]> {
  return lake.localPaths(keysOf(dataset, partitions));
}

/** A few row groups are held at a time. */
export async function* batchesOf(lake: LakeView, manifest: VersionManifest): AsyncIterable<RecordBatch> {
  const { openParquet } = await import("../table/frame.ts");
  for (const [i, path] of (await pathsOf(lake, manifest)).entries()) {
    for await (const table of openParquet(fileContent(path), manifest.partitions[i]!.rows).tables())
      yield* table.batches;
  }
}
