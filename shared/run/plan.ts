/**
 * Decides what the state machine does next: read files, write partitions, wait for a late vendor and look
 * again, derive, or judge. A stage that has no work is passed over.
 */

import { ALL_TIME, spanOfWindow } from "../base/span.ts";
import type { Ports } from "../dataset/ports.ts";
import { openJob } from "../dataset/settings-log.ts";
import type { ListingScope } from "../dataset/source.ts";
import { outcomeOf } from "../health/status/outcome.ts";
import { readState } from "../health/status/state.ts";
import { mapOver, type Run } from "../hosts/aws/maps.ts";
import type { RunState } from "../hosts/aws/messages.ts";
import { agendaNote, arrivalsNote, readNote, type Task } from "../hosts/aws/notes.ts";
import { planNames, planPartitions } from "../ingest/find-work.ts";
import { outdatedNames, rebase } from "../ingest/rebase.ts";
import { begin, newState } from "./begin.ts";
import type { Deployed } from "./deployment.ts";
import { planLevels } from "./derived.ts";
import { attempt, collectFailures } from "./failures.ts";
import { MOST_ROUNDS } from "./ingest.ts";
import { isLate, nightlyScope } from "./window.ts";

export async function planFirst(ports: Ports, deployed: Deployed, input: unknown): Promise<RunState> {
  const state = newState();
  const agenda = await begin(ports, deployed, input, state);
  return agenda ? read({ ports, agenda, state }) : { ...state, stage: "decline" };
}

export async function planNext(ports: Ports, state: RunState): Promise<RunState> {
  await collectFailures(ports.store, state);
  const run = { ports, agenda: await readNote(ports.store, agendaNote(state.run)), state: { ...state, batches: [] } };
  return { read, writeActions, write, rebase: findRebases, derive: planLevels }[state.resume](run);
}

async function read(run: Run): Promise<RunState> {
  const names = async (task: Task): Promise<string[][]> => planNames(run.ports, task, await scopeOf(run, task));
  return (await mapOver(run, { stage: "read", resume: "writeActions" }, tasksOf(run), names)) ?? writeActions(run);
}

/** Splits load first, since they explain jumps in prices. */
async function writeActions(run: Run): Promise<RunState> {
  const tasks = tasksOf(run).filter(({ kind }) => kind === "actions");
  return (
    (await mapOver(run, { stage: "write", resume: "write" }, tasks, (task) => partitionsOf(run, task))) ?? write(run)
  );
}

async function write(run: Run): Promise<RunState> {
  const tasks = tasksOf(run).filter(({ kind }) => kind !== "actions");
  return (
    (await mapOver(run, { stage: "write", resume: "rebase" }, tasks, (task) => partitionsOf(run, task))) ??
    findRebases(run)
  );
}

function partitionsOf({ ports }: Run, task: Task): Promise<string[][]> {
  return planPartitions(ports, task, spanOfWindow(task.window));
}

async function findRebases(run: Run): Promise<RunState> {
  const { ports, state } = run;
  const again: string[] = [];
  for (const task of tasksOf(run).filter((own) => isSound(state, own))) {
    if (await attempt(state, task.dataset, () => rebase(ports, task))) again.push(task.dataset);
  }
  const rebases = state.rebases + 1;
  return again.length > 0 && rebases < MOST_ROUNDS ? read({ ...run, state: { ...state, again, rebases } }) : wait(run);
}

async function wait(run: Run): Promise<RunState> {
  const { ports, agenda, state } = run;
  const seconds = agenda.retryWaits[state.waits];
  const late: string[] = [];
  // After a failure, a session may be missing through no fault of the vendor's.
  for (const task of seconds === undefined ? [] : agenda.jobs.filter((own) => isSound(state, own))) {
    await attempt(state, task.dataset, async () => {
      const dataset = await openJob(ports, task);
      const { gaps } = await outcomeOf(ports, dataset, spanOfWindow(task.window));
      if (gaps.some((gap) => isLate(dataset, gap, agenda.time))) late.push(task.dataset);
    });
  }
  if (late.length === 0) return planLevels(run);
  return {
    ...state,
    stage: "wait",
    resume: "read",
    again: late,
    rebases: 0,
    waits: state.waits + 1,
    seconds: seconds!,
  };
}

function isSound({ broken }: RunState, { dataset }: Task): boolean {
  return !broken.includes(dataset);
}

function tasksOf({ agenda, state }: Run): Task[] {
  return agenda.jobs.filter(({ dataset }) => state.again?.includes(dataset) ?? true);
}

async function scopeOf({ ports, agenda, state }: Run, task: Task): Promise<ListingScope> {
  if (state.rebases > 0) return { names: await outdatedNames(ports, task) };
  if (agenda.arrivals) return { names: await readNote(ports.store, arrivalsNote(agenda.arrivals)) };
  const span = spanOfWindow(task.window);
  if (agenda.trigger === "manual" || task.window.from) return { span };
  // An API takes a span with an end as an order to ask for all of it again, whatever its `refresh`.
  const dataset = await openJob(ports, task);
  if (agenda.trigger !== "nightly" || !dataset.kind.series) return { span: ALL_TIME };
  return nightlyScope(dataset, await readState(ports, dataset.name), agenda.time);
}
