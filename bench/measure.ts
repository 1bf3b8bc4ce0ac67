import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { python } from "../test/support/tools.ts";
import { type Bench, log, remove } from "./bench.ts";
import type { Workload } from "./workloads.ts";

/** What one whole process used: seconds, seconds on all cores, peak resident megabytes, and bytes read. */
export interface Usage {
  wall: number;
  cpu: number;
  memory: number;
  read: number;
}

interface Options {
  env?: Record<string, string>;
  /** The exit statuses that are no failure. */
  statuses?: number[];
}

export function measure(command: string[], { env, statuses = [0] }: Options = {}): Usage {
  const { stdout, stderr, status } = spawnSync(python(), ["-IS", join(import.meta.dirname, "usage.py"), ...command], {
    env: { ...process.env, AWS_EC2_METADATA_DISABLED: "true", ...env },
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  const usage = status === 0 ? JSON.parse(stdout) : undefined;
  if (!statuses.includes(usage?.status)) throw new Error(`${command.join(" ")} ended with ${usage?.status}\n${stderr}`);
  return usage;
}

/** Status 1 passes: a session yet to arrive is a gap, and the rows are checked in any case. */
export function barlake(bench: Bench, workload: Workload, ...args: string[]): Usage {
  const statuses = args[0] === "run" ? [0, 1] : [0];
  return measure([process.execPath, bench.cli, "--config", workload.config, ...args], { statuses });
}

export function firstLoad(bench: Bench, workload: Workload): Usage {
  remove(workload.lake);
  return barlake(bench, workload, "run");
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

export interface Medians extends Usage {
  /** The wall time of every run. */
  walls: number[];
}

/** Runs each in turn, round after round, so that a slow spell of the machine falls on all alike. */
export function interleave<K extends string>(bench: Bench, contestants: Record<K, () => Usage>): Record<K, Medians> {
  const entries = Object.entries<() => Usage>(contestants).map(([name, run]) => ({ name, run, all: [] as Usage[] }));
  for (let round = 1; round <= bench.runs; round++) {
    for (const { run, all } of entries) all.push(run());
    log(`  ${round}: ${entries.map(({ name, all }) => `${name} ${all.at(-1)!.wall.toFixed(2)} s`).join(", ")}`);
  }
  const medians = entries.map(({ name, all }) => {
    const of = (key: keyof Usage): number => median(all.map((usage) => usage[key]));
    const walls = all.map(({ wall }) => wall);
    return [name, { wall: of("wall"), cpu: of("cpu"), memory: of("memory"), read: of("read"), walls }];
  });
  return Object.fromEntries(medians);
}

export function usageTable(medians: Record<string, Medians>): Record<string, string | number>[] {
  return Object.entries(medians).map(([name, { wall, walls, cpu, memory }]) => ({
    process: name,
    "wall s": wall,
    "fastest s": Math.min(...walls),
    "slowest s": Math.max(...walls),
    "CPU s": cpu,
    "peak MB": memory,
  }));
}
