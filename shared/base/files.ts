import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import pMap from "p-map";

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

/** Writes each content to a new file in `folder`, ready to be renamed into place. */
export async function stage(folder: string, contents: Uint8Array[], durable: boolean): Promise<string[]> {
  fs.mkdirSync(folder, { recursive: true });
  const write = async (bytes: Uint8Array): Promise<string> => {
    const path = join(folder, randomUUID());
    const fd = fs.openSync(path, "wx");
    try {
      fs.writeFileSync(fd, bytes);
      if (durable) await fsync(fd);
    } finally {
      fs.closeSync(fd);
    }
    return path;
  };
  return pMap(contents, write, { concurrency: SYNCS_IN_FLIGHT });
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
