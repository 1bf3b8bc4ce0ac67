/**
 * Makes `historial/` and `cuarentena/` again from `crudo/` and the manifest. A history file feeds hundreds
 * of partitions and a partition is fed by hundreds of files, so rows cross from one to the other through scratch.
 */

import { groupBy, remember } from "../base/collections.ts";
import { RunError } from "../base/errors.ts";
import { type Revision, revisionLog } from "../dataset/logs.ts";
import { type Ports, withScratchOf } from "../dataset/ports.ts";
import { type StoredProblem, valueKey } from "../dataset/problem.ts";
import { changesBetween, currentParts, type SliceVersion } from "../dataset/provenance.ts";
import { SLICE_STATUS } from "../dataset/rules.ts";
import { errorsByValue, quarantineVersions } from "../judge/quarantine.ts";
import { currentDataset, datasetAt } from "../kinds/recorded.ts";
import { encodeFile } from "../partition/file.ts";
import { readProvenance } from "../partition/inputs.ts";
import { gatherRows } from "../partition/replay.ts";
import { getWork, type Ranges } from "../partition/work.ts";
import { listHeads, readPasts } from "../store/commit.ts";
import { readDoc } from "../store/doc.ts";
import { revisionKey } from "../store/keys.ts";
import type { Entry, Store } from "../store/ports.ts";
import type { Rows } from "../table/rows.ts";
import { rejudge, type Wanted } from "./rejudge.ts";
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
  await withScratchOf(ports, async ({ store: scratch }) => {
    const onProgress = (done: number, total: number): void =>
      options.onProgress?.({ dataset, stage: "reading files", done, total });
    const spilled = await rejudge({ ports, current, wanted, scratch, report, onProgress });
    for (const [done, head] of heads.entries()) {
      options.onProgress?.({ dataset, stage: "writing partitions", done, total: heads.length });
      await remake(ports, dataset, head, await poolOf(scratch, spilled.get(head.name)), report);
    }
  });
}

/** An entry of a partition that made objects. */
interface Step {
  entry: Entry<Revision>;
  /** The versions of its file, if that is new. */
  loaded: SliceVersion[] | undefined;
  /** Newly refused for how they compare with their neighbours. */
  outliers: SliceVersion[];
  errors: Map<string, StoredProblem[]>;
}

async function* stepsOf(ports: Ports, dataset: string, head: Entry<Revision>): AsyncIterable<Step> {
  let known = new Map<string, StoredProblem[]>();
  for (const entry of (await readPasts(ports, revisionLog(dataset), [head])).flat()) {
    const { findings } = await readDoc(ports.store, entry.body.summary);
    const errors = errorsByValue(findings);
    const fresh = new Set([...errors.keys()].filter((key) => !known.has(key)));
    known = errors;
    const isRevision = entry.body.revision === entry.seq && entry.body.file !== null;
    if (!isRevision && fresh.size === 0) continue;
    const { parts, versions, loaded } = await readProvenance(ports, dataset, entry);
    const current = currentParts(parts);
    const isOutlier = (version: SliceVersion): boolean =>
      version.status === SLICE_STATUS.passed && current.has(version.part) && fresh.has(valueKey(version));
    const outliers = fresh.size > 0 ? versions.filter(isOutlier) : [];
    yield { entry, loaded: isRevision ? loaded : undefined, outliers, errors };
  }
}

/** Values are taken from the delivery that first gave them, so a history sent every night is not copied every night. */
async function findWanted(ports: Ports, dataset: string, heads: Entry<Revision>[]): Promise<Wanted> {
  const wanted: Wanted = new Map();
  for (const head of heads) {
    let before: SliceVersion[] = [];
    for await (const { entry, loaded = before, outliers } of stepsOf(ports, dataset, head)) {
      const arrived = changesBetween(before, loaded).flatMap(({ after }) => after ?? []);
      const byName = remember(wanted, entry.body.settings.epoch, () => new Map());
      for (const { name, seq } of new Set([...arrived, ...outliers].map(({ part }) => part))) {
        const bySeq = remember(byName, name, () => new Map<number, string[]>());
        const partitions = remember(bySeq, seq, (): string[] => []);
        if (partitions.at(-1) !== head.name) partitions.push(head.name);
      }
      before = loaded;
    }
  }
  return wanted;
}

/** Rows in scratch, by symbol and by the fingerprint of their values. */
type Pool = Map<string, Map<number, SliceVersion>>;

async function poolOf(scratch: Store, ranges: Ranges[] = []): Promise<Pool> {
  const pool: Pool = new Map();
  for (const range of ranges) {
    for (const version of (await getWork(scratch, range))?.versions ?? []) {
      const byHash = pool.get(version.symbol) ?? remember(pool, version.symbol, () => new Map());
      if (!byHash.has(version.hash)) byHash.set(version.hash, version);
    }
  }
  return pool;
}

async function remake(ports: Ports, name: string, head: Entry<Revision>, pool: Pool, report: Rebuilt): Promise<void> {
  const partition = head.name;
  const sourceOf = ({ symbol, hash }: SliceVersion): SliceVersion | undefined => pool.get(symbol)?.get(hash);
  for await (const { entry, loaded, outliers, errors } of stepsOf(ports, name, head)) {
    const dataset = await datasetAt(ports, name, entry.body.settings.seq);
    const rowsOf = (versions: SliceVersion[]): Promise<Rows> =>
      gatherRows(dataset, partition, versions.map(sourceOf) as SliceVersion[], () => {
        throw new RunError("The temporary files of this rebuild were removed or damaged. Run it again.");
      });
    for (const versions of groupBy(outliers.filter(sourceOf), ({ part }) => part).values()) {
      const objects = quarantineVersions(dataset, versions, errors, await rowsOf(versions));
      report.quarantine += await restore(ports.store, objects);
    }
    if (!loaded) continue;

    report.revisions++;
    const { sha256 } = entry.body.file!;
    const key = revisionKey(name, partition, sha256);
    const lacking = loaded.find((version) => !sourceOf(version));
    if (lacking) {
      const message = `cannot be made: crudo/ no longer gives the rows of ${lacking.symbol} that ${lacking.part.name} gave`;
      report.faults.push({ key, message });
      continue;
    }
    const { file, object } = await encodeFile(dataset, partition, loaded, await rowsOf(loaded));
    if (file.sha256 === sha256) report.restored += await restore(ports.store, [object]);
    else report.faults.push({ key, message: `has the same rows when made again, but hashes to ${file.sha256}` });
  }
}
