/** What stands under `lago/DATASET`, against what the manifest says should. */

import { partitionLog, type RevisionFile } from "../dataset/logs.ts";
import { listHeads } from "../store/commit.ts";
import type { Ports } from "../store/ports.ts";
import { overlap, type Span, spanOf } from "../table/partitioning.ts";
import { type Outlet, outletsOf } from "./publish.ts";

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
  outlets: { outlet: Outlet; shown: Shown[] }[];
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
  const list = async (outlet: Outlet): Promise<Survey["outlets"][number]> => {
    const shown = (await ports.store.list(outlet.prefix)).flatMap(({ key, md5 }): Shown[] => {
      const folder = PARTITION.exec(key.slice(outlet.prefix.length))?.[1];
      const partition = folder && !Number.isNaN(spanOf(folder).from) ? folder : undefined;
      if (HIDDEN.test(key) || (partition && !overlap(spanOf(partition), span))) return [];
      return [{ key, md5, partition, stray: !partition || !expected.has(partition) || key !== outlet.key(partition) }];
    });
    return { outlet, shown };
  };
  return { expected, outlets: await Promise.all(outletsOf(ports, dataset).map(list)) };
}
