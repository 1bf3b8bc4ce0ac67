import { remember } from "../base/collections.ts";
import { bytesOf, release } from "../base/content.ts";
import type { Entry, Scratch } from "./ports.ts";

/** A scratch lake in memory, since a Lambda function has no SQLite for one in a folder. */
export function memoryScratch(): Scratch {
  const logs = new Map<string, Map<string, Entry[]>>();
  const namesIn = (log: string): Map<string, Entry[]> => remember(logs, log, () => new Map());
  const entriesOf = (log: string, name: string): Entry[] => namesIn(log).get(name) ?? [];
  const objects = new Map<string, Uint8Array>();
  const refuse = (): never => {
    throw new Error("Nothing is published in a scratch lake.");
  };
  return {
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
      open: async (key) => objects.get(key),
      async put(batch) {
        for (const { key, bytes } of batch) {
          objects.set(key, await bytesOf(bytes));
          release(bytes);
        }
      },
      list: refuse,
      md5s: refuse,
      replace: refuse,
    },
  };
}
