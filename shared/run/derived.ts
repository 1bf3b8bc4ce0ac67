/** The derive stage: the graph level by level, a map for each. */

import type { Window } from "../base/span.ts";
import { flowFrom, type Graph, withUpstream } from "../config/resolve-derived.ts";
import { planDerived, type Wait } from "../derive/find-work.ts";
import { derivedKind } from "../derive/kinds.ts";
import type { DerivedJob } from "../derive/settings.ts";
import { mapOver, type Run } from "../hosts/aws/maps.ts";
import type { RunState } from "../hosts/aws/messages.ts";
import type { DerivedTask } from "../hosts/aws/notes.ts";

/** All that is derived from `names`. Each reads only from earlier levels. */
export function levelsBelow(graph: Graph, names: string[]): Omit<DerivedTask, "epoch">[][] {
  const depths = new Map<string, number>();
  const levels: Omit<DerivedTask, "epoch">[][] = [];
  for (const dataset of flowFrom(graph, names)) {
    const settings = graph.get(dataset)!;
    const depth = Math.max(-1, ...Object.keys(settings.inputs).map((input) => depths.get(input) ?? -1)) + 1;
    depths.set(dataset, depth);
    const { gated = false } = derivedKind(settings);
    levels[depth] ??= [];
    levels[depth].push({ dataset, gated, hidden: !!settings.owner, above: [...withUpstream(graph, [dataset])] });
  }
  return levels;
}

export function derivedJob({ agenda, state }: Run, { dataset, epoch }: DerivedTask): DerivedJob & Window {
  // What a run leaves unwritten past the end of a window is not waited for.
  const [to] = agenda.jobs.flatMap(({ window }) => window.to ?? []).sort();
  return { dataset, settings: epoch, run: state.run, from: agenda.jobs[0]?.window.from, to };
}

/** A dataset that failed stops those below it, and no other. */
export function blockers({ broken }: RunState, { above }: DerivedTask): Wait[] {
  return broken
    .filter((dataset) => above.includes(dataset))
    .map((dataset) => ({ dataset, reason: "failed in this run" }));
}

/** A gated kind is first tried on every batch, so that one stop stops them all. `state.level` counts both halves. */
export async function planLevels(run: Run): Promise<RunState> {
  const { ports, agenda, state } = run;
  while (state.level < 2 * agenda.levels.length) {
    const trial = state.level % 2 === 0;
    const level = agenda.levels[Math.floor(state.level++ / 2)]!;
    const tasks = level.filter((task) => (task.gated || !trial) && blockers(state, task).length === 0);
    const next = await mapOver(
      run,
      { stage: "derive", resume: "derive" },
      tasks.map((task) => ({ ...task, trial })),
      async (task) => (await planDerived(ports, derivedJob(run, task))).batches,
    );
    if (next) return next;
  }
  return { ...state, stage: "judge" };
}
