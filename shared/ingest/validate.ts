import { remember, sum } from "../base/collections.ts";
import type { Content } from "../base/content.ts";
import type { Day } from "../base/day.ts";
import { HELD } from "../base/limits.ts";
import { overlap, spanOfWindow } from "../base/span.ts";
import type { Judged } from "../dataset/kind.ts";
import type { Indexed } from "../dataset/logs.ts";
import { type Delivery, deliveryLog, indexLog, type Settled, settledLog } from "../dataset/logs.ts";
import { furthest } from "../dataset/newest.ts";
import type { Ports } from "../dataset/ports.ts";
import type { JudgedPart } from "../dataset/provenance.ts";
import { isApi } from "../dataset/settings.ts";
import { judge } from "../judge/judge.ts";
import { emptyPart, noteSessions, problemsOf } from "../judge/judged.ts";
import { quarantineDelivery } from "../judge/quarantine.ts";
import { openJob, type RecordedDataset } from "../kinds/recorded.ts";
import { keepsLastDays, lastDaysAfter } from "../partition/basis/last-days.ts";
import { openDelivery } from "../partition/replay.ts";
import { firstDayOf } from "../partition/summary.ts";
import { keepOn, Shelf } from "../partition/work.ts";
import { commit, type Head, readEntries, readHeads } from "../store/commit.ts";
import { readDoc, toDoc } from "../store/doc.ts";
import { FORMAT_VERSION } from "../store/format.ts";
import type { Entry, StoredObject } from "../store/ports.ts";
import { spanOf } from "../table/partitioning.ts";
import { rowsIn } from "../table/rows.ts";
import { judgeFromSeam } from "./appended.ts";
import type { InHand, NamesJob } from "./fetch.ts";
import { isUnreadByFormat1 } from "./old-limits.ts";
import type { LastMark, PartHashes } from "./part-hashes.ts";
import { fingerprintPart, readHashes, storeHashes, withBases } from "./part-hashes.ts";
import { restates } from "./suspects.ts";

/**
 * Judges every delivery of the names that is past its settled mark, oldest first. Each is indexed under the
 * partitions where it differs from its predecessor, and only then does the mark advance.
 */
export async function validate(ports: Ports, job: NamesJob, inHand: InHand = new Map()): Promise<void> {
  for (let waiting = job.names; waiting.length > 0; ) {
    const more = new Set<string>();
    await commit(ports, settledLog(job.dataset, job.epoch), waiting, async (marks) => {
      const dataset = await openJob(ports, job);
      const deliveries = await nextDeliveries(ports, job.dataset, marks, more);
      const lasts = await withBases(
        ports,
        job,
        marks.map(({ entry }, i) => deliveries[i] && entry),
      );
      let held = nothingHeld(ports, dataset, job, inHand);
      const settled: (Settled | undefined)[] = [];
      for (const [i, delivery] of deliveries.entries()) {
        settled.push(delivery && (await settleDelivery(held, delivery, lasts[i])));
        if (held.rows < HELD.runRows) continue;
        await index(held);
        held = nothingHeld(ports, dataset, job, inHand);
      }
      await index(held);
      return settled;
    });
    waiting = [...more];
  }
}

/** The delivery after each mark. Names that have yet more are added to `more`. */
async function nextDeliveries(
  ports: Ports,
  dataset: string,
  marks: Head<Settled>[],
  more: Set<string>,
): Promise<(Entry<Delivery> | undefined)[]> {
  const wanted = marks.map(({ name, entry }) => ({ name, seq: (entry?.body.delivery ?? 0) + 1 }));
  const names = wanted.map(({ name }) => name);
  const heads = await readHeads(ports, deliveryLog(dataset), names);
  const behind = wanted.filter(({ seq }, i) => seq < (heads[i]?.seq ?? 0));
  for (const { name } of behind) more.add(name);
  const older = new Map((await readEntries(ports, deliveryLog(dataset), behind)).map((entry) => [entry!.name, entry]));
  return wanted.map(({ name, seq }, i) => (heads[i]?.seq === seq ? heads[i] : older.get(name)));
}

/** What has been judged but not yet stored. */
interface Held {
  ports: Ports;
  dataset: RecordedDataset;
  inHand: InHand;
  objects: StoredObject[];
  /** By partition. */
  pending: Map<string, JudgedPart[]>;
  rows: number;
  /** For what this run will write, and for what lies outside its window: the first can then be thrown away sooner. */
  shelves: [Shelf, Shelf];
  shelfFor(partition: string): Shelf;
}

function nothingHeld(ports: Ports, dataset: RecordedDataset, { window = {} }: NamesJob, inHand: InHand): Held {
  const span = spanOfWindow(window);
  const shelves: Held["shelves"] = [new Shelf(ports, dataset), new Shelf(ports, dataset)];
  const shelfFor = (partition: string): Shelf => shelves[overlap(spanOf(partition), span) ? 0 : 1];
  return { ports, dataset, inHand, objects: [], pending: new Map(), rows: 0, shelves, shelfFor };
}

async function index({ ports, dataset, objects, pending, shelves, shelfFor }: Held): Promise<void> {
  const added = new Map<string, Indexed>();
  for (const [partition, parts] of pending) {
    const deliveries = toDoc(
      parts.map(({ part }): [string, number] => [part.name, part.seq]),
      objects,
    );
    const totalRows = sum(parts, ({ versions, ranges }) => rowsIn(versions) + rowsIn(ranges));
    added.set(partition, { deliveries, work: await shelfFor(partition).putParts(parts), totalRows });
  }
  for (const shelf of shelves) await shelf.flush();
  await ports.store.put(objects);
  await commit(ports, indexLog(dataset.name, dataset.recorded.epoch), [...added.keys()], async (heads) =>
    heads.map(({ name, entry }) => {
      const own = added.get(name)!;
      return { ...own, totalRows: (entry?.body.totalRows ?? 0) + own.totalRows };
    }),
  );
}

async function settleDelivery(held: Held, delivery: Entry<Delivery>, last: LastMark | undefined): Promise<Settled> {
  const { ports, dataset, objects } = held;
  const { sha256, version } = delivery.body;
  const mark = { delivery: delivery.seq, version, sha256 };
  const before = last?.mark.body;
  // A file that is merely touched holds what it held, but an API answers anew.
  const isNewlyTimed = before?.early && (delivery.body.writtenAt || isApi(dataset.settings));
  if (before && sha256 !== null && sha256 === before.sha256 && !isNewlyTimed && !isUnreadByFormat1(before)) {
    const { parts, partsSince, restates, ...same } = before;
    return { ...same, ...mark, ...(await storeHashes(ports, last, new Map(), objects)) };
  }

  const { judged, from } = await judgeNew(held, delivery, before);
  objects.push(...(await quarantineDelivery(dataset, delivery, judged)));
  const rules = new Set(problemsOf(judged).map(({ rule }) => rule));
  const lastDays = before?.lastDays ? await readDoc(ports.store, before.lastDays) : [];
  const newest = [...(before?.newest ? await readDoc(ports.store, before.newest) : []), ...(judged.newest ?? [])];
  const fields = [...(before?.fields ? await readDoc(ports.store, before.fields) : []), ...(judged.fields ?? [])];
  // An unreadable file says nothing of any partition, so the next is compared with the one before it.
  const hashes = judged.byPartition ? await readHashes(ports, last, from) : new Map();
  const changes = holdChanges(held, delivery, judged, hashes);
  const firstDay = Math.min(before?.firstDay ?? Infinity, judged.sessions?.[0] ?? Infinity);
  const restated = [...changes].filter(([day, hash]) => hash && hashes.get(day)).length;
  const isSuspect = restated > Math.max(2, hashes.size / 2) && (await restates(ports, dataset, delivery));
  return {
    ...mark,
    ...(keepsLastDays(dataset.settings) && { lastDays: toDoc(lastDaysAfter(judged, lastDays), objects) }),
    ...(await storeHashes(ports, last, changes, objects)),
    ...(newest.length > 0 && {
      newest: toDoc(
        furthest(newest, (own) => own),
        objects,
      ),
    }),
    ...(fields.length > 0 && { fields: toDoc([...new Set(fields)].sort(), objects) }),
    ...(judged.passedOver && { passedOver: toDoc(judged.passedOver, objects) }),
    seam: judged.seam,
    ...(dataset.kind.mayRebase && firstDay < Infinity && { firstDay }),
    findings: toDoc(judged.problems, objects),
    early: rules.has("future-rows") || rules.has("unfinished-session"),
    ...(rules.has("future-rows") && { future: true }),
    ...(isSuspect && { restates: true }),
    ...(judged.steps.rowsIn === 0 && { format: FORMAT_VERSION }),
    steps: judged.steps,
  };
}

/** What a delivery holds for the partitions that start on the day `from` or later. Earlier ones are as they were. */
async function judgeNew(
  held: Held,
  delivery: Entry<Delivery>,
  last: Settled | undefined,
): Promise<{ judged: Judged; from: Day }> {
  const { ports, dataset, inHand } = held;
  const { sha256, appended } = delivery.body;
  let content = inHand.get(sha256);
  inHand.delete(sha256);
  const read = async (): Promise<Content> => {
    content ??= await openDelivery(ports, dataset.name, delivery);
    return content;
  };
  const keep = keepOn(held.shelfFor);
  const seam = appended && !last?.early ? last?.seam : undefined;
  const tail = seam && (await judgeFromSeam(dataset, delivery, await read(), seam, keep));
  if (tail) return { judged: tail, from: firstDayOf(dataset.partitions.of(seam.day)) };
  const judged = await judge(dataset, delivery, read, keep);
  held.rows += judged.steps.rowsIn;
  return { judged, from: -Infinity };
}

/** Holds the parts that differ from the last readable delivery's, and an empty one for each that it lacks. */
function holdChanges(
  { dataset, pending }: Held,
  delivery: Entry<Delivery>,
  judged: Judged,
  before: PartHashes,
): PartHashes {
  const { byPartition = new Map<string, JudgedPart>() } = judged;
  const changes: PartHashes = new Map();
  const hold = (partition: string, day: Day, hash: number, judgedPart: JudgedPart): void => {
    noteSessions(judged, partition, judgedPart.part);
    (pending.get(partition) ?? remember(pending, partition, () => [])).push(judgedPart);
    changes.set(day, hash);
  };
  for (const [partition, judgedPart] of byPartition) {
    const [day, hash] = [firstDayOf(partition), fingerprintPart(judgedPart, dataset.kind.everySession)];
    if (hash !== before.get(day)) hold(partition, day, hash, judgedPart);
  }
  for (const [day, hash] of before) {
    const partition = dataset.partitions.of(day);
    if (hash !== 0 && !byPartition.has(partition)) hold(partition, day, 0, emptyPart(delivery));
  }
  return changes;
}
