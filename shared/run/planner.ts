/**
 * The one planner. From the agenda and the manifest it says what comes next: read files, write partitions level by
 * level, look for a new basis, wait for a late vendor, derive level by level. A step that has no work is passed over.
 * A driver does the step, notes its failures with `addFailure`, and asks again.
 */

import { spanOfWindow } from "../base/span.ts";
import { planDerived } from "../derive/find-work.ts";
import { builderOf } from "../derive/kinds.ts";
import { openDerived } from "../derive/settings.ts";
import { planNames, planPartitions } from "../ingest/find-work.ts";
import { rebase } from "../ingest/rebase.ts";
import { openJob } from "../kinds/recorded.ts";
import { type Batch, blockers, type Run, type RunState, type Task } from "./agenda.ts";
import { attempt } from "./failures.ts";
import { isVendorLate, scopeOf } from "./scope.ts";
import { planFits } from "./train.ts";

interface Work {
  stage: Batch["stage"];
  batches: Batch[];
  /** More workers than this would gain nothing. */
  lanes?: number;
}

export type Step = Work | { stage: "wait"; seconds: number } | { stage: "judge" };

/** One to find a new basis, one to fetch the rest of the history on it, one to load that, and some to spare. */
const MOST_ROUNDS = 5;

/** Moves `run.state` on. */
export async function nextStep(run: Run): Promise<Step> {
  for (;;) {
    const step = await { read, write, rebase: findRebases, derive: build }[run.state.resume](run);
    if (step) return step;
  }
}

function goTo(state: RunState, resume: RunState["resume"], changes?: Partial<RunState>): void {
  Object.assign(state, { resume, level: 0 }, changes);
}

async function stepOver(
  { state }: Run,
  stage: Batch["stage"],
  tasks: Task[],
  find: (task: Task) => Promise<Pick<Batch, "items" | "window" | "trial" | "trainOn" | "reads">[]>,
): Promise<Work | undefined> {
  const found: Batch[][] = [];
  for (const task of tasks) {
    const own = (await attempt(state, task.dataset, () => find(task))) ?? [];
    found.push(own.map((batch) => ({ stage, run: state.run, dataset: task.dataset, epoch: task.epoch, ...batch })));
  }
  const batches = found.flat();
  return batches.length > 0 ? { stage, batches } : undefined;
}

const asBatches = (lists: string[][]): { items: string[] }[] => lists.map((items) => ({ items }));

/** Those of some tasks that the present pass goes over. One that reads another is gone over with it. */
function inPass({ again }: RunState, tasks: Task[]): Task[] {
  return tasks.filter(({ above }) => again?.some((name) => above.includes(name)) ?? true);
}

/** Files first, and then APIs, whose workers would only wait for each other if there were many. */
async function read(run: Run): Promise<Step | undefined> {
  const { ports, agenda, state } = run;
  const asks = state.level++ > 0;
  if (asks) goTo(state, "write");
  let lanes = 1;
  const step = await stepOver(
    run,
    "read",
    inPass(state, agenda.loads.flat()).filter(({ isApi = false }) => isApi === asks),
    async (task) => {
      if (asks)
        lanes = Math.max(
          lanes,
          ports.source(task.dataset, (await openJob(ports, task)).settings).metered?.workers ?? 1,
        );
      return (await planNames(ports, task, await scopeOf(run, task))).map((items) => ({ items, window: task.window }));
    },
  );
  return step && asks ? { ...step, lanes } : step;
}

/** All files are read before any partition is written, so a partition that 500 files feed is written once. */
async function write(run: Run): Promise<Step | undefined> {
  const { ports, agenda, state } = run;
  const level = agenda.loads[state.level++];
  if (!level) return void goTo(state, "rebase");
  async function partitions(task: Task): Promise<{ items: string[] }[]> {
    await rebase(ports, task, { beforeWrite: true });
    return asBatches(await planPartitions(ports, task, spanOfWindow(task.window)));
  }
  return stepOver(run, "write", inPass(state, level), partitions);
}

async function findRebases(run: Run): Promise<Step | undefined> {
  const { ports, agenda, state } = run;
  const again: string[] = [];
  for (const task of inPass(state, agenda.loads.flat()).filter(({ dataset }) => !state.broken.includes(dataset))) {
    if (await attempt(state, task.dataset, () => rebase(ports, task))) again.push(task.dataset);
  }
  if (again.length === 0 || state.rebases + 1 === MOST_ROUNDS) return waitForVendors(run);
  return void goTo(state, "read", { again, rebases: state.rebases + 1 });
}

async function waitForVendors({ ports, agenda, state }: Run): Promise<Step | undefined> {
  const seconds = agenda.retryWaits[state.waits];
  const late: string[] = [];
  for (const task of seconds === undefined ? [] : agenda.loads.flat()) {
    // After a failure, a session may be missing through no fault of the vendor's.
    if (task.follows || state.broken.includes(task.dataset)) continue;
    if (await attempt(state, task.dataset, () => isVendorLate(ports, task, agenda.time))) late.push(task.dataset);
  }
  if (late.length === 0) return void goTo(state, "derive");
  goTo(state, "read", { again: late, rebases: 0, waits: state.waits + 1 });
  return { stage: "wait", seconds: seconds! };
}

/**
 * Each level takes two steps. In the first a model's fits are made, and a gated kind is tried on every batch, so that
 * one that is stopped stops them all.
 */
async function build(run: Run): Promise<Step | undefined> {
  const { ports, agenda, state } = run;
  const trial = state.level % 2 === 0;
  const level = agenda.builds[Math.floor(state.level++ / 2)];
  if (!level) return { stage: "judge" };
  const free = level.filter((task) => blockers(run, task).length === 0);
  return stepOver(run, "derive", free, async (task) => {
    if (trial && !builderOf((await openDerived(ports, task)).settings).gated)
      return planFits(ports, task, agenda.configFile);
    const { batches, reads } = await planDerived(ports, task, spanOfWindow(task.window));
    const readsOf = (items: string[]): Batch["reads"] => Object.fromEntries(items.map((item) => [item, reads[item]]));
    return batches.map((items) => ({ items, trial, reads: readsOf(items) }));
  });
}
