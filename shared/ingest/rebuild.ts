/**
 * Makes `historial/` and `cuarentena/` again from `crudo/` and the manifest. A history file feeds hundreds
 * of partitions and a partition is fed by hundreds of files, so rows cross from one to the other through scratch.
 */

import { groupBy, remember } from "../base/collections.ts";
import { release } from "../base/content.ts";
import { RunError } from "../base/errors.ts";
import type { Dataset } from "../dataset/kind.ts";
import { type Revision, revisionLog } from "../dataset/logs.ts";
import { type Ports, withScratchOf } from "../dataset/ports.ts";
import { type StoredProblem, valueKey } from "../dataset/problem.ts";
import type { Holding, JudgedPart, Part } from "../dataset/provenance.ts";
import { currentParts, inSliceOrder, isRange, type SliceVersion } from "../dataset/provenance.ts";
import { SLICE_STATUS } from "../dataset/rules.ts";
import { emptyPart } from "../judge/judged.ts";
import { errorsByValue } from "../judge/quarantine.ts";
import { currentDataset, datasetAt } from "../kinds/recorded.ts";
import type { Encoded } from "../partition/file.ts";
import { encodeFile } from "../partition/file.ts";
import { gatherBlocks, loadRanges, NotAsRecorded } from "../partition/gather.ts";
import type { Replay } from "../partition/replay.ts";
import { quarantineOutliersOf } from "../partition/revise.ts";
import { readCompact } from "../partition/stored-provenance.ts";
import { readSummary } from "../partition/summary.ts";
import { getWork } from "../partition/work.ts";
import { listHeads, readPasts } from "../store/commit.ts";
import { openIntact } from "../store/doc.ts";
import { revisionKey } from "../store/keys.ts";
import type { Entry, Store } from "../store/ports.ts";
import type { Spilled } from "./rejudge.ts";
import { earlierJudge, rejudge, type Wanted } from "./rejudge.ts";
import { type RebuildOptions, type Rebuilt, restore } from "./restore.ts";

export async function remakeSourced(
  ports: Ports,
  dataset: string,
  report: Rebuilt,
  options: RebuildOptions,
): Promise<void> {
  const current = await currentDataset(ports, dataset);
  if (!current) return;
  const heads = [...(await listHeads(ports, revisionLog(dataset))).values()];
  const wanted = await findWanted(ports, dataset, heads);
  await withScratchOf(ports, async (scratch) => {
    const onProgress = (done: number, total: number): void =>
      options.onProgress?.({ dataset, stage: "reading files", done, total });
    const spilled = await rejudge({ ports, current, wanted, scratch, report, onProgress });
    for (const [done, head] of heads.entries()) {
      options.onProgress?.({ dataset, stage: "writing partitions", done, total: heads.length });
      await remake(ports, dataset, head, await poolOf(scratch.store, spilled.get(head.name)), report);
    }
  });
}

/** An entry of a partition that made objects. */
interface Step {
  entry: Entry<Revision>;
  /** What its file holds, if that is new. */
  loaded: Holding[] | undefined;
  /** Newly refused for how they compare with their neighbours. */
  outliers: SliceVersion[];
  errors: Map<string, StoredProblem[]>;
}

async function* stepsOf(ports: Ports, dataset: string, head: Entry<Revision>): AsyncIterable<Step> {
  let known = new Map<string, StoredProblem[]>();
  for (const entry of (await readPasts(ports, revisionLog(dataset), [head])).flat()) {
    const { findings } = await readSummary(ports.store, entry);
    const errors = errorsByValue(findings);
    const fresh = new Set([...errors.keys()].filter((key) => !known.has(key)));
    known = errors;
    const isRevision = entry.body.revision === entry.seq && entry.body.file !== null;
    if (!isRevision && fresh.size === 0) continue;
    const { parts, versions, loaded, ranges } = (await readCompact(ports, dataset, [entry]))[0]!;
    const current = currentParts(parts);
    const isOutlier = (version: SliceVersion): boolean =>
      version.status === SLICE_STATUS.passed && current.has(version.part) && fresh.has(valueKey(version));
    const outliers = fresh.size > 0 ? versions.filter(isOutlier) : [];
    yield { entry, loaded: isRevision ? inSliceOrder(loaded, ranges) : undefined, outliers, errors };
  }
}

async function findWanted(ports: Ports, dataset: string, heads: Entry<Revision>[]): Promise<Wanted> {
  const wanted: Wanted = new Map();
  for (const head of heads) {
    for await (const { entry, loaded = [], outliers } of stepsOf(ports, dataset, head)) {
      const byName = remember(wanted, entry.body.settings.epoch, () => new Map());
      const partsOf = (holding: Holding): Pick<Part, "name" | "seq">[] =>
        (!isRange(holding) && holding.assembly?.ingredients) || [holding.part];
      for (const { name, seq } of new Set([...loaded, ...outliers].flatMap(partsOf))) {
        const bySeq = remember(byName, name, () => new Map<number, string[]>());
        const partitions = remember(bySeq, seq, (): string[] => []);
        if (partitions.at(-1) !== head.name) partitions.push(head.name);
      }
    }
  }
  return wanted;
}

/** What the deliveries hold for one partition, by epoch, `seq` and name. */
type Pool = Map<string, JudgedPart>;

async function poolOf(scratch: Store, spilled: ReturnType<Spilled["get"]> = []): Promise<Pool> {
  const pool: Pool = new Map();
  for (const { dataset, work } of spilled) {
    const found = await getWork(scratch, dataset, work);
    if (!found) throw scratchIsGone();
    await loadRanges({ dataset, partition: "", replay: () => Promise.reject(scratchIsGone()) }, found.ranges);
    const [versions, ranges] = [groupBy(found.versions, ({ part }) => part), groupBy(found.ranges, ({ part }) => part)];
    for (const part of found.parts) {
      pool.set(`${dataset.recorded.epoch}/${part.seq}/${part.name}`, {
        part,
        versions: versions.get(part) ?? [],
        ranges: ranges.get(part) ?? [],
      });
    }
  }
  return pool;
}

function scratchIsGone(): RunError {
  return new RunError("The temporary files of this rebuild were removed or damaged. Run it again.");
}

async function remake(ports: Ports, name: string, head: Entry<Revision>, pool: Pool, report: Rebuilt): Promise<void> {
  const partition = head.name;
  for await (const { entry, loaded, outliers, errors } of stepsOf(ports, name, head)) {
    const dataset = await datasetAt(ports, name, entry.body.settings.seq);
    const replay: Replay = async (_, part) =>
      pool.get(`${dataset.recorded.epoch}/${part.seq}/${part.name}`) ?? emptyPart(part);
    const origin = { dataset, partition, replay };
    for (const own of groupBy(earlierJudge(dataset) ? [] : outliers, ({ part }) => part).values()) {
      const objects = await quarantineOutliersOf(ports, origin, own, errors).catch(unlessUnmade);
      if (Array.isArray(objects)) report.quarantine += await restore(ports.store, objects);
    }
    if (!loaded) continue;

    report.revisions++;
    const { sha256, rows } = entry.body.file!;
    const key = revisionKey(name, partition, sha256);
    const made = await encodeFile(ports, dataset, partition, rows, gatherBlocks(origin, loaded)).catch(unlessUnmade);
    if ("file" in made && made.file.sha256 === sha256) {
      report.restored += await restore(ports.store, [made.object]);
      continue;
    }
    if ("file" in made) release(made.object.bytes);
    const message = await whyUnmade(ports, dataset, key, made);
    if (message) report.faults.push({ key, message });
    else report.verified = (report.verified ?? 0) + 1;
  }
}

function unlessUnmade(error: unknown): NotAsRecorded {
  if (error instanceof NotAsRecorded) return error;
  throw error;
}

/** Undefined for a revision that an earlier release judged otherwise, as long as its file is whole. */
async function whyUnmade(
  ports: Ports,
  dataset: Dataset,
  key: string,
  made: Encoded | NotAsRecorded,
): Promise<string | undefined> {
  const maker = earlierJudge(dataset);
  if (maker && (await openIntact(ports.store, key))) return undefined;
  const why =
    "file" in made
      ? `hashes to ${made.file.sha256} when it is made again`
      : `cannot be made: crudo/ no longer gives the rows of ${made.holding.symbol} that ${made.holding.part.name} gave`;
  if (!maker) return why;
  return `${why}. barlake ${maker} judged it otherwise than this release, and can make it from a backup of before the upgrade`;
}
