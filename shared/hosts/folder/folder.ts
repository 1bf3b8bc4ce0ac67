import fs from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { DAY } from "../../base/day.ts";
import { walk } from "../../base/files.ts";
import type { Ports } from "../../dataset/ports.ts";
import { checkFormat } from "../../store/format.ts";
import { WORK_PREFIX } from "../../store/keys.ts";
import { folderStore } from "./folder-store.ts";
import { openSqlite, sqliteManifest } from "./sqlite.ts";

export interface Folder extends Ports {
  /** The keys that this process put under `trabajo/`. */
  ownWork: Set<string>;
  /** Empties `trabajo/` of what this process put there, and of what others left long ago. */
  tidy(): void;
  close(): void;
}

const WORK_EXPIRES = 2 * DAY;

/** A lake in a folder. Unless `create` is set, one that does not exist reads as empty and is not made. */
export async function openFolder(path: string, options: Pick<Ports, "source"> & { create: boolean }): Promise<Folder> {
  const root = resolve(path);
  const file = join(root, "manifiesto", "manifest.db");
  if (options.create) fs.mkdirSync(join(file, ".."), { recursive: true });
  const db = await openSqlite(options.create || fs.existsSync(file) ? file : ":memory:");
  const store = folderStore(root, db);
  const ownWork = new Set<string>();
  const folder: Folder = {
    manifest: sqliteManifest(db),
    store: {
      ...store,
      put(objects) {
        for (const { key } of objects) if (key.startsWith(WORK_PREFIX)) ownWork.add(key);
        return store.put(objects);
      },
    },
    source: options.source,
    now: Date.now,
    ownWork,
    tidy() {
      for (const key of walk(root, () => true, WORK_PREFIX)) {
        const changed = fs.statSync(join(root, key), { throwIfNoEntry: false })?.mtimeMs ?? 0;
        if (ownWork.has(key) || changed < Date.now() - WORK_EXPIRES) fs.rmSync(join(root, key), { force: true });
      }
    },
    close: () => void db.close(),
  };
  await checkFormat(folder);
  return folder;
}

/** Lends `use` an empty lake in a temporary folder. */
export async function withScratch<T>(source: Ports["source"], use: (scratch: Ports) => Promise<T>): Promise<T> {
  const path = fs.mkdtempSync(join(tmpdir(), "barlake-"));
  const scratch = await openFolder(path, { create: true, source });
  try {
    return await use(scratch);
  } finally {
    scratch.close();
    fs.rmSync(path, { recursive: true, force: true, maxRetries: 3 });
  }
}
