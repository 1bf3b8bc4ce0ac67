/** Whether `historial/` and `crudo/` still hold what the manifest names, and putting a delivery back. */

import pMap from "p-map";
import { hashOf, release, sizeOf, startOf } from "../base/content.ts";
import { overlap, type Span } from "../base/span.ts";
import type { Dataset } from "../dataset/kind.ts";
import { type Delivery, deliveryLog, partitionLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { isApi } from "../dataset/settings.ts";
import type { Fetched } from "../dataset/source.ts";
import { listHeads, readPasts } from "../store/commit.ts";
import { openIntact } from "../store/doc.ts";
import { rawKey, revisionKey } from "../store/keys.ts";
import type { Entry, Store } from "../store/ports.ts";
import type { Raw } from "../store/raw.ts";
import { openRaw } from "../store/raw.ts";
import { spanOf } from "../table/partitioning.ts";

export async function lostAmong(store: Store, keys: Iterable<string>): Promise<string[]> {
  const ifLost = async (key: string): Promise<string[]> => ((await openIntact(store, key)) ? [] : [key]);

  return (await pMap(new Set(keys), ifLost, { concurrency: 4 })).flat();
}

/** The keys of the revisions within `span` that are missing or damaged: all of them, or only the `current`. */
export async function lostRevisions(ports: Ports, dataset: string, span: Span, current: boolean): Promise<string[]> {
  const log = partitionLog(dataset);
  const heads = [...(await listHeads(ports, log)).values()].filter(({ name }) => overlap(spanOf(name), span));
  const entries = current ? heads : (await readPasts(ports, log, heads)).flat();
  const keys = entries.flatMap(({ name, body }) => (body.file ? revisionKey(dataset, name, body.file.sha256) : []));
  return lostAmong(ports.store, keys);
}

/** The deliveries whose bytes `crudo/` no longer gives, among those that `isWanted`. */
export async function lostDeliveries(
  ports: Ports,
  dataset: string,
  isWanted: (delivery: Entry<Delivery>) => boolean,
): Promise<Entry<Delivery>[]> {
  const heads = [...(await listHeads(ports, deliveryLog(dataset))).values()];
  const wanted = (await readPasts(ports, deliveryLog(dataset), heads)).flat().filter(isWanted);
  const kept = new Map(
    wanted.flatMap((one) => (one.body.sha256 ? [[`${one.body.sha256}/${one.body.delta}`, one]] : [])),
  );
  const ifLost = async (one: Entry<Delivery>): Promise<Entry<Delivery>[]> =>
    (await openRaw(ports.store, dataset, one.body as Raw)) ? [] : [one];
  return (await pMap(kept.values(), ifLost, { concurrency: 4 })).flat();
}

/** Puts a delivery back in `crudo/` if the inbox or the vendor's bucket still has its bytes, and tells whether it did. */
export async function restoreDelivery(
  ports: Ports,
  dataset: Dataset,
  { name, body }: Entry<Delivery>,
): Promise<boolean> {
  // An API counts every request, and seldom gives the same bytes twice.
  if (isApi(dataset.settings)) return false;
  const source = ports.source(dataset.name, dataset.settings);
  // A vendor that cannot be reached leaves the delivery lost, which the rebuild reports.
  const after = (version?: string): Promise<Fetched | undefined> =>
    source.next(name, version, ports.temporary).catch(() => undefined);
  for (let found = await after(); found; found = found.more ? await after(found.version) : undefined) {
    if (!found.bytes) continue;
    // A history that has only grown since still starts with the delivery.
    const bytes = sizeOf(found.bytes) > body.size ? startOf(found.bytes, body.size) : found.bytes;
    const isIt = (await hashOf(bytes)) === body.sha256;
    if (isIt) await ports.store.put([{ key: rawKey(dataset.name, body.sha256!), bytes, mends: true }]);
    release(found.bytes);
    if (isIt) return true;
  }
  return false;
}
