import { randomId } from "../base/hash.ts";
import type { Entry, Storage } from "./ports.ts";

/** The name of a log whose entries have bodies of type `T`. */
export type Log<T> = string & { readonly body?: T };

export interface Head<T> {
  name: string;
  entry: Entry<T> | undefined;
}

/**
 * The one rule for every write: read your own head, then read your inputs, compute, and append
 * head + 1 on condition that it does not exist. On conflict, start again.
 *
 * `compute` must read its inputs itself, each time it is called: that it does so after the head was read
 * is what stops a slow worker from putting old data over new. It returns a body for each head, or
 * undefined where there is nothing to append. The entries that were appended are returned.
 */
export async function commit<T>(
  storage: Storage,
  log: Log<T>,
  names: string[],
  compute: (heads: Head<T>[]) => Promise<(T | undefined)[]>,
): Promise<Entry<T>[]> {
  const appended: Entry<T>[] = [];
  for (let waiting = names; waiting.length > 0; ) {
    const heads = await readHeads(storage, log, waiting);
    const bodies = await compute(waiting.map((name, i) => ({ name, entry: heads[i] })));
    const token = randomId();
    const now = storage.now();
    const entries = waiting.flatMap((name, i): Entry<T>[] => {
      const [head, body] = [heads[i], bodies[i]];
      if (body === undefined) return [];
      return [{ log, name, seq: (head?.seq ?? 0) + 1, knownAt: Math.max(now, head?.knownAt ?? 0), token, body }];
    });
    const lost = await appendOrLose(storage, log, entries);
    for (const entry of entries) if (!lost.has(entry.name)) appended.push(entry);
    waiting = [...lost];
  }
  return appended;
}

/** The names that a rival appended to first. A retried write can fail against its own first try, so look. */
async function appendOrLose(storage: Storage, log: string, entries: Entry[]): Promise<Set<string>> {
  if (entries.length === 0) return new Set();
  const accepted = await storage.manifest.append(entries);
  const doubtful = entries.filter((_, i) => !accepted[i]);
  const stored = await readEntries(storage, log, doubtful);
  return new Set(doubtful.filter(({ token }, i) => stored[i]?.token !== token).map(({ name }) => name));
}

export async function readHeads<T>(storage: Storage, log: Log<T>, names: string[]): Promise<(Entry<T> | undefined)[]> {
  return names.length === 0 ? [] : ((await storage.manifest.heads(log, names)) as (Entry<T> | undefined)[]);
}

export async function readHead<T>(storage: Storage, log: Log<T>, name: string): Promise<Entry<T> | undefined> {
  return (await readHeads(storage, log, [name]))[0];
}

/** The heads of a whole log, by name, in byte order. */
export async function listHeads<T>(storage: Storage, log: Log<T>): Promise<Map<string, Entry<T>>> {
  return new Map(((await storage.manifest.list(log)) as Entry<T>[]).map((entry) => [entry.name, entry]));
}

/** The bodies of `listHeads`. */
export async function listBodies<T>(storage: Storage, log: Log<T>): Promise<Map<string, T>> {
  return new Map([...(await listHeads(storage, log))].map(([name, { body }]) => [name, body]));
}

export async function readHistories<T>(
  storage: Storage,
  log: Log<T>,
  ranges: { name: string; after: number; upTo: number }[],
): Promise<Entry<T>[][]> {
  const wanted = ranges.filter(({ after, upTo }) => after < upTo);
  const found = wanted.length === 0 ? [] : ((await storage.manifest.history(log, wanted)) as Entry<T>[][]);
  let next = 0;
  return ranges.map(({ after, upTo }) => (after < upTo ? found[next++]! : []));
}

/** Every entry up to each head, oldest first. */
export async function readPasts<T>(storage: Storage, log: Log<T>, heads: Entry<T>[]): Promise<Entry<T>[][]> {
  const ranges = heads.map(({ name, seq }) => ({ name, after: 0, upTo: seq - 1 }));
  return (await readHistories(storage, log, ranges)).map((earlier, i) => [...earlier, heads[i]!]);
}

/** Every entry of one name, oldest first. */
export async function readPast<T>(storage: Storage, log: Log<T>, name: string): Promise<Entry<T>[]> {
  const head = await readHead(storage, log, name);
  return head ? (await readPasts(storage, log, [head])).flat() : [];
}

export async function readEntries<T>(
  storage: Storage,
  log: Log<T>,
  wanted: { name: string; seq: number }[],
): Promise<(Entry<T> | undefined)[]> {
  const ranges = wanted.map(({ name, seq }) => ({ name, after: seq - 1, upTo: seq }));
  return (await readHistories(storage, log, ranges)).map(([entry]) => entry);
}
