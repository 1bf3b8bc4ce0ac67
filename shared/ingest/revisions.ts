/** Which file each partition of a dataset had, now or at a moment in the past. */

import { type Published, partitionLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { listHeads, readPasts } from "../store/commit.ts";
import { revisionKey } from "../store/keys.ts";

/** One revision of one partition. Part of the stored format, in snapshots. */
export interface Pinned {
  partition: string;
  sha256: string;
  rows: number;
}

/** The partitions that had rows at `asOf`, in date order. */
export async function revisionsOf(ports: Ports, dataset: string, asOf = Infinity): Promise<Pinned[]> {
  const log = partitionLog(dataset);
  const heads = [...(await listHeads(ports, log)).values()];
  const later = heads.filter(({ knownAt }) => knownAt > asOf);
  const pasts = new Map((await readPasts(ports, log, later)).map((past) => [past[0]!.name, past]));
  return heads.flatMap((head) => {
    const file = (pasts.get(head.name) ?? [head]).findLast(({ knownAt }) => knownAt <= asOf)?.body.file;
    return file ? [{ partition: head.name, sha256: file.sha256, rows: file.rows }] : [];
  });
}

/** Where they are in `historial/`, which never changes under a reader. */
export function keysOf(dataset: string, revisions: Pinned[]): string[] {
  return revisions.map(({ partition, sha256 }) => revisionKey(dataset, partition, sha256));
}

/** The heads of a dataset's partitions, by name. */
export type Heads = Map<string, Published>;
