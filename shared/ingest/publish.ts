import pMap from "p-map";
import type { Content } from "../base/content.ts";
import { RunError } from "../base/errors.ts";
import { md5 } from "../base/hash.ts";
import { type Published, partitionLog, type RevisionFile } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { readHeads } from "../store/commit.ts";
import { openIntact, READS_IN_FLIGHT } from "../store/doc.ts";
import { indexKey, indexPrefix, lakeKey, lakePrefix, revisionKey } from "../store/keys.ts";
import { LostFile } from "../store/local-files.ts";
import type { Replacement } from "../store/ports.ts";

/** A place where readers find each partition's current revision. */
export interface Publisher {
  prefix: string;
  key(partition: string): string;
  md5(partition: string, file: RevisionFile): string;
  bytes(partition: string, file: RevisionFile): Promise<Content>;
}

export function publishersOf({ store, indexRoot }: Ports, dataset: string): Publisher[] {
  const lake: Publisher = {
    prefix: lakePrefix(dataset),
    key: (partition) => lakeKey(dataset, partition),
    md5: (_, file) => file.md5,
    async bytes(partition, file) {
      const key = revisionKey(dataset, partition, file.sha256);
      const content = await openIntact(store, key);
      if (!content) throw new LostFile(key);
      return content;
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

/** A file of `lago/` or `indice/` that does not show its partition's last revision. */
export interface Unpublished {
  publisher: Publisher;
  partition: string;
  key: string;
  /** What it should show. Null if it should not be there. */
  file: RevisionFile | null;
  /** The MD5 that it has. Undefined if it is missing. */
  shown: string | undefined;
}

/**
 * Whether `lago/`, and `indice/` on AWS, are current: every command asks here.
 * A caller that will publish must not give `heads`, since those must be read after the files.
 */
export async function findUnpublished(
  ports: Ports,
  dataset: string,
  partitions: string[],
  heads?: Map<string, Pick<Published, "file">>,
): Promise<Unpublished[]> {
  const publishers = publishersOf(ports, dataset);
  const shown = await Promise.all(publishers.map(({ key }) => ports.store.md5s(partitions.map(key))));
  const last = heads
    ? partitions.map((partition) => heads.get(partition))
    : (await readHeads(ports, partitionLog(dataset), partitions)).map((head) => head?.body);
  return publishers.flatMap((publisher, i) =>
    partitions.flatMap((partition, at) => {
      const file = last[at]?.file ?? null;
      if (shown[i]![at] === (file ? publisher.md5(partition, file) : undefined)) return [];
      return [{ publisher, partition, key: publisher.key(partition), file, shown: shown[i]![at] }];
    }),
  );
}

export function partitionsOf(unpublished: Unpublished[]): string[] {
  return [...new Set(unpublished.map(({ partition }) => partition))].sort();
}

/** Makes `lago/`, and `indice/` on AWS, show each partition's last revision. */
export async function publish(ports: Ports, job: { dataset: string; partitions: string[] }): Promise<void> {
  const replacement = async ({ publisher, partition, key, file, shown }: Unpublished): Promise<Replacement> => {
    if (!file) return { key, bytes: null, expect: shown };
    return { key, bytes: await publisher.bytes(partition, file), md5: publisher.md5(partition, file), expect: shown };
  };
  // An MD5 repeats when content does, so a put that succeeded may have been a stale one. Look again after each.
  for (let round = 0, waiting = job.partitions; waiting.length > 0; round++) {
    const differing = await findUnpublished(ports, job.dataset, waiting);
    if (differing.length === 0) return;
    if (round === MOST_ROUNDS) {
      throw new RunError(`${differing[0]!.key} does not stay as it is written. Is another program writing there?`);
    }
    await ports.store.replace(await pMap(differing, replacement, { concurrency: READS_IN_FLIGHT }));
    waiting = partitionsOf(differing);
  }
}
