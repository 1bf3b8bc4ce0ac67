/** What decisions do about derived datasets. */

import { randomUUID } from "node:crypto";
import type { Ports } from "../dataset/ports.ts";
import {
  currentNode,
  derive,
  flowFrom,
  type Graph,
  jobFor,
  planDerived,
  tryDerived,
  type Workbench,
} from "../derive/index.ts";

/** Brings what is derived from `dataset` up to date, under the settings of its last run. Returns those that were behind. */
export async function refreshBelow(ports: Ports, graph: Graph, dataset: string, bench: Workbench): Promise<string[]> {
  const run = randomUUID();
  const refreshed: string[] = [];
  for (const name of flowFrom(graph, [dataset])) {
    const node = await currentNode(ports, name);
    if (!node) continue;
    const { batches, gated } = await planDerived(ports, jobFor(node, run));
    for (const step of gated ? [tryDerived, derive] : [derive]) {
      for (const partitions of batches) await step(ports, { ...jobFor(node, run), partitions }, bench);
    }
    if (batches.length > 0 && !node.settings.owner) refreshed.push(name);
  }
  return refreshed;
}
