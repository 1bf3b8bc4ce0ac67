import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import pMap from "p-map";
import { ReadOnlyLake, RunError } from "./errors.ts";

const fsync = promisify(fs.fsync);

/** Syncs that wait together share one journal commit. */
const SYNCS_IN_FLIGHT = 64;

function isMissing(error: unknown): boolean {
  const { code } = error as NodeJS.ErrnoException;
  return code === "ENOENT" || code === "ENOTDIR";
}

/** What `read` returns, or undefined if its file is not there. */
export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

/** Changes whenever the file does. The change time is in it because no copy can set that back. */
export function stampOf(stats: fs.Stats): string {
  return `${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}:${stats.ino}`;
}

/** A failure to write in `lake`, in plain words if the disk is full or the lake is read-only. Others come back as they are. */
export function writeFailure(lake: string, cause: unknown): unknown {
  const { code = "", path } = cause as NodeJS.ErrnoException;
  if (/^(ENOSPC|EDQUOT|SQLITE_FULL)$/.test(code)) {
    const full = `The disk that holds ${lake} is full${code === "EDQUOT" ? ", for this user's quota" : ""}.`;
    return new RunError(`${full} Nothing was lost. Make room there, and run the command again.`, { cause });
  }
  if (!/^(EACCES|EPERM|EROFS)$/.test(code)) return cause;
  const [why, remedy] =
    code === "EROFS"
      ? ["it is on a read-only file system", "Run this command where the lake is mounted for writing"]
      : [`this user may not write ${path}`, "Run this command as the lake's owner, or get permission to write there"];
  return new ReadOnlyLake(`The lake ${lake} is read-only: ${why}. ${remedy}.`, { cause });
}

/** Writes each content to a new file in `folder`, ready to be renamed into place. If one fails, none is left. */
export async function stage(folder: string, contents: Uint8Array[], durable: boolean): Promise<string[]> {
  fs.mkdirSync(folder, { recursive: true });
  const paths = contents.map(() => join(folder, randomUUID()));
  const failures: unknown[] = [];
  const write = async (bytes: Uint8Array, i: number): Promise<void> => {
    if (failures.length > 0) return;
    const fd = fs.openSync(paths[i]!, "wx");
    try {
      fs.writeFileSync(fd, bytes);
      if (durable) await fsync(fd);
    } finally {
      fs.closeSync(fd);
    }
  };
  // The writes in flight must end first, or one could make its file after the others were discarded.
  await pMap(contents, (bytes, i) => write(bytes, i).catch((error) => failures.push(error)), {
    concurrency: SYNCS_IN_FLIGHT,
  });
  if (failures.length === 0) return paths;
  discard(paths);
  throw failures[0];
}

/** Removes what it can of files or folders that nothing needs, and never hides another failure behind its own. */
export function discard(paths: string[]): void {
  for (const path of paths) {
    try {
      fs.rmSync(path, { recursive: true, force: true });
    } catch {}
  }
}

export function moveIntoPlace(staged: string, path: string): void {
  if (!fs.existsSync(dirname(path))) fs.mkdirSync(dirname(path), { recursive: true });
  fs.renameSync(staged, path);
}

/** Makes the names of `paths` durable, and those of their folders up to `root`. */
export async function syncFolders(root: string, paths: string[]): Promise<void> {
  if (process.platform === "win32") return; // folders cannot be opened there
  const folders = new Set<string>();
  for (const path of paths) {
    for (let up = dirname(path); up.length >= root.length && !folders.has(up); up = dirname(up)) folders.add(up);
  }
  const sync = async (folder: string): Promise<void> => {
    const fd = fs.openSync(folder, "r");
    await fsync(fd).finally(() => fs.closeSync(fd));
  };
  await pMap(folders, sync, { concurrency: SYNCS_IN_FLIGHT });
}

export function readRange(path: string, offset: number, length: number): Uint8Array {
  const fd = fs.openSync(path, "r");
  try {
    const bytes = Buffer.allocUnsafeSlow(length);
    return bytes.subarray(0, fs.readSync(fd, bytes, 0, length, offset));
  } finally {
    fs.closeSync(fd);
  }
}

/** The files under `folder`, as paths from it with forward slashes. `enter` says which folders to look in. */
export function walk(folder: string, enter: (path: string) => boolean = () => true, prefix = ""): string[] {
  const items = unlessMissing(() => fs.readdirSync(join(folder, prefix), { withFileTypes: true })) ?? [];
  return items.flatMap((item) => {
    const path = prefix + item.name;
    const kind = item.isSymbolicLink() ? fs.statSync(join(folder, path), { throwIfNoEntry: false }) : item;
    if (kind?.isDirectory()) return enter(`${path}/`) ? walk(folder, enter, `${path}/`) : [];
    return kind?.isFile() ? [path] : [];
  });
}
