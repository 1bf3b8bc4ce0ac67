/** A crew of worker threads, each with its own connection to a lake in a folder. To the manifest they are overlapping runs. */

import { once } from "node:events";
import { availableParallelism } from "node:os";
import { parentPort, Worker, workerData } from "node:worker_threads";
import { ReadOnlyLake, RunError, UsageError } from "../../base/errors.ts";
import { sourcedIn } from "../../config/graph.ts";
import type { Config } from "../../config/resolve.ts";
import { Superseded } from "../../dataset/settings-log.ts";
import { BATCH_ITEMS } from "../../ingest/find-work.ts";
import type { Batch } from "../../run/agenda.ts";
import type { Workers } from "../../run/loop.ts";
import { perform } from "../../run/perform.ts";
import { folderSource } from "../../sources/folder-source.ts";
import { type Folder, openFolder } from "./folder.ts";
import { parquetThread } from "./parquet-thread.ts";

interface Place {
  lake: string;
  inboxes: Map<string, string>;
}

interface Reply {
  failure?: { name: string; message: string };
}

/** Each takes up to about 300 MB. */
const MOST_THREADS = 4;
/** The versions of a daily history are many and short-lived. Given room, they die before they are ever copied. */
const YOUNG_GENERATION_MB = 48;

const ERRORS = [Superseded, ReadOnlyLake, UsageError, RunError];

/** `script` must call `serve`, or `serveParquet` if it has no `workerData`. No thread starts before there is a task for it. */
export function threadCrew(
  script: URL,
  { lake, inboxes, datasets }: Config,
  folder: Folder,
): { workers: Workers; close(): Promise<void> } {
  const idle: Worker[] = [];
  const start = (): Worker =>
    new Worker(script, {
      workerData: { lake, inboxes },
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB },
    });
  const writer = parquetThread(script);
  const size = Math.min(availableParallelism(), MOST_THREADS);

  async function onThread(batch: Batch): Promise<void> {
    const worker = idle.pop() ?? start();
    worker.postMessage(batch);
    const [{ failure }] = (await once(worker, "message")) as [Reply];
    idle.push(worker);

    if (failure) throw new (ERRORS.find((type) => new type().name === failure.name) ?? Error)(failure.message);
  }

  return {
    workers(batches) {
      const isOfFiles = sourcedIn(datasets).get(batches[0]!.dataset)?.source.type === "files";
      if (size === 1 || batches.length === 1 || !isOfFiles) return undefined;
      // Batches that are cut short hold large files, which repay a thread each. For small ones a thread would spend
      // more on warming up than it saves, so it only writes their Parquet, while two batches take turns on this one.
      const isLarge = batches.slice(0, -1).some(({ items }) => items.length < BATCH_ITEMS);
      if (isLarge) return { concurrency: size, perform: onThread };
      return { concurrency: 2, perform: (batch) => perform({ ...folder, toParquet: writer.toParquet }, batch) };
    },
    async close() {
      await writer.close();
      await Promise.all(idle.splice(0).map((worker) => worker.terminate()));
    },
  };
}

export async function serve(): Promise<void> {
  const { lake, inboxes } = workerData as Place;
  const folder = await openFolder(lake, { create: true, source: (dataset) => folderSource(inboxes.get(dataset)!) });
  parentPort!.on("message", async (batch: Batch) => {
    const failure = await perform(folder, batch).catch(({ name, message }: Error) => ({ name, message }));
    parentPort!.postMessage({ ...(failure && { failure }) } satisfies Reply);
  });
}
