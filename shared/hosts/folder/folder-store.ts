import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Content, Seekable } from "../../base/content.ts";
import { ChangedWhileRead, fileContent, hashOf, release } from "../../base/content.ts";
import { RunError } from "../../base/errors.ts";
import {
  discard,
  moveIntoPlace,
  readRange,
  stage,
  stampOf,
  syncFolders,
  unlessMissing,
  walk,
  writeFailure,
} from "../../base/files.ts";
import { HELD } from "../../base/limits.ts";
import { byteOrder } from "../../base/text.ts";
import { WORK_PREFIX } from "../../store/keys.ts";
import type { Replacement, Store } from "../../store/ports.ts";
import type { Sqlite } from "./sqlite.ts";

export interface StoreOptions {
  durable: boolean;
  /** Note the MD5 of files that had to be read. A command that only reads leaves the manifest's file as it is. */
  notes: boolean;
}

type Known = [key: string, stamp: string, md5: string];

const RECALL = `
  select json_group_array(json_array(key, stamp, md5)) as json
  from published where key in (select value from json_each(?))`;
const RECORD = "insert or replace into published select value ->> 0, value ->> 1, value ->> 2 from json_each(?)";

/** Where files are put together before they are moved into place. */
export function stagingOf(root: string): string {
  return join(root, WORK_PREFIX, ".staging");
}

/** Up to this size, a file is read at once. A larger one is read into memory that its reader already has. */
const SMALL = 65_536;

/** From this size on, a read is worth handing to another thread. */
const LARGE_READ = 2 ** 21;

const readAt = promisify(fs.read);

/** A file whose large reads leave this thread free to decode what it has. */
function readAside(path: string, stats: fs.Stats): Seekable {
  const content = fileContent(path, stats);
  async function read(into: Uint8Array, offset: number): Promise<void> {
    if (into.length < LARGE_READ) return content.read(into, offset);
    const fd = fs.openSync(path, "r");
    try {
      if (fs.fstatSync(fd).ino !== stats.ino) throw new ChangedWhileRead(path);
      const { bytesRead } = await readAt(fd, into, 0, Math.min(into.length, 2 ** 30), offset);
      if (bytesRead < into.length) await content.read(into.subarray(bytesRead), offset + bytesRead);
    } finally {
      fs.closeSync(fd);
    }
  }
  return { ...content, read };
}

function md5OfFile(path: string, { size }: fs.Stats): string {
  const hash = createHash("md5");
  for (let at = 0; at < size; at += HELD.bytes) hash.update(readRange(path, at, Math.min(HELD.bytes, size - at)));
  return hash.digest("hex");
}

/** The store as files under `root`. `db` lends its write lock, and remembers the MD5 of published files. */
export function folderStore(root: string, db: Sqlite, { durable, notes }: StoreOptions): Store {
  const staging = stagingOf(root);
  const pathOf = (key: string): string => {
    if (/(^|[\\/])\.\.([\\/]|$)/.test(key)) throw new Error(`The key ${key} leaves the lake`);
    return `${root}/${key}`;
  };

  /** A file is read only if it has changed since its MD5 was noted. */
  function md5s(keys: string[], learnt: Known[] = []): (string | undefined)[] {
    const rows = db.read<Known[]>(RECALL, [JSON.stringify(keys)]);
    const known = new Map(rows.map((row) => [row[0], row]));
    return keys.map((key) => {
      const stats = fs.statSync(pathOf(key), { throwIfNoEntry: false });
      if (!stats) return undefined;
      if (known.get(key)?.[1] === stampOf(stats)) return known.get(key)![2];
      const hash = unlessMissing(() => md5OfFile(pathOf(key), stats));
      if (hash) learnt.push([key, stampOf(stats), hash]);
      return hash;
    });
  }

  function noted(keys: string[]): (string | undefined)[] {
    const learnt: Known[] = [];
    const hashes = md5s(keys, learnt);
    try {
      if (notes && learnt.length > 0) db.locked((run) => run(RECORD, [JSON.stringify(learnt)]));
    } catch (error) {
      // The note only saves time, and a lake that is read-only or full must still be read.
      if (!(error instanceof RunError)) throw error;
    }
    return hashes;
  }

  /** Lends `place` a staged file for each content. If it fails, those that it had not moved are removed. */
  async function withStaged<T>(contents: Content[], sync: boolean, place: (files: string[]) => Promise<T>): Promise<T> {
    let staged: string[] = [];
    try {
      staged = await stage(staging, contents, sync);
      return await place(staged);
    } catch (error) {
      discard(staged);
      throw writeFailure(root, error);
    } finally {
      contents.forEach(release);
    }
  }

  function swap(changes: Replacement[], staged: string[], hashes: string[]): boolean[] {
    return db.locked((run) => {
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
          learnt.push([key, stampOf(fs.statSync(path)), hashes[next - 1]!]);
        } else {
          fs.rmSync(path, { force: true });
          if (unlessMissing(() => fs.readdirSync(join(path, "..")))?.length === 0) fs.rmdirSync(join(path, ".."));
        }
        return true;
      });
      run(RECORD, [JSON.stringify(learnt)]);
      return swapped;
    });
  }

  return {
    get: async (key, range) =>
      unlessMissing(() => (range ? readRange(pathOf(key), range.offset, range.length) : fs.readFileSync(pathOf(key)))),

    async open(key) {
      const path = pathOf(key);
      const stats = unlessMissing(() => fs.statSync(path, { throwIfNoEntry: false }));
      return stats && (stats.size > SMALL ? readAside(path, stats) : unlessMissing(() => fs.readFileSync(path)));
    },

    async put(objects) {
      if (objects.length === 0) return;
      const paths = objects.map(({ key }) => pathOf(key));
      const sync = durable && objects.some(({ key }) => !key.startsWith(WORK_PREFIX));
      const contents = objects.map(({ bytes }) => bytes);
      await withStaged(contents, sync, async (staged) => {
        for (const [i, file] of staged.entries()) moveIntoPlace(file, paths[i]!);
        if (sync) await syncFolders(root, paths);
      });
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
      const hashes = await Promise.all(
        changes.flatMap(({ bytes, md5 }) => (bytes ? [md5 ?? hashOf(bytes, "md5")] : [])),
      );
      return withStaged(contents, durable, async (staged) => swap(changes, staged, hashes));
    },
  };
}
