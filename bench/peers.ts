/** First loads, against the scripts that a user would write instead. */

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { python } from "../test/support/tools.ts";
import { type Bench, bytesUnder, log, type Result, remove, type Target } from "./bench.ts";
import { firstLoad, interleave, type Medians, measure, type Usage, usageTable } from "./measure.ts";
import { holdsRows, vendorRows } from "./rows.ts";
import { deep, history, manifestBytes, type Workload, wide } from "./workloads.ts";

export const POLARS_VERSION = "0.25.2";

const SCRIPTS = { pandas: "with_pandas.py", Polars: "with-polars.mjs", DuckDB: "with-duckdb.mjs" };
type Peer = keyof typeof SCRIPTS;

/** Installs Polars beside the data, once, and gives the folder of its modules. */
function polarsModules(bench: Bench): string {
  const prefix = join(bench.dir, `polars-${POLARS_VERSION}`);
  // The binary asks for Node 22, so npm leaves it out on Node 20 unless it is named. It runs there all the same.
  const names = ["nodejs-polars", `nodejs-polars-linux-${process.arch}-gnu`];
  if (!names.every((name) => fs.existsSync(join(prefix, "node_modules", name, "package.json")))) {
    log(`  installing Polars in ${prefix}`);
    const options = ["--prefix", prefix, "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
    execFileSync("npm", ["install", ...options, ...names.map((name) => `${name}@${POLARS_VERSION}`)]);
  }
  return join(prefix, "node_modules");
}

const outputOf = (workload: Workload, peer: string): string => join(workload.dir, "peers", peer);

export function runPeer(bench: Bench, workload: Workload, peer: Peer): Usage {
  const out = outputOf(workload, peer);
  remove(out);
  for (const folder of ["raw", "parquet"]) fs.mkdirSync(join(out, folder), { recursive: true });
  const script = [peer === "pandas" ? python() : process.execPath, join(import.meta.dirname, "peers", SCRIPTS[peer])];
  const env: Record<string, string> = peer === "Polars" ? { NODE_PATH: polarsModules(bench) } : {};
  return measure([...script, workload.shape, workload.vendor, bench.calendar, out], { env });
}

type Standing = Medians & { rows: number; bytesPerRow: number };
type Judge = (ours: Standing, peers: Record<string, Standing>) => Target[];

async function contest(bench: Bench, workload: Workload, peers: Peer[], judge: Judge): Promise<Result> {
  const expected = await vendorRows(workload); // also brings the files into the page cache
  const medians = interleave<string>(bench, {
    barlake: () => firstLoad(bench, workload),
    ...Object.fromEntries(peers.map((peer) => [peer, () => runPeer(bench, workload, peer)])),
  });
  const standings: Record<string, Standing> = {};
  const rowsAgree: Record<string, boolean> = {};
  for (const [name, usage] of Object.entries(medians)) {
    const dir = name === "barlake" ? workload.lago : join(outputOf(workload, name), "parquet");
    rowsAgree[name] = await holdsRows(workload, dir, expected);
    standings[name] = {
      ...usage,
      rows: expected.rows,
      bytesPerRow: fs.existsSync(dir) ? bytesUnder(dir) / expected.rows : 0,
    };
  }
  const sizeOf = (name: unknown) => ({ rows: expected.rows, "bytes per row": standings[String(name)]!.bytesPerRow });
  const { barlake, ...others } = standings;
  const table = usageTable(medians).map((row) => ({ ...row, ...sizeOf(row.process) }));
  return { targets: judge(barlake!, others), tables: [table], rowsAgree };
}

export function manySmallFiles(bench: Bench): Promise<Result> {
  return contest(bench, deep(bench), ["pandas", "Polars", "DuckDB"], (ours, { pandas, Polars }) => [
    { what: "speed against pandas", value: pandas!.wall / ours.wall, unit: "×", bound: "at least", limit: 1.6 },
    { what: "speed against Polars (goal)", value: Polars!.wall / ours.wall, unit: "×", bound: "at least", limit: 1 },
  ]);
}

export function fewLargeFiles(bench: Bench): Promise<Result> {
  return contest(bench, wide(bench), ["pandas", "Polars", "DuckDB"], (ours, peers) => {
    const againstBest = (key: "wall" | "bytesPerRow"): number =>
      ours[key] / Math.min(...Object.values(peers).map((peer) => peer[key]));
    const [time, size] = [againstBest("wall"), againstBest("bytesPerRow")];
    return [
      { what: "time against the fastest peer", value: time, unit: "×", bound: "at most", limit: 1.5 },
      { what: "peak memory", value: ours.memory, unit: " MB", bound: "under", limit: 600 },
      { what: "bytes per row against the smallest peer", value: size, unit: "×", bound: "at most", limit: 1.1 },
    ];
  });
}

export function dailyHistories(bench: Bench): Promise<Result> {
  const C = history(bench);
  return contest(bench, C, ["DuckDB"], (ours, { DuckDB }) => [
    { what: "time against DuckDB", value: ours.wall / DuckDB!.wall, unit: "×", bound: "at most", limit: 1.6 },
    { what: "peak memory", value: ours.memory, unit: " MB", bound: "under", limit: 600 },
    { what: "manifest, for each row", value: manifestBytes(C) / ours.rows, unit: " bytes", bound: "under", limit: 3 },
  ]);
}
