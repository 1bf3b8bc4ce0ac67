import pMap from "p-map";
import { sum } from "../base/collections.ts";
import type { Progress } from "../base/progress.ts";
import type { Span } from "../base/span.ts";
import type { Ports } from "../dataset/ports.ts";
import { type Job, Superseded } from "../dataset/settings-log.ts";
import type { ListingScope } from "../dataset/source.ts";
import { BATCH_ITEMS, planNames, planPartitions } from "../ingest/find-work.ts";
import { outdatedNames, rebase } from "../ingest/rebase.ts";
import { type Crew, perform, type Task } from "./task.ts";

export interface IngestOptions {
  run: string;
  scope: ListingScope;
  /** Stale partitions outside it are left for a later run. */
  span: Span;
  /** Leave `lago/` alone. */
  unpublished?: boolean;
  /** Takes over when there is more than one batch. */
  crew?: Crew | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
}

/** One to find a new basis, one to fetch the rest of the history on it, one to load that, and some to spare. */
export const MOST_ROUNDS = 5;

/**
 * The steps of one dataset, called in this process in the order of the state machine.
 * A batch that fails stops no other; the first failure is thrown at the end.
 */
export async function ingest(ports: Ports, job: Job, options: IngestOptions): Promise<void> {
  const failures: unknown[] = [];
  async function each(stage: Progress["stage"], tasks: Task[]): Promise<void> {
    const sizeOf = (task: Task): number => ("names" in task ? task.names : task.partitions).length;
    const progress = { dataset: job.dataset, stage, done: 0, total: sum(tasks, sizeOf) };
    const crew = options.crew && options.crew.size > 1 && tasks.length > 1 ? options.crew : undefined;
    // Large files repay a thread for each batch. For small ones a thread would spend more on warming up than it
    // saves, so it only writes their Parquet, while two batches take turns on this one.
    const large = tasks.slice(0, -1).some((task) => sizeOf(task) < BATCH_ITEMS);
    const helped = crew ? { ...ports, toParquet: crew.toParquet } : ports;
    const one = async (task: Task): Promise<void> => {
      // After new settings there is nothing more to do under the old.
      if (failures.some((error) => error instanceof Superseded)) return;
      await (crew && large ? crew.perform(task) : perform(helped, task)).catch((error) => failures.push(error));
      progress.done += sizeOf(task);
      options.onProgress?.({ ...progress });
    };
    if (tasks.length > 0) options.onProgress?.({ ...progress });
    await pMap(tasks, one, { concurrency: !crew ? 1 : large ? crew.size : 2 });
  }

  const { run, unpublished } = options;
  for (let round = 0, again = true; again && round < MOST_ROUNDS; round++) {
    const scope = round === 0 ? options.scope : { names: await outdatedNames(ports, job) };
    await each(
      "reading files",
      (await planNames(ports, job, scope)).map((names) => ({ ...job, names })),
    );
    const stale = await planPartitions(ports, job, options.span);
    await each(
      "writing partitions",
      stale.map((partitions) => ({ ...job, partitions, run, unpublished })),
    );
    again = failures.length === 0 && (await rebase(ports, job));
  }
  if (failures.length > 0) throw failures[0];
}
