/** The first half of a rebuild: every delivery is judged again, once, and the rows that are wanted go to scratch. */

import { remember } from "../base/collections.ts";
import { LostPast } from "../dataset/archive.ts";
import type { Dataset, Judged } from "../dataset/kind.ts";
import type { WorkRange } from "../dataset/logs.ts";
import { type Delivery, deliveryLog, settingsLog, settledLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import type { JudgedPart } from "../dataset/provenance.ts";
import { quarantineDelivery } from "../judge/quarantine.ts";
import { datasetAt, type RecordedDataset } from "../kinds/recorded.ts";
import { judgeStored, LostDelivery } from "../partition/replay.ts";
import { keepOn, Shelf } from "../partition/work.ts";
import { listHeads, readHistories, readPast } from "../store/commit.ts";
import type { Entry, Scratch } from "../store/ports.ts";
import type { Raw } from "../store/raw.ts";
import { keyOfRaw, openRaw } from "../store/raw.ts";
import { lostDeliveries, restoreDelivery } from "./archive.ts";
import { type Rebuilt, restore } from "./restore.ts";

/** The partitions that take rows from a delivery: by epoch, then name, then `seq`. */
export type Wanted = Map<number, Map<string, Map<number, string[]>>>;

/** Where each partition's rows lie in scratch. */
export type Spilled = Map<string, { dataset: RecordedDataset; work: WorkRange }[]>;

export interface Rejudging {
  ports: Ports;
  /** Under its newest settings, which say where the vendor's files are now. */
  current: Dataset;
  wanted: Wanted;
  scratch: Scratch;
  report: Rebuilt;
  onProgress(done: number, total: number): void;
}

/** What the deliveries have shown so far. */
interface Found {
  spilled: Spilled;
  /** The hashes of those that gave rows, and so need not be read again to see that they are whole. */
  whole: Set<string | null>;
  /** For each that cannot be put back, by its key in `crudo/`, what to report. */
  lost: Map<string, string>;
}

/** Judged rows are held in memory up to about this many. */
const ROWS_HELD = 250_000;

/** The earlier release that judged under these settings, if one did. Its records in `cuarentena/` are in its own words. */
export function earlierJudge({ kind, settings }: Dataset): string | undefined {
  return kind.earlierJudgings?.[(settings.judgingVersion ?? 1) - 1];
}

/** On the way it puts back what `crudo/` and `cuarentena/` have lost, and reports the deliveries that stay lost. */
export async function rejudge(job: Rejudging): Promise<Spilled> {
  const { ports, current, report } = job;
  const found: Found = { spilled: new Map(), whole: new Set(), lost: new Map() };
  for (const { name, seq, body } of await readPast(ports, settingsLog, current.name)) {
    if (seq === body.epoch) await rejudgeEpoch(job, await datasetAt(ports, name, seq), found);
  }
  const unread = await lostDeliveries(ports, current.name, ({ body }) => !found.whole.has(body.sha256));
  for (const delivery of unread) await mend(job, delivery, found);
  for (const [key, message] of found.lost) report.faults.push({ key, message });
  return found.spilled;
}

async function mend({ ports, current, report }: Rejudging, delivery: Entry<Delivery>, found: Found): Promise<boolean> {
  const key = keyOfRaw(current.name, delivery.body as Raw);
  // It may build on one that has been put back since it was found lost.
  if (await openRaw(ports.store, current.name, delivery.body as Raw)) return true;
  const isBack = await restoreDelivery(ports, current, delivery);
  if (isBack) report.raw++;
  else found.lost.set(key, `a delivery of ${delivery.name} is missing or damaged`);
  return isBack;
}

async function rejudgeEpoch(job: Rejudging, dataset: RecordedDataset, found: Found): Promise<void> {
  const { ports, report } = job;
  const { epoch } = dataset.recorded;
  const wanted = job.wanted.get(epoch) ?? new Map<string, Map<number, string[]>>();
  const marks = await listHeads(ports, settledLog(dataset.name, epoch));
  const held = new Map<string, JudgedPart[]>();
  const shelf = new Shelf(job.scratch, dataset);
  let rowsHeld = 0;
  async function spill(): Promise<void> {
    for (const [partition, parts] of held)
      remember(found.spilled, partition, () => []).push({ dataset, work: await shelf.putParts(parts) });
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
      const read = (): Promise<Judged> =>
        judgeStored(
          ports,
          dataset,
          delivery,
          keepOn((partition) => (partitions.includes(partition) ? shelf : undefined)),
        );
      const judged = await read().catch(async (error) => {
        // That delivery has had its own turn, and is reported.
        if (error instanceof LostPast) return undefined;
        if (!(error instanceof LostDelivery)) throw error;
        return (await mend(job, delivery, found)) ? read() : undefined;
      });
      if (!judged) continue;
      if (judged.steps.rowsIn > 0) found.whole.add(delivery.body.sha256);
      if (!earlierJudge(dataset))
        report.quarantine += await restore(ports.store, await quarantineDelivery(dataset, delivery, judged));
      for (const partition of partitions) {
        const judgedPart = judged.byPartition?.get(partition);
        if (judgedPart) remember(held, partition, () => []).push(judgedPart);
      }
      if (partitions.length > 0) rowsHeld += judged.steps.rowsIn;
      if (rowsHeld >= ROWS_HELD) await spill();
    }
  }
  await spill();
  await shelf.flush();
}
