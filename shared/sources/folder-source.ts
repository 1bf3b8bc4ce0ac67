import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Content } from "../base/content.ts";
import { ChangedWhileRead, chunksOf, fileContent, release } from "../base/content.ts";
import { RunError, UsageError } from "../base/errors.ts";
import { stampOf, unlessMissing, walk } from "../base/files.ts";
import { HELD, LIMITS } from "../base/limits.ts";
import { spooled } from "../base/spool.ts";
import type { Source } from "../dataset/source.ts";

const TRIES = 20;

/** Vendor files in a folder. It holds only the present version of each. */
export function folderSource(root: string): Source {
  const stat = (name: string): fs.Stats | undefined => fs.statSync(join(root, name), { throwIfNoEntry: false });
  return {
    async list({ prefixes, depth, wants }) {
      if (!stat(".")?.isDirectory()) {
        throw new UsageError(`The folder ${root} does not exist. Create it, or point "inbox" at the vendor's files.`);
      }
      const enter = (folder: string): boolean =>
        folder.split("/").length - 1 <= depth && prefixes.some((p) => p.startsWith(folder) || folder.startsWith(p));
      return walk(root, enter).flatMap((name) => {
        const stats = wants(name) && stat(name);
        return stats ? [{ name, version: stampOf(stats), size: stats.size }] : [];
      });
    },

    // The earlier of the stamp's two times: a copy can carry any time of modification.
    writtenAt: (version) => Math.min(...version.split(":").slice(1, 3).map(Number)),

    async next(name, after, temporary) {
      for (let tries = 0; tries < TRIES; tries++) {
        const stats = stat(name);
        if (!stats || stampOf(stats) === after) return undefined;
        // A second write within one tick of the file system's clock would leave the stamp as it is.
        const tick = stats.ctimeMs % 1000 === 0 ? 2000 : 25;
        const wait = Math.min(tick, stats.ctimeMs + tick - Date.now());
        if (wait > 0) await sleep(wait);
        const bytes = stats.size > LIMITS.fileBytes ? undefined : await copyOf(join(root, name), stats, temporary);
        const again = stat(name);
        if (again && stampOf(again) === stampOf(stats)) {
          return { version: stampOf(stats), size: stats.size, bytes, more: false };
        }
        release(bytes);
      }
      throw new RunError(`${name} keeps changing while it is read. Run again when the vendor has finished writing it.`);
    },
  };
}

/** Undefined if the file changed or went meanwhile. */
async function copyOf(path: string, stats: fs.Stats, temporary: string | undefined): Promise<Content | undefined> {
  if (stats.size <= HELD.bytes) return unlessMissing(() => fs.readFileSync(path));
  return spooled(chunksOf(fileContent(path, stats)), temporary, ["sha256"]).catch((error) => {
    if (error instanceof ChangedWhileRead || error.code === "ENOENT") return undefined;
    throw error;
  });
}
