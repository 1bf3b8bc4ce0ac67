import fs from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import pMap from "p-map";
import { RunError } from "../../base/errors.ts";
import { moveIntoPlace, stage } from "../../base/files.ts";
import { sha256 } from "../../base/hash.ts";
import { READS_IN_FLIGHT } from "../../store/doc.ts";
import type { Store } from "../../store/ports.ts";

/** The last part of a key that holds its content's SHA-256. */
const HASHED_NAME = /[\w=-]*([0-9a-f]{64})(\.\w+)?$/;

/** Copies objects that never change to this user's cache, which may be deleted at any time, and gives their paths. */
export async function cachedPaths(store: Store, keys: string[], folder?: string): Promise<string[]> {
  const root = folder ?? join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "barlake", "objects");
  // Market data is licensed: other users of the machine are not to read it.
  fs.mkdirSync(root, { recursive: true, mode: 0o700 });

  async function copy(key: string): Promise<string> {
    const [name, hash] = HASHED_NAME.exec(key) ?? [];
    if (!name) throw new Error(`${key} may change, so it cannot be cached`);
    const path = join(root, hash!.slice(0, 2), name);
    if (fs.existsSync(path)) return path;
    const bytes = await store.get(key);
    if (!bytes || sha256(bytes) !== hash) throw new RunError(`${key} is missing or damaged. Run barlake rebuild.`);
    const [staged] = await stage(join(root, "staging"), [bytes], true);
    moveIntoPlace(staged!, path);
    return path;
  }
  return pMap(keys, copy, { concurrency: READS_IN_FLIGHT });
}
