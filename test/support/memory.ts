/** The ports in memory. What crosses them is copied, as it would be by a disk or a network. */

import { createHash } from "node:crypto";
import { bytesOf, release } from "../../shared/base/content.ts";

export const md5 = (bytes) => createHash("md5").update(bytes).digest("hex");

const byteOrder = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));

export function memoryManifest() {
  const logs = new Map();
  const entriesOf = (log, name) => logs.get(log)?.get(name) ?? [];
  const head = (log, name) => JSON.parse(entriesOf(log, name).at(-1) ?? "null") ?? undefined;
  const append = (entry) => {
    const entries = entriesOf(entry.log, entry.name);
    if (entry.seq <= entries.length) return false;
    if (entry.seq > entries.length + 1) throw new Error(`${entry.log} ${entry.name} would skip to ${entry.seq}`);
    if (!logs.has(entry.log)) logs.set(entry.log, new Map());
    logs.get(entry.log).set(entry.name, [...entries, JSON.stringify(entry)]);
    return true;
  };
  return {
    heads: async (log, names) => names.map((name) => head(log, name)),
    list: async (log) => [...(logs.get(log)?.keys() ?? [])].sort(byteOrder).map((name) => head(log, name)),
    history: async (log, ranges) =>
      ranges.map(({ name, after, upTo }) => JSON.parse(`[${entriesOf(log, name).slice(after, upTo)}]`)),
    append: async (entries) => entries.map(append),
  };
}

/** `objects` is the map behind it, from key to bytes. */
export function memoryStore() {
  const objects = new Map();
  const md5Of = (key) => (objects.has(key) ? md5(objects.get(key)) : undefined);
  const whole = async (content) => (content && !(content instanceof Uint8Array) ? bytesOf(content) : content);
  const replace = ({ key, expect }, bytes) => {
    if (md5Of(key) !== expect) return false;
    if (bytes) objects.set(key, new Uint8Array(bytes));
    else objects.delete(key);
    return true;
  };
  return {
    objects,
    get: async (key, range) => objects.get(key)?.slice(range?.offset, range && range.offset + range.length),
    open: async (key) => objects.get(key)?.slice(),
    async put(batch) {
      for (const { key, bytes } of batch) {
        objects.set(key, new Uint8Array(await whole(bytes)));
        release(bytes);
      }
    },
    async list(prefix) {
      const keys = [...objects.keys()].filter((key) => key.startsWith(prefix));
      return keys.sort(byteOrder).map((key) => ({ key, md5: md5Of(key) }));
    },
    md5s: async (keys) => keys.map(md5Of),
    async replace(changes) {
      const contents = await Promise.all(changes.map(({ bytes }) => whole(bytes)));
      return changes.map((change, i) => replace(change, contents[i]));
    },
  };
}

/**
 * A source with `write` and `remove`. A `versioned` one keeps what was overwritten, as a versioned bucket does;
 * otherwise only the latest version can be had. A name's versions are "1", "2" and so on.
 */
export function memoryInbox({ versioned = false } = {}) {
  const versions = new Map();
  const present = new Set();
  return {
    write(name, content) {
      versions.set(name, [...(versions.get(name) ?? []), Buffer.from(content)]);
      present.add(name);
    },
    remove: (name) => void present.delete(name),
    async list({ prefixes, wants }) {
      const names = [...present].filter((name) => prefixes.some((prefix) => name.startsWith(prefix)) && wants(name));
      return names.map((name) => {
        const all = versions.get(name);
        return { name, version: String(all.length), size: all.at(-1).length };
      });
    },
    async next(name, after = "0") {
      const all = versions.get(name) ?? [];
      if (Number(after) === all.length || !(versioned || present.has(name))) return undefined;
      const version = versioned ? Number(after) + 1 : all.length;
      const bytes = new Uint8Array(all[version - 1]);
      return { version: String(version), size: bytes.length, bytes, more: version < all.length };
    },
  };
}

/** An empty lake. Every dataset reads from `inbox`, which is also a field of the result. */
export function memoryPorts({ inbox = memoryInbox(), now = Date.now } = {}) {
  return { manifest: memoryManifest(), store: memoryStore(), source: () => inbox, now, inbox };
}
