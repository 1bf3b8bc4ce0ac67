/** From an execution's input to what the run will do. */

import { randomUUID } from "node:crypto";
import * as z from "zod";
import { formatDay } from "../base/day.ts";
import { UsageError } from "../base/errors.ts";
import type { Window } from "../base/span.ts";
import { spanOfWindow } from "../base/span.ts";
import { chooseDatasets } from "../config/load.ts";
import { withUpstream } from "../config/resolve-derived.ts";
import type { Ports } from "../dataset/ports.ts";
import { currentDataset, type RecordedDataset } from "../dataset/settings-log.ts";
import { sessionsIn } from "../health/status/window.ts";
import { type Request, type RunState, requestSchema, SCHEDULED_TIME } from "../hosts/aws/messages.ts";
import { type Agenda, agendaNote, arrivalsNote, type DerivedTask, putNotes, readNote } from "../hosts/aws/notes.ts";
import { pathFacts } from "../judge/judge.ts";
import { adopt, adoptDerived, type Deployed, hashesOf } from "./deployment.ts";
import { levelsBelow } from "./derived.ts";
import { addFailure, attempt, failureOf } from "./failures.ts";
import { RETRY_WAITS, recentSpan } from "./window.ts";

export function newState(): RunState {
  const counters = { map: 0, rebases: 0, waits: 0, seconds: 0, level: 0, failed: 0 };
  return {
    run: randomUUID(),
    stage: "judge",
    resume: "read",
    again: null,
    batches: [],
    maps: [],
    failures: [],
    broken: [],
    ...counters,
  };
}

/** There is no agenda when the caller expects other settings than those deployed. */
export async function begin(
  ports: Ports,
  deployed: Deployed,
  input: unknown,
  state: RunState,
): Promise<Agenda | undefined> {
  const request = readRequest(input);
  const { expect = {} } = request;
  const hashes = hashesOf(deployed, Object.keys(expect));
  const differing = Object.keys(expect).filter((name) => expect[name] !== hashes[name]);
  if (differing.length > 0) {
    state.differing = differing;
    return undefined;
  }

  const startedAt = ports.now();
  const { scheduledTime, arrivals } = request;
  const trigger = request.trigger ?? (arrivals ? "correction" : scheduledTime ? "nightly" : "manual");
  const agenda: Agenda = {
    trigger,
    startedAt,
    time: scheduledTime && scheduledTime !== SCHEDULED_TIME ? Date.parse(scheduledTime) : startedAt,
    arrivals,
    retryWaits: request.retryWaits ?? (trigger === "nightly" ? RETRY_WAITS : []),
    jobs: [],
    levels: [],
  };
  const names = chooseDatasets(deployed, request.datasets);
  const needed = withUpstream(deployed.derived, names);
  let datasets: RecordedDataset[] = [];
  for (const name of [...deployed.datasets.keys()].filter((own) => needed.has(own))) {
    // Settings that are refused fail the run, which still goes on under the earlier ones.
    const refused = (error: unknown): void => addFailure(state, failureOf(error), name, { stops: false });
    await adopt(ports, deployed, name, request.confirm === true).catch(refused);
    const dataset = await currentDataset(ports, name);
    if (dataset) datasets.push(dataset);
  }
  if (arrivals) datasets = touchedBy(datasets, await readNote(ports.store, arrivalsNote(arrivals)));
  for (const dataset of datasets) {
    const { name, recorded, settings } = dataset;
    const window = await attempt(state, name, async () => windowOf(dataset, request, agenda));
    if (window) agenda.jobs.push({ dataset: name, epoch: recorded.epoch, kind: settings.kind, window });
  }
  for (const level of levelsBelow(deployed.derived, arrivals ? datasets.map(({ name }) => name) : names)) {
    const tasks: DerivedTask[] = [];
    for (const task of level) {
      const epoch = await attempt(state, task.dataset, () => adoptDerived(ports, deployed, task.dataset));
      if (epoch) tasks.push({ ...task, epoch });
    }
    agenda.levels.push(tasks);
  }
  await putNotes(ports.store, [[agendaNote(state.run), agenda]]);
  return agenda;
}

function readRequest(input: unknown): Request {
  const { data, error } = requestSchema.safeParse(input ?? {});
  if (!data) throw new UsageError(`The execution's input is wrong:\n${z.prettifyError(error)}`);
  spanOfWindow(data);
  return data;
}

/** Those that the names belong to, and those whose verdicts rest on the splits among them. */
function touchedBy(datasets: RecordedDataset[], names: string[]): RecordedDataset[] {
  const fed = datasets.filter(
    (own) => own.settings.source.type === "files" && names.some((name) => pathFacts(own, name)),
  );
  return datasets.filter((own) => fed.some((other) => other === own || own.settings.actions?.includes(other.name)));
}

function windowOf(dataset: RecordedDataset, { from, to }: Request, { trigger, time }: Agenda): Window {
  sessionsIn(dataset, spanOfWindow({ from, to }), time); // a window beyond the calendar is refused before any work
  const scheduled = (trigger === "nightly" || trigger === "sweep") && dataset.kind.series;
  return { from, to: to ?? (scheduled ? formatDay(recentSpan(dataset, time).to) : undefined) };
}
