/** What a derived partition is made from, and how to tell that any of it has moved. */

import { groupBy } from "../base/collections.ts";
import { canonicalJson, sha256 } from "../base/hash.ts";
import { overlap, type Span } from "../base/span.ts";
import { sessionOn } from "../calendar/grid.ts";
import { type LastDays, type Published, partitionLog, revisionLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import type { Heads } from "../ingest/revisions.ts";
import { readLastDays } from "../partition/basis/last-days.ts";
import { readSummary } from "../partition/summary.ts";
import { listBodies, listHeads, readEntries, readHeads } from "../store/commit.ts";
import { partitioning, spanOf, type Unit, WHOLE } from "../table/partitioning.ts";
import type { Reach, Read } from "./kind.ts";
import { builderOf } from "./kinds.ts";
import type { DerivedRevision } from "./logs.ts";
import type { DerivedDataset } from "./settings.ts";
import { sourcesOf } from "./settings.ts";

/** By dataset. */
export type Upstream = Map<string, Heads>;

/** All that a partition is computed from, besides its settings. */
export interface Ingredients {
  partition: string;
  reads: Read[];
  clock: unknown;
  facts?: unknown;
  lastDays?: Record<string, LastDays> | undefined;
  /** As in `DerivedRevision`. */
  carried?: string | undefined;
}

export type Recipe = Ingredients & { hash: string };

/** The partitions of `unit` that hold the dates of some finite spans, in order. */
export function partitionsOver(unit: Unit, spans: Span[]): string[] {
  const { of } = partitioning(unit);
  const names = new Set<string>();
  let day = -Infinity;
  for (const { from, to } of spans.toSorted((a, b) => a.from - b.from)) {
    for (day = Math.max(day, from); day <= to; day = spanOf(of(day)).to + 1) names.add(of(day));
  }
  return [...names];
}

function reachOf({ settings }: DerivedDataset, partition: string): Reach[] {
  const { unit } = settings.shape.table;
  // One left from settings with another unit is made from nothing, and so ends up empty.
  const fits = partition === WHOLE ? unit === "all" : partition.startsWith(unit);
  return fits ? builderOf(settings).reads(settings, spanOf(partition)) : [];
}

function hasEnds({ from, to }: Span): boolean {
  return Number.isFinite(from) && Number.isFinite(to);
}

/** The upstream heads that some partitions reach. A log is listed whole only where a reach has no end. */
async function readUpstream(ports: Ports, derived: DerivedDataset, partitions: string[]): Promise<Upstream> {
  const upstream: Upstream = new Map();
  const reaches = partitions.flatMap((partition) => reachOf(derived, partition));
  for (const [dataset, own] of groupBy(reaches, ({ dataset }) => dataset)) {
    const spans = own.map(({ span }) => span);
    if (!spans.every(hasEnds)) {
      upstream.set(dataset, await listBodies(ports, partitionLog(dataset)));
      continue;
    }
    const names = partitionsOver(derived.settings.inputs[dataset]!.unit, spans);
    const heads = await readHeads(ports, partitionLog(dataset), names);
    upstream.set(dataset, new Map(heads.flatMap((head) => (head ? [[head.name, head.body]] : []))));
  }
  return upstream;
}

/**
 * A partition that was emptied still counts as an input. If it did not, one that had no rows, then some, then none
 * again would give the first recipe again, and a slow worker that had read the rows could still commit them.
 */
export function everHeldRows(head: Published | undefined): head is Published {
  return head !== undefined && (head.file !== null || head.revision > 1);
}

/**
 * The time, but never before the open of a session whose rows are loaded. A clock that is a day behind would
 * otherwise take back yesterday's dividend from prices that already show it.
 */
async function timeFor(ports: Ports, derived: DerivedDataset): Promise<number> {
  let now = ports.now();
  for (const { name, calendar } of (await sourcesOf(ports, derived)).filter(({ kind }) => kind.everySession)) {
    const last = [...(await listHeads(ports, revisionLog(name))).values()].findLast(({ body }) => body.file);
    const newest = last && (await readSummary(ports.store, last)).sessions.findLast(({ rows }) => rows > 0);
    now = Math.max(now, (newest && sessionOn(calendar, newest.day)?.open) ?? now);
  }
  return now;
}

export async function recipesOf(
  ports: Ports,
  derived: DerivedDataset,
  partitions: string[],
  upstream: Upstream,
): Promise<Recipe[]> {
  const { settings } = derived;
  const kind = builderOf(settings);
  let lastDays: Recipe["lastDays"];
  for (const dataset of new Set(kind.undated?.(settings))) {
    lastDays = { ...lastDays, [dataset]: await readLastDays(ports, dataset) };
  }
  const now = kind.clock ? await timeFor(ports, derived) : ports.now();
  const facts = await kind.consult?.(ports, settings, partitions.map(spanOf));
  return partitions.map((partition, i) => {
    const reads = readsOf(derived, partition, upstream);
    const clock = kind.clock?.(settings, spanOf(partition), now);
    const ingredients = { partition, reads, clock, facts: facts?.[i], lastDays };
    return { ...ingredients, hash: hashOf(derived, ingredients) };
  });
}

/** Inputs are told apart by revision, not by hash, so that A, B, A appends and a slow worker holding B loses. */
function readsOf(derived: DerivedDataset, partition: string, upstream: Upstream): Read[] {
  const reads = new Map<string, Read>();
  for (const { dataset, span } of reachOf(derived, partition)) {
    const heads = upstream.get(dataset)!;
    const names = hasEnds(span)
      ? partitionsOver(derived.settings.inputs[dataset]!.unit, [span])
      : [...heads.keys()].filter((name) => overlap(spanOf(name), span)).sort();
    for (const name of names) {
      const head = heads.get(name);
      if (everHeldRows(head))
        reads.set(`${dataset}/${name}`, [dataset, name, head.revision, head.file?.sha256 ?? null]);
    }
  }
  return [...reads.values()];
}

function hashOf({ recorded }: DerivedDataset, { partition, reads, clock, facts, lastDays }: Ingredients): string {
  const made = [partition, recorded.seq, recorded.sha256, reads, canonicalJson(clock ?? null), lastDays];
  return sha256(JSON.stringify(facts === undefined ? made : [...made, facts]));
}

/** A clock that has moved, but not as far as the head's `until`, leaves a partition as it is. */
export function isStale(derived: DerivedDataset, recipe: Recipe, head?: DerivedRevision): boolean {
  const { clock, hash } = recipe;
  if (hash === head?.recipe) return false;
  if (head?.until === undefined) return true;
  const holds = (clock as number) > (head.clock as number) && (clock as number) < head.until;
  return !holds || hashOf(derived, { ...recipe, clock: head.clock }) !== head.recipe;
}

/** For `Computation.revisedAt`. An entry never changes, so a rebuild finds the same times. */
export async function revisionTimes(
  ports: Ports,
  { settings }: DerivedDataset,
  recipes: Ingredients[],
): Promise<Map<string, number>> {
  const timed = builderOf(settings).timed?.(settings);
  if (!timed) return new Map();
  const own = recipes.flatMap(({ reads }) => reads).filter(([dataset]) => dataset === timed);
  const wanted = own.map(([, name, seq]) => ({ name, seq }));
  const entries = await readEntries(ports, partitionLog(timed), wanted);
  return new Map(entries.map((entry) => [entry!.name, entry!.knownAt]));
}

export async function readRecipes(ports: Ports, derived: DerivedDataset, partitions: string[]): Promise<Recipe[]> {
  return recipesOf(ports, derived, partitions, await readUpstream(ports, derived, partitions));
}

export function hashRecipes(recipes: Recipe[]): string {
  return sha256(recipes.map(({ hash }) => hash).join());
}

export function hashReads({ reads }: Recipe): string {
  return sha256(JSON.stringify(reads));
}
