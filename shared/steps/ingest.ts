import { sum } from "../collections.ts";
import { type Job, Superseded } from "../manifest/settings.ts";
import type { Span } from "../partition/partitioning.ts";
import type { Ports } from "../storage/ports.ts";
import { fetch } from "./fetch.ts";
import { planNames, planPartitions, type Sight } from "./plan.ts";
import { publish } from "./publish.ts";
import { outdatedNames, rebase } from "./rebase.ts";
import { validate } from "./validate.ts";
import { write } from "./write.ts";

export interface Progress {
  dataset: string;
  stage: "reading files" | "writing partitions";
  done: number;
  total: number;
}

export interface IngestOptions {
  run: string;
  sight: Sight;
  /** Stale partitions outside it are left for a later run. */
  span: Span;
  /** Leave `lago/` alone. */
  unpublished?: boolean;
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
  const note = (error: unknown): void => {
    if (error instanceof Superseded) throw error;
    failures.push(error);
  };
  async function each(
    stage: Progress["stage"],
    batches: string[][],
    work: (batch: string[]) => Promise<void>,
  ): Promise<void> {
    const total = sum(batches, (batch) => batch.length);
    let done = 0;
    for (const batch of batches) {
      options.onProgress?.({ dataset: job.dataset, stage, done, total });
      await work(batch).catch(note);
      done += batch.length;
    }
    if (total > 0) options.onProgress?.({ dataset: job.dataset, stage, done, total });
  }

  for (let round = 0, again = true; again && round < MOST_ROUNDS; round++) {
    await each(
      "reading files",
      await planNames(ports, job, round === 0 ? options.sight : { names: await outdatedNames(ports, job) }),
      async (names) => {
        await fetch(ports, { ...job, names }).catch(note);
        await validate(ports, { ...job, names });
      },
    );
    await each("writing partitions", await planPartitions(ports, job, options.span), async (partitions) => {
      await write(ports, { ...job, partitions, run: options.run });
      if (!options.unpublished) await publish(ports, { dataset: job.dataset, partitions });
    });
    again = failures.length === 0 && (await rebase(ports, job));
  }
  if (failures.length > 0) throw failures[0];
}
