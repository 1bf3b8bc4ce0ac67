/** Finds work by comparing what is there with what the manifest says, so that no run depends on an earlier one. */

import { batches } from "../base/collections.ts";
import { ALL_TIME, inSpan, overlap, type Span } from "../base/span.ts";
import { byteOrder } from "../base/text.ts";
import type { Delivery, Marks } from "../dataset/logs.ts";
import { decisionLog, deliveryLog, indexLog, NO_SESSION, revisionLog, settledLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { recentSpan } from "../dataset/sessions.ts";
import { type Job, jobFor } from "../dataset/settings-log.ts";
import type { Listed, ListingScope } from "../dataset/source.ts";
import { conditionFiles } from "../judge/conditions.ts";
import { pathFacts } from "../judge/judge.ts";
import { neighbourhood } from "../judge/neighbourhood.ts";
import { unclaimed } from "../judge/unclaimed.ts";
import { openJob, type RecordedDataset } from "../kinds/recorded.ts";
import { inputsOf, isStale, readSurroundings, rowsToWrite } from "../partition/inputs.ts";
import { listHeads } from "../store/commit.ts";
import type { Entry } from "../store/ports.ts";
import { spanOf } from "../table/partitioning.ts";
import { recordedTooEarly } from "./clock.ts";
import { deservesAnotherTry } from "./old-limits.ts";
import { findUnpublished, partitionsOf } from "./publish.ts";
import { outdatedNames } from "./rebase.ts";
import { unexaminedNames } from "./suspects.ts";

/** A batch fits a worker's memory, and its message fits a state machine's. */
export const BATCH_ITEMS = 250;
const NAMES = { items: BATCH_ITEMS, weight: 32 * 2 ** 20 };
const PARTITIONS = { items: BATCH_ITEMS, weight: 1_000_000 };

function isPast(marks: Marks): (delivery: Entry<Delivery>) => boolean {
  return ({ name, seq }) => seq > (marks.get(name)?.body.delivery ?? 0);
}

/** The last delivery of each name that has one not yet judged. */
export async function unsettled(ports: Ports, { dataset, epoch }: Job): Promise<Entry<Delivery>[]> {
  const marks = await listHeads(ports, settledLog(dataset, epoch));
  return [...(await listHeads(ports, deliveryLog(dataset))).values()].filter(isPast(marks));
}

/** Batches of the names that have a version not yet fetched, or a delivery not yet judged. */
export async function planNames(ports: Ports, job: Job, scope: ListingScope): Promise<string[][]> {
  const dataset = await openJob(ports, job);
  const { pattern, settings } = dataset;
  const [watched, conditions] = [unclaimed(settings), conditionFiles(settings)];
  const inScope = (span: Span): boolean =>
    "span" in scope ? overlap(span, scope.span) : "names" in scope || scope.days.some((day) => inSpan(day, span));
  const wants = (name: string): boolean => {
    const facts = conditions.match(name) ?? watched.match(name) ?? pathFacts(dataset, name);
    return facts !== undefined && (!facts.span || inScope(facts.span));
  };
  const source = ports.source(dataset.name, dataset.settings);
  const depth = Math.max(pattern.depth, watched.depth);
  const listNames = async (names: Set<string>, scope: ListingScope): Promise<Listed[]> =>
    names.size === 0 ? [] : source.list({ prefixes: [...names], depth, scope, wants: (name) => names.has(name) });
  const days = "days" in scope ? scope.days : undefined;
  const prefixes = [...new Set([pattern, watched, conditions].flatMap((own) => own.prefixes(days)))];
  const listed =
    "names" in scope
      ? await listNames(new Set(scope.names.filter(wants)), scope)
      : await source.list({ prefixes, depth, scope, wants });
  if (source.metered && !("names" in scope)) {
    // A run that stopped after it found a new basis left these to be asked for.
    const names = await outdatedNames(ports, job);
    listed.push(...(await listNames(new Set(names), { names })));
  }

  const marks = await listHeads(ports, settledLog(job.dataset, job.epoch));
  const deliveries = [...(await listHeads(ports, deliveryLog(job.dataset))).values()];
  const sizes = new Map(deliveries.filter(isPast(marks)).map(({ name, body }) => [name, body.size]));
  for (const { name, version, size } of listed) if (version !== marks.get(name)?.body.version) sizes.set(name, size);

  const retried = deliveries.filter((head) => deservesAnotherTry(head, marks.get(head.name)?.body) && !source.metered);
  for (const { name, body } of [...retried, ...(await recordedTooEarly(ports, dataset, source, [...marks.values()]))])
    sizes.set(name, body.size);

  // Files of one date go together, so that few batches feed each partition.
  const work = [...sizes].map(([name, size]) => ({ name, size, day: pattern.match(name)?.span?.from ?? 0 }));
  const turns = new Map(listed.map(({ name, turn }) => [name, turn]));
  const turnOf = ({ name }: { name: string }): number => turns.get(name) ?? 0;
  work.sort((a, b) => turnOf(a) - turnOf(b) || a.day - b.day || byteOrder(a.name, b.name));
  const limit = { ...NAMES, items: source.metered?.namesPerBatch ?? NAMES.items };
  return batches(work, limit, ({ size }) => size).map((batch) => batch.map(({ name }) => name));
}

/** A batch of months reads those around it too, so a longer one reads less twice. */
const DAILY_WEIGHT = 1 / 3;

/** A partition that is stale, or else whose published file is not its last revision. */
interface Unwritten {
  name: string;
  stale: boolean;
  weight: number;
}

/** After new settings or a new basis, partitions outside `span` count too, so that a dataset never mixes two. */
async function findUnwritten(ports: Ports, dataset: RecordedDataset, span: Span): Promise<Unwritten[]> {
  const { epoch } = dataset.recorded;
  const revisions = await listHeads(ports, revisionLog(dataset.name));
  const index = await listHeads(ports, indexLog(dataset.name, epoch));
  const decisions = await listHeads(ports, decisionLog(dataset.name));
  decisions.delete(NO_SESSION);
  const surroundings = await readSurroundings(ports, dataset);
  const names = [...new Set([...revisions.keys(), ...index.keys(), ...decisions.keys()])].sort();
  const heads = new Map([...revisions].map(([name, { body }]) => [name, body]));
  const unpublished = new Set(partitionsOf(await findUnpublished(ports, dataset.name, names, heads)));

  return names.flatMap((name) => {
    const head = heads.get(name);
    const superseded = head !== undefined && head.settings.epoch !== epoch;
    // A session in the span may confirm the price of one that is held just outside it.
    const caughtUp = head !== undefined && head.inputs.index === index.get(name)?.seq;
    const dates = caughtUp ? neighbourhood(spanOf(name)) : spanOf(name);
    if (!superseded && !(head && surroundings.bases?.body.version) && !overlap(dates, span)) return [];
    const inputs = inputsOf(dataset, name, index, decisions.get(name), surroundings);
    const stale = isStale(epoch, revisions.get(name), inputs);
    if (!stale && !unpublished.has(name)) return [];
    const rows = rowsToWrite(epoch, head, inputs);
    return [{ name, stale, weight: rows * (dataset.table.unit === "month" ? DAILY_WEIGHT : 1) }];
  });
}

/** Batches of the partitions within `span` that are to be written and published. */
export async function planPartitions(ports: Ports, job: Job, span: Span = ALL_TIME): Promise<string[][]> {
  const work = await findUnwritten(ports, await openJob(ports, job), span);
  return batches(work, PARTITIONS, ({ weight }) => weight).map((batch) => batch.map(({ name }) => name));
}

/** What a run or a decision has begun and not finished: the earliest of the steps that are left. */
export interface Unfinished {
  step: "validate" | "write" | "rebase" | "publish";
  /** Follows the dataset's name in a sentence. */
  reason: string;
  /** Of files or partitions. */
  names: string[];
}

export async function findUnfinished(
  ports: Ports,
  dataset: RecordedDataset,
  span: Span,
): Promise<Unfinished | undefined> {
  const namesOf = (items: { name: string }[]): string[] => items.map(({ name }) => name);
  const unjudged = namesOf(await unsettled(ports, jobFor(dataset)));
  if (unjudged.length > 0)
    return { step: "validate", reason: "has deliveries that are not yet judged", names: unjudged };
  // A scheduled run leaves the rows of a session that is still open for the next.
  const to = span.to < Infinity ? span.to : recentSpan(dataset, ports.now()).to;
  const unwritten = await findUnwritten(ports, dataset, { ...span, to });
  const stale = namesOf(unwritten.filter((partition) => partition.stale));
  if (stale.length > 0) return { step: "write", reason: "has partitions that are not yet written", names: stale };
  const moved = await unexaminedNames(ports, dataset);
  if (moved.length > 0) return { step: "rebase", reason: "has prices that may be on a new basis", names: moved };
  if (unwritten.length === 0) return undefined;
  return { step: "publish", reason: "has partitions that are not yet published", names: namesOf(unwritten) };
}
