/**
 * Work that a run planned and that the manifest shows undone, whatever the state machine reported.
 * Runs overlap, so what has merely become stale again, or arrived since, is another run's to finish.
 */

import pMap from "p-map";
import { type Span, spanOfWindow } from "../../base/span.ts";
import { some } from "../../base/text.ts";
import { partitionLog, settledLog } from "../../dataset/logs.ts";
import type { Ports } from "../../dataset/ports.ts";
import type { Job } from "../../dataset/settings-log.ts";
import type { DerivedPlan } from "../../derive/find-work.ts";
import { planDerived } from "../../derive/find-work.ts";
import { planPartitions, unsettled } from "../../ingest/find-work.ts";
import type { Agenda, Batch, Task } from "../../run/agenda.ts";
import { addFailure, attempt } from "../../run/failures.ts";
import { type Log, readHeads } from "../../store/commit.ts";
import { READS_IN_FLIGHT } from "../../store/doc.ts";
import type { MachineState } from "./messages.ts";
import { batchNote, readNote } from "./notes.ts";

/** What is left to do. `reads` tells, for derived partitions, whether it is still the work that was planned. */
type Left = Pick<DerivedPlan, "batches"> & Pick<Batch, "reads">;

/** Fails the run where the planning, done again, still gives something that was handed to a map and has not moved. */
export async function requireAllDone(ports: Ports, agenda: Agenda, state: MachineState): Promise<void> {
  const confirm = (stage: Batch["stage"], task: Task, plan: (span: Span) => Promise<Left>): Promise<void> =>
    attempt(state, task.dataset, () => requireDone(ports, state, stage, task, () => plan(spanOfWindow(task.window))));
  for (const task of agenda.loads.flat()) {
    await confirm("read", task, async () => ({ batches: [(await unsettled(ports, task)).map(({ name }) => name)] }));
    await confirm("write", task, async (span) => ({ batches: await planPartitions(ports, task, span) }));
  }
  for (const task of agenda.builds.flat()) await confirm("derive", task, (span) => planDerived(ports, task, span));
}

async function requireDone(
  ports: Ports,
  state: MachineState,
  stage: Batch["stage"],
  job: Job,
  plan: () => Promise<Left>,
): Promise<void> {
  const { dataset } = job;
  const shares = state.maps.flatMap((own, map) =>
    own.datasets
      .filter((share) => own.stage === stage && share.dataset === dataset)
      .map((share) => ({ ...own, ...share, map })),
  );
  if (shares.length === 0 || state.broken.includes(dataset)) return;
  const { batches, reads: readsNow } = await plan();
  const undone = batches.flat();
  if (undone.length === 0) return;

  const planned = new Map<string, number>();
  for (const { map, from, to, plannedAt } of shares) {
    const note = async (i: number): Promise<void> => {
      const { items, reads } = await readNote(ports.store, batchNote({ run: state.run, map, batch: from + i }));
      for (const item of items) if (reads?.[item] === readsNow?.[item]) planned.set(item, plannedAt);
    };
    await pMap(Array(to - from).keys(), note, { concurrency: READS_IN_FLIGHT });
  }
  const log: Log<unknown> = stage === "read" ? settledLog(dataset, job.epoch) : partitionLog(dataset);
  const heads = await readHeads(ports, log, undone);
  const left = undone.filter((item, i) => (heads[i]?.knownAt ?? 0) < (planned.get(item) ?? 0));
  if (left.length > 0) addFailure(state, { error: "Unfinished", message: `${some(left)} left undone` }, dataset);
}
