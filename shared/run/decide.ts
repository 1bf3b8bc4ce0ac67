/** After a person's decision, the planner brings it into effect under the settings of the last run. */

import { RunError } from "../base/errors.ts";
import { isSourced, withDownstream, withUpstream } from "../config/graph.ts";
import { readGraph } from "../config/recorded.ts";
import type { Config } from "../config/resolve.ts";
import type { Ports } from "../dataset/ports.ts";
import type { Receipt } from "../history/decide.ts";
import { recordDecision } from "../history/decide.ts";
import type { DecisionRequest } from "../history/request.ts";
import type { Run } from "./agenda.ts";
import { beginFollowing } from "./begin.ts";
import type { Concluded } from "./conclude.ts";
import { concludeRun } from "./conclude.ts";
import { drive } from "./loop.ts";

/** `accept` and `retract`. If it throws a UsageError, nothing was recorded. */
export async function decide(ports: Ports, dataset: string, request: DecisionRequest): Promise<Receipt> {
  return recordDecision(ports, dataset, request, async () => {
    const run = await beginFollowing(ports, { datasets: await readGraph(ports), file: "" }, [dataset]);
    await drive(run);
    explainFailure(run, "The decision is recorded, but not yet in effect");
  });
}

/** Brings all that reads `dataset` up to date. Gives the derived datasets that were built again, and those that could not be. */
export async function refreshBelow(
  ports: Ports,
  config: Config,
  dataset: string,
): Promise<{ refreshed: string[]; behind: string[] }> {
  const datasets = new Map([...(await readGraph(ports))].filter(([name]) => config.datasets.has(name.split(".")[0]!)));
  const below = withDownstream(datasets, [dataset]);
  if (below.size === 1) return { refreshed: [], behind: [] };
  const run = await beginFollowing(ports, { datasets, file: config.file }, [...withUpstream(datasets, below)]);
  const built = new Set<string>();
  await drive(run, { onProgress: (progress) => built.add(progress.dataset) });
  // Nothing is noted as reported, so that the next run tells of any problem that the decision raised.
  const derived = (await concludeRun(run)).filter(
    ({ dataset: own }) => below.has(own.name) && !isSourced(own.settings),
  );
  explainFailure(run, `The decision is in effect in ${dataset}, but not yet in what is derived from it`);
  const isBehind = ({ outcome }: Concluded): boolean => Boolean(outcome.stale || outcome.waiting?.length);
  const namesOf = (some: Concluded[]): string[] => some.map((own) => own.dataset.name);
  return {
    refreshed: namesOf(derived.filter((own) => !isBehind(own))).filter((name) => built.has(name)),
    behind: namesOf(derived.filter(isBehind)),
  };
}

function explainFailure({ state }: Run, what: string): void {
  if (state.failures[0]) throw new RunError(`${what}: ${state.failures[0].message} Run barlake run.`);
}
