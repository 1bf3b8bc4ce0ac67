import { workerData } from "node:worker_threads";

if (workerData) await (await import("../shared/hosts/folder/batch-threads.ts")).serve();
else await (await import("../shared/hosts/folder/parquet-threads.ts")).serveParquet();
