import { canonicalJson } from "../../base/hash.ts";
import type { Ports } from "../../dataset/ports.ts";
import type { Settings } from "../../dataset/settings.ts";
import type { Job } from "../../dataset/settings-log.ts";
import { datasetAt } from "../../kinds/recorded.ts";
import { commit } from "../../store/commit.ts";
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
    const { settings: before, recorded } = await datasetAt(ports, dataset, epoch - 1);
    const known = await readBases(ports, { dataset, epoch: recorded.epoch });
    if (!known) return [undefined];
    const holds = readingOf(before) === readingOf(settings) && sessionsToShow(settings) <= sessionsToShow(before);
    return [holds ? { ...known.body, examined: { value: [] } } : undefined];
  });
}

function readingOf({ kind, interval, columns, header, rename, source }: Settings): string {
  return canonicalJson({ kind, interval, columns, header, rename, path: source.path });
}
