/** After a person's decision, the planner brings it into effect under the settings of the last run. */

import { RunError, UsageError } from "../base/errors.ts";
import { ALL_TIME } from "../base/span.ts";
import {
  chooseDatasets,
  type Graph,
  type GraphFile,
  isSourced,
  ownerOf,
  sourcedIn,
  withDownstream,
  withUpstream,
} from "../config/graph.ts";
import { readGraph } from "../config/recorded.ts";
import type { Config } from "../config/resolve.ts";
import { type Ports, withoutVendor } from "../dataset/ports.ts";
import { type Receipt, recordDecision } from "../history/decide.ts";
import { judgedProblems, judgesOf, recordJudged } from "../history/decide-judged.ts";
import { NothingToDecide, noDriftThere, notOfDerived } from "../history/refusals.ts";
import type { DecisionRequest } from "../history/request.ts";
import { currentDataset } from "../kinds/recorded.ts";
import type { Run } from "./agenda.ts";
import { begin } from "./begin.ts";
import { concludeRun } from "./conclude.ts";
import { drive, type LoopOptions } from "./loop.ts";

/**
 * `accept` and `retract` on any dataset of `graph`. It also gives the datasets, and helpers, below which things must now be
 * brought up to date. If it throws a UsageError, nothing was recorded.
 */
export async function decideIn(
  ports: Ports,
  graph: Graph,
  dataset: string,
  request: DecisionRequest,
): Promise<{ receipt: Receipt; moved: string[] }> {
  if (request.reason.trim() === "") throw new UsageError("--reason is empty: say why, for whoever reads this later.");
  if (request.by.trim() === "") throw new UsageError("--by is empty: say who decides.");
  const judges = await judgesOf(ports, graph, dataset);
  const doubts = await judgedProblems(ports, judges, dataset, request);
  const hasSource = isSourced(graph.get(dataset)!);
  if (doubts.length === 0) {
    if (hasSource) return { receipt: await decide(ports, dataset, request), moved: [dataset] };
    if (graph.get(dataset)!.kind === "monitor") {
      const anywhere = {
        ...request,
        command: "accept",
        about: { span: ALL_TIME },
        symbol: undefined,
        choice: undefined,
      } as const;
      throw noDriftThere(
        dataset,
        (await judgedProblems(ports, judges, dataset, anywhere)).map(({ session }) => session!),
      );
    }
    const sources = [...withUpstream(graph, [dataset])].filter((name) => sourcedIn(graph).has(name));
    throw notOfDerived(dataset, sources, judges.length > 0);
  }
  const ofRows = hasSource
    ? await decide(ports, dataset, request).catch((error) => {
        if (!(error instanceof NothingToDecide)) throw error;
      })
    : undefined;
  const receipt = await recordJudged(ports, dataset, doubts, request);
  receipt.effects.unshift(...(ofRows?.effects ?? []));
  const stating = doubts.flatMap(({ about }) => about!.datasets).filter((name) => isSourced(graph.get(name)!));
  return { receipt, moved: [...judges, ...stating] };
}

/** On a dataset that has a source. */
export function decide(ports: Ports, dataset: string, request: DecisionRequest): Promise<Receipt> {
  return recordDecision(ports, dataset, request, async () => {
    const { settings } = (await currentDataset(ports, dataset))!;
    const run = await follow(ports, { datasets: new Map([[dataset, settings]]), file: "" }, [dataset]);
    explainFailure(run, "The decision is recorded, but not yet in effect");
  });
}

/** Below a decision: the derived datasets that were built again, those that could not be, and any with new errors. */
export type Refreshed = Record<"refreshed" | "behind" | "troubled", string[]>;

/** Brings all that reads those that `moved` up to date, and whatever else those read. */
export async function refreshBelow(ports: Ports, config: Config, ...moved: string[]): Promise<Refreshed> {
  const result: Refreshed = { refreshed: [], behind: [], troubled: [] };
  const recorded = [...(await readGraph(ports))];
  const datasets = new Map(recorded.filter(([name]) => config.datasets.has(ownerOf(name))));
  const reached = withDownstream(datasets, moved);
  const below = chooseDatasets(datasets).filter((name) => !moved.includes(name) && reached.has(name));
  if (below.length === 0) return result;

  const built = new Set<string>();
  const run = await follow(ports, { datasets, file: config.file }, below, (progress) => built.add(progress.dataset));
  // Nothing is noted as reported, so that the next run tells of any problem that the decision raised.
  for (const {
    dataset: { name, settings },
    outcome,
  } of await concludeRun(run)) {
    if (!below.includes(name)) continue;
    if (outcome.new.problems.some((i) => outcome.problems[i]!.severity === "error")) result.troubled.push(name);
    if (isSourced(settings)) continue;
    if (outcome.stale || outcome.waiting?.length) result.behind.push(name);
    else if (built.has(name)) result.refreshed.push(name);
  }
  explainFailure(run, `The decision is in effect in ${ownerOf(moved.at(-1)!)}, but not yet in what is derived from it`);
  return result;
}

async function follow(
  ports: Ports,
  recorded: GraphFile,
  datasets: string[],
  onProgress?: LoopOptions["onProgress"],
): Promise<Run> {
  // With `loadedAt` at the start of time, whatever settings the manifest has by now stand.
  const run = await begin(withoutVendor(ports), recorded, { datasets, follow: true, loadedAt: 0 });
  await drive(run, { onProgress });
  return run;
}

function explainFailure({ state }: Run, what: string): void {
  if (state.failures[0]) throw new RunError(`${what}: ${state.failures[0].message} Run barlake run.`);
}
