import pMap from "p-map";
import { batches } from "../base/collections.ts";
import { HELD } from "../base/limits.ts";
import { decisionLog, indexLog, type Revision, revisionLog, settledLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { newestParts } from "../dataset/provenance.ts";
import type { Job } from "../dataset/settings-log.ts";
import { openJob, type RecordedDataset } from "../kinds/recorded.ts";
import { heldBy } from "../partition/basis/holds.ts";
import { outdatedBy, readHolds, readRebases } from "../partition/basis/state.ts";
import { readDecisionsInForce } from "../partition/decided.ts";
import type { CaughtUp } from "../partition/inputs.ts";
import { catchUp, inputsOf, isStale, neighboursOf, readSurroundings, rowsToWrite } from "../partition/inputs.ts";
import { replayer } from "../partition/replay.ts";
import { type Draft, revise, type WriteContext } from "../partition/revise.ts";
import { sentAround } from "../partition/sent-around.ts";
import { readCompact } from "../partition/stored-provenance.ts";
import { readUpstreamRows } from "../partition/upstream.ts";
import { commit, type Head, readHeads } from "../store/commit.ts";
import { READS_IN_FLIGHT } from "../store/doc.ts";
import type { Entry } from "../store/ports.ts";

/** A batch of a dataset's partitions: the message of write and of publish. */
export interface PartitionsJob extends Job {
  partitions: string[];
  /** Names the run, so that it can later tell which sessions it changed. */
  run: string;
}

/** Appends an entry to each partition whose inputs have moved, with a new file in `historial/` if its rows changed. */
export async function write(ports: Ports, job: PartitionsJob): Promise<void> {
  await commit(ports, revisionLog(job.dataset), job.partitions, async (heads) => {
    const revisions = await reviseStale(ports, await openJob(ports, job), heads, job.run);
    // The entry is appended even if no value changed. Otherwise a slow worker holding B would win after A, B, A.
    return heads.map(({ name }) => revisions.get(name));
  });
}

async function reviseStale(
  ports: Ports,
  dataset: RecordedDataset,
  heads: Head<Revision>[],
  run: string,
): Promise<Map<string, Revision>> {
  const { epoch } = dataset.recorded;
  const ready = await pMap(heads, ({ entry }) => isRejudged(ports, dataset, entry), { concurrency: READS_IN_FLIGHT });
  const names = heads.map(({ name }) => name);
  const near = (partitions: string[]): string[] =>
    [...new Set(partitions.flatMap((name) => neighboursOf(dataset, name)).concat(partitions))].sort();
  const allNames = near(names);
  const known = new Map(heads.map(({ name, entry }) => [name, entry]));
  const nearby = allNames.filter((name) => !known.has(name));
  for (const [i, head] of (await readHeads(ports, revisionLog(dataset.name), nearby)).entries())
    known.set(nearby[i]!, head);
  const indexHeads = await readHeads(ports, indexLog(dataset.name, epoch), allNames);
  const index = new Map(allNames.map((name, i) => [name, indexHeads[i]]));
  const decisions = await readHeads(ports, decisionLog(dataset.name), names);
  const surroundings = await readSurroundings(ports, dataset);

  const stale = heads.flatMap(({ name: partition, entry: head }, i) => {
    const inputs = inputsOf(dataset, partition, index, decisions[i], surroundings);
    return ready[i] && isStale(epoch, head, inputs) ? [{ partition, head, inputs }] : [];
  });
  const revisions = new Map<string, Revision>();
  if (stale.length === 0) return revisions;

  const needed = stale.length === names.length ? allNames : near(stale.map(({ partition }) => partition));
  const replay = replayer(ports, dataset, needed);
  const isOutdated = outdatedBy(await readRebases(ports, surroundings.bases));
  const isHeld = heldBy(dataset, await readHolds(ports, surroundings.bases));
  const decided = stale.map(({ partition, inputs }) => ({ name: partition, upTo: inputs.decisions }));
  const inForce = await readDecisionsInForce(ports, dataset.name, decided);
  const drafts = stale.map((found, i) => ({ ...found, inForce: inForce[i]! }));

  /** The partitions in reach of the present group, in date order. The next group takes over those that it shares. */
  let inReach = new Map<string, CaughtUp>();
  async function prepare(group: typeof drafts): Promise<{ context: WriteContext; ready: Draft[] }> {
    const own = group.map(({ partition }) => partition);
    const wanted = group.length === stale.length ? needed : near(own);
    const lacking = wanted.filter((name) => !inReach.has(name)).map((name) => ({ name, head: known.get(name) }));
    const more = await catchUp(ports, dataset, lacking, index, { replay, isOutdated, isHeld });
    inReach = new Map(wanted.map((name) => [name, inReach.get(name) ?? more.get(name)!]));
    const comparison = await dataset.kind.compare?.(dataset, {
      provenances: new Map([...inReach].map(([name, { provenance }]) => [name, provenance])),
      near: (partition) => neighboursOf(dataset, partition),
      readInputs: (columns) => readUpstreamRows(ports, surroundings.upstream, own, columns),
      sentAround: sentAround(ports, dataset.name, replay),
    });
    const ready = group.map((draft) => ({ ...draft, ...inReach.get(draft.partition)! }));
    return { context: { ports, dataset, run, replay, comparison, objects: [] }, ready };
  }
  async function reviseGroup({ context, ready }: Awaited<ReturnType<typeof prepare>>): Promise<void> {
    const one = async (draft: Draft): Promise<unknown> => revisions.set(draft.partition, await revise(context, draft));
    await pMap(ready, one, { concurrency: ports.openEncoder ? 64 : 4 });
    await ports.store.put(context.objects);
  }
  // Rows of a month stay in memory while they are in reach. Those of a day are streamed.
  const weigh = ({ head, inputs }: (typeof drafts)[number]): number =>
    dataset.table.unit === "month" ? rowsToWrite(epoch, head?.body, inputs) : 0;
  await overlapped(batches(drafts, { items: Infinity, weight: 2 * HELD.blockRows }, weigh), prepare, reviseGroup);
  return revisions;
}

/**
 * Under new settings a partition starts again from nothing, so it must wait until every delivery that it held
 * has been judged again. Ask before reading the index: a name is indexed before it is marked as settled.
 */
async function isRejudged(
  ports: Ports,
  { name, recorded }: RecordedDataset,
  head: Entry<Revision> | undefined,
): Promise<boolean> {
  if (!head || head.body.settings.epoch === recorded.epoch) return true;
  const [before] = await readCompact(ports, name, [head]);
  const newest = newestParts(before!.parts);
  const marks = await readHeads(ports, settledLog(name, recorded.epoch), [...newest.keys()]);
  return [...newest.values()].every(({ seq }, i) => (marks[i]?.body.delivery ?? 0) >= seq);
}

/** Prepares each item in turn while the one before is being finished, on other threads or by the disk. */
async function overlapped<T, U>(
  items: T[],
  prepare: (item: T) => Promise<U>,
  finish: (prepared: U) => Promise<void>,
): Promise<void> {
  const finishing: Promise<void>[] = [];
  try {
    for (const item of items) {
      finishing.push(finish(await prepare(item)));
      finishing.at(-1)!.catch(() => {}); // it is thrown in its turn
      await finishing.at(-2);
    }
    await finishing.at(-1);
  } finally {
    await Promise.allSettled(finishing);
  }
}
