/** The graph of datasets with the state of each. */

import { count } from "../base/text.ts";
import { chooseDatasets } from "../config/load.ts";
import { flowFrom, visibleInputs, withUpstream } from "../config/resolve-derived.ts";
import { settingsLog } from "../dataset/logs.ts";
import { derivedSettingsLog } from "../derive/logs.ts";
import type { Lake } from "../hosts/lake.ts";
import { readHead } from "../store/commit.ts";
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

/** The named datasets with all above and below them, or every dataset. Each comes after those that it reads. */
export async function lineage(lake: Lake, names: string[] = []): Promise<{ datasets: Record<string, LineageNode> }> {
  const { config, ports } = lake;
  const chosen = chooseDatasets(config, names);
  const related = withUpstream(config.derived, [...chosen, ...flowFrom(config.derived, chosen)]);
  const shown = chooseDatasets(config).filter((name) => related.has(name));
  const datasets: Record<string, LineageNode> = {};
  for (const [name, own] of Object.entries((await status(lake, shown)).datasets)) {
    const derived = config.derived.get(name);
    const log: string = derived ? derivedSettingsLog : settingsLog;
    const inputs = derived ? visibleInputs(config.derived, name) : (config.datasets.get(name)!.actions ?? []);
    const [state, reason] = (await readHead(ports, log, name)) ? stateOf(own) : (["never run", null] as const);
    const { kind } = derived ?? config.datasets.get(name)!;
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
