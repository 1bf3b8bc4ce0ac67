/** Whether `historial/` and `crudo/` still hold what the manifest names, and putting a delivery back. */

import pMap from "p-map";
import { sha256 } from "../base/hash.ts";
import { overlap, type Span } from "../base/span.ts";
import type { Dataset } from "../dataset/kind.ts";
import { type Delivery, deliveryLog, partitionLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { isApi } from "../dataset/settings.ts";
import type { Fetched } from "../dataset/source.ts";
import { listHeads, readPasts } from "../store/commit.ts";
import { rawKey, revisionKey } from "../store/keys.ts";
import type { Entry, Store } from "../store/ports.ts";
import { spanOf } from "../table/partitioning.ts";

async function isLost(store: Store, key: string, hash: string): Promise<boolean> {
  const bytes = await store.get(key);
  return !bytes || sha256(bytes) !== hash;
}

/** Whole files are held while they are hashed. */
const FILES_AT_ONCE = { concurrency: 4 };

/** The keys of the revisions within `span` that are missing or damaged: all of them, or only the `current`. */
export async function lostRevisions(ports: Ports, dataset: string, span: Span, current: boolean): Promise<string[]> {
  const log = partitionLog(dataset);
  const heads = [...(await listHeads(ports, log)).values()].filter(({ name }) => overlap(spanOf(name), span));
  const hashes = new Map<string, string>();
  for (const { name, body } of current ? heads : (await readPasts(ports, log, heads)).flat()) {
    if (body.file) hashes.set(revisionKey(dataset, name, body.file.sha256), body.file.sha256);
  }
  const lost = await pMap(hashes, ([key, hash]) => isLost(ports.store, key, hash), FILES_AT_ONCE);
  return [...hashes.keys()].filter((_, i) => lost[i]);
}

/** A delivery for each file of `crudo/` that is missing or damaged, among those that `isWanted`. */
export async function lostDeliveries(
  ports: Ports,
  dataset: string,
  isWanted: (delivery: Entry<Delivery>) => boolean,
): Promise<Entry<Delivery>[]> {
  const heads = [...(await listHeads(ports, deliveryLog(dataset))).values()];
  const wanted = (await readPasts(ports, deliveryLog(dataset), heads)).flat().filter(isWanted);
  const byHash = new Map(
    wanted.flatMap((delivery) => (delivery.body.sha256 ? [[delivery.body.sha256, delivery]] : [])),
  );
  const lost = await pMap(byHash.keys(), (hash) => isLost(ports.store, rawKey(dataset, hash), hash), FILES_AT_ONCE);
  return [...byHash.values()].filter((_, i) => lost[i]);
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
  const after = (version?: string): Promise<Fetched | undefined> => source.next(name, version).catch(() => undefined);
  for (let found = await after(); found; found = found.more ? await after(found.version) : undefined) {
    if (!found.bytes || sha256(found.bytes) !== body.sha256) continue;
    await ports.store.put([{ key: rawKey(dataset.name, body.sha256), bytes: found.bytes }]);
    return true;
  }
  return false;
}
