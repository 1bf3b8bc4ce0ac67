/** Finds the derived partitions that are stale, from the manifest alone. */

import { batches, sum } from "../base/collections.ts";
import type { Span, Window } from "../base/span.ts";
import { spanOfWindow } from "../base/span.ts";
import type { RevisionFile } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { currentDataset } from "../dataset/settings-log.ts";
import { planPartitions, unsettled } from "../ingest/find-work.ts";
import { publishersOf } from "../ingest/publish.ts";
import { listHeads } from "../store/commit.ts";
import { spanOf, WHOLE } from "../table/partitioning.ts";
import { derivedKind } from "./kinds.ts";
import { type DerivedRevision, derivedLog } from "./logs.ts";
import {
  everHeldRows,
  isStale,
  listPublished,
  partitionsOver,
  type Recipe,
  recipesOf,
  type Upstream,
} from "./recipe.ts";
import { currentNode, type DerivedDataset, type DerivedJob, openNode } from "./settings.ts";
import { standingStop } from "./stop.ts";

/** A batch fits a worker's memory, and its message fits a state machine's. */
const BATCH = { items: 500, rows: 1_500_000 };

/** An upstream dataset that is not finished. */
export interface Wait {
  dataset: string;
  /** Follows the dataset's name in a sentence. */
  reason: string;
}

export interface DerivedPlan {
  /** Where there is any, `batches` is empty. */
  waiting: Wait[];
  /** Partitions that are stale, or whose published file is not their last revision. */
  batches: string[][];
  /** Whether `tryDerived` must finish on every batch before `derive` starts on any. */
  gated: boolean;
}

/** `from` and `to` are the run's window: what it left unwritten outside them is not waited for. */
export async function planDerived(ports: Ports, job: DerivedJob & Window): Promise<DerivedPlan> {
  const node = await openNode(ports, job);
  const gated = derivedKind(node.settings).gated ?? false;
  const waiting = await unfinishedUpstream(ports, node, spanOfWindow(job));
  if (waiting.length > 0) return { waiting, batches: [], gated };

  const { stale, upstream, heads } = await survey(ports, node);
  const wanted = stale.length > 0 && (await standingStop(ports, node)) ? [] : stale;
  const building = new Set(wanted.map(({ partition }) => partition));
  const astray = node.settings.owner ? [] : await unpublished(ports, node.name, heads);
  const toPublish = astray.filter((name) => !building.has(name) && wanted.length === stale.length);
  const republish = batches(toPublish, { ...BATCH, weight: BATCH.rows }, (name) => heads.get(name)!.file?.rows ?? 0);
  return {
    waiting,
    batches: [...cut(node, wanted, upstream).map(({ partitions }) => partitions), ...republish],
    gated,
  };
}

export interface Survey {
  stale: Recipe[];
  upstream: Upstream;
  heads: Map<string, DerivedRevision>;
}

/** `supposed` stands in for the heads of some inputs, to see what a run would leave stale. */
export async function survey(ports: Ports, node: DerivedDataset, supposed?: Upstream): Promise<Survey> {
  const { settings } = node;
  const heads = new Map([...(await listHeads(ports, derivedLog(node.name)))].map(([name, { body }]) => [name, body]));
  const upstream: Upstream = new Map();
  for (const input of Object.keys(settings.inputs)) {
    upstream.set(input, supposed?.get(input) ?? (await listPublished(ports, input)));
  }
  const partitions = [...new Set([...wantedPartitions(node, upstream, ports.now()), ...heads.keys()])].sort();
  const recipes = await recipesOf(ports, node, partitions, upstream);
  const stale = recipes.filter((recipe) => isStale(node, recipe, heads.get(recipe.partition)));
  return { stale, upstream, heads };
}

function wantedPartitions({ settings }: DerivedDataset, upstream: Upstream, now: number): string[] {
  const { unit } = settings.shape.table;
  if (unit === "all") return [WHOLE];
  const held = (dataset: string): Span[] =>
    [...upstream.get(dataset)!].flatMap(([name, head]) => (name !== WHOLE && everHeldRows(head) ? [spanOf(name)] : []));
  return partitionsOver(
    unit,
    derivedKind(settings).covers?.(settings, held, now) ?? [...upstream.keys()].flatMap(held),
  );
}

/** Runs of partitions, each with the input files that it reads. One that several share counts once. */
export function cut(
  node: DerivedDataset,
  recipes: Recipe[],
  upstream: Upstream,
): { partitions: string[]; files: Set<RevisionFile> }[] {
  const kind = derivedKind(node.settings);
  const items = kind.batchPartitions?.(node.settings) ?? BATCH.items;
  const result: { partitions: string[]; files: Set<RevisionFile>; rows: number; most: number }[] = [];
  for (const { partition, reads } of recipes) {
    const files = reads.flatMap(([dataset, name]) => upstream.get(dataset)!.get(name)!.file ?? []);
    let last = result.at(-1);
    const added = (): number => sum(files, (file) => (last?.files.has(file) ? 0 : file.rows));
    if (!last || last.partitions.length === items || (added() > 0 && last.rows + added() > last.most)) {
      // Where one partition's reach fills a batch, those that add little to it would each read it all again.
      const most = Math.max(kind.batchRows ?? BATCH.rows, 1.2 * sum(files, (file) => file.rows));
      last = { partitions: [], files: new Set(), rows: 0, most };
      result.push(last);
    }
    last.rows += added();
    last.partitions.push(partition);
    for (const file of files) last.files.add(file);
  }
  return result;
}

async function unpublished(ports: Ports, dataset: string, heads: Map<string, DerivedRevision>): Promise<string[]> {
  const astray = new Set<string>();
  for (const publisher of publishersOf(ports, dataset)) {
    const shown = new Map((await ports.store.list(publisher.prefix)).map(({ key, md5 }) => [key, md5]));
    for (const [name, { file }] of heads) {
      if (shown.get(publisher.key(name)) !== (file ? publisher.md5(name, file) : undefined)) astray.add(name);
    }
  }
  return [...astray].sort();
}

/** The datasets above `node`, at any distance, that a run has yet to finish. */
export async function unfinishedUpstream(ports: Ports, node: DerivedDataset, span: Span): Promise<Wait[]> {
  const waiting: Wait[] = [];
  const above = new Set(Object.keys(node.settings.inputs));
  for (const name of above) {
    const derived = await currentNode(ports, name);
    for (const input of Object.keys(derived?.settings.inputs ?? {})) above.add(input);
    const reason = derived ? await whyStale(ports, derived) : await whyUnsettled(ports, name, span);
    if (reason) waiting.push({ dataset: name, reason });
  }
  return waiting;
}

async function whyStale(ports: Ports, node: DerivedDataset): Promise<string | undefined> {
  if ((await survey(ports, node)).stale.length === 0) return undefined;
  return (await standingStop(ports, node)) ? "could not be built" : "is not up to date";
}

async function whyUnsettled(ports: Ports, dataset: string, span: Span): Promise<string | undefined> {
  const epoch = (await currentDataset(ports, dataset))?.recorded.epoch;
  if (epoch === undefined) return "has never been run";
  if ((await unsettled(ports, { dataset, epoch })).length > 0) return "has deliveries that are not yet judged";
  const stale = await planPartitions(ports, { dataset, epoch }, span);
  return stale.length > 0 ? "has partitions that are not yet written" : undefined;
}
