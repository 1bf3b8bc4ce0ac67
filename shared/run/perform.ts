import { HELD } from "../base/limits.ts";
import type { Ports } from "../dataset/ports.ts";
import type { InHand } from "../ingest/fetch.ts";
import { fetch } from "../ingest/fetch.ts";
import { publish } from "../ingest/publish.ts";
import { validate } from "../ingest/validate.ts";
import { write } from "../ingest/write.ts";
import { HISTORY_PREFIX } from "../store/keys.ts";
import type { Store } from "../store/ports.ts";
import type { Batch } from "./agenda.ts";

/** Does one batch. On AWS each of these steps is a function of its own, with its own role. */
export async function perform(own: Ports, { stage, items, trial, trainOn, ...job }: Batch): Promise<void> {
  const ports = { ...own, store: handingOn(own.store) };
  if (stage === "read") {
    // What was fetched is judged even if some name could not be.
    const inHand: InHand = new Map();
    await fetch(ports, { ...job, names: items }, inHand).finally(() =>
      validate(ports, { ...job, names: items }, inHand),
    );
  } else if (stage === "write") {
    await write(ports, { ...job, partitions: items });
    await publish(ports, { ...job, partitions: items });
  } else if (trainOn) {
    await (await import("./train.ts")).makeFits(ports, job, { items, trainOn });
  } else {
    const { derive, tryDerived } = await import("../derive/derive.ts");
    await (trial ? tryDerived : derive)(ports, { ...job, partitions: items });
  }
}

/** A small revision that was just put is published at once: it need not come back from the store. */
function handingOn(store: Store): Store {
  const fresh = new Map<string, Uint8Array>();
  let room = 2 * HELD.bytes;
  return {
    ...store,
    async put(objects) {
      await store.put(objects);
      for (const { key, bytes } of objects) {
        if (!key.startsWith(HISTORY_PREFIX) || !(bytes instanceof Uint8Array) || bytes.length > room) continue;
        fresh.set(key, bytes);
        room -= bytes.length;
      }
    },
    async open(key) {
      const bytes = fresh.get(key);
      fresh.delete(key);
      return bytes ?? store.open(key);
    },
  };
}
