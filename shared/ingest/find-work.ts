/** Finds work by comparing what is there with what the manifest says, so that no run depends on an earlier one. */

import { batches } from "../base/collections.ts";
import type { Span } from "../base/span.ts";
import { ALL_TIME, overlap } from "../base/span.ts";
import { byteOrder } from "../base/text.ts";
import {
  type Delivery,
  decisionLog,
  deliveryLog,
  indexLog,
  NO_SESSION,
  revisionLog,
  type Settled,
  settledLog,
} from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { type Job, openJob } from "../dataset/settings-log.ts";
import type { ListingScope } from "../dataset/source.ts";
import { pathFacts } from "../judge/judge.ts";
import { neighbourhood } from "../judge/prices/neighbours.ts";
import { inputsOf, isStale, readSurroundings } from "../partition/inputs.ts";
import { listHeads } from "../store/commit.ts";
import type { Entry } from "../store/ports.ts";
import { spanOf } from "../table/partitioning.ts";
import { publishersOf } from "./publish.ts";
import { outdatedNames } from "./rebase.ts";

/** A batch fits a worker's memory, and its message fits a state machine's. */
export const BATCH_ITEMS = 250;
const NAMES = { items: BATCH_ITEMS, weight: 32 * 2 ** 20 };
const PARTITIONS = { items: BATCH_ITEMS, weight: 1_000_000 };

/** The last delivery of each name that has one not yet judged. */
export async function unsettled(
  ports: Ports,
  { dataset, epoch }: Job,
  marks?: Map<string, Entry<Settled>>,
): Promise<Entry<Delivery>[]> {
  const judged = marks ?? (await listHeads(ports, settledLog(dataset, epoch)));
  const deliveries = [...(await listHeads(ports, deliveryLog(dataset))).values()];
  return deliveries.filter(({ name, seq }) => seq > (judged.get(name)?.body.delivery ?? 0));
}

/** Batches of the names that have a version not yet fetched, or a delivery not yet judged. */
export async function planNames(ports: Ports, job: Job, scope: ListingScope): Promise<string[][]> {
  const dataset = await openJob(ports, job);
  const { pattern } = dataset;
  const inScope = (span: Span): boolean =>
    "span" in scope
      ? overlap(span, scope.span)
      : "names" in scope || scope.days.some((day) => day >= span.from && day <= span.to);
  const wants = (name: string): boolean => {
    const facts = pathFacts(dataset, name);
    return facts !== undefined && (!facts.span || inScope(facts.span));
  };
  const source = ports.source(dataset.name, dataset.settings);
  const named = "names" in scope ? new Set(scope.names.filter(wants)) : undefined;
  const prefixes = named ? [...named] : pattern.prefixes("days" in scope ? scope.days : undefined);
  const listed = await source.list({
    prefixes,
    depth: pattern.depth,
    scope,
    wants: named ? (name) => named.has(name) : wants,
  });

  // A run that stopped after it found a new basis left these to be asked for.
  const outdated = source.metered && !named ? new Set(await outdatedNames(ports, job)) : undefined;
  if (outdated?.size) {
    const names = [...outdated];
    listed.push(
      ...(await source.list({
        prefixes: names,
        depth: pattern.depth,
        scope: { names },
        wants: (name) => outdated.has(name),
      })),
    );
  }

  const marks = await listHeads(ports, settledLog(job.dataset, job.epoch));
  const sizes = new Map((await unsettled(ports, job, marks)).map(({ name, body }) => [name, body.size]));
  for (const { name, version, size } of listed) if (version !== marks.get(name)?.body.version) sizes.set(name, size);

  // Files of one date go together, so that few batches feed each partition.
  const work = [...sizes].map(([name, size]) => ({ name, size, day: pattern.match(name)?.span?.from ?? 0 }));
  const turns = new Map(listed.map(({ name, turn }) => [name, turn]));
  const turnOf = ({ name }: { name: string }): number => turns.get(name) ?? 0;
  work.sort((a, b) => turnOf(a) - turnOf(b) || a.day - b.day || byteOrder(a.name, b.name));
  const limit = { ...NAMES, items: source.metered?.namesPerBatch ?? NAMES.items };
  return batches(work, limit, ({ size }) => size).map((batch) => batch.map(({ name }) => name));
}

/** A daily row has a version of its own, which takes more memory than the row. */
const DAILY_WEIGHT = 4;

/**
 * Batches of the partitions that are stale, or whose published file is not their last revision.
 * After new settings or a new basis they are taken wherever they lie, so that a dataset never mixes two.
 */
export async function planPartitions(ports: Ports, job: Job, span: Span = ALL_TIME): Promise<string[][]> {
  const dataset = await openJob(ports, job);
  const revisions = await listHeads(ports, revisionLog(job.dataset));
  const index = await listHeads(ports, indexLog(job.dataset, job.epoch));
  const decisions = await listHeads(ports, decisionLog(job.dataset));
  decisions.delete(NO_SESSION);
  const surroundings = await readSurroundings(ports, dataset);
  const names = [...new Set([...revisions.keys(), ...index.keys(), ...decisions.keys()])].sort();
  const publishers = publishersOf(ports, job.dataset);
  const shown = await Promise.all(publishers.map((publisher) => ports.store.md5s(names.map(publisher.key))));

  const work = names.flatMap((name, at) => {
    const head = revisions.get(name);
    const file = head?.body.file;
    const superseded = head !== undefined && head.body.settings.epoch !== job.epoch;
    // A session in the span may confirm the price of one that is held just outside it.
    const caughtUp = head !== undefined && head.body.inputs.index === index.get(name)?.seq;
    const reach = caughtUp ? neighbourhood(spanOf(name)) : spanOf(name);
    if (!superseded && !(head && surroundings.bases?.body.version) && !overlap(reach, span)) return [];
    const inputs = inputsOf(dataset, name, index, decisions.get(name), surroundings);
    const published = publishers.every(
      (publisher, i) => shown[i]![at] === (file ? publisher.md5(name, file) : undefined),
    );
    if (published && !isStale(dataset, head, inputs)) return [];
    const rows = (file?.rows ?? 0) + inputs.totalRows - (head && !superseded ? head.body.inputs.totalRows : 0);
    return [{ name, weight: rows * (dataset.daily ? DAILY_WEIGHT : 1) }];
  });
  return batches(work, PARTITIONS, ({ weight }) => weight).map((batch) => batch.map(({ name }) => name));
}
