/** The graph of datasets with the state of each. */

import { count } from "../base/text.ts";
import { chooseDatasets, visibleInputs, withRelated } from "../config/graph.ts";
import { hasBeenRun } from "../config/recorded.ts";
import type { LakeView } from "../config/resolve.ts";
import type { DerivedOutcome } from "./status/derived-outcome.ts";
import { type DatasetStatus, status } from "./status/status.ts";

export type NodeState = "current" | "attention" | "stale" | "waiting" | "stopped" | "never run";

export interface LineageNode {
  kind: string;
  inputs: string[];
  state: NodeState;
  /** Why it is not current. */
  reason: string | null;
  watermark: string | null;
  rows: number;
}

type Nodes = Record<string, LineageNode>;

/** The named datasets with all above and below them, or every dataset. Each comes after those that it reads. */
export async function lineage(lake: LakeView, names: string[] = []): Promise<{ datasets: Nodes }> {
  const { config, ports } = lake;
  const chosen = chooseDatasets(config.datasets, names);
  const related = withRelated(config.datasets, chosen);
  const shown = chooseDatasets(config.datasets).filter((name) => related.has(name));
  const datasets: Nodes = {};
  for (const [name, own] of Object.entries((await status(lake, shown)).datasets)) {
    const [state, reason] = (await hasBeenRun(ports, name)) ? stateOf(own) : (["never run", null] as const);
    const [{ kind }, inputs] = [config.datasets.get(name)!, visibleInputs(config.datasets, name)];
    datasets[name] = { kind, inputs, state, reason, watermark: own.watermark, rows: own.rows };
  }
  return { datasets };
}

function stateOf(own: DatasetStatus & Partial<DerivedOutcome>): [NodeState, string | null] {
  const errors = own.problems.filter(({ severity }) => severity === "error");
  const [wait] = own.waiting ?? [];
  if (own.vetoed) return ["stopped", errors[0]?.message ?? null];
  if (wait) return ["waiting", `${wait.dataset} ${wait.reason}`];
  if (own.freshness.stale) return ["stale", own.freshness.message];
  if (!own.attention) return ["current", null];
  const gaps = own.gaps.filter(({ tolerated }) => !tolerated);
  return ["attention", `${count(errors.length, "error")}, ${count(gaps.length, "gap")}`];
}
