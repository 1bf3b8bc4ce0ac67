/** The last step: judges the run from the manifest, tells people what is new, and only then notes it as known. */

import { spanOfWindow } from "../base/span.ts";
import { parseConfig } from "../config/load.ts";
import type { Ports } from "../dataset/ports.ts";
import { type Job, openJob, type RecordedDataset } from "../dataset/settings-log.ts";
import { planDerived } from "../derive/find-work.ts";
import { currentNode, type DerivedDataset, openNode } from "../derive/settings.ts";
import { conclude } from "../health/status/conclude.ts";
import { concludeDerived } from "../health/status/derived-outcome.ts";
import { requireDone } from "../hosts/aws/leftovers.ts";
import type { Run } from "../hosts/aws/maps.ts";
import type { ExecutionOutput, RunState } from "../hosts/aws/messages.ts";
import {
  type Agenda,
  agendaNote,
  type DerivedTask,
  findNote,
  putNotes,
  resultNote,
  type Task,
} from "../hosts/aws/notes.ts";
import { planPartitions, unsettled } from "../ingest/find-work.ts";
import { recordVersion } from "../read/versions.ts";
import { type Alert, alertOf } from "./alert.ts";
import { blockers, derivedJob } from "./derived.ts";
import { attempt, collectFailures } from "./failures.ts";
import type { RunResult } from "./here.ts";
import { type Update, updateSince } from "./updates.ts";
import { type Inspection, inspect, inspectDerived, writeReport } from "./watch.ts";

/** Who is told. */
export interface Audience {
  lake: string;
  alert(alert: Alert): Promise<void>;
  announce(updates: Update[]): Promise<void>;
}

interface Findings extends RunResult {
  sourced: RecordedDataset[];
  derived: DerivedDataset[];
  faults: Record<string, string[]>;
  /** To be called once people have been told. */
  records: (() => Promise<void>)[];
}

export async function judge(ports: Ports, audience: Audience, state: RunState): Promise<ExecutionOutput> {
  await collectFailures(ports.store, state);
  // There is none if the run failed before it knew what to do.
  const agenda = await findNote(ports.store, agendaNote(state.run));
  const found: Findings = { sourced: [], derived: [], datasets: {}, faults: {}, records: [] };
  if (agenda) {
    const run = { ports, agenda, state };
    for (const task of agenda.jobs) await attempt(state, task.dataset, () => examineSourced(run, task, found));
    for (const task of agenda.levels.flat()) await attempt(state, task.dataset, () => examineDerived(run, task, found));
    await attempt(state, "the events", async () =>
      audience.announce(await updatesOf(run, Object.keys(found.datasets))),
    );
  }
  await putNotes(ports.store, [[resultNote(state.run), { datasets: found.datasets }]]);

  const news = { ...found, lake: audience.lake };
  const write = (): Promise<string> => writeReport(ports, found, audience.lake, state.run);
  const wanted = found.sourced.length > 0 && (isScheduled(agenda) || alertOf({ ...news, ...state }));
  const key = wanted && (await attempt(state, "the report", write));
  const report = key ? `${ports.indexRoot ?? ""}${key}` : undefined;
  const alert = alertOf({ ...news, ...state, report });
  if (alert) await audience.alert(alert);
  for (const record of found.records) await record();
  return { ...verdictOf(state, found), scheduled: isScheduled(agenda), report: report ?? null };
}

function isScheduled(agenda: Agenda | undefined): boolean {
  return agenda?.trigger === "nightly" || agenda?.trigger === "sweep";
}

async function examineSourced(run: Run, task: Task, found: Findings): Promise<void> {
  const { ports, agenda, state } = run;
  const dataset = await openJob(ports, task);
  found.sourced.push(dataset);
  const span = spanOfWindow(task.window);
  await requireDone(run, "read", task, async () => [(await unsettled(ports, task)).map(({ name }) => name)]);
  await requireDone(run, "write", task, () => planPartitions(ports, task, span));
  // While files are still arriving, or after a failure of our own, a gap is not the vendor's yet.
  const newGaps = agenda.trigger !== "correction" && !state.cutShort && !state.broken.includes(task.dataset);
  const { outcome, record } = await conclude(ports, dataset, span, state.run, { newGaps });
  found.datasets[task.dataset] = outcome;
  found.records.push(record);
  if (isScheduled(agenda) && newGaps) noteFaults(found, task, await inspect(ports, dataset, agenda.time));
}

function noteFaults(found: Findings, { dataset }: Job, { faults, record }: Inspection): void {
  found.faults[dataset] = faults;
  found.records.push(record);
}

async function examineDerived(run: Run, task: DerivedTask, found: Findings): Promise<void> {
  const job = derivedJob(run, task);
  const waiting = blockers(run.state, task);
  await requireDone(run, "derive", task, async () => (await planDerived(run.ports, job)).batches);
  if (task.hidden) return;
  const { outcome, record } = await concludeDerived(run.ports, job, waiting);
  found.datasets[task.dataset] = outcome;
  found.records.push(record);
  const node = await openNode(run.ports, job);
  found.derived.push(node);
  if (node.settings.kind === "research") found.datasets[node.name]!.version = await versionOf(run.ports, task);
  if (!isScheduled(run.agenda) || waiting.length > 0) return;
  noteFaults(found, task, await inspectDerived(run.ports, node, run.agenda.time));
}

async function versionOf(ports: Ports, { dataset, above }: DerivedTask): Promise<string | undefined> {
  // A function has no barlake.yaml, and so no repository for the version to name.
  const config = parseConfig("datasets: {}", "/barlake.yaml");
  for (const name of above) {
    const node = await currentNode(ports, name);
    if (node) config.derived.set(name, node.settings);
  }
  return recordVersion({ config, ports }, dataset);
}

async function updatesOf({ ports, agenda, state }: Run, names: string[]): Promise<Update[]> {
  const updates = await Promise.all(names.map((name) => updateSince(ports, name, state.run, agenda.startedAt)));
  return updates.filter((update) => update !== undefined);
}

function verdictOf(
  { run, failures, failed }: RunState,
  { datasets }: RunResult,
): Omit<ExecutionOutput, "scheduled" | "report"> {
  const more = failed > failures.length ? [`and ${failed - failures.length} more`] : [];
  const counts = Object.entries(datasets).map(([name, outcome]) => {
    const { loaded, unchanged, quarantined, unpublished, pending, watermark, attention } = outcome;
    return [name, { loaded, unchanged, quarantined, unpublished, pending, watermark, attention }];
  });
  return {
    run,
    status: failed > 0 ? "failed" : "succeeded",
    error: failed === 0 ? "" : failures.every(({ error }) => error === "UsageError") ? "UsageError" : "RunFailed",
    cause: [...failures.map(({ message }) => message), ...more].join("\n"),
    datasets: Object.fromEntries(counts),
  };
}
