/** A first load on one core under V8's sampling profiler, its time summed by part of the program. */

import fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { remember } from "../shared/base/collections.ts";
import { type Bench, type Result, remove } from "./bench.ts";
import { measure } from "./measure.ts";
import { lakesAgree } from "./rows.ts";
import { deep, history, type Workload, wide } from "./workloads.ts";

interface Profile {
  nodes: { id: number; children?: number[]; callFrame: { functionName: string; url: string; lineNumber: number } }[];
  samples: number[];
  timeDeltas: number[];
}

/** A sample belongs to the innermost frame that one of these matches, by its source and name. */
const PARTS: [string, RegExp][] = [
  ["Parquet and zstd, in WebAssembly", /^wasm:|parquet-wasm|table\/(parquet|arrow)/],
  ["decoding", /shared\/decode\//],
  ["slicing and rules", /shared\/(judge|kinds|calendar)\//],
  ["provenance and the output contract", /shared\/(partition|ingest|dataset|health|store)\//],
  ["SHA-256 and MD5", /^node:internal\/crypto/],
  ["files and syncs", /base\/(files|spool)|folder\/folder|folder-source|\(idle\)/],
  ["SQLite", /libsql|folder\/sqlite/],
  ["garbage collection", /\(garbage collector\)/],
];
const REST = "start-up and the rest";

const bundles = new Map<string, string[]>();

/** The bundler leaves a comment that names each source file above its code. */
function sourceOf(url: string, line: number): string {
  if (!url.startsWith("file:") || !url.includes("/dist/cli/")) return url;
  const sources = remember(bundles, url, () => {
    let source = "";
    return fs
      .readFileSync(fileURLToPath(url), "utf8")
      .split("\n")
      .map((text) => {
        source = /^\/\/ (\S+\.[cm]?[jt]s)$/.exec(text)?.[1] ?? source;
        return source;
      });
  });
  return sources[line] ?? "";
}

function secondsByPart(bench: Bench, workload: Workload): Map<string, number> {
  remove(workload.lake);
  const flags = ["--cpu-prof", `--cpu-prof-dir=${workload.dir}`, "--cpu-prof-name=load.cpuprofile"];
  const run = [process.execPath, ...flags, bench.cli, "--config", workload.config, "run"];
  const core = /Cpus_allowed_list:\s*(\d+)/.exec(fs.readFileSync("/proc/self/status", "utf8"))![1]!;
  measure(["taskset", "-c", core, ...run], { statuses: [0, 1] });
  const { nodes, samples, timeDeltas }: Profile = JSON.parse(
    fs.readFileSync(join(workload.dir, "load.cpuprofile"), "utf8"),
  );

  const byId = new Map(nodes.map((node) => [node.id, node]));
  const partOf = new Map<number, string>();
  const visit = (id: number, outer: string): void => {
    const { callFrame, children = [] } = byId.get(id)!;
    const frame = `${sourceOf(callFrame.url, callFrame.lineNumber)} ${callFrame.functionName}`;
    partOf.set(id, PARTS.find(([, pattern]) => pattern.test(frame))?.[0] ?? outer);
    for (const child of children) visit(child, partOf.get(id)!);
  };
  visit(nodes[0]!.id, REST);
  const seconds = new Map([...PARTS.map(([part]) => part), REST, "all"].map((part) => [part, 0]));
  for (const [i, id] of samples.entries()) {
    for (const part of [partOf.get(id)!, "all"]) seconds.set(part, seconds.get(part)! + timeDeltas[i]! / 1e6);
  }
  return seconds;
}

export async function profile(bench: Bench): Promise<Result> {
  const workloads = { A: deep(bench), B: wide(bench), C: history(bench) };
  const [A, B, C] = Object.values(workloads).map((workload) => secondsByPart(bench, workload));
  const table = [...A!.keys()].map((part) => ({
    part,
    "A, s": A!.get(part)!,
    "B, s": B!.get(part)!,
    "C, s": C!.get(part)!,
  }));
  return { targets: [], tables: [table], rowsAgree: await lakesAgree(workloads) };
}
