import { UsageError } from "../base/errors.ts";
import { count, some } from "../base/text.ts";
import { settingsLog } from "../dataset/logs.ts";
import { survey } from "../derive/find-work.ts";
import { asIfRecorded } from "../derive/settings.ts";
import type { Lake } from "../hosts/lake.ts";
import { planPartitions, unsettled } from "../ingest/find-work.ts";
import { readHead } from "../store/commit.ts";

/** Throws while a run is under way or was cut short: the lake then mixes what was before it with what is after. */
export async function requireSettled({ ports, config }: Lake): Promise<void> {
  for (const dataset of config.datasets.keys()) {
    const epoch = (await readHead(ports, settingsLog, dataset))?.body.epoch;
    if (epoch === undefined) continue;
    const unjudged = (await unsettled(ports, { dataset, epoch })).map(({ name }) => name);
    refuse(dataset, unjudged, "unsettled delivery", "unsettled deliveries");
    refuse(dataset, (await planPartitions(ports, { dataset, epoch })).flat(), "stale partition");
  }
  for (const [dataset, settings] of config.derived) {
    const { stale } = await survey(ports, await asIfRecorded(ports, dataset, settings));
    const partitions = stale.map(({ partition }) => partition);
    refuse(settings.owner ?? dataset, partitions, "stale partition");
  }
}

function refuse(dataset: string, names: string[], one: string, many?: string): void {
  if (names.length === 0) return;
  const what = `${count(names.length, one, many)} (${some(names)})`;
  throw new UsageError(`${dataset} has ${what}. Let barlake run finish, with no --from or --to, and try again.`);
}
