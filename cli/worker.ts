import { workerData } from "node:worker_threads";

if (workerData) await (await import("../shared/steps/threads.ts")).serve();
else await (await import("../shared/storage/parquet-thread.ts")).serveParquet();
