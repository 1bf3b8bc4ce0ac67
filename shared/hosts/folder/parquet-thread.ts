import { parentPort, Worker } from "node:worker_threads";
import type { Ports } from "../../dataset/ports.ts";
import type { ColumnSpec } from "../../table/table.ts";

/** A thread that only writes Parquet, started on first use. It answers in the order in which it is asked. */
export function parquetThread(script: URL): Required<Pick<Ports, "toParquet">> & { close(): Promise<void> } {
  const waiting: { resolve(bytes: Uint8Array): void; reject(error: unknown): void }[] = [];
  let worker: Worker | undefined;
  const start = (): Worker =>
    new Worker(script)
      .on("message", (bytes: Uint8Array) => waiting.shift()!.resolve(bytes))
      .on("error", (error) => {
        worker = undefined;
        for (const { reject } of waiting.splice(0)) reject(error);
      });
  return {
    toParquet: (stream, columns) =>
      new Promise((resolve, reject) => {
        waiting.push({ resolve, reject });
        worker ??= start();
        worker.postMessage({ stream, columns }, [stream.buffer as ArrayBuffer]);
      }),
    close: async () => void (await worker?.terminate()),
  };
}

export async function serveParquet(): Promise<void> {
  const { streamToParquet } = await import("../../table/parquet-wasm.ts");
  parentPort!.on("message", ({ stream, columns }: { stream: Uint8Array; columns: ColumnSpec[] }) => {
    const bytes = streamToParquet(stream, columns);
    parentPort!.postMessage(bytes, [bytes.buffer as ArrayBuffer]);
  });
}
