/** Threads that do whole batches beside this one. Each has its own connection: to the manifest they are overlapping runs. */

import { on } from "node:events";
import { parentPort, Worker, workerData } from "node:worker_threads";
import pMap from "p-map";
import { ReadOnlyLake, RunError, UsageError } from "../../base/errors.ts";
import type { Config } from "../../config/resolve.ts";
import type { Ports } from "../../dataset/ports.ts";
import { Superseded } from "../../dataset/settings-log.ts";
import type { Batch } from "../../run/agenda.ts";
import { perform } from "../../run/perform.ts";
import { folderSource } from "../../sources/folder-source.ts";
import { stampOnFirstWrite } from "../../store/format.ts";
import { type Folder, openFolder } from "./folder.ts";

type Place = Pick<Config, "lake" | "inboxes">;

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

const ERRORS = [Superseded, ReadOnlyLake, UsageError, RunError];

async function work({ batches, takers, taker, atOnce }: Shift, ports: () => Promise<Ports>, done: Done): Promise<void> {
  const one = async (batch: Batch, i: number): Promise<void> => {
    if (Atomics.compareExchange(takers, i, 0, taker) !== 0) return;
    try {
      await perform(await ports(), batch);
      done(i);
    } catch (failure) {
      done(i, failure);
    }
  };
  await pMap(batches, one, { concurrency: atOnce });
}

interface Thread {
  worker: Worker;
  exit: Promise<unknown>;
  /** Its latest. */
  task?: { shift: Shift; done: Done };
}

export interface BatchThreads {
  /** Gives each batch's outcome. `threads` counts this one, and each does `atOnce` at a time. */
  share(ports: Ports, batches: Batch[], threads: number, atOnce: number): Promise<void>[];
  /** Ends them, which frees their memory. */
  dismiss(): Promise<void>;
}

/** `script` must call `serve`. */
export function batchThreads(script: URL, { lake, inboxes }: Place): BatchThreads {
  const hired = new Set<Thread>();
  const exits: Promise<unknown>[] = [];

  function hire(count: number): void {
    while (hired.size < count) {
      const worker = new Worker(script, { workerData: { lake, inboxes } });
      const thread: Thread = { worker, exit: new Promise((resolve) => worker.on("exit", resolve)) };
      worker.on("message", ([batch, thrown]: [number, Pick<Error, "name" | "message">?]) => {
        const type = ERRORS.find((own) => new own().name === thrown?.name) ?? Error;
        thread.task!.done(batch, thrown && new type(thrown.message));
      });
      worker.on("error", (error) => {
        hired.delete(thread);
        const { task } = thread;
        for (const [batch, taker] of task?.shift.takers.entries() ?? [])
          if (taker === task!.shift.taker) task!.done(batch, error);
      });
      hired.add(thread);
    }
  }

  return {
    share(ports, batches, threads, atOnce) {
      const settle: ((failure: unknown) => void)[] = [];
      const outcomes = batches.map(
        () => new Promise<void>((resolve, reject) => settle.push((failure) => (failure ? reject(failure) : resolve()))),
      );
      const done: Done = (batch, failure) => settle[batch]!(failure);
      const takers = new Int32Array(new SharedArrayBuffer(4 * batches.length));
      const others = Math.min(threads, batches.length) - 1;
      hire(others);
      // This thread takes the first batches, so that a short list waits for no other to warm up.
      void work({ batches, takers, taker: 1, atOnce }, async () => ports, done);
      for (const [i, thread] of [...hired].slice(0, others).entries()) {
        thread.task = { shift: { batches, takers, taker: i + 2, atOnce }, done };
        thread.worker.postMessage(thread.task.shift);
      }
      return outcomes;
    },
    async dismiss() {
      for (const { worker, exit } of hired) {
        // A thread that is stopped in a transaction could keep its lock, so each is left to end.
        worker.postMessage(null);
        exits.push(exit);
      }
      hired.clear();
      await Promise.all(exits);
    },
  };
}

export async function serve(): Promise<void> {
  const { lake, inboxes } = workerData as Place;
  let opened: Promise<Folder> | undefined;
  async function open(): Promise<Folder> {
    const folder = await openFolder(lake, { create: true, source: (dataset) => folderSource(inboxes.get(dataset)!) });
    stampOnFirstWrite(folder);
    return folder;
  }
  const ports = (): Promise<Folder> => {
    opened ??= open();
    return opened;
  };
  const done: Done = (batch, failure) => {
    const { name, message } = failure instanceof Error ? failure : { name: "Error", message: String(failure) };
    parentPort!.postMessage([batch, failure && { name, message }]);
  };
  for await (const [shift] of on(parentPort!, "message")) {
    if (!shift) break;
    await work(shift, ports, done);
  }
  (await opened?.catch(() => undefined))?.close();
  parentPort!.close();
}
