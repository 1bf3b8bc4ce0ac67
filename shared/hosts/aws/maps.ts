/** A run between two states, and how it hands work to a map. */

import { grouped } from "../../base/text.ts";
import type { Ports } from "../../dataset/ports.ts";
import { addFailure, attempt } from "../../run/failures.ts";
import type { RunState, WorkStage } from "./messages.ts";
import { type Agenda, type Batch, batchNote, putNotes } from "./notes.ts";

/** A map's items and results must fit a state's 256 KiB. */
export const MOST_BATCHES = 8000;

export interface Run {
  ports: Ports;
  agenda: Agenda;
  state: RunState;
}

/** The state that makes the machine run a map over what `find` gives for each task. Undefined if that is nothing. */
export async function mapOver<T extends Omit<Batch, "items">>(
  { ports, state }: Run,
  { stage, resume }: { stage: WorkStage; resume: RunState["resume"] },
  tasks: T[],
  find: (task: T) => Promise<string[][]>,
): Promise<RunState | undefined> {
  const plannedAt = ports.now();
  const batches: Batch[] = [];
  const datasets: RunState["maps"][number]["datasets"] = [];
  for (const task of tasks) {
    const { dataset, epoch, trial } = task;
    const found = (await attempt(state, dataset, () => find(task))) ?? [];
    const left = found.splice(MOST_BATCHES - batches.length).length;
    if (left > 0) {
      const message = `one run takes ${grouped(MOST_BATCHES)} batches to ${stage}, and ${grouped(left)} more wait. Run again.`;
      addFailure(state, { error: "TooMuchWork", message }, dataset);
    }
    if (found.length > 0) datasets.push({ dataset, from: batches.length, to: batches.length + found.length });
    batches.push(...found.map((items) => ({ dataset, epoch, trial, items })));
  }
  if (batches.length === 0) return undefined;
  const map = state.maps.length;
  await putNotes(
    ports.store,
    batches.map((own, batch) => [batchNote({ run: state.run, map, batch }), own]),
  );
  const maps = [...state.maps, { stage, plannedAt, datasets }];
  return { ...state, stage, resume, batches: [...batches.keys()], map, maps };
}
