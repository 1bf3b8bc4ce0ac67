/** Tells what a vendor changed in a partition from what settings or a person did. It reads only entries, which never change. */

import { overlap } from "../../../base/span.ts";
import type { Revision } from "../../../dataset/logs.ts";
import { decisionLog, partitionLog, revisionLog } from "../../../dataset/logs.ts";
import type { Ports } from "../../../dataset/ports.ts";
import type { Place } from "../../../dataset/problem.ts";
import { spotKey } from "../../../dataset/problem.ts";
import { changesBetween } from "../../../dataset/provenance.ts";
import { datasetAt } from "../../../kinds/recorded.ts";
import { readProvenance } from "../../../partition/stored-provenance.ts";
import { readSummaries } from "../../../partition/summary.ts";
import { listHeads, readHistories, readPasts } from "../../../store/commit.ts";
import { readDocs } from "../../../store/doc.ts";
import type { Entry } from "../../../store/ports.ts";
import { spanOf, WHOLE } from "../../../table/partitioning.ts";
import { isRollsHelper } from "../../continuous/rolls.ts";
import type { DerivedRevision } from "../../logs.ts";

export interface Cause {
  /** Deliveries came. */
  vendor: boolean;
  /** The settings changed, which may touch any row. */
  settings: boolean;
  /** What people decided about, and what an action let in or kept out. */
  decided: Place[];
}

type AnyEntry = Entry<Revision | DerivedRevision>;

/** Why `entry` differs from the one before it. */
export async function causeOf(
  ports: Ports,
  dataset: string,
  before: AnyEntry | undefined,
  entry: AnyEntry,
): Promise<Cause> {
  if (!before) return { vendor: true, settings: false, decided: [] };
  if ("inputs" in entry.body && "inputs" in before.body)
    return ofSourced(ports, dataset, before as Entry<Revision>, entry as Entry<Revision>);
  if ("reads" in entry.body && "reads" in before.body) return ofDerived(ports, before.body, entry.body);
  return { vendor: false, settings: true, decided: [] };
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
  return { vendor, settings: now.settings.epoch !== before.settings.epoch, decided };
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
      for (const entry of between) {
        const [old, next] = await Promise.all(
          [entries[entry.seq - 2], entry].map((own) => readProvenance(ports, input, own)),
        );
        for (const change of changesBetween(old!.loaded, next!.loaded))
          changed.add(spotKey((change.before ?? change.after)!));
      }
    }
  }
  return turned.filter((place) => changed.has(spotKey(place)));
}

async function ofDerived(ports: Ports, before: DerivedRevision, now: DerivedRevision): Promise<Cause> {
  const cause: Cause = { vendor: false, settings: now.settings.sha256 !== before.settings.sha256, decided: [] };
  const [was, is] = await readDocs(ports.store, [before.reads, now.reads]);
  const revisions = new Map(was!.map(([dataset, name, revision]) => [`${dataset}/${name}`, revision]));
  // An input with no dates holds factors or listings, which apply to all rows.
  const dated = is!.filter(([dataset, name]) => name !== WHOLE || isRollsHelper(dataset));
  for (const [dataset, name, upTo] of cause.settings ? [] : dated) {
    const last = revisions.get(`${dataset}/${name}`) ?? 0;
    if (last >= upTo) continue;
    const entries = await entriesOf(ports, dataset, name, Math.max(0, last - 1), upTo);
    for (const [i, entry] of entries.entries()) {
      if (entry.seq <= last || entry.body.revision !== entry.seq) continue;
      const own = await causeOf(ports, dataset, entries[i - 1], entry);
      cause.vendor ||= own.vendor;
      cause.settings ||= own.settings;
      cause.decided.push(...own.decided);
    }
  }
  return cause;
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
