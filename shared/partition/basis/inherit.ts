import { canonicalJson } from "../../base/hash.ts";
import { settingsLog } from "../../dataset/logs.ts";
import type { Ports } from "../../dataset/ports.ts";
import type { Settings } from "../../dataset/settings.ts";
import type { Job } from "../../dataset/settings-log.ts";
import { commit, readEntries } from "../../store/commit.ts";
import { readDoc } from "../../store/doc.ts";
import { sessionsToShow } from "./moves.ts";
import { basesLog, readBases } from "./state.ts";

/**
 * New settings that read the same prices start from what was known of the bases. Found afresh, that would come out
 * otherwise: it depends on which files had been delivered when each move was seen.
 */
export async function inheritBases(ports: Ports, { dataset, epoch }: Job, settings: Settings): Promise<void> {
  if (epoch === 1) return;
  await commit(ports, basesLog(epoch), [dataset], async ([own]) => {
    if (own?.entry) return [undefined];
    const [last] = await readEntries(ports, settingsLog, [{ name: dataset, seq: epoch - 1 }]);
    const known = await readBases(ports, { dataset, epoch: last!.body.epoch });
    if (!known) return [undefined];
    const before = await readDoc(ports.store, last!.body.settings);
    const holds = readingOf(before) === readingOf(settings) && sessionsToShow(settings) <= sessionsToShow(before);
    return [holds ? { ...known.body, examined: { value: [] } } : undefined];
  });
}

function readingOf({ kind, interval, columns, header, rename, source }: Settings): string {
  return canonicalJson({ kind, interval, columns, header, rename, path: source.path });
}
