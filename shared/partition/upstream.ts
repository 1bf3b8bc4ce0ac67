/** The partitions of other datasets that bear on a dataset's verdicts, as splits do on prices. */

import { overlap } from "../base/span.ts";
import type { Dataset } from "../dataset/kind.ts";
import { type Published, partitionLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { neighbourhood } from "../judge/neighbourhood.ts";
import { listHeads } from "../store/commit.ts";
import { revisionKey } from "../store/keys.ts";
import { LostFile } from "../store/local-files.ts";
import type { Entry } from "../store/ports.ts";
import { spanOf } from "../table/partitioning.ts";
import type { Rows } from "../table/rows.ts";
import type { ColumnSpec } from "../table/table.ts";
import { fileReader } from "./file.ts";

export interface UpstreamHead {
  dataset: string;
  head: Entry<Published>;
}

export async function listUpstream(ports: Ports, { inputs }: Dataset): Promise<UpstreamHead[]> {
  const heads = async (dataset: string): Promise<UpstreamHead[]> =>
    [...(await listHeads(ports, partitionLog(dataset))).values()].map((head) => ({ dataset, head }));
  return (await Promise.all(inputs.map(heads))).flat();
}

export function upstreamNear(upstream: UpstreamHead[], partition: string): UpstreamHead[] {
  const near = neighbourhood(spanOf(partition));
  return upstream.filter(({ head }) => overlap(spanOf(head.name), near));
}

export async function readUpstreamRows(
  ports: Ports,
  upstream: UpstreamHead[],
  partitions: string[],
  columns: ColumnSpec[],
): Promise<Rows[]> {
  const found: Rows[] = [];
  for (const { dataset, head } of new Set(partitions.flatMap((partition) => upstreamNear(upstream, partition)))) {
    if (!head.body.file) continue;
    const frame = await fileReader(ports.store, dataset, head.name, head.body.file)(columns);
    if (!frame) throw new LostFile(revisionKey(dataset, head.name, head.body.file.sha256));
    found.push(frame.typed(columns));
  }
  return found;
}
