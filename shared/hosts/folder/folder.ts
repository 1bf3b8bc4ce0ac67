import fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { groupBy } from "../../base/collections.ts";
import { DAY } from "../../base/day.ts";
import { RunError } from "../../base/errors.ts";
import { discard, isAbandoned, unlessMissing, walk, writeFailure } from "../../base/files.ts";
import type { Ports } from "../../dataset/ports.ts";
import { checkFormat } from "../../store/format.ts";
import { ROWS_PREFIX, rowsKey, WORK_PREFIX } from "../../store/keys.ts";
import { folderStore, stagingOf } from "./folder-store.ts";
import { IN_MEMORY, openSqlite, sqliteManifest } from "./sqlite.ts";

export interface Folder extends Ports {
  /** Empties `trabajo/` of all that is finished. */
  tidy(): Promise<void>;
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
  const folder: Folder = {
    manifest: sqliteManifest(db),
    store,
    source,
    now: Date.now,
    temporary: create ? stagingOf(root) : undefined,
    tidy: () => tidy(folder, root),
    close: db.close,
  };
  return folder;
}

/** An overlapping run that misses a draft or some rows makes them again. It cannot do that for a file in staging. */
async function tidy(ports: Ports, root: string): Promise<void> {
  const keys = walk(root, () => true, WORK_PREFIX);
  const isExpired = (key: string): boolean =>
    (fs.statSync(join(root, key), { throwIfNoEntry: false })?.mtimeMs ?? 0) < Date.now() - WORK_EXPIRES;
  const isStaged = (key: string): boolean => join(root, dirname(key)) === stagingOf(root);
  const finished = keys.filter(
    (key) => isExpired(key) || (isStaged(key) ? isAbandoned(key) : !key.startsWith(ROWS_PREFIX)),
  );
  const rows = keys.filter((key) => key.startsWith(ROWS_PREFIX));
  for (const [dataset, own] of groupBy(rows, (key) => basename(dirname(key)))) {
    const { finishedWork } = await import("../../ingest/needed-work.ts");
    for (const object of await finishedWork(
      ports,
      dataset,
      own.map((key) => basename(key)),
    ))
      finished.push(rowsKey(dataset, object));
  }
  discard(finished.map((key) => join(root, key)));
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
