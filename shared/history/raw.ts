/** A delivery's exact bytes, by their hash. */

import { batches } from "../base/collections.ts";
import type { Content } from "../base/content.ts";
import { UsageError } from "../base/errors.ts";
import { chooseNamed, isSourced } from "../config/graph.ts";
import type { LakeView } from "../config/resolve.ts";
import { type Delivery, deliveryLog } from "../dataset/logs.ts";
import { LostDelivery, openDelivery } from "../partition/replay.ts";
import { listHeads, readPasts } from "../store/commit.ts";
import type { Entry } from "../store/ports.ts";
import { openRaw } from "../store/raw.ts";

/** A market has millions of deliveries, so they are searched some at a time. */
const PASTS = { items: 1000, weight: 50_000 };

/** The bytes have been held against their hash. Those of a large file are read again when they are asked for. */
export async function openByHash({ config, ports }: LakeView, dataset: string, hash: string): Promise<Content> {
  if (!isSourced(chooseNamed(config.datasets, [dataset])[0]!.settings)) {
    throw new UsageError(`${dataset} is derived, and has no deliveries. barlake lineage shows what it is made from.`);
  }
  const sha256 = hash.toLowerCase();
  const hint = `barlake explain ${dataset} SESSION shows the hashes of a session's deliveries.`;
  if (!/^[0-9a-f]{64}$/.test(sha256)) throw new UsageError(`Give all 64 characters of a SHA-256. ${hint}`);
  const whole = await openRaw(ports.store, dataset, { sha256 });
  if (whole) return whole;

  // Only the manifest says where a delta lies. A file that went A, B, A has two, and either will do.
  const log = deliveryLog(dataset);
  const heads = [...(await listHeads(ports, log)).values()];
  let lost: LostDelivery | undefined;
  async function among(deliveries: Entry<Delivery>[]): Promise<Content | undefined> {
    for (const delivery of deliveries.filter(({ body }) => body.sha256 === sha256)) {
      try {
        return await openDelivery(ports, dataset, delivery);
      } catch (error) {
        if (!(error instanceof LostDelivery)) throw error;
        lost = error;
      }
    }
    return undefined;
  }
  let found = await among(heads);
  for (const some of batches(heads, PASTS, ({ seq }) => seq))
    found ??= await among((await readPasts(ports, log, some)).flat());
  if (found) return found;
  throw lost ?? new UsageError(`No delivery of ${dataset} has the SHA-256 ${sha256}. ${hint}`);
}
