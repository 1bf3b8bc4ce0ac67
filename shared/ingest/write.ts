import pMap from "p-map";
import { decisionLog, indexLog, type Revision, revisionLog, settledLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { newestParts, type Provenance } from "../dataset/provenance.ts";
import type { Job } from "../dataset/settings-log.ts";
import { openJob, type RecordedDataset } from "../kinds/recorded.ts";
import { flagOutdated } from "../partition/basis/shifts.ts";
import { outdatedBy, readRebases } from "../partition/basis/state.ts";
import { readDecisionsInForce } from "../partition/decided.ts";
import { catchUp, inputsOf, isStale, neighboursOf, readProvenance, readSurroundings } from "../partition/inputs.ts";
import { replayer } from "../partition/replay.ts";
import { revise, type WriteContext } from "../partition/revise.ts";
import { readUpstreamRows } from "../partition/upstream.ts";
import { commit, type Head, readHeads } from "../store/commit.ts";
import { READS_IN_FLIGHT } from "../store/doc.ts";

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
  const open = async ({ name, entry }: Head<Revision>) => {
    const provenance = await readProvenance(ports, dataset.name, entry);
    const ready = !entry || entry.body.settings.epoch === epoch || (await isRejudged(ports, dataset, provenance));
    return { name, head: entry, provenance, ready };
  };
  const own = await pMap(heads, open, { concurrency: READS_IN_FLIGHT });
  const names = own.map(({ name }) => name);

  const wanted = new Set(names);
  const nearby = [...new Set(names.flatMap((name) => neighboursOf(dataset, name)))].filter((name) => !wanted.has(name));
  const nearbyHeads = await readHeads(ports, revisionLog(dataset.name), nearby);
  const neighbours = nearby.map((name, i) => ({ name, head: nearbyHeads[i] }));
  const all = [...own, ...neighbours].sort((a, b) => (a.name < b.name ? -1 : 1));
  const allNames = all.map(({ name }) => name);
  const indexHeads = await readHeads(ports, indexLog(dataset.name, epoch), allNames);
  const index = new Map(allNames.map((name, i) => [name, indexHeads[i]]));
  const decisions = await readHeads(ports, decisionLog(dataset.name), names);
  const surroundings = await readSurroundings(ports, dataset);

  const stale = own.flatMap(({ name: partition, head, provenance: before, ready }, i) => {
    const inputs = inputsOf(dataset, partition, index, decisions[i], surroundings);
    return ready && isStale(epoch, head, inputs) ? [{ partition, head, before, inputs }] : [];
  });
  const revisions = new Map<string, Revision>();
  if (stale.length === 0) return revisions;

  const replay = replayer(ports, dataset, allNames);
  const provenances = await catchUp(ports, dataset, all, index, replay);
  const isOutdated = outdatedBy(await readRebases(ports, surroundings.bases));
  if (isOutdated)
    for (const [name, provenance] of provenances) provenances.set(name, flagOutdated(provenance, isOutdated));
  const decided = stale.map(({ partition, inputs }) => ({ name: partition, upTo: inputs.decisions }));
  const inForce = await readDecisionsInForce(ports, dataset.name, decided);
  const comparison = await dataset.kind.compare?.(dataset, {
    provenances,
    near: (partition) => neighboursOf(dataset, partition),
    readInputs: (columns) => readUpstreamRows(ports, surroundings.upstream, names, columns),
  });
  const context: WriteContext = { ports, dataset, run, replay, comparison, objects: [] };
  const reviseOne = async (found: (typeof stale)[number], i: number): Promise<void> => {
    const draft = { ...found, provenance: provenances.get(found.partition)!, inForce: inForce[i]! };
    revisions.set(draft.partition, await revise(context, draft));
  };
  await pMap(stale, reviseOne, { concurrency: ports.toParquet ? 64 : 4 });
  await ports.store.put(context.objects);
  return revisions;
}

/**
 * Under new settings a partition starts again from nothing, so it must wait until every delivery that it held
 * has been judged again. Ask before reading the index: a name is indexed before it is marked as settled.
 */
async function isRejudged(ports: Ports, { name, recorded }: RecordedDataset, before: Provenance): Promise<boolean> {
  const newest = newestParts(before.parts);
  const marks = await readHeads(ports, settledLog(name, recorded.epoch), [...newest.keys()]);
  return [...newest.values()].every(({ seq }, i) => (marks[i]?.body.delivery ?? 0) >= seq);
}
