/** A run's threads, for a lake in a folder. Each that reads has its own connection: to the manifest they are overlapping runs. */

import { availableParallelism } from "node:os";
import { parentPort, Worker, workerData } from "node:worker_threads";
import pMap from "p-map";
import { ReadOnlyLake, RunError, UsageError } from "../../base/errors.ts";
import { sourcedIn } from "../../config/graph.ts";
import type { Config } from "../../config/resolve.ts";
import type { Ports } from "../../dataset/ports.ts";
import { Superseded } from "../../dataset/settings-log.ts";
import { BATCH_ITEMS } from "../../ingest/find-work.ts";
import type { Batch } from "../../run/agenda.ts";
import type { Workers } from "../../run/loop.ts";
import { perform } from "../../run/perform.ts";
import { folderSource } from "../../sources/folder-source.ts";
import { ROW_GROUP } from "../../table/table.ts";
import { type Folder, openFolder } from "./folder.ts";
import { parquetThreads } from "./parquet-threads.ts";

/** Batches that several threads work through. */
interface Shift {
  batches: Batch[];
  /** In shared memory: which thread has taken each, or 0. So none waits for a busy one to hand out the next. */
  takers: Int32Array;
  /** This thread's number, from 1. */
  taker: number;
  atOnce: number;
}

type Done = (batch: number, failure?: unknown) => void;

/** Each takes up to about 300 MB. */
const MOST_THREADS = 4;

const FEW_FILES = 8;

const ERRORS = [Superseded, ReadOnlyLake, UsageError, RunError];

async function work(ports: Ports, { batches, takers, taker, atOnce }: Shift, done: Done): Promise<void> {
  const one = async (batch: Batch, i: number): Promise<void> => {
    if (Atomics.compareExchange(takers, i, 0, taker) !== 0) return;
    await perform(ports, batch).then(
      () => done(i),
      (failure) => done(i, failure),
    );
  };
  await pMap(batches, one, { concurrency: atOnce });
}

/** `script` must call `serve`, or `serveParquet` if it has no `workerData`. No thread starts before there is a task for it. */
export function threadCrew(
  script: URL,
  { lake, inboxes, datasets }: Config,
  folder: Folder,
): { workers: Workers; close(): Promise<void> } {
  const cores = Math.min(availableParallelism(), MOST_THREADS);
  // With one more than there are cores, five long files on two cores take the time of two and a half.
  const { openEncoder, close } = parquetThreads(script, Number(process.env.X_P ?? cores + 1));
  const exits: Promise<unknown>[] = [];

  function startThread(shift: Shift, done: Done): void {
    const worker = new Worker(script, { workerData: { lake, inboxes, shift } });
    worker.on("message", ([batch, { name, message } = {}]: [number, Partial<Error>?]) =>
      done(batch, name && new (ERRORS.find((type) => new type().name === name) ?? Error)(message)),
    );
    worker.on("error", (error) => {
      for (const [batch, taker] of shift.takers.entries()) if (taker === shift.taker) done(batch, error);
    });
    exits.push(new Promise((resolve) => worker.on("exit", resolve)));
  }

  function share(ports: Ports, batches: Batch[], threads: number, atOnce: number): Promise<void>[] {
    const settle: ((failure: unknown) => void)[] = [];
    const outcomes = batches.map(
      () => new Promise<void>((resolve, reject) => settle.push((failure) => (failure ? reject(failure) : resolve()))),
    );
    const done: Done = (batch, failure) => settle[batch]!(failure);
    const takers = new Int32Array(new SharedArrayBuffer(4 * batches.length));
    for (let taker = 2; taker <= Math.min(threads, batches.length); taker++)
      startThread({ batches, takers, taker, atOnce }, done);
    void work(ports, { batches, takers, taker: 1, atOnce }, done);
    return outcomes;
  }

  return {
    workers(batches) {
      const { stage, dataset } = batches[0]!;
      if (cores === 1 || stage === "derive") return undefined;
      if (stage === "write" && process.env.X_WT)
        return share(folder, batches, Number(process.env.X_WT), Number(process.env.X_A ?? 1));
      if (stage === "write") {
        // A night's few small files are written before a thread would have started.
        const isFew = batches.length === 1 && batches[0]!.items.length < FEW_FILES;
        const worthIt: Ports["openEncoder"] = (columns, rows) =>
          isFew && rows <= ROW_GROUP ? undefined : openEncoder(columns, rows);
        // A batch of months holds many rows, and keeps the encoders busy by itself.
        const atOnce = batches[0]!.items[0]!.startsWith("month=") ? 1 : cores + 1;
        return share({ ...folder, openEncoder: worthIt }, batches, 1, Number(process.env.X_W ?? atOnce));
      }
      if (sourcedIn(datasets).get(dataset)?.source.type !== "files") return undefined;
      // Batches that are cut short hold large files, which repay a thread each. For small ones a thread would spend
      // more on warming up than it saves, so two take turns on this one while the other waits for the disk.
      const isLarge = batches.slice(0, -1).some(({ items }) => items.length < BATCH_ITEMS);
      if (process.env.X_T) return share(folder, batches, Number(process.env.X_T), Number(process.env.X_A));
      return isLarge ? share(folder, batches, cores, 1) : share(folder, batches, 1, 2);
    },
    // A thread that is stopped in a transaction could keep its lock, so those that read are left to end.
    close: async () => void (await Promise.all([close(), ...exits])),
  };
}

export async function serve(): Promise<void> {
  const { lake, inboxes, shift } = workerData as Pick<Config, "lake" | "inboxes"> & { shift: Shift };
  const folder = await openFolder(lake, { create: true, source: (dataset) => folderSource(inboxes.get(dataset)!) });
  await work(folder, shift, (batch, failure) => {
    const { name, message } = (failure ?? {}) as Partial<Error>;
    parentPort!.postMessage([batch, failure ? { name: name ?? "Error", message } : undefined]);
  });
  folder.close();
}
