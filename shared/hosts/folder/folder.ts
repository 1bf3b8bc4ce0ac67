import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { DAY } from "../../base/day.ts";
import { RunError } from "../../base/errors.ts";
import { discard, unlessMissing, walk, writeFailure } from "../../base/files.ts";
import type { Ports } from "../../dataset/ports.ts";
import { checkFormat } from "../../store/format.ts";
import { WORK_PREFIX } from "../../store/keys.ts";
import { folderStore } from "./folder-store.ts";
import { IN_MEMORY, openSqlite, sqliteManifest } from "./sqlite.ts";

export interface Folder extends Ports {
  /** The keys that this process put under `trabajo/`. */
  ownWork: Set<string>;
  /** Empties `trabajo/` of what this process put there, and of what others left long ago. */
  tidy(): void;
  close(): void;
}

type FolderOptions = Pick<Ports, "source"> & { create: boolean };

const WORK_EXPIRES = 2 * DAY;

/** A lake in a folder. Unless `create` is set, one that does not exist reads as empty and is not made. */
export async function openFolder(path: string, options: FolderOptions): Promise<Folder> {
  const root = resolve(path);
  const file = join(root, "manifiesto", "manifest.db");
  const found = isThere(file);
  try {
    if (options.create && !found) {
      fs.mkdirSync(dirname(file), { recursive: true });
      fs.accessSync(dirname(file), fs.constants.W_OK);
    }
  } catch (error) {
    throw writeFailure(root, error);
  }
  const folder = await folderAt(root, options.create || found ? file : IN_MEMORY, options);
  await checkFormat(folder);
  return folder;
}

/** A lake that this user may not look into must not pass for an empty one. */
function isThere(file: string): boolean {
  try {
    return unlessMissing(() => fs.accessSync(file, fs.constants.R_OK) ?? true) ?? false;
  } catch (cause) {
    const why = (cause as NodeJS.ErrnoException).code;
    throw new RunError(`${file} cannot be read (${why}). Ask the lake's owner for permission to read it.`, { cause });
  }
}

/** Files are synced only if the manifest that names them will last. */
async function folderAt(root: string, file: string, { source, create }: FolderOptions): Promise<Folder> {
  const db = await openSqlite(root, file);
  const store = folderStore(root, db, { durable: file !== IN_MEMORY, notes: create });
  const ownWork = new Set<string>();
  return {
    manifest: sqliteManifest(db),
    store: {
      ...store,
      put(objects) {
        for (const { key } of objects) if (key.startsWith(WORK_PREFIX)) ownWork.add(key);
        return store.put(objects);
      },
    },
    source,
    now: Date.now,
    ownWork,
    tidy() {
      for (const key of walk(root, () => true, WORK_PREFIX)) {
        const changed = fs.statSync(join(root, key), { throwIfNoEntry: false })?.mtimeMs ?? 0;
        if (ownWork.has(key) || changed < Date.now() - WORK_EXPIRES) discard([join(root, key)]);
      }
    },
    close: db.close,
  };
}

/** Lends `use` an empty lake that will not last: files in a temporary folder, and a manifest in memory. */
export async function withScratch<T>(source: Ports["source"], use: (scratch: Ports) => Promise<T>): Promise<T> {
  const path = fs.mkdtempSync(join(tmpdir(), "barlake-"));
  const scratch = await folderAt(path, IN_MEMORY, { source, create: true });
  try {
    return await use(scratch);
  } finally {
    scratch.close();
    fs.rmSync(path, { recursive: true, force: true, maxRetries: 3 });
  }
}
