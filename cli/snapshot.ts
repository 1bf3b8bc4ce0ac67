import { sum } from "../shared/base/collections.ts";
import { UsageError } from "../shared/base/errors.ts";
import type { Lake } from "../shared/hosts/types.ts";
import { keysOf } from "../shared/ingest/revisions.ts";
import { listSnapshots, readSnapshot, snapshotFiles, takeSnapshot } from "../shared/read/snapshots.ts";
import { withLake } from "./open.ts";
import type { CommonOptions } from "./options.ts";
import { table } from "./table.ts";
import { print, printJson } from "./terminal.ts";

interface Options extends CommonOptions {
  files?: string;
}

export async function snapshotCommand(name: string | undefined, options: Options): Promise<void> {
  const { files, json } = options;
  if (name === undefined && files !== undefined) throw new UsageError("--files needs a snapshot's name or hash.");
  await withLake({ ...options, readOnly: name === undefined || files !== undefined }, async (lake) => {
    if (name === undefined) return list(lake, json);
    if (files === undefined) return take(lake, name, json);
    const snapshot = await readSnapshot(lake.ports, name);
    const paths = snapshotFiles(lake, snapshot, files);
    // Other readers know nothing of hashes, so a damaged file must be noticed here.
    if (options.stack === undefined) await lake.localPaths(keysOf(files, snapshot.datasets[files]!.revisions));
    (json ? printJson : print)(paths);
  });
}

async function take(lake: Lake, name: string, json: boolean | undefined): Promise<void> {
  const snapshot = await takeSnapshot(lake, name);
  const { sha256, previous } = snapshot;
  const datasets = Object.entries(snapshot.datasets).map(([dataset, { revisions }]) => {
    return [
      dataset,
      { rows: sum(revisions, ({ rows }) => rows), files: snapshotFiles(lake, snapshot, dataset) },
    ] as const;
  });
  if (json) return printJson({ name, sha256, previous, datasets: Object.fromEntries(datasets) });
  const rows = datasets.map(([dataset, { files, rows }]) => [dataset, files.length, rows]);
  print([
    `Snapshot ${name} is ${sha256}`,
    ...(previous ? [`The name has moved. What it pinned before can still be read as ${previous}`] : []),
    "",
    ...table(["dataset", "files", "rows"], rows),
    "",
    `Read it:         barlake query --snapshot ${name} SQL`,
    `List its files:  barlake snapshot ${name} --files DATASET`,
  ]);
}

async function list(lake: Lake, json: boolean | undefined): Promise<void> {
  const snapshots = await listSnapshots(lake.ports);
  if (json) return printJson({ snapshots });
  if (snapshots.length === 0) return print('There are no snapshots. Take one with "barlake snapshot NAME".');
  const rows = snapshots.map(({ names, sha256, takenAt, rows }) => [names.join(", ") || "-", sha256, takenAt, rows]);
  print(table(["name", "hash", "taken", "rows"], rows));
}
