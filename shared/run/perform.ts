import type { Ports } from "../dataset/ports.ts";
import { fetch } from "../ingest/fetch.ts";
import { publish } from "../ingest/publish.ts";
import { validate } from "../ingest/validate.ts";
import { write } from "../ingest/write.ts";
import { isRawOrRevision } from "../store/keys.ts";
import type { Store } from "../store/ports.ts";
import type { Batch } from "./agenda.ts";

/** Does one batch. On AWS each of these steps is a function of its own, with its own role. */
export async function perform(own: Ports, { stage, items, trial, ...job }: Batch): Promise<void> {
  const ports = { ...own, store: handingOn(own.store) };
  if (stage === "read") {
    // What was fetched is judged even if some name could not be.
    await fetch(ports, { ...job, names: items }).finally(() => validate(ports, { ...job, names: items }));
  } else if (stage === "write") {
    await write(ports, { ...job, partitions: items });
    await publish(ports, { ...job, partitions: items });
  } else {
    const { derive, tryDerived } = await import("../derive/derive.ts");
    await (trial ? tryDerived : derive)(ports, { ...job, partitions: items });
  }
}

/** What one step puts, the next reads once: it need not come back from the store. */
function handingOn(store: Store): Store {
  const fresh = new Map<string, Uint8Array>();
  return {
    ...store,
    async put(objects) {
      await store.put(objects);
      for (const { key, bytes } of objects) if (isRawOrRevision(key)) fresh.set(key, bytes);
    },
    async get(key, range) {
      const bytes = range ? undefined : fresh.get(key);
      fresh.delete(key);
      return bytes ?? store.get(key, range);
    },
  };
}
