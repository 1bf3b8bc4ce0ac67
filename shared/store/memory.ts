import { remember } from "../base/collections.ts";
import { bytesOf, type Content, chunksOf, release, sizeOf } from "../base/content.ts";
import { HELD } from "../base/limits.ts";
import type { Spool } from "../base/spool.ts";
import type { Entry, Scratch } from "./ports.ts";

/** With a spool, objects take no more memory than this in all. */
const MOST_HELD = 8 * HELD.bytes;

/** A scratch lake in memory, since a Lambda function has no SQLite for one in a folder. The rest goes to `overflow`. */
export function memoryScratch(overflow?: Spool): Scratch {
  const logs = new Map<string, Map<string, Entry[]>>();
  const namesIn = (log: string): Map<string, Entry[]> => remember(logs, log, () => new Map());
  const entriesOf = (log: string, name: string): Entry[] => namesIn(log).get(name) ?? [];
  const objects = new Map<string, Content>();
  let held = 0;
  let turn: Promise<unknown> = Promise.resolve();
  async function keep(content: Content): Promise<Content> {
    const size = sizeOf(content);
    if (!overflow || held + size <= MOST_HELD) {
      held += size;
      return bytesOf(content);
    }
    // One at a time, so that each object lies in one piece.
    const spilled = turn.then(async (): Promise<Content> => {
      const start = overflow.size;
      for await (const chunk of chunksOf(content)) overflow.append(chunk);
      return { size, read: async (into, offset) => overflow.read(into, start + offset) };
    });
    turn = spilled.catch(() => undefined);
    return spilled;
  }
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
      get: async (key, range) =>
        objects.has(key) ? bytesOf(objects.get(key)!, range?.offset, range?.length) : undefined,
      open: async (key) => objects.get(key),
      async put(batch) {
        for (const { key, bytes } of batch) {
          objects.set(key, await keep(bytes));
          release(bytes);
        }
      },
      list: refuse,
      md5s: refuse,
      replace: refuse,
    },
  };
}
