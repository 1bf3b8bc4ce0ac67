/** Does one batch of checks.ts, and leaves what it finds for the judge. */

import type { Ports } from "../../dataset/ports.ts";
import { narrowedTo, visibleTasks } from "../../run/agenda.ts";
import { addFailure, failureOf } from "../../run/failures.ts";
import { inspect, review } from "../../run/review.ts";
import { type CheckBatch, type Checked, openTask } from "./checks.ts";
import { requireAllDone } from "./leftovers.ts";
import type { BatchRef } from "./messages.ts";
import { agendaNote, checkedNote, putNotes, readNote, stateNote } from "./notes.ts";

export interface Checker {
  /** The stack's name. */
  lake: string;
  /** Keeps `DATASET_history` current. */
  publishHistory?(dataset: string): Promise<unknown>;
}

export async function check(ports: Ports, ref: BatchRef, batch: CheckBatch, checker: Checker): Promise<void> {
  await putNotes(ports.store, [[checkedNote(ref), await find(ports, ref, batch, checker)]]);
}

async function find(
  ports: Ports,
  { run }: BatchRef,
  { dataset, window }: CheckBatch,
  { lake, publishHistory }: Checker,
): Promise<Checked> {
  const whole = await readNote(ports.store, agendaNote(run));
  const agenda = narrowedTo(whole, dataset);
  if (window) {
    const named = await openTask(ports, agenda, visibleTasks(agenda)[0]!);
    return { failures: [], failed: 0, faults: await inspect(ports, named, window) };
  }

  const state = await readNote(ports.store, stateNote(run));
  const before = state.failed;
  state.failures = [];
  await requireAllDone(ports, agenda, state);
  const among = visibleTasks(whole).map((task) => task.dataset);
  const own = await review({ ports, agenda, state }, lake, among);
  // Of a failed dataset too: what it did write can be read.
  await publishHistory?.(dataset).catch((error) => {
    const failure = failureOf(error);
    addFailure(state, { ...failure, message: `keeping its history for Athena: ${failure.message}` }, dataset);
  });
  return { failures: state.failures, failed: state.failed - before, review: own };
}
