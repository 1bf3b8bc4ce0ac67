/** What stands under `lago/DATASET`, against what the manifest says should. */

import { overlap, type Span } from "../base/span.ts";
import { partitionLog, type RevisionFile } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { listHeads } from "../store/commit.ts";
import { spanOf } from "../table/partitioning.ts";
import { type Publisher, publishersOf } from "./publish.ts";

export interface Shown {
  key: string;
  md5: string;
  /** The folder it is in, if that is named like a partition. */
  partition: string | undefined;
  /** No partition should have a file there. */
  stray: boolean;
}

export interface Survey {
  /** The current file of each partition that has one. */
  expected: Map<string, RevisionFile>;
  /** `lago/` first. */
  publishers: { publisher: Publisher; shown: Shown[] }[];
}

const PARTITION = /^(day=\d{4}-\d\d-\d\d|month=\d{4}-\d\d|part=all)\//;

/** Such as `.DS_Store`, which no reader takes for data. */
const HIDDEN = /\/\.[^/]*(?<!\.parquet)$/;

/** Files in the folders of partitions outside `span` are left out. */
export async function survey(ports: Ports, dataset: string, span: Span): Promise<Survey> {
  const expected = new Map<string, RevisionFile>();
  for (const { name, body } of (await listHeads(ports, partitionLog(dataset))).values()) {
    if (body.file && overlap(spanOf(name), span)) expected.set(name, body.file);
  }
  const list = async (publisher: Publisher): Promise<Survey["publishers"][number]> => {
    const shown = (await ports.store.list(publisher.prefix)).flatMap(({ key, md5 }): Shown[] => {
      const folder = PARTITION.exec(key.slice(publisher.prefix.length))?.[1];
      const partition = folder && !Number.isNaN(spanOf(folder).from) ? folder : undefined;
      if (HIDDEN.test(key) || (partition && !overlap(spanOf(partition), span))) return [];
      const stray = !partition || !expected.has(partition) || key !== publisher.key(partition);
      return [{ key, md5, partition, stray }];
    });
    return { publisher, shown };
  };
  return { expected, publishers: await Promise.all(publishersOf(ports, dataset).map(list)) };
}
