import { remember } from "../base/collections.ts";
import type { Ports } from "../dataset/ports.ts";
import { overlay } from "../store/overlay.ts";
import type { Entry } from "../store/ports.ts";

/** The same lake, with nothing new at the vendor. */
export function withoutVendor(ports: Ports): Ports {
  return { ...ports, source: () => ({ list: async () => [], next: async () => undefined }) };
}

/** Ports that read through to `base` and write only to memory. A Lambda function has no SQLite for a scratch folder. */
export function inMemoryOver(base: Ports): Ports {
  const logs = new Map<string, Map<string, Entry[]>>();
  const namesIn = (log: string): Map<string, Entry[]> => remember(logs, log, () => new Map());
  const entriesOf = (log: string, name: string): Entry[] => namesIn(log).get(name) ?? [];
  const objects = new Map<string, Uint8Array>();
  const refuse = (): never => {
    throw new Error("A preview does not publish.");
  };
  return overlay(base, {
    manifest: {
      heads: async (log, names) => names.map((name) => entriesOf(log, name).at(-1)),
      list: async (log) => [...namesIn(log).values()].map((entries) => entries.at(-1)!),
      history: async (log, ranges) =>
        ranges.map(({ name, after, upTo }) => entriesOf(log, name).filter(({ seq }) => seq > after && seq <= upTo)),
      append: async (entries) =>
        entries.map((entry) => {
          const own = remember(namesIn(entry.log), entry.name, () => []);
          return entry.seq > (own.at(-1)?.seq ?? 0) && own.push(JSON.parse(JSON.stringify(entry))) > 0;
        }),
    },
    store: {
      get: async (key, range) => objects.get(key)?.subarray(range?.offset, range && range.offset + range.length),
      async put(batch) {
        for (const { key, bytes } of batch) objects.set(key, bytes);
      },
      list: base.store.list,
      md5s: base.store.md5s,
      replace: refuse,
    },
  });
}
