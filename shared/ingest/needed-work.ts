import { indexLog, revisionLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { jobFor } from "../dataset/settings-log.ts";
import { currentDataset } from "../kinds/recorded.ts";
import { shelfOf } from "../partition/work.ts";
import { listHeads, readHistories } from "../store/commit.ts";
import { unsettled } from "./find-work.ts";

/**
 * Those of a dataset's objects of judged rows that no partition waits for. List them before asking: an object is put
 * before its delivery is settled, so none that is on its way into the index can be among the result.
 */
export async function finishedWork(ports: Ports, name: string, objects: string[]): Promise<string[]> {
  const dataset = await currentDataset(ports, name);
  if (!dataset) return objects;
  if ((await unsettled(ports, jobFor(dataset))).length > 0) return [];
  const log = indexLog(name, dataset.recorded.epoch);
  const revisions = await listHeads(ports, revisionLog(name));
  const unwritten = [...(await listHeads(ports, log)).values()].map(({ name, seq }) => {
    const head = revisions.get(name)?.body;
    return { name, after: head?.settings.epoch === dataset.recorded.epoch ? head.inputs.index : 0, upTo: seq };
  });
  const entries = (await readHistories(ports, log, unwritten)).flat();
  const needed = new Set(entries.flatMap(({ body }) => (body.work ? [shelfOf(body.work[0])] : [])));
  return objects.filter((object) => !needed.has(shelfOf(object)));
}
