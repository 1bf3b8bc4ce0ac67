import pMap from "p-map";
import { RunError } from "../base/errors.ts";
import { md5 } from "../base/hash.ts";
import { partitionLog, type RevisionFile } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { getFile } from "../partition/file.ts";
import { readHeads } from "../store/commit.ts";
import { READS_IN_FLIGHT } from "../store/doc.ts";
import { indexKey, indexPrefix, lakeKey, lakePrefix, revisionKey } from "../store/keys.ts";
import type { Replacement } from "../store/ports.ts";

/** A place where readers find each partition's current revision. */
export interface Publisher {
  prefix: string;
  key(partition: string): string;
  md5(partition: string, file: RevisionFile): string;
  bytes(partition: string, file: RevisionFile): Promise<Uint8Array>;
}

export function publishersOf({ store, indexRoot }: Ports, dataset: string): Publisher[] {
  const lake: Publisher = {
    prefix: lakePrefix(dataset),
    key: (partition) => lakeKey(dataset, partition),
    md5: (_, file) => file.md5,
    async bytes(partition, file) {
      const bytes = await getFile(store, dataset, partition, file);
      if (bytes) return bytes;
      throw new RunError(`${revisionKey(dataset, partition, file.sha256)} is missing or damaged. Run barlake rebuild.`);
    },
  };
  const link = (partition: string, file: RevisionFile): string =>
    `${indexRoot}${revisionKey(dataset, partition, file.sha256)}\n`;
  const index: Publisher = {
    prefix: indexPrefix(dataset),
    key: (partition) => indexKey(dataset, partition),
    md5: (partition, file) => md5(link(partition, file)),
    bytes: async (partition, file) => Buffer.from(link(partition, file)),
  };
  return indexRoot ? [lake, index] : [lake];
}

const MOST_ROUNDS = 25;

/** Makes `lago/`, and `indice/` on AWS, show each partition's last revision. */
export async function publish(ports: Ports, job: { dataset: string; partitions: string[] }): Promise<void> {
  for (const publisher of publishersOf(ports, job.dataset)) {
    let waiting = job.partitions;
    // An MD5 repeats when content does, so a put that succeeded may have been a stale one. Look again after each.
    for (let round = 0; waiting.length > 0; round++) {
      if (round === MOST_ROUNDS)
        throw new RunError(
          `${publisher.key(waiting[0]!)} does not stay as it is written. Is another program writing there?`,
        );
      waiting = await putDiffering(ports, job.dataset, publisher, waiting);
    }
  }
}

/** Returns the partitions whose file and head did not agree. */
async function putDiffering(
  ports: Ports,
  dataset: string,
  publisher: Publisher,
  partitions: string[],
): Promise<string[]> {
  const shown = await ports.store.md5s(partitions.map(publisher.key));
  const heads = await readHeads(ports, partitionLog(dataset), partitions);
  const differing = partitions
    .map((partition, i) => ({ partition, file: heads[i]?.body.file, expect: shown[i] }))
    .filter(({ partition, file, expect }) => expect !== (file ? publisher.md5(partition, file) : undefined));
  const change = async ({ partition, file, expect }: (typeof differing)[number]): Promise<Replacement> => {
    return { key: publisher.key(partition), bytes: file ? await publisher.bytes(partition, file) : null, expect };
  };
  if (differing.length > 0) await ports.store.replace(await pMap(differing, change, { concurrency: READS_IN_FLIGHT }));
  return differing.map(({ partition }) => partition);
}
