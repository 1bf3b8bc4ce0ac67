import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import { groupBy, sum } from "../base/collections.ts";
import { SECOND } from "../base/day.ts";
import type { Progress } from "../base/progress.ts";
import { ownerOf } from "../config/graph.ts";
import type { Batch, Run } from "./agenda.ts";
import { attempt } from "./failures.ts";
import { perform } from "./perform.ts";
import { nextStep } from "./planner.ts";

/** The driver for a run in this process: in a folder, for a dry run and after a decision. It holds no policy. */

/** Starts one dataset's batches of one step, and gives the outcome of each. Undefined leaves them to be done in turn. */
export type Workers = (batches: Batch[]) => Promise<void>[] | undefined;

export interface LoopOptions {
  workers?: Workers | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
}

/** Does every step that the planner gives. Failures are left in `run.state`. */
export async function drive(run: Run, options: LoopOptions = {}): Promise<void> {
  for (let step = await nextStep(run); step.stage !== "judge"; step = await nextStep(run)) {
    if (step.stage === "wait") await sleep(step.seconds * SECOND);
    else
      for (const batches of groupBy(step.batches, ({ dataset }) => dataset).values())
        await doBatches(run, batches, options);
  }
}

async function doBatches({ ports, state }: Run, batches: Batch[], { workers, onProgress }: LoopOptions): Promise<void> {
  const { dataset, stage } = batches[0]!;
  const outcomes = workers?.(batches);
  const progress: Progress = {
    dataset: ownerOf(dataset),
    stage: stage === "read" ? "reading files" : "writing partitions",
    done: 0,
    total: sum(batches, ({ items }) => items.length),
  };
  const one = async (batch: Batch, i: number): Promise<void> => {
    await attempt(state, dataset, () => outcomes?.[i] ?? perform(ports, batch));
    progress.done += batch.items.length;
    onProgress?.({ ...progress });
  };
  onProgress?.({ ...progress });
  await pMap(batches, one, { concurrency: outcomes ? Infinity : 1 });
}
