/** What a version's manifest says of the code that made it. */

import { execFile } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import manifest from "../../package.json" with { type: "json" };
import { sha256 } from "../base/hash.ts";

export interface Origin {
  /** `lockfile` is the SHA-256 of the lockfile that barlake was installed by, or null if there is none. */
  barlake: { version: string; lockfile: string | null };
  /** Of the repository that holds barlake.yaml. `dirty` says that tracked files differ from the commit. */
  git: { commit: string; dirty: boolean } | null;
}

const LOCKFILES = ["npm-shrinkwrap.json", "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"];

function lockfileHash(): string | null {
  for (let folder = dirname(fileURLToPath(import.meta.url)); folder !== dirname(folder); folder = dirname(folder)) {
    const found = LOCKFILES.map((name) => join(folder, name)).find((path) => fs.existsSync(path));
    if (found) return sha256(fs.readFileSync(found));
  }
  return null;
}

async function gitState(cwd: string): Promise<Origin["git"]> {
  const git = async (...args: string[]): Promise<string> => (await promisify(execFile)("git", args, { cwd })).stdout;
  try {
    const commit = (await git("rev-parse", "HEAD")).trim();
    return { commit, dirty: (await git("--no-optional-locks", "status", "--porcelain", "-uno")) !== "" };
  } catch {
    return null; // no git, no repository, or no commit yet
  }
}

export async function originOf(configFile: string): Promise<Origin> {
  return { barlake: { version: manifest.version, lockfile: lockfileHash() }, git: await gitState(dirname(configFile)) };
}
