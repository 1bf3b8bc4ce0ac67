/** A crew of worker threads, each with its own connection to a lake in a folder. To the manifest they are overlapping runs. */

import { once } from "node:events";
import { availableParallelism } from "node:os";
import { parentPort, Worker, workerData } from "node:worker_threads";
import { RunError, UsageError } from "../../base/errors.ts";
import { Superseded } from "../../dataset/settings-log.ts";
import { type Crew, perform, type Task } from "../../run/task.ts";
import { folderSource } from "../../sources/folder-source.ts";
import { type Folder, openFolder } from "./folder.ts";
import { parquetThread } from "./parquet-thread.ts";

interface Place {
  lake: string;
  inboxes: Map<string, string>;
}

interface Reply {
  failure?: { name: string; message: string };
  work: string[];
}

/** Each takes up to about 300 MB. */
const MOST_THREADS = 4;
/** The versions of a daily history are many and short-lived. Given room, they die before they are ever copied. */
const YOUNG_GENERATION_MB = 48;

const ERRORS = [Superseded, UsageError, RunError];

/** `script` must call `serve`, or `serveParquet` if it has no `workerData`. No thread starts before there is a task for it. */
export function threadCrew(script: URL, { lake, inboxes }: Place, folder: Folder): Crew & { close(): Promise<void> } {
  const idle: Worker[] = [];
  const start = (): Worker =>
    new Worker(script, {
      workerData: { lake, inboxes },
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB },
    });
  const writer = parquetThread(script);
  return {
    toParquet: writer.toParquet,
    size: Math.min(availableParallelism(), MOST_THREADS),
    async perform(task) {
      const worker = idle.pop() ?? start();
      worker.postMessage(task);
      const [{ failure, work }] = (await once(worker, "message")) as [Reply];
      idle.push(worker);
      for (const key of work) folder.ownWork.add(key);
      if (failure) throw new (ERRORS.find((type) => new type().name === failure.name) ?? Error)(failure.message);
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
  parentPort!.on("message", async (task: Task) => {
    const failure = await perform(folder, task).catch(({ name, message }: Error) => ({ name, message }));
    parentPort!.postMessage({ ...(failure && { failure }), work: [...folder.ownWork] } satisfies Reply);
    folder.ownWork.clear();
  });
}
