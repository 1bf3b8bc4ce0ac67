import { UsageError } from "../base/errors.ts";
import { ALL_TIME } from "../base/span.ts";
import { count, some } from "../base/text.ts";
import { derivedIn, sourcedIn } from "../config/graph.ts";
import type { LakeView } from "../config/resolve.ts";
import { findStale } from "../derive/find-work.ts";
import { asIfRecorded } from "../derive/settings.ts";
import { findUnfinished } from "../ingest/find-work.ts";
import { currentDataset } from "../kinds/recorded.ts";

/** Throws while a run is under way or was cut short: the lake then mixes what was before it with what is after. */
export async function requireSettled({ ports, config }: LakeView): Promise<void> {
  for (const name of sourcedIn(config.datasets).keys()) {
    const dataset = await currentDataset(ports, name);
    const { step, names = [] } = (dataset && (await findUnfinished(ports, dataset, ALL_TIME))) ?? {};
    if (step === "validate" || step === "rebase") refuse(name, names, "unsettled delivery", "unsettled deliveries");
    else refuse(name, names, "stale partition");
  }
  for (const [name, settings] of derivedIn(config.datasets)) {
    const { stale } = await findStale(ports, await asIfRecorded(ports, name, settings));
    const partitions = stale.map(({ partition }) => partition);
    refuse(settings.owner ?? name, partitions, "stale partition");
  }
}

function refuse(dataset: string, names: string[], one: string, many?: string): void {
  if (names.length === 0) return;
  const what = `${count(names.length, one, many)} (${some(names)})`;
  throw new UsageError(`${dataset} has ${what}. Let barlake run finish, with no --from or --to, and try again.`);
}
