/** Tells what a vendor changed in a partition from what settings or a person did. It reads only entries, which never change. */

import type { Day } from "../../../base/day.ts";
import { overlap } from "../../../base/span.ts";
import type { Revision } from "../../../dataset/logs.ts";
import { decisionLog, partitionLog, revisionLog } from "../../../dataset/logs.ts";
import type { Ports } from "../../../dataset/ports.ts";
import type { Place } from "../../../dataset/problem.ts";
import { spotKey } from "../../../dataset/problem.ts";
import { changesBetween, type SliceVersion } from "../../../dataset/provenance.ts";
import { TOPICS } from "../../../kinds/actions/settings.ts";
import { datasetAt } from "../../../kinds/recorded.ts";
import { readProvenance } from "../../../partition/stored-provenance.ts";
import { readSummaries } from "../../../partition/summary.ts";
import { listHeads, readHistories, readPasts } from "../../../store/commit.ts";
import { readDoc, readDocs } from "../../../store/doc.ts";
import type { Entry } from "../../../store/ports.ts";
import { spanOf, WHOLE } from "../../../table/partitioning.ts";
import type { Facts } from "../../actions/judging.ts";
import { isRollsHelper } from "../../continuous/rolls.ts";
import { isVendorsHelper } from "../../golden/settings.ts";
import type { DerivedRevision } from "../../logs.ts";

export interface Cause {
  /** Deliveries came. */
  vendor: boolean;
  /** The settings changed, which may touch any row. */
  settings: boolean;
  /** What people decided about, and what an action let in or kept out. Of two vendors' golden bars, `rival` is the other. */
  decided: (Place & { rival?: string | undefined })[];
  /** The symbols of which a past split was stated, changed or decided on, where golden bars undo it. */
  restated: string[];
  /** What vendors delivered meanwhile of the bars of those symbols, and what other vendors ever did of decided ones. */
  delivered: Delivered[];
}

export type Delivered = Place & { knownAt: number };

const NONE: Cause = { vendor: false, settings: false, decided: [], restated: [], delivered: [] };

export function isVendors({ vendor, settings, decided, restated }: Cause): boolean {
  return vendor && !settings && decided.length + restated.length === 0;
}

function combined(causes: Cause[]): Cause {
  return {
    vendor: causes.some(({ vendor }) => vendor),
    settings: causes.some(({ settings }) => settings),
    decided: causes.flatMap(({ decided }) => decided),
    restated: causes.flatMap(({ restated }) => restated),
    delivered: causes.flatMap(({ delivered }) => delivered),
  };
}

type AnyEntry = Entry<Revision | DerivedRevision>;

/** Why `entry` differs from the one before it. */
export async function causeOf(
  ports: Ports,
  dataset: string,
  before: AnyEntry | undefined,
  entry: AnyEntry,
): Promise<Cause> {
  if (!before) return { ...NONE, vendor: true };
  if ("inputs" in entry.body && "inputs" in before.body)
    return ofSourced(ports, dataset, before as Entry<Revision>, entry as Entry<Revision>);
  if ("reads" in entry.body && "reads" in before.body) return ofDerived(ports, before.body, entry.body);
  return { ...NONE, settings: true };
}

async function ofSourced(ports: Ports, dataset: string, was: Entry<Revision>, is: Entry<Revision>): Promise<Cause> {
  const [before, now] = [was.body, is.body];
  const range = { name: is.name, after: before.inputs.decisions, upTo: now.inputs.decisions };
  const [decisions] = await readHistories(ports, decisionLog(dataset), [range]);
  const rulings = await readDocs(
    ports.store,
    decisions!.map(({ body }) => body.rulings),
  );
  const decided = [...rulings.flat(), ...(await turnedByActions(ports, dataset, was, is))];
  const vendor = now.inputs.index !== before.inputs.index || decided.length === 0;
  return { ...NONE, vendor, settings: now.settings.epoch !== before.settings.epoch, decided };
}

/** The slices that became a spike, or ceased to be one, while an action of their own symbol and date changed. */
async function turnedByActions(
  ports: Ports,
  dataset: string,
  was: Entry<Revision>,
  is: Entry<Revision>,
): Promise<Place[]> {
  if (JSON.stringify(was.body.summary) === JSON.stringify(is.body.summary)) return [];
  const [before, now] = (await readSummaries(ports.store, [was, is])).map(({ findings }) =>
    findings.filter(({ rule }) => rule === "price-spike"),
  );
  const lacking = (own: Place[], other: Place[]): Place[] =>
    own.filter((a) => !other.some((b) => spotKey(a) === spotKey(b)));
  const turned = [...lacking(before!, now!), ...lacking(now!, before!)];
  if (turned.length === 0) return [];

  const changed = new Set<string>();
  for (const input of (await datasetAt(ports, dataset, is.body.settings.seq)).inputs) {
    const heads = [...(await listHeads(ports, revisionLog(input))).values()];
    const near = heads.filter(({ name }) => overlap(spanOf(name), spanOf(is.name)));
    for (const entries of await readPasts(ports, revisionLog(input), near)) {
      const between = entries.filter(({ knownAt }) => knownAt >= was.knownAt && knownAt <= is.knownAt);
      for (const entry of between)
        for (const slice of await changedSlices(ports, input, entries[entry.seq - 2], entry))
          changed.add(spotKey(slice));
    }
  }
  return turned.filter((place) => changed.has(spotKey(place)));
}

async function changedSlices(
  ports: Ports,
  dataset: string,
  was: Entry<Revision> | undefined,
  is: Entry<Revision>,
): Promise<SliceVersion[]> {
  const [old, next] = await Promise.all([was, is].map((own) => readProvenance(ports, dataset, own)));
  return changesBetween(old!.loaded, next!.loaded).map(({ before, after }) => (before ?? after)!);
}

/** An entry that made a revision of an input, and the one before it. */
interface Move<Body> {
  dataset: string;
  was: Entry<Body> | undefined;
  is: Entry<Body>;
}

/** The revisions that came between two builds, of the inputs that are `wanted`. */
async function movesBetween<Body extends AnyEntry["body"]>(
  ports: Ports,
  before: DerivedRevision | undefined,
  now: DerivedRevision,
  wanted: (dataset: string, partition: string) => boolean,
): Promise<Move<Body>[]> {
  const [is, was = []] = await readDocs(ports.store, before ? [now.reads, before.reads] : [now.reads]);
  const revisions = new Map(was.map(([dataset, name, revision]) => [`${dataset}/${name}`, revision]));
  const moves: Move<Body>[] = [];
  for (const [dataset, name, upTo] of is!) {
    const last = revisions.get(`${dataset}/${name}`) ?? 0;
    if (last >= upTo || !wanted(dataset, name)) continue;
    const entries = (await entriesOf(ports, dataset, name, Math.max(0, last - 1), upTo)) as Entry<Body>[];
    for (const [i, entry] of entries.entries())
      if (entry.seq > last && entry.body.revision === entry.seq)
        moves.push({ dataset, was: entries[i - 1], is: entry });
  }
  return moves;
}

/** The `wanted` slices that deliveries changed between two builds, or up to one, in all inputs `but` one. */
async function deliveredBetween(
  ports: Ports,
  before: DerivedRevision | undefined,
  now: DerivedRevision,
  wanted: (slice: Place) => boolean,
  but?: string,
): Promise<Delivered[]> {
  const found: Delivered[][] = [];
  const moves = await movesBetween(ports, before, now, (dataset, name) => name !== WHOLE && dataset !== but);
  for (const { dataset, was, is } of moves) {
    if ("reads" in is.body) {
      found.push(await deliveredBetween(ports, was?.body as DerivedRevision | undefined, is.body, wanted));
      continue;
    }
    const [old, next] = [was as Entry<Revision> | undefined, is as Entry<Revision>];
    if (old?.body.inputs.index === next.body.inputs.index) continue;
    const slices = (await changedSlices(ports, dataset, old, next)).filter(wanted);
    found.push(slices.map(({ symbol, session }) => ({ symbol, session, knownAt: is.knownAt })));
  }
  return found.flat();
}

async function ofDerived(ports: Ports, before: DerivedRevision, now: DerivedRevision): Promise<Cause> {
  if (now.settings.sha256 !== before.settings.sha256) return { ...NONE, settings: true };
  // Any other input with no dates holds an adjustment or listings, which apply to all rows.
  const isWanted = (dataset: string, name: string): boolean =>
    name !== WHOLE || isRollsHelper(dataset) || isVendorsHelper(dataset, "factors");
  const causes: Cause[] = [];
  for (const move of await movesBetween(ports, before, now, isWanted)) {
    const { dataset, was, is } = move;
    const own = isVendorsHelper(dataset, "factors")
      ? ofSplits(ports, move as Move<DerivedRevision>)
      : causeOf(ports, dataset, was, is);
    causes.push(await withRivals(ports, now, dataset, await own));
  }
  const restated = new Set(causes.flatMap((own) => own.restated));
  if (restated.size === 0) return combined(causes);
  const delivered = await deliveredBetween(ports, before, now, ({ symbol }) => restated.has(symbol!));
  return combined([...causes, { ...NONE, delivered }]);
}

/** A decision on one vendor's bar does not bring forward what another vendor did to its own. */
async function withRivals(ports: Ports, now: DerivedRevision, vendor: string, cause: Cause): Promise<Cause> {
  if (cause.decided.length === 0) return cause;
  const reads = (await readDoc(ports.store, now.reads)).filter(([own, name]) => own !== vendor && name !== WHOLE);
  const rivals = [...new Set(reads.map(([own]) => own))];
  const spots = new Set(cause.decided.map(spotKey));
  const isDecided = ({ symbol, session }: Place): boolean =>
    [symbol, null].some((symbol) => [session, null].some((day) => spots.has(spotKey({ symbol, session: day }))));
  return {
    ...cause,
    decided: cause.decided.map((place) => ({ ...place, rival: rivals.length === 1 ? rivals[0] : undefined })),
    delivered: [...cause.delivered, ...(await deliveredBetween(ports, undefined, now, isDecided, vendor))],
  };
}

/**
 * Why the factors that undo a vendor's splits changed, or the verdicts behind them. Unless it is for settings or a split
 * of the past, a new session or a correction of some vendor's bars has turned them, and earlier nights keep their own.
 */
async function ofSplits(ports: Ports, { dataset, was, is }: Move<DerivedRevision>): Promise<Cause> {
  if (!was) return { ...NONE, vendor: true };
  if (was.body.settings.sha256 !== is.body.settings.sha256) return { ...NONE, settings: true };
  if (isVendorsHelper(dataset, "judged")) return { ...NONE, restated: await restatedSplits(ports, was.body, is.body) };
  const moves = await movesBetween<DerivedRevision>(ports, was.body, is.body, (own) => isVendorsHelper(own, "judged"));
  return { ...combined(await Promise.all(moves.map((move) => ofSplits(ports, move)))), vendor: true };
}

/** The symbols of the splits that were past at one judging, and are stated or decided on otherwise at the next. */
async function restatedSplits(ports: Ports, before: DerivedRevision, now: DerivedRevision): Promise<string[]> {
  type Said = Place & { topic?: number };
  const [was, is] = await Promise.all(
    [before, now].map(async ({ facts }) => {
      const { rulings = [], remarks = [] } = (facts ? await readDoc(ports.store, facts) : {}) as Partial<Facts>;
      return new Map<string, Said>([...rulings, ...remarks].map((own) => [JSON.stringify(own), own]));
    }),
  );
  const changed = [...was!, ...is!].flatMap(([key, own]) => (was!.has(key) && is!.has(key) ? [] : [own]));
  for (const move of await movesBetween<Revision>(ports, before, now, (own) => !isVendorsHelper(own, "marks")))
    changed.push(...(await changedSlices(ports, move.dataset, move.was, move.is)));
  const isPastSplit = ({ session, topic }: Said): boolean =>
    session! <= (before.clock as Day) && (topic === undefined || TOPICS[topic] === "split");
  return changed.filter(isPastSplit).map(({ symbol }) => symbol!);
}

export async function entriesOf(
  ports: Ports,
  dataset: string,
  name: string,
  after: number,
  upTo: number,
): Promise<AnyEntry[]> {
  return (await readHistories(ports, partitionLog(dataset), [{ name, after, upTo }]))[0] as AnyEntry[];
}
