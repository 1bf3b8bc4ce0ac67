/** The splits of a dataset's `actions`, which explain jumps to the price rules. They are inputs of its partitions. */

import { remember } from "../base/collections.ts";
import { RunError } from "../base/errors.ts";
import { fingerprintText } from "../base/hash.ts";
import { overlap } from "../base/span.ts";
import { type Published, partitionLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import type { Dataset } from "../dataset/settings.ts";
import { neighbourhood, type Split } from "../judge/prices/neighbours.ts";
import { listHeads } from "../store/commit.ts";
import type { Entry } from "../store/ports.ts";
import { spanOf } from "../table/partitioning.ts";
import { readRows } from "./file.ts";

export interface ActionsHead {
  dataset: string;
  head: Entry<Published>;
}

export async function listActions(ports: Ports, { settings }: Dataset): Promise<ActionsHead[]> {
  const heads = async (dataset: string): Promise<ActionsHead[]> =>
    [...(await listHeads(ports, partitionLog(dataset))).values()].map((head) => ({ dataset, head }));
  return (await Promise.all((settings.actions ?? []).map(heads))).flat();
}

export function actionsNear(actions: ActionsHead[], partition: string): ActionsHead[] {
  const near = neighbourhood(spanOf(partition));
  return actions.filter(({ head }) => overlap(spanOf(head.name), near));
}

/** Each symbol's splits around the partitions. One that several datasets state counts once. */
export async function readSplits(
  ports: Ports,
  actions: ActionsHead[],
  partitions: string[],
): Promise<(symbol: string) => Split[]> {
  const bySymbol = new Map<number, Map<number, Split>>();
  const split = fingerprintText("split");
  for (const { dataset, head } of new Set(partitions.flatMap((partition) => actionsNear(actions, partition)))) {
    if (!head.body.file) continue;
    const rows = await readRows(ports.store, dataset, head.name, head.body.file, [
      "symbol",
      "ex_date",
      "type",
      "value",
    ]);
    if (!rows) throw new RunError(`The file of ${dataset} ${head.name} is missing or damaged. Run barlake rebuild.`);
    for (const [i, day] of rows.ex_date!.entries()) {
      if (rows.type![i] === split)
        remember(bySymbol, rows.symbol![i]!, () => new Map()).set(day, { day, ratio: rows.value![i]! });
    }
  }
  return (symbol) => (bySymbol.size === 0 ? [] : [...(bySymbol.get(fingerprintText(symbol))?.values() ?? [])]);
}
