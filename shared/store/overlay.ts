import { byteOrder } from "../base/text.ts";
import type { Entry, Manifest, Storage, Store } from "./ports.ts";

/**
 * Ports that read through to `base` and write only to `scratch`, for seeing what a run would do.
 * They are for write, not for publish: `lago/` is left out.
 */
export function overlay<T extends Storage>(base: T, scratch: Pick<Storage, "manifest" | "store">): T {
  const [under, over] = [base.manifest, scratch.manifest];
  const manifest: Manifest = {
    async heads(log, names) {
      const [below, above] = [await under.heads(log, names), await over.heads(log, names)];
      return below.map((entry, i) => above[i] ?? entry);
    },
    async list(log) {
      const heads = new Map(
        [...(await under.list(log)), ...(await over.list(log))].map((entry) => [entry.name, entry]),
      );
      return [...heads.values()].sort((a, b) => byteOrder(a.name, b.name));
    },
    async history(log, ranges) {
      const [below, above] = [await under.history(log, ranges), await over.history(log, ranges)];
      return above.map((own, i): Entry[] => [
        ...below[i]!.filter(({ seq }) => seq < (own[0]?.seq ?? Infinity)),
        ...own,
      ]);
    },
    append: (entries) => over.append(entries),
  };
  const store: Store = {
    ...scratch.store,
    get: async (key, range) => (await scratch.store.get(key, range)) ?? base.store.get(key, range),
    list: (prefix) => base.store.list(prefix),
  };
  return { ...base, manifest, store };
}
