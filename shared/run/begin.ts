/** From what was asked to an agenda: which datasets take part, under which settings, and over which dates. */

import { formatDay } from "../base/day.ts";
import type { Window } from "../base/span.ts";
import { spanOfWindow } from "../base/span.ts";
import type { Graph } from "../config/graph.ts";
import {
  chooseDatasets,
  derivedIn,
  isSourced,
  levelsOf,
  sourcedIn,
  withDownstream,
  withRelated,
  withUpstream,
} from "../config/graph.ts";
import { readRecorded, recordSettings } from "../config/recorded.ts";
import type { Config } from "../config/resolve.ts";
import type { Dataset } from "../dataset/kind.ts";
import type { Ports } from "../dataset/ports.ts";
import { withoutVendor } from "../dataset/ports.ts";
import { daysOfCalendarLeft, recentSpan, sessionsIn } from "../dataset/sessions.ts";
import type { Job } from "../dataset/settings-log.ts";
import { jobFor } from "../dataset/settings-log.ts";
import { pathFacts } from "../judge/judge.ts";
import { currentDataset, openJob, wouldRejudge } from "../kinds/recorded.ts";
import type { Agenda, Run, Task, Trigger } from "./agenda.ts";
import { emptyRun, isScheduled } from "./agenda.ts";
import { addFailure, attempt, failureOf } from "./failures.ts";
import type { GuardOptions } from "./guard.ts";
import { guardSettings } from "./guard.ts";

export interface RunRequest extends Window, GuardOptions {
  /** By default, all. */
  datasets?: string[] | undefined;
  trigger?: Trigger | undefined;
  scheduledTime?: number | undefined;
  arrivals?: string[] | undefined;
  retryWaits?: number[] | undefined;
}

const RETRY_WAITS = [60, 120, 300, 600];

/**
 * A run of the named datasets, all that they read, and all that follows from them. Settings that are refused stop
 * it before any work, unless they are a deployment's: that run fails too, but goes on under the earlier settings.
 */
export async function begin(
  ports: Ports,
  config: Pick<Config, "datasets" | "file">,
  request: RunRequest,
): Promise<Run> {
  const { datasets: graph, file: configFile } = config;
  const { scheduledTime, arrivals, loadedAt } = request;
  spanOfWindow(request);
  const run = emptyRun(ports);
  const { agenda, state } = run;
  const trigger = request.trigger ?? (arrivals ? "correction" : scheduledTime ? "nightly" : "manual");
  const retryWaits = request.retryWaits ?? (trigger === "nightly" ? RETRY_WAITS : []);
  Object.assign(agenda, { trigger, time: scheduledTime ?? agenda.startedAt, arrivals, retryWaits, configFile });

  const named = chooseDatasets(graph, request.datasets);
  const above = withUpstream(graph, named);
  const sourced = [...sourcedIn(graph).keys()].filter((name) => above.has(name));
  const isBuilt = (name: string): boolean => !isSourced(graph.get(name)!);
  const refused = new Set<string>();
  for (const name of [...sourced, ...[...withRelated(graph, named)].filter(isBuilt)]) {
    await guardSettings(ports, { name, settings: graph.get(name)! }, request).catch((error) => {
      if (loadedAt === undefined) throw error;
      addFailure(state, failureOf(error), name, { stops: isBuilt(name) });
      refused.add(name);
    });
  }
  const jobs = new Map<string, Job>();
  const record = async (names: string[]): Promise<void> => {
    for (const name of names.filter((own) => !refused.has(own))) {
      const job = await attempt(state, name, () => recordSettings(ports, name, graph.get(name)!, loadedAt));
      if (job) jobs.set(name, job);
    }
  };
  await record(sourced);

  const asked = arrivals ? await fedBy(ports, sourced, arrivals) : sourced;
  const built = [...withRelated(graph, arrivals ? asked : named)].filter(isBuilt);
  await record(built);
  const following = [...withDownstream(graph, asked)].filter((name) => !isBuilt(name));
  await addTasks(
    run,
    graph,
    { asked, loaded: following, built: built.filter((name) => jobs.has(name)) },
    request,
    jobs,
  );
  return run;
}

/** A run that finishes what the manifest has for `names`, under its recorded settings, and asks no vendor. */
export async function beginFollowing(
  ports: Ports,
  config: Pick<Config, "datasets" | "file">,
  names: string[],
): Promise<Run> {
  const run = emptyRun(withoutVendor(ports));
  run.agenda.configFile = config.file;
  const derived = derivedIn(config.datasets);
  const [built, loaded] = [names.filter((name) => derived.has(name)), names.filter((name) => !derived.has(name))];
  await addTasks(run, config.datasets, { asked: [], loaded, built }, {}, new Map());
  return run;
}

/** The datasets that some of the files belong to. */
async function fedBy(ports: Ports, datasets: string[], files: string[]): Promise<string[]> {
  const fed: string[] = [];
  for (const name of datasets) {
    const dataset = await currentDataset(ports, name);
    if (dataset?.settings.source.type === "files" && files.some((file) => pathFacts(dataset, file))) fed.push(name);
  }
  return fed;
}

/** Of those `loaded`, only the `asked` look for new files. A dataset that has none of `jobs` runs as it is recorded. */
async function addTasks(
  { ports, agenda, state }: Run,
  graph: Graph,
  { asked, loaded, built }: Record<"asked" | "loaded" | "built", string[]>,
  { from, to }: Window,
  jobs: Map<string, Job>,
): Promise<void> {
  const tasksIn = async (
    names: string[],
    own: (job: Job) => Promise<Pick<Task, "window" | "follows">>,
  ): Promise<Task[][]> => {
    const levels: Task[][] = [];
    for (const level of levelsOf(graph, names)) {
      levels.push([]);
      for (const name of level) {
        const recorded = await readRecorded(ports, name);
        const job = jobs.get(name) ?? (recorded && jobFor(recorded));
        const rest = job && (await attempt(state, name, () => own(job)));
        if (rest) levels.at(-1)!.push({ ...job, ...rest, above: [...withUpstream(graph, [name])] });
      }
    }
    return levels;
  };
  agenda.loads = await tasksIn(loaded, async (job) => {
    return { window: windowOf(await openJob(ports, job), { from, to }, agenda), follows: !asked.includes(job.dataset) };
  });
  // What a run leaves unwritten past the end of a window is not waited for.
  const [end = to] = agenda.loads.flatMap((level) => level.flatMap(({ window }) => window.to ?? [])).sort();
  agenda.builds = await tasksIn(built, async () => ({ window: { from, to: end } }));

  for (const [dataset, settings] of sourcedIn(graph)) {
    if (asked.includes(dataset) || !(await wouldRejudge(ports, dataset, settings))) continue;
    agenda.held.push({ dataset, reason: "has not been run with its new settings" });
  }
}

/** A scheduled run ends with the last session that had closed by its time. */
function windowOf(dataset: Dataset, { from, to }: Window, agenda: Agenda): Window {
  sessionsIn(dataset, spanOfWindow({ from, to }), agenda.time); // a window beyond the calendar is refused before any work
  const last =
    isScheduled(agenda) && daysOfCalendarLeft(dataset, agenda.time) >= 0
      ? recentSpan(dataset, agenda.time).to
      : Infinity;
  return { from, to: to ?? (last < Infinity ? formatDay(last) : undefined) };
}
