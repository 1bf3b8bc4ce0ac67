import { hashOf } from "../base/content.ts";
import { byteOrder } from "../base/text.ts";
import { copiedPaths, localPaths } from "./local-files.ts";
import type { Manifest, Scratch, Storage, Store } from "./ports.ts";

/** A lake that reads through to `base` and writes only to `scratch`, for seeing what a run would do. */
export function overlay<T extends Storage>(base: T, scratch: Scratch): T {
  const [under, over] = [base.manifest, scratch.manifest];
  const manifest: Manifest = {
    async heads(log, names) {
      const [below, above] = [await under.heads(log, names), await over.heads(log, names)];
      return below.map((entry, i) => above[i] ?? entry);
    },
    async list(log) {
      const entries = [...(await under.list(log)), ...(await over.list(log))];
      const heads = new Map(entries.map((entry) => [entry.name, entry]));
      return [...heads.values()].sort((a, b) => byteOrder(a.name, b.name));
    },
    async history(log, ranges) {
      const [below, above] = [await under.history(log, ranges), await over.history(log, ranges)];
      return above.map((own, i) => below[i]!.filter(({ seq }) => seq < (own[0]?.seq ?? Infinity)).concat(own));
    },
    append: (entries) => over.append(entries),
  };

  const own = new Set<string>();
  /** What would be published is not kept, only its MD5. Undefined stands for an object that would be removed. */
  const published = new Map<string, string | undefined>();
  const store: Store = {
    get: (key, range) => (own.has(key) ? scratch : base).store.get(key, range),
    open: (key) => (own.has(key) ? scratch : base).store.open(key),
    async put(objects) {
      await scratch.store.put(objects);
      for (const { key } of objects) own.add(key);
    },
    list: base.store.list,
    async md5s(keys) {
      return (await base.store.md5s(keys)).map((hash, i) => (published.has(keys[i]!) ? published.get(keys[i]!) : hash));
    },
    async replace(changes) {
      for (const { key, bytes } of changes) published.set(key, bytes ? await hashOf(bytes, "md5") : undefined);
      return changes.map(() => true);
    },
  };

  async function paths(keys: string[], folder: string): Promise<string[]> {
    const [made, stored] = [keys.filter((key) => own.has(key)), keys.filter((key) => !own.has(key))];
    const [above, below] = [await copiedPaths(store, made, folder), await localPaths(base, stored, folder)];
    return keys.map((key) => (own.has(key) ? above : below).shift()!);
  }
  return { ...base, manifest, store, localPaths: paths, temporary: scratch.temporary };
}
