import { RunError } from "../base/errors.ts";
import { commit, type Log, readHead } from "./commit.ts";
import type { Storage } from "./ports.ts";

/** The version of everything a lake stores. */
export const FORMAT_VERSION = 1;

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

/** Records the format of a new lake. */
export async function stampFormat(storage: Storage): Promise<void> {
  await commit(storage, formatLog, ["lake"], async ([head]) => {
    refuseNewer(head?.entry?.body.version);
    return [head?.entry ? undefined : { version: FORMAT_VERSION }];
  });
}
