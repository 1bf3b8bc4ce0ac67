import { existsSync } from "node:fs";
import { join, resolve } from "node:path";

const root = resolve(process.env.BARLAKE_REFERENCE ?? join(import.meta.dirname, "../../../shared"));

/** A path in the reference material: real vendor files and calendars that may not be shipped with barlake. */
export function reference(...parts) {
  const path = join(root, ...parts);
  if (!existsSync(path)) throw new Error(`${path} is missing. Set BARLAKE_REFERENCE to the reference folder.`);
  return path;
}
