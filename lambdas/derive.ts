import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { derive, tryDerived } from "../shared/derive/derive.ts";
import { cachedPaths } from "../shared/hosts/aws/cache.ts";
import { handleBatch } from "./batch.ts";

/** The rest is for the Parquet writer. DuckDB would take the size of the host, not of the function. */
const DUCKDB_SHARE = 0.45;

export const handler = handleBatch(async (ports, { dataset, epoch, trial, items }, run) => {
  const megabytes = Number(process.env.AWS_LAMBDA_FUNCTION_MEMORY_SIZE ?? 3008) * DUCKDB_SHARE;
  // /tmp outlives an invocation, so a cache there would fill it.
  const folder = fs.mkdtempSync(join(tmpdir(), "barlake-inputs-"));
  const bench = {
    localPaths: (keys: string[]) => cachedPaths(ports.store, keys, folder),
    duckdb: { threads: "2", memory_limit: `${Math.floor(megabytes)}MB` },
  };
  try {
    await (trial ? tryDerived : derive)(ports, { dataset, settings: epoch, run, partitions: items }, bench);
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
});
