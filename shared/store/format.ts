import { RunError } from "../base/errors.ts";
import { commit, type Log, readHead } from "./commit.ts";
import type { Storage } from "./ports.ts";

/** The version of everything a lake stores. */
export const FORMAT_VERSION = 2;

/** Its only name is `lake`. */
export const formatLog: Log<{ version: number }> = "format";

function refuseNewer(version: number | undefined): void {
  if (version === undefined || version <= FORMAT_VERSION) return;
  throw new RunError(
    `This lake is stored in format ${version}, and this barlake reads up to format ${FORMAT_VERSION}. ` +
      "Upgrade barlake. Nothing was changed.",
  );
}

export async function checkFormat(storage: Storage): Promise<void> {
  refuseNewer((await readHead(storage, formatLog, "lake"))?.body.version);
}

/**
 * Comes before any other write. It records the format of a new lake, and migrates one of format 1: from this one entry
 * on, earlier releases refuse the lake. Nothing stored is changed, since each entry shows by its shape how to read it.
 */
export async function stampFormat(storage: Storage): Promise<void> {
  await commit(storage, formatLog, ["lake"], async ([head]) => {
    const version = head?.entry?.body.version;
    refuseNewer(version);
    return [version === FORMAT_VERSION ? undefined : { version: FORMAT_VERSION }];
  });
}
