/** The first half of a rebuild: every delivery is judged again, once, and the rows that are wanted go to scratch. */

import { remember } from "../base/collections.ts";
import { RunError } from "../base/errors.ts";
import { type Delivery, deliveryLog, type Indexed, settingsLog, settledLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { quarantineDelivery } from "../judge/quarantine.ts";
import { datasetAt, type RecordedDataset } from "../kinds/recorded.ts";
import { judgeStored } from "../partition/replay.ts";
import { Pending, putWork } from "../partition/work.ts";
import { listHeads, readHistories, readPast } from "../store/commit.ts";
import type { Entry, Store, StoredObject } from "../store/ports.ts";

/** The partitions that take rows from a delivery: by epoch, then name, then `seq`. */
export type Wanted = Map<number, Map<string, Map<number, string[]>>>;

/** Where each partition's rows lie in scratch. */
export type Spilled = Map<string, Pick<Indexed, "claims" | "rows">[]>;

export interface Rejudging {
  scratch: Store;
  wanted: Wanted;
  /** Takes what belongs in `cuarentena/`. */
  setAside(objects: StoredObject[]): Promise<void>;
  /** Takes a delivery that `crudo/` has lost, and tells whether it is back. */
  mend(delivery: Entry<Delivery>): Promise<boolean>;
  /** Gathers the hashes of the deliveries that gave rows, and so need not be read again. */
  whole: Set<string | null>;
  onProgress(done: number, total: number): void;
}

/** Judged rows are held in memory up to about this many. */
const ROWS_HELD = 250_000;

export async function rejudge(ports: Ports, name: string, job: Rejudging): Promise<Spilled> {
  const spilled: Spilled = new Map();
  const settings = await readPast(ports, settingsLog, name);
  for (const { seq } of settings.filter((entry) => entry.seq === entry.body.epoch)) {
    await rejudgeEpoch(ports, await datasetAt(ports, name, seq), job, spilled);
  }
  return spilled;
}

async function rejudgeEpoch(ports: Ports, dataset: RecordedDataset, job: Rejudging, spilled: Spilled): Promise<void> {
  const { epoch } = dataset.recorded;
  const wanted = job.wanted.get(epoch) ?? new Map<string, Map<number, string[]>>();
  const marks = await listHeads(ports, settledLog(dataset.name, epoch));
  const held = new Map<string, Pending>();
  let rowsHeld = 0;
  async function spill(): Promise<void> {
    const ranges = held.size === 0 ? [] : await putWork(job.scratch, dataset, [...held.values()]);
    for (const [i, partition] of [...held.keys()].entries()) remember(spilled, partition, () => []).push(ranges[i]!);
    held.clear();
    rowsHeld = 0;
  }

  // A run that was killed may have loaded a delivery without marking it as settled.
  const names = [...new Set([...marks.keys(), ...wanted.keys()])];
  for (const [done, name] of names.entries()) {
    job.onProgress(done, names.length);
    const upTo = Math.max(marks.get(name)?.body.delivery ?? 0, ...(wanted.get(name)?.keys() ?? []));
    const [deliveries] = await readHistories(ports, deliveryLog(dataset.name), [{ name, after: 0, upTo }]);
    for (const [i, delivery] of deliveries!.entries()) {
      const partitions = wanted.get(name)?.get(delivery.seq) ?? [];
      if (partitions.length === 0 && delivery.body.sha256 === deliveries![i - 1]?.body.sha256) continue;
      const judged = await judgeStored(ports, dataset, delivery).catch(async (error) => {
        if (!(error instanceof RunError)) throw error;
        return (await job.mend(delivery)) ? judgeStored(ports, dataset, delivery) : undefined;
      });
      if (!judged) continue;
      if (judged.steps.rowsIn > 0) job.whole.add(delivery.body.sha256);
      await job.setAside(quarantineDelivery(dataset, delivery, judged));
      for (const partition of partitions) {
        const judgedPart = judged.byPartition?.get(partition);
        if (judgedPart) remember(held, partition, () => new Pending()).add(judgedPart);
      }
      if (partitions.length > 0) rowsHeld += judged.steps.rowsIn;
      if (rowsHeld >= ROWS_HELD) await spill();
    }
  }
  await spill();
}
