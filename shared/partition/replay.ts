import pMap from "p-map";
import { remember } from "../base/collections.ts";
import { formatDay } from "../base/day.ts";
import { RunError } from "../base/errors.ts";
import type { Dataset, Judged } from "../dataset/kind.ts";
import { type Delivery, deliveryLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import type { JudgedPart, Part, SliceVersion, StoredRows } from "../dataset/provenance.ts";
import { locate, sliceKey } from "../dataset/provenance.ts";
import { judge } from "../judge/judge.ts";
import { emptyPart } from "../judge/judged.ts";
import { readEntries } from "../store/commit.ts";
import { getIntact } from "../store/doc.ts";
import { rawKey } from "../store/keys.ts";
import type { Entry } from "../store/ports.ts";
import { addStretch, joinStretches, type Rows, type Stretch } from "../table/rows.ts";

/** Judges a recorded delivery from its bytes in `crudo/`. */
export function judgeStored(ports: Ports, dataset: Dataset, delivery: Entry<Delivery>): Promise<Judged> {
  return judge(dataset, delivery, async () => {
    const key = rawKey(dataset.name, delivery.body.sha256!);
    const bytes = await getIntact(ports.store, key);
    if (bytes) return bytes;
    const remedy = "Run barlake rebuild if the vendor's file is still there, or restore it from a backup.";
    throw new RunError(`${key}, a delivery of ${delivery.name}, is missing or damaged. ${remedy}`);
  });
}

/** What a delivery holds for a partition, made again from `crudo/`. */
export type Replay = (partition: string, name: string, seq: number) => Promise<JudgedPart>;

/** Decodes one file at a time, and each only once, keeping what it holds for `partitions`. */
export function replayer(ports: Ports, dataset: Dataset, partitions: string[]): Replay {
  const replayed = new Map<string, Promise<(partition: string) => JudgedPart>>();
  let last: Promise<unknown> = Promise.resolve();
  async function replay(name: string, seq: number): Promise<(partition: string) => JudgedPart> {
    const [delivery] = await readEntries(ports, deliveryLog(dataset.name), [{ name, seq }]);
    const { byPartition } = await judgeStored(ports, dataset, delivery!);
    const kept = new Map(partitions.map((partition) => [partition, byPartition?.get(partition)]));
    // The parts get rows of their own, so that the rest of the file can be freed.
    for (const judgedPart of kept.values())
      if (judgedPart) locate(judgedPart.versions, joinStretches(dataset.columns, judgedPart.versions as Stretch[]));
    return (partition) => kept.get(partition) ?? { part: emptyPart(delivery!), versions: [] };
  }
  return async (partition, name, seq) => {
    const partOf = remember(replayed, `${seq}/${name}`, () => {
      const queued = last.then(() => replay(name, seq));
      last = queued.catch(() => undefined);
      return queued;
    });
    return (await partOf)(partition);
  };
}

/** The rows of `versions`, in their order: from `trabajo/` or the last revision if they are there, else from `crudo/`. */
export async function gatherRows(
  { columns }: Dataset,
  partition: string,
  versions: SliceVersion[],
  replay: Replay,
): Promise<Rows> {
  const stored = new Map<StoredRows, Rows | undefined>();
  let last: SliceVersion["values"];
  for (const { values } of versions) {
    if (values !== last && typeof values === "function") stored.set(values, undefined);
    last = values;
  }
  await pMap([...stored.keys()], async (read) => stored.set(read, await read(columns)), { concurrency: 8 });

  const replayed = new Map<Part, Map<string, SliceVersion>>();
  const stretches: Stretch[] = [];
  for (const version of versions) {
    const values = typeof version.values === "function" ? stored.get(version.values) : version.values;
    if (values) {
      addStretch(stretches, values, version.start, version.rows);
      continue;
    }
    const { part, session, symbol } = version;
    if (!replayed.has(part)) {
      const judgedPart = await replay(partition, part.name, part.seq);
      replayed.set(part, new Map(judgedPart.versions.map((again) => [sliceKey(again), again])));
    }
    const again = replayed.get(part)!.get(sliceKey(version));
    if (again?.hash !== version.hash) {
      const slice = `${symbol} on ${formatDay(session)}`;
      throw new RunError(`${part.name} no longer reads as it did for ${slice}. Please report this.`);
    }
    addStretch(stretches, again.values as Rows, again.start, again.rows);
  }
  return joinStretches(columns, stretches);
}
