/** Folders that each hold a barlake.yaml and its vendor files, kept from one benchmark to the next. */

import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { type Bench, log, remove } from "./bench.ts";
import { deepFiles, historyFiles, type Session, type VendorFile, wideFiles } from "./generate.ts";

export type Shape = "deep" | "wide" | "history";

export interface Workload {
  shape: Shape;
  dir: string;
  config: string;
  vendor: string;
  lake: string;
  /** The dataset's folder in `lago/`. */
  lago: string;
  sessions: Session[];
}

const SHAPES = {
  deep: { interval: "5m", path: "{symbol}_{session}.csv", files: deepFiles },
  wide: { interval: "1m", path: "bars_{session}.csv", files: wideFiles },
  history: { interval: "1d", path: "{symbol}.csv", files: historyFiles },
};

const GENERATOR = fs.readFileSync(join(import.meta.dirname, "generate.ts"));

function workloadAt(dir: string, shape: Shape, sessions: Session[]): Workload {
  const { interval, path } = SHAPES[shape];
  const [start, end] = [sessions[0]!.date, sessions.at(-1)!.date];
  const bars = { kind: "bars", interval, calendar: "XNYS", start, end, source: { type: "files", path } };
  const [config, vendor, lake] = [join(dir, "barlake.yaml"), join(dir, "vendor"), join(dir, "lake")];
  fs.mkdirSync(vendor, { recursive: true });
  fs.writeFileSync(config, stringify({ lake: "lake", inbox: "vendor", datasets: { bars } }));
  return { shape, dir, config, vendor, lake, lago: join(lake, "lago", "bars"), sessions };
}

function deliver({ vendor }: Workload, files: Iterable<VendorFile>): void {
  for (const [name, text] of files) fs.writeFileSync(join(vendor, name), text);
}

function cached(bench: Bench, shape: Shape, sessions: Session[], symbols: number): Workload {
  const dir = join(bench.dir, `${shape}-${symbols}x${sessions.length}`);
  const stamp = join(dir, ".generated");
  const recipe = createHash("sha256").update(GENERATOR).update(JSON.stringify(sessions)).digest("hex");
  const isCurrent = fs.existsSync(stamp) && fs.readFileSync(stamp, "utf8") === recipe;
  if (!isCurrent) remove(dir);
  const workload = workloadAt(dir, shape, sessions);
  if (!isCurrent) {
    deliver(workload, SHAPES[shape].files(sessions, symbols));
    fs.writeFileSync(stamp, recipe);
  }
  log(`  data: ${dir}`);
  return workload;
}

export const scaled = (bench: Bench, count: number): number => Math.max(1, Math.round(count * bench.scale));

function lastSessions({ sessions }: Bench, count: number): Session[] {
  if (count > sessions.length) throw new Error(`The calendar has no ${count} sessions. Lower --scale or --runs.`);
  return sessions.slice(-count);
}

/** Workload A. */
export function deep(bench: Bench, files = scaled(bench, 2500)): Workload {
  return cached(bench, "deep", lastSessions(bench, files), 1);
}

/** Workload B. Its sessions are all whole days. */
export function wide(bench: Bench, symbols = scaled(bench, 2000), files = 5): Workload {
  return cached(bench, "wide", bench.sessions.filter(({ date }) => date >= "2025-06-16").slice(0, files), symbols);
}

/** Workload C. */
export function history(bench: Bench): Workload {
  const sessions = bench.sessions.filter(({ date }) => date >= "2006");
  return cached(bench, "history", sessions, scaled(bench, 500));
}

export interface Nightly extends Workload {
  /** Delivers the next session, and gives its date. */
  nextNight(): string;
}

/**
 * A copy of a workload whose last sessions have yet to arrive. Every night is a new one, because a lake restored from
 * a copy has other inodes and times, and would be read again.
 */
export function nightly(whole: Workload, nights: number): Nightly {
  const dir = `${whole.dir}-nightly`;
  remove(dir);
  const copy = workloadAt(dir, whole.shape, whole.sessions);
  const read = (name: string): VendorFile => [name, fs.readFileSync(join(whole.vendor, name), "utf8")];
  const files = fs.readdirSync(whole.vendor).sort().map(read);
  let arrived = whole.sessions.length - nights;
  const histories = (): VendorFile[] =>
    files.map(([name, text]) => [name, `${text.split("\n", 1 + arrived).join("\n")}\n`]);
  deliver(copy, whole.shape === "history" ? histories() : files.slice(0, arrived));
  return {
    ...copy,
    nextNight() {
      arrived += 1;
      deliver(copy, whole.shape === "history" ? histories() : [files[arrived - 1]!]);
      return whole.sessions[arrived - 1]!.date;
    },
  };
}
