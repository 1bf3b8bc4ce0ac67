import type { Window } from "../../base/span.ts";
import { spanOfWindow } from "../../base/span.ts";
import { chooseDatasets } from "../../config/load.ts";
import { openDataset } from "../../dataset/settings.ts";
import type { Lake } from "../../hosts/lake.ts";
import { assess } from "./assess.ts";
import { type Freshness, freshnessOf } from "./freshness.ts";
import { type Outcome, toOutcome } from "./outcome.ts";
import { readState } from "./state.ts";

export interface DatasetStatus extends Outcome {
  /** How many sessions should exist in the window. */
  sessions: number;
  freshness: Freshness;
}

/** Coverage, gaps and freshness of the named datasets, or all, from the manifest alone. */
export async function status(
  { ports, config }: Lake,
  names: string[] = [],
  window: Window = {},
): Promise<{ datasets: Record<string, DatasetStatus> }> {
  const span = spanOfWindow(window);
  const now = ports.now();
  const datasets: Record<string, DatasetStatus> = {};
  for (const name of chooseDatasets(config, names)) {
    const derived = config.derived.get(name);
    if (derived) {
      datasets[name] = await (await import("./derived.ts")).derivedStatus(ports, name, derived, span);
      continue;
    }
    const dataset = openDataset(name, config.datasets.get(name)!);
    const assessment = assess(dataset, await readState(ports, name), span, now);
    const outcome = toOutcome(assessment);
    const freshness = freshnessOf(dataset, assessment, now);
    const attention = outcome.attention || freshness.stale;
    datasets[name] = { sessions: assessment.sessions.length, ...outcome, freshness, attention };
  }
  return { datasets };
}
