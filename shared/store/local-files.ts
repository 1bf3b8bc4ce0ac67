/** Objects of the store as files on this machine, for DuckDB. Each is checked against the hash in its key first. */

import { join } from "node:path";
import pMap from "p-map";
import { fileContent, hashOf } from "../base/content.ts";
import { RunError } from "../base/errors.ts";
import { discard, moveIntoPlace, stage } from "../base/files.ts";
import { READS_IN_FLIGHT } from "./doc.ts";
import type { Storage, Store } from "./ports.ts";

/** A file of `historial/` or `modelos/` is missing or damaged. */
export class LostFile extends RunError {
  readonly key: string;

  constructor(key: string, reader?: string, remedy = "Run barlake rebuild.") {
    super(`${reader ? `${reader} reads ${key}, which` : key} is missing or damaged. ${remedy}`);
    this.key = key;
  }
}

/** The last part of a key that holds its content's SHA-256. */
const HASHED_NAME = /[\w=-]*([0-9a-f]{64})(\.\w+)?$/;

function nameOf(key: string): { name: string; hash: string } {
  const [name, hash] = HASHED_NAME.exec(key) ?? [];
  if (!name) throw new Error(`${key} may change, so it has no place on this machine`);
  return { name, hash: hash! };
}

async function isWhole(key: string, path: string): Promise<boolean> {
  const hash = async (): Promise<string> => hashOf(fileContent(path));
  return (await hash().catch(() => undefined)) === nameOf(key).hash;
}

/** For a store that is a folder. */
export function checkedPaths(root: string, keys: string[]): Promise<string[]> {
  const check = async (key: string): Promise<string> => {
    if (await isWhole(key, `${root}/${key}`)) return `${root}/${key}`;
    throw new LostFile(key);
  };
  return pMap(keys, check, { concurrency: 4 });
}

/** Copies into `folder` those that it does not hold whole already. */
export function copiedPaths(store: Store, keys: string[], folder: string): Promise<string[]> {
  async function copy(key: string): Promise<string> {
    const { name, hash } = nameOf(key);
    const path = join(folder, hash.slice(0, 2), name);
    if (await isWhole(key, path)) return path;
    const content = await store.open(key);
    // A copy that a crash leaves damaged fails its check, and is made again.
    const [staged] = content ? await stage(join(folder, "staging"), [content], false) : [];
    if (!staged || !(await isWhole(key, staged))) {
      discard(staged ? [staged] : []);
      throw new LostFile(key);
    }
    moveIntoPlace(staged, path);
    return path;
  }
  return pMap(keys, copy, { concurrency: READS_IN_FLIGHT });
}

export function localPaths(storage: Storage, keys: string[], folder: string): Promise<string[]> {
  return storage.localPaths?.(keys, folder) ?? copiedPaths(storage.store, keys, folder);
}
