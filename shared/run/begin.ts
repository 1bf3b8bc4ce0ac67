/** From what was asked to an agenda: which datasets take part, under which settings, and over which dates. */

import { formatDay } from "../base/day.ts";
import { spanOfWindow, type Window } from "../base/span.ts";
import type { Graph, GraphFile, Named } from "../config/graph.ts";
import {
  chooseDatasets,
  derivedIn,
  inLevels,
  isSourced,
  sourcedIn,
  withDownstream,
  withRelated,
  withUpstream,
} from "../config/graph.ts";
import { recordSettings } from "../config/recorded.ts";
import type { Dataset } from "../dataset/kind.ts";
import type { Ports } from "../dataset/ports.ts";
import { daysOfCalendarLeft, recentSpan, sessionsIn } from "../dataset/sessions.ts";
import { isApi } from "../dataset/settings.ts";
import { type Job, jobFor } from "../dataset/settings-log.ts";
import { conditionFiles } from "../judge/conditions.ts";
import { pathFacts } from "../judge/judge.ts";
import { unclaimed } from "../judge/unclaimed.ts";
import { currentDataset, openJob, wouldRejudge } from "../kinds/recorded.ts";
import { type Agenda, emptyRun, isScheduled, type Run, type Task, type Trigger } from "./agenda.ts";
import { addFailure, attempt, failureOf } from "./failures.ts";
import { type GuardOptions, guardSettings } from "./guard.ts";

export interface RunRequest extends Window, GuardOptions {
  /** By default, all. */
  datasets?: string[] | undefined;
  trigger?: Trigger | undefined;
  scheduledTime?: number | undefined;
  /** The files that have come, or `any` if they are not known. */
  arrivals?: string[] | "any" | undefined;
  retryWaits?: number[] | undefined;
  /** Only finish what the manifest holds, and look for no new file. */
  follow?: boolean;
}

const RETRY_WAITS = [60, 120, 300, 600];

/** A run of the named datasets, all that they read, and all that follows from them. */
export async function begin(ports: Ports, config: GraphFile, request: RunRequest): Promise<Run> {
  const { datasets: graph, file: configFile } = config;
  const { from, to, scheduledTime, arrivals } = request;
  spanOfWindow(request);
  const run = emptyRun(ports);
  const { agenda, state } = run;
  const trigger = request.trigger ?? (arrivals ? "correction" : scheduledTime ? "nightly" : "manual");
  const retryWaits = request.retryWaits ?? (trigger === "nightly" ? RETRY_WAITS : []);
  Object.assign(agenda, { trigger, time: scheduledTime ?? agenda.startedAt, retryWaits, configFile });
  if (arrivals !== "any") agenda.arrivals = arrivals;

  const sourcedAmong = (names: Set<string>): string[] => [...sourcedIn(graph).keys()].filter((name) => names.has(name));
  const derivedAmong = (names: Set<string>): string[] => [...derivedIn(graph).keys()].filter((name) => names.has(name));
  const named = chooseDatasets(graph, request.datasets);
  const above = sourcedAmong(withUpstream(graph, named));
  const jobs = await adopt(run, graph, [...above, ...derivedAmong(withRelated(graph, named))], request);
  const asked = arrivals ? await fedBy(ports, above, arrivals) : above;

  const loads: Task[] = [];
  for (const name of sourcedAmong(withDownstream(graph, asked))) {
    await attempt(state, name, async () => {
      const dataset = await (jobs.has(name) ? openJob(ports, jobs.get(name)!) : currentDataset(ports, name));
      const follows = request.follow || !asked.includes(name);
      if (!dataset) return;
      const task = taskOf(graph, jobFor(dataset), windowOf(dataset, request, agenda));
      loads.push({ ...task, follows, isApi: isApi(dataset.settings) });
    });
  }
  // What a run leaves unwritten past the end of a window is not waited for.
  const [end = to] = loads.flatMap(({ window }) => window.to ?? []).sort();
  const built = derivedAmong(withRelated(graph, arrivals ? asked : named)).flatMap((name) => jobs.get(name) ?? []);
  const builds = built.map((job) => taskOf(graph, job, { from, to: end }));
  Object.assign(agenda, { loads: inLevels(graph, loads), builds: inLevels(graph, builds) });

  for (const [dataset, settings] of sourcedIn(graph)) {
    if (above.includes(dataset) || !(await wouldRejudge(ports, dataset, settings))) continue;
    agenda.held.push({ dataset, reason: "has not been run with its new settings" });
  }
  return run;
}

/**
 * Records the settings of the named datasets. If any are refused, the run stops before it has written anything.
 * The run of a deployment fails too, but goes on under the earlier settings, so that tonight's files still load.
 */
async function adopt(
  { ports, state }: Run,
  graph: Graph,
  names: string[],
  options: GuardOptions,
): Promise<Map<string, Job>> {
  const allowed: Named[] = [];
  for (const dataset of names.map((name) => ({ name, settings: graph.get(name)! }))) {
    try {
      await guardSettings(ports, dataset, options);
      allowed.push(dataset);
    } catch (error) {
      if (options.loadedAt === undefined) throw error;
      addFailure(state, failureOf(error), dataset.name, { stops: !isSourced(dataset.settings) });
    }
  }
  const jobs = new Map<string, Job>();
  for (const { name, settings } of allowed) {
    await attempt(state, name, async () =>
      jobs.set(name, await recordSettings(ports, name, settings, options.loadedAt)),
    );
  }
  return jobs;
}

function taskOf(graph: Graph, job: Job, window: Window): Task {
  return { ...job, window, above: [...withUpstream(graph, [job.dataset])] };
}

/** The datasets that some of the files belong to. */
async function fedBy(ports: Ports, datasets: string[], files: string[] | "any"): Promise<string[]> {
  const fed: string[] = [];
  for (const name of datasets) {
    const dataset = await currentDataset(ports, name);
    if (dataset?.settings.source.type !== "files") continue;
    const isOwn = (file: string): boolean =>
      Boolean(
        pathFacts(dataset, file) ??
          unclaimed(dataset.settings).match(file) ??
          conditionFiles(dataset.settings).match(file),
      );
    if (files === "any" || files.some(isOwn)) fed.push(name);
  }
  return fed;
}

/** A scheduled run ends with the last session that had closed by its time. */
function windowOf(dataset: Dataset, { from, to }: Window, agenda: Agenda): Window {
  // This throws for a window beyond the calendar, before any work.
  sessionsIn(dataset, spanOfWindow({ from, to }), agenda.time);
  if (to || !isScheduled(agenda) || daysOfCalendarLeft(dataset, agenda.time) < 0) return { from, to };
  const last = recentSpan(dataset, agenda.time).to;
  return { from, to: last < Infinity ? formatDay(last) : undefined };
}
