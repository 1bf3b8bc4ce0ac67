import type { Ports } from "../dataset/ports.ts";
import { fetch, type NamesJob } from "../ingest/fetch.ts";
import { publish } from "../ingest/publish.ts";
import { validate } from "../ingest/validate.ts";
import { type PartitionsJob, write } from "../ingest/write.ts";
import type { Store } from "../store/ports.ts";

/** One batch's steps. Like the message of a Lambda, it holds only keys, so another thread can do it as well. */
export type Task = NamesJob | (PartitionsJob & { unpublished?: boolean | undefined });

export async function perform(own: Ports, task: Task): Promise<void> {
  const ports = { ...own, store: handingOn(own.store) };
  if ("names" in task) {
    // What was fetched is judged even if some name could not be.
    await fetch(ports, task).finally(() => validate(ports, task));
  } else {
    await write(ports, task);
    if (!task.unpublished) await publish(ports, task);
  }
}

/** What one step puts, the next reads once: it need not come back from the store. */
function handingOn(store: Store): Store {
  const fresh = new Map<string, Uint8Array>();
  return {
    ...store,
    async put(objects) {
      await store.put(objects);
      for (const { key, bytes } of objects) if (/^(crudo|historial)\//.test(key)) fresh.set(key, bytes);
    },
    async get(key, range) {
      const bytes = range ? undefined : fresh.get(key);
      fresh.delete(key);
      return bytes ?? store.get(key, range);
    },
  };
}

/** Others who can do tasks on the same lake, `size` at a time. */
export interface Crew {
  size: number;
  perform(task: Task): Promise<void>;
  toParquet: NonNullable<Ports["toParquet"]>;
}
