/** The peer of the scenarios that load a day of ticks. */

import fs from "node:fs";
import { join } from "node:path";
import { remove } from "./bench.ts";
import { measure, type Usage } from "./measure.ts";
import { TICKS } from "./rows.ts";
import type { Workload } from "./workloads.ts";

/** `file` is the workload as CSV. Its Parquet goes to the folder `out`. */
export function ticksInDuckDb({ shape }: Workload, file: string, out: string, megabytes: number): Usage {
  remove(out);
  fs.mkdirSync(out);
  const script = join(import.meta.dirname, "peers", "ticks-with-duckdb.mjs");
  return measure([process.execPath, script, file, out, String(megabytes), ...TICKS[shape]!]);
}
