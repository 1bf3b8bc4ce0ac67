/** What a partition is made from, and how to tell that any of it has moved. */

import pMap from "p-map";
import { sum } from "../base/collections.ts";
import type { Dataset } from "../dataset/kind.ts";
import { type Indexed, indexLog, type Revision } from "../dataset/logs.ts";
import { unpackProvenance } from "../dataset/packed-provenance.ts";
import type { Ports } from "../dataset/ports.ts";
import { fold, locate, NO_PROVENANCE, type Provenance } from "../dataset/provenance.ts";
import { neighbourhood } from "../judge/neighbourhood.ts";
import type { RecordedDataset } from "../kinds/recorded.ts";
import { readHistories } from "../store/commit.ts";
import { READS_IN_FLIGHT, readDoc } from "../store/doc.ts";
import { revisionKey } from "../store/keys.ts";
import type { Entry } from "../store/ports.ts";
import { spanOf, WHOLE } from "../table/partitioning.ts";
import { type Bases, readBases } from "./basis/state.ts";
import { readRows } from "./file.ts";
import type { Replay } from "./replay.ts";
import { listUpstream, type UpstreamHead, upstreamNear } from "./upstream.ts";
import { getWork } from "./work.ts";

/** The partitions whose slices bear on this one's verdicts, itself included, in date order. */
export function neighboursOf({ partitions, kind }: Dataset, partition: string): string[] {
  if (!kind.compare || partition === WHOLE) return [partition];
  const { from, to } = neighbourhood(spanOf(partition));
  const names: string[] = [];
  for (let day = from; day <= to; day++) {
    const name = partitions.of(day);
    if (name !== names[names.length - 1]) names.push(name);
  }
  return names;
}

/** The inputs that all of a dataset's partitions share. */
export interface Surroundings {
  bases: Entry<Bases> | undefined;
  upstream: UpstreamHead[];
}

export async function readSurroundings(ports: Ports, dataset: RecordedDataset): Promise<Surroundings> {
  const bases = await readBases(ports, { dataset: dataset.name, epoch: dataset.recorded.epoch });
  return { bases, upstream: await listUpstream(ports, dataset) };
}

export function inputsOf(
  dataset: Dataset,
  partition: string,
  index: Map<string, Entry<Indexed> | undefined>,
  decisions: Entry | undefined,
  { bases, upstream }: Surroundings,
): Revision["inputs"] {
  const own = index.get(partition);
  // Sequence numbers only grow, so their sum stays the same only if each does.
  let around = (bases?.body.version ?? 0) + sum(upstreamNear(upstream, partition), ({ head }) => head.body.revision);
  for (const name of neighboursOf(dataset, partition)) around += index.get(name)?.seq ?? 0;
  return { index: own?.seq ?? 0, totalRows: own?.body.totalRows ?? 0, decisions: decisions?.seq ?? 0, around };
}

export function isStale(epoch: number, head: Entry<Revision> | undefined, inputs: Revision["inputs"]): boolean {
  if (!head) return inputs.index > 0 || inputs.decisions > 0;
  const { settings, inputs: seen } = head.body;
  const moved = seen.index !== inputs.index || seen.decisions !== inputs.decisions || seen.around !== inputs.around;
  return moved || settings.epoch !== epoch;
}

/** An entry's provenance. Its loaded versions know how to read their rows from the entry's file. */
export async function readProvenance(
  ports: Ports,
  dataset: string,
  entry: Entry<Revision> | undefined,
): Promise<Provenance> {
  if (!entry) return NO_PROVENANCE;
  const provenance = unpackProvenance(await readDoc(ports.store, entry.body.ledger));
  const key = entry.body.file && revisionKey(dataset, entry.name, entry.body.file.sha256);
  if (key) locate(provenance.loaded, (columns) => readRows(ports.store, key, columns));
  return provenance;
}

/** Each partition's last provenance with the deliveries indexed since, up to the heads in `index`. */
export async function catchUp(
  ports: Ports,
  dataset: RecordedDataset,
  partitions: { name: string; head: Entry<Revision> | undefined; provenance?: Provenance | undefined }[],
  index: Map<string, Entry<Indexed> | undefined>,
  replay: Replay,
): Promise<Map<string, Provenance>> {
  const { epoch } = dataset.recorded;
  const heads = partitions.map(({ head }) => (head?.body.settings.epoch === epoch ? head : undefined));
  const ranges = partitions.map(({ name }, i) => {
    return { name, after: heads[i]?.body.inputs.index ?? 0, upTo: (index.get(name)?.seq ?? 0) - 1 };
  });
  const earlier = await readHistories(ports, indexLog(dataset.name, epoch), ranges);

  const addition = async ({ name: partition, body }: Entry<Indexed>): Promise<Provenance> => {
    const cached = await getWork(ports.store, body);
    if (cached) return cached;
    const deliveries = await readDoc(ports.store, body.deliveries);
    const again = await Promise.all(deliveries.map(([name, seq]) => replay(partition, name, seq)));
    return { parts: again.map(({ part }) => part), versions: again.flatMap(({ versions }) => versions), loaded: [] };
  };
  const one = async ({ name, provenance }: (typeof partitions)[number], i: number): Promise<[string, Provenance]> => {
    const { after, upTo } = ranges[i]!;
    const entries = upTo >= after ? [...earlier[i]!, index.get(name)!] : [];
    const base = heads[i] ? (provenance ?? (await readProvenance(ports, dataset.name, heads[i]))) : NO_PROVENANCE;
    return [name, fold(base, await pMap(entries, addition, { concurrency: 4 }))];
  };
  return new Map(await pMap(partitions, one, { concurrency: READS_IN_FLIGHT }));
}
