import { RunError } from "../base/errors.ts";
import { formatLog } from "../dataset/logs.ts";
import { commit, readHead } from "./commit.ts";
import type { Ports } from "./ports.ts";

/** The version of everything a lake stores. */
export const FORMAT_VERSION = 1;

function refuseNewer(version: number | undefined): void {
  if (version === undefined || version <= FORMAT_VERSION) return;
  throw new RunError(
    `This lake is stored in format ${version}, and this barlake reads up to format ${FORMAT_VERSION}. ` +
      "Upgrade barlake. Nothing was changed.",
  );
}

export async function checkFormat(ports: Ports): Promise<void> {
  refuseNewer((await readHead(ports, formatLog, "lake"))?.body.version);
}

/** Marks a new lake with its format. */
export async function stampFormat(ports: Ports): Promise<void> {
  await commit(ports, formatLog, ["lake"], async ([head]) => {
    refuseNewer(head?.entry?.body.version);
    return [head?.entry ? undefined : { version: FORMAT_VERSION }];
  });
}
