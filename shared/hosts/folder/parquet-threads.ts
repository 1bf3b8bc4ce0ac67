/** Threads that only encode Parquet. They run next to no JavaScript, so one costs little to start. */

import { parentPort, Worker } from "node:worker_threads";
import type { Encoded, Encoder } from "../../table/parquet-writer.ts";
import type { ColumnSpec } from "../../table/table.ts";

interface Request {
  id: number;
  columns: ColumnSpec[];
  stream: Uint8Array<ArrayBuffer>;
}

type Reply = { id: number } & ({ encoded: Encoded } | { failure: unknown });

interface Thread {
  worker: Worker;
  /** Of the row groups that it has in hand. */
  bytes: number;
  waiting: Map<number, { resolve(encoded: Encoded): void; reject(error: unknown): void }>;
}

/** Another thread is started only once each has this many bytes to do. */
const BUSY_BYTES = 1_900_000;

/** `script` must call `serveParquet` if it has no `workerData`. */
export function parquetThreads(
  script: URL,
  most: number,
): { openEncoder(columns: ColumnSpec[]): Encoder; close(): Promise<void> } {
  const threads = new Set<Thread>();
  let ids = 0;

  function start(): Thread {
    const thread: Thread = { worker: new Worker(script), bytes: 0, waiting: new Map() };
    thread.worker.on("message", (reply: Reply) => {
      const { resolve, reject } = thread.waiting.get(reply.id)!;
      thread.waiting.delete(reply.id);
      if ("encoded" in reply) resolve(reply.encoded);
      else reject(reply.failure);
    });
    thread.worker.on("error", (error) => {
      threads.delete(thread);
      for (const { reject } of thread.waiting.values()) reject(error);
    });
    threads.add(thread);
    return thread;
  }

  return {
    openEncoder: (columns) => (stream) => {
      const [idlest] = [...threads].sort((a, b) => a.bytes - b.bytes);
      const thread = idlest && (idlest.bytes < BUSY_BYTES || threads.size === most) ? idlest : start();
      const [id, bytes] = [ids++, stream.length];
      thread.bytes += bytes;
      return new Promise<Encoded>((resolve, reject) => {
        thread.waiting.set(id, { resolve, reject });
        thread.worker.postMessage({ id, columns, stream } satisfies Request, [stream.buffer]);
      }).finally(() => {
        thread.bytes -= bytes;
      });
    },
    close: async () => void (await Promise.all([...threads].map(({ worker }) => worker.terminate()))),
  };
}

export async function serveParquet(): Promise<void> {
  const { encodeGroup } = await import("../../table/parquet-wasm.ts");
  parentPort!.on("message", ({ id, columns, stream }: Request) => {
    try {
      const file = encodeGroup(columns, stream);
      const reply: Reply = { id, encoded: { file, spent: stream } };
      parentPort!.postMessage(reply, [stream.buffer, file.buffer as ArrayBuffer]);
    } catch (failure) {
      parentPort!.postMessage({ id, failure } satisfies Reply);
    }
  });
}
