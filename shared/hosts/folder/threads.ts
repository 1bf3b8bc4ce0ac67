/** Which threads do a step's batches, for a lake in a folder. */

import { availableParallelism } from "node:os";
import { setFlagsFromString } from "node:v8";
import { sourcedIn } from "../../config/graph.ts";
import type { Config } from "../../config/resolve.ts";
import type { Ports } from "../../dataset/ports.ts";
import { BATCH_ITEMS } from "../../ingest/find-work.ts";
import { kindOf } from "../../kinds/kinds.ts";
import type { Batch } from "../../run/agenda.ts";
import type { Workers } from "../../run/loop.ts";
import { ROW_GROUP } from "../../table/table.ts";
import { batchThreads } from "./batch-threads.ts";
import { parquetThreads } from "./parquet-threads.ts";

/** Each takes up to about 200 MB. */
const MOST_THREADS = 4;

/** Fewer small files than this are written before a thread would have started. */
const FEW_FILES = 8;
const FEW_VALUES = 200_000;

/**
 * V8 gives a small heap little room to grow, and counts columns against that room, so it would collect the whole heap
 * for every few blocks of rows. Until the work has ended, the heap may grow by as much as V8 ever chooses by itself.
 */
function withRoomyHeap(work: Promise<void>[]): Promise<void>[] {
  setFlagsFromString("--heap-growing-percent=300");
  void Promise.allSettled(work).then(() => setFlagsFromString("--heap-growing-percent=0"));
  return work;
}

/** `script` must call `serve`, or `serveParquet` if it has no `workerData`. */
export function threadCrew(script: URL, config: Config, ports: Ports): { workers: Workers; close(): Promise<void> } {
  const cores = Math.min(availableParallelism(), MOST_THREADS);
  const [threads, encoders] = [batchThreads(script, config), parquetThreads(script, cores)];

  /** With little work for each file, the time is the program's own and the disk's. Two batches take turns with the disk. */
  const shareSmall = (batches: Batch[]): Promise<void>[] => threads.share(ports, batches, cores, 2);

  /** Most of the time is the encoder's, so this thread does all the rest. */
  function writeLarge(batches: Batch[], isDaily: boolean): Promise<void>[] {
    void threads.dismiss();
    const isFew = batches.length === 1 && batches[0]!.items.length < FEW_FILES;
    const openEncoder: Ports["openEncoder"] = (columns, rows) =>
      isFew && rows <= ROW_GROUP ? undefined : encoders.openEncoder(columns);
    // A batch of months holds many rows, and keeps the encoders busy by itself.
    if (isDaily) return threads.share({ ...ports, openEncoder }, batches, 1, 1);
    return withRoomyHeap(threads.share({ ...ports, openEncoder }, batches, 1, cores + 1));
  }

  /** DuckDB has threads of its own, so only the encoding of many values is handed out. */
  function deriveHere(batches: Batch[]): Promise<void>[] {
    const openEncoder: Ports["openEncoder"] = (columns, rows) =>
      rows * columns.length < FEW_VALUES ? undefined : encoders.openEncoder(columns);
    return withRoomyHeap(threads.share({ ...ports, openEncoder }, batches, 1, 1));
  }

  return {
    workers(batches) {
      const { stage, dataset } = batches[0]!;
      const settings = sourcedIn(config.datasets).get(dataset);
      if (cores > 1 && stage === "derive") return deriveHere(batches);
      if (cores === 1 || settings?.source.type !== "files") return undefined;
      const isDaily = kindOf(settings).table(settings).unit === "month";
      // Batches are cut short by their weight.
      const areSmall = batches.length > 2 && batches.slice(0, -1).every(({ items }) => items.length === BATCH_ITEMS);
      if (areSmall && !isDaily) return shareSmall(batches);
      return stage === "write" ? writeLarge(batches, isDaily) : threads.share(ports, batches, cores, 1);
    },
    close: async () => void (await Promise.all([threads.dismiss(), encoders.close()])),
  };
}
