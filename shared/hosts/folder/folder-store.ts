import fs from "node:fs";
import { join } from "node:path";
import { moveIntoPlace, readRange, stage, stampOf, syncFolders, unlessMissing, walk } from "../../base/files.ts";
import { md5 } from "../../base/hash.ts";
import { byteOrder } from "../../base/text.ts";
import { WORK_PREFIX } from "../../store/keys.ts";
import type { Store } from "../../store/ports.ts";
import { locked, type Sqlite } from "./sqlite.ts";

type Known = [key: string, stamp: string, md5: string];

/** The store as files under `root`. `db` lends its write lock, and remembers the MD5 of published files. */
export function folderStore(root: string, db: Sqlite): Store {
  const staging = join(root, WORK_PREFIX, ".staging");
  const pathOf = (key: string): string => {
    if (/(^|[\\/])\.\.([\\/]|$)/.test(key)) throw new Error(`The key ${key} leaves the lake`);
    return `${root}/${key}`;
  };
  const recall = db.prepare(`
    select json_group_array(json_array(key, stamp, md5)) as json
    from published where key in (select value from json_each(?))`);
  const record = db.prepare(`
    insert or replace into published select value ->> 0, value ->> 1, value ->> 2 from json_each(?)`);

  /** A file is read only if it has changed since its MD5 was noted. */
  function md5s(keys: string[], learnt: Known[] = []): (string | undefined)[] {
    const rows: Known[] = JSON.parse((recall.get([JSON.stringify(keys)]) as { json: string }).json);
    const known = new Map(rows.map((row) => [row[0], row]));
    return keys.map((key) => {
      const stats = fs.statSync(pathOf(key), { throwIfNoEntry: false });
      if (!stats) return undefined;
      if (known.get(key)?.[1] === stampOf(stats)) return known.get(key)![2];
      const hash = unlessMissing(() => md5(fs.readFileSync(pathOf(key))));
      if (hash) learnt.push([key, stampOf(stats), hash]);
      return hash;
    });
  }

  function noted(keys: string[]): (string | undefined)[] {
    const learnt: Known[] = [];
    const hashes = md5s(keys, learnt);
    if (learnt.length > 0) locked(db, () => record.run([JSON.stringify(learnt)]));
    return hashes;
  }

  return {
    get: async (key, range) =>
      unlessMissing(() => (range ? readRange(pathOf(key), range.offset, range.length) : fs.readFileSync(pathOf(key)))),

    async put(objects) {
      if (objects.length === 0) return;
      const paths = objects.map(({ key }) => pathOf(key));
      const durable = objects.some(({ key }) => !key.startsWith(WORK_PREFIX));
      const contents = objects.map(({ bytes }) => bytes);
      for (const [i, staged] of (await stage(staging, contents, durable)).entries()) moveIntoPlace(staged, paths[i]!);
      if (durable) await syncFolders(root, paths);
    },

    async list(prefix) {
      const keys = walk(pathOf(prefix)).map((path) => prefix + path);
      const hashes = noted(keys.sort(byteOrder));
      return keys.flatMap((key, i) => (hashes[i] ? [{ key, md5: hashes[i] }] : []));
    },

    md5s: async (keys) => noted(keys),

    // The folders are not synced: a rename lost to a power cut leaves the whole file before it,
    // and the next run publishes again.
    async replace(changes) {
      const contents = changes.flatMap(({ bytes }) => (bytes ? [bytes] : []));
      const staged = await stage(staging, contents, true);
      return locked(db, () => {
        const current = md5s(changes.map(({ key }) => key));
        const learnt: Known[] = [];
        let next = 0;
        const swapped = changes.map(({ key, bytes, expect }, i) => {
          const path = pathOf(key);
          const file = bytes && staged[next++]!;
          if (current[i] !== expect) {
            if (file) fs.rmSync(file);
            return false;
          }
          if (file) {
            moveIntoPlace(file, path);
            learnt.push([key, stampOf(fs.statSync(path)), md5(bytes)]);
          } else {
            fs.rmSync(path, { force: true });
            if (unlessMissing(() => fs.readdirSync(join(path, "..")))?.length === 0) fs.rmdirSync(join(path, ".."));
          }
          return true;
        });
        record.run([JSON.stringify(learnt)]);
        return swapped;
      });
    },
  };
}
