import { RunError } from "../base/errors.ts";
import { commit, type Log, readHead } from "./commit.ts";
import { WORK_PREFIX } from "./keys.ts";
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

/**
 * Has `stampFormat` come before whatever is first written through `storage`, so that no command can forget it, and one
 * that finds nothing to write leaves the lake to the release that made it.
 */
export function stampOnFirstWrite(storage: Storage): void {
  const { manifest, store } = storage;
  let stamped: Promise<void> | undefined;
  async function afterStamp<T>(isWrite: boolean, write: () => Promise<T>): Promise<T> {
    if (!isWrite) return write();
    stamped ??= stampFormat({ manifest, store, now: () => storage.now() }).catch((error) => {
      stamped = undefined;
      throw error;
    });
    await stamped;
    return write();
  }
  const lasts = ({ key }: { key: string }): boolean => !key.startsWith(WORK_PREFIX);
  const isOwn = ({ log }: { log: string }): boolean => log === formatLog;
  storage.manifest = {
    ...manifest,
    append: (entries) => afterStamp(!entries.every(isOwn), () => manifest.append(entries)),
  };
  storage.store = {
    ...store,
    put: (objects) => afterStamp(objects.some(lasts), () => store.put(objects)),
    replace: (changes) => afterStamp(changes.length > 0, () => store.replace(changes)),
  };
}
