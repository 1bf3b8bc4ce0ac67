import { remember } from "../base/collections.ts";
import { type Day, NO_DAY } from "../base/day.ts";
import { asWords, fingerprint, fingerprintText } from "../base/hash.ts";
import { type Delivery, deliveryLog, indexLog, type Settled, settledLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import type { JudgedPart } from "../dataset/provenance.ts";
import { isApi } from "../dataset/settings.ts";
import { emptyPart, problemsOf } from "../judge/judged.ts";
import { quarantineDelivery } from "../judge/quarantine.ts";
import { openJob, type RecordedDataset } from "../kinds/recorded.ts";
import { keepsLastDays, lastDaysAfter } from "../partition/basis/last-days.ts";
import { judgeStored } from "../partition/replay.ts";
import { Pending, putWork } from "../partition/work.ts";
import { commit, type Head, readEntries, readHeads } from "../store/commit.ts";
import { readDoc, toDoc } from "../store/doc.ts";
import { packFloats, packSteps, unpackFloats, unpackSteps } from "../store/packed.ts";
import type { Entry, StoredObject } from "../store/ports.ts";
import { spanOf } from "../table/partitioning.ts";
import type { NamesJob } from "./fetch.ts";

/** Judged rows are held in memory up to about this many, then indexed. */
const ROWS_HELD = 1_000_000;

/**
 * Judges every delivery of the names that is past its settled mark, oldest first. Each is indexed under the
 * partitions where it differs from its predecessor, and only then does the mark advance.
 */
export async function validate(ports: Ports, job: NamesJob): Promise<void> {
  for (let waiting = job.names; waiting.length > 0; ) {
    const more = new Set<string>();
    await commit(ports, settledLog(job.dataset, job.epoch), waiting, async (marks) => {
      const dataset = await openJob(ports, job);
      const deliveries = await nextDeliveries(ports, job.dataset, marks, more);
      const nothingHeld = (): Held => ({ ports, dataset, objects: [], pending: new Map(), rows: 0 });
      let held = nothingHeld();
      const settled: (Settled | undefined)[] = [];
      for (const [i, delivery] of deliveries.entries()) {
        settled.push(delivery && (await settle(held, delivery, marks[i]!.entry?.body)));
        if (held.rows < ROWS_HELD) continue;
        await index(held);
        held = nothingHeld();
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
  objects: StoredObject[];
  /** By partition. */
  pending: Map<string, Pending>;
  rows: number;
}

async function index({ ports, dataset, objects, pending }: Held): Promise<void> {
  const ranges = await putWork(ports.store, dataset, pending);
  const docs = new Map([...pending].map(([partition, { deliveries }]) => [partition, toDoc(deliveries, objects)]));
  await ports.store.put(objects);
  await commit(ports, indexLog(dataset.name, dataset.recorded.epoch), [...pending.keys()], async (heads) =>
    heads.map(({ name, entry }) => {
      const totalRows = (entry?.body.totalRows ?? 0) + pending.get(name)!.rows;
      return { deliveries: docs.get(name)!, ...ranges.get(name)!, totalRows };
    }),
  );
}

async function settle(held: Held, delivery: Entry<Delivery>, last: Settled | undefined): Promise<Settled> {
  const { ports, dataset, objects } = held;
  const { sha256, version } = delivery.body;
  const mark = { delivery: delivery.seq, version, sha256 };
  // A file that is merely touched holds what it held, but an API answers anew.
  const isNewlyTimed = last?.early && (delivery.body.writtenAt || isApi(dataset.settings));
  if (last && sha256 !== null && sha256 === last.sha256 && !isNewlyTimed) return { ...last, ...mark };

  const judged = await judgeStored(ports, dataset, delivery);
  objects.push(...quarantineDelivery(dataset, delivery, judged));
  held.rows += judged.steps.rowsIn;
  const rules = new Set(problemsOf(judged).map(({ rule }) => rule));
  const before = last?.lastDays ? await readDoc(ports.store, last.lastDays) : [];
  return {
    ...mark,
    ...(keepsLastDays(dataset.settings) && { lastDays: toDoc(lastDaysAfter(judged, before), objects) }),
    // An unreadable file says nothing of any partition, so the next is compared with the one before it.
    parts: judged.byPartition
      ? await holdChanges(held, delivery, judged.byPartition, last)
      : (last?.parts ?? { value: { days: [], hashes: "" } }),
    findings: toDoc(judged.problems, objects),
    early: rules.has("future-rows") || rules.has("unfinished-session"),
    ...(rules.has("future-rows") && { future: true }),
    steps: judged.steps,
  };
}

/** Holds the parts that differ from the last readable delivery's, and an empty one for each that it lacks. */
async function holdChanges(
  { ports, dataset, objects, pending }: Held,
  delivery: Entry<Delivery>,
  byPartition: Map<string, JudgedPart>,
  last: Settled | undefined,
): Promise<Settled["parts"]> {
  const before = new Map<string, number>();
  if (last) {
    const packed = await readDoc(ports.store, last.parts);
    const values = unpackFloats(Float64Array, packed.hashes);
    for (const [i, day] of unpackSteps(packed.days).entries()) before.set(dataset.partitions.of(day), values[i]!);
  }
  const hold = (partition: string, judgedPart: JudgedPart): void =>
    remember(pending, partition, () => new Pending()).add(judgedPart);
  const days: Day[] = [];
  const hashes: number[] = [];
  for (const [partition, judgedPart] of byPartition) {
    const hash = fingerprintPart(judgedPart, dataset.kind.everySession);
    if (hash !== before.get(partition)) hold(partition, judgedPart);
    days.push(Math.max(spanOf(partition).from, NO_DAY));
    hashes.push(hash);
  }
  for (const partition of before.keys()) {
    if (!byPartition.has(partition)) hold(partition, { part: emptyPart(delivery), versions: [] });
  }
  return toDoc({ days: packSteps(days), hashes: packFloats(Float64Array, hashes) }, objects);
}

const symbolHashes = new Map<string, number>();
const MOST_SYMBOLS_REMEMBERED = 100_000;
let scratch = new Float64Array(1024);

function fingerprintPart({ part, versions }: JudgedPart, timed: boolean): number {
  if (symbolHashes.size > MOST_SYMBOLS_REMEMBERED) symbolHashes.clear();
  const plain = part.findings.length === 0 && Object.keys(part.dropped).length === 0;
  if (scratch.length < 3 * versions.length + 2) scratch = new Float64Array(6 * versions.length);
  let length = 0;
  scratch[length++] = part.read;
  scratch[length++] = plain ? 0 : fingerprintText(JSON.stringify([part.dropped, part.findings]));
  let last: string | undefined;
  for (const { symbol, session, hash } of versions) {
    if (symbol !== last)
      scratch[length++] = symbolHashes.get(symbol) ?? remember(symbolHashes, symbol, () => fingerprintText(symbol));
    scratch[length++] = hash;
    // The hash of rows that have no time says nothing of their date.
    if (!timed) scratch[length++] = session;
    last = symbol;
  }
  return fingerprint([asWords(scratch)], 0, length);
}
