/** Folders that each hold a barlake.yaml and its vendor files, kept from one benchmark to the next. */

import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { stringify } from "yaml";
import { type Bench, bytesUnder, log, remove } from "./bench.ts";
import { deepFiles, historyFiles, type Session, tradeLines, type VendorFile, wideFiles } from "./generate.ts";

export type Shape = "deep" | "wide" | "history" | "tape" | "quotes";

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
  deep: { kind: "bars", interval: "5m", path: "{symbol}_{session}.csv" },
  wide: { kind: "bars", interval: "1m", path: "bars_{session}.csv" },
  history: { kind: "bars", interval: "1d", path: "{symbol}.csv" },
  tape: { kind: "trades", path: "trades_{session}.csv.gz" },
  quotes: { kind: "quotes", path: "{session}.dbn" },
};

const FILES = { deep: deepFiles, wide: wideFiles, history: historyFiles };

const GENERATOR = fs.readFileSync(join(import.meta.dirname, "generate.ts"));

/** Its settings in barlake.yaml, where it is named after its kind. */
export function datasetOf({ shape, sessions }: Pick<Workload, "shape" | "sessions">): object {
  const { path, ...own } = SHAPES[shape];
  const [start, end] = [sessions[0]!.date, sessions.at(-1)!.date];
  return { ...own, calendar: "XNYS", start, end, source: { type: "files", path } };
}

export function workloadAt(dir: string, shape: Shape, sessions: Session[]): Workload {
  const { kind } = SHAPES[shape];
  const [config, vendor, lake] = [join(dir, "barlake.yaml"), join(dir, "vendor"), join(dir, "lake")];
  fs.mkdirSync(vendor, { recursive: true });
  const datasets = { [kind]: datasetOf({ shape, sessions }) };
  fs.writeFileSync(config, stringify({ lake: "lake", inbox: "vendor", datasets }));
  return { shape, dir, config, vendor, lake, lago: join(lake, "lago", kind), sessions };
}

function deliver({ vendor }: Workload, files: Iterable<VendorFile>): void {
  for (const [name, text] of files) fs.writeFileSync(join(vendor, name), text);
}

/** Unless its files are there, they must be written, and then `done` called. */
function open(bench: Bench, shape: Shape, sessions: Session[], size: number): { workload: Workload; done?(): void } {
  const dir = join(bench.dir, `${shape}-${size}x${sessions.length}`);
  log(`  data: ${dir}`);
  const stamp = join(dir, ".generated");
  const recipe = createHash("sha256").update(GENERATOR).update(JSON.stringify(sessions)).digest("hex");
  if (fs.existsSync(stamp) && fs.readFileSync(stamp, "utf8") === recipe)
    return { workload: workloadAt(dir, shape, sessions) };
  remove(dir);
  return { workload: workloadAt(dir, shape, sessions), done: () => fs.writeFileSync(stamp, recipe) };
}

function cached(bench: Bench, shape: keyof typeof FILES, sessions: Session[], symbols: number): Workload {
  const { workload, done } = open(bench, shape, sessions, symbols);
  if (done) deliver(workload, FILES[shape](sessions, symbols));
  done?.();
  return workload;
}

export const manifestBytes = ({ lake }: Workload): number => bytesUnder(join(lake, "manifiesto"));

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
export function history(bench: Bench, symbols = scaled(bench, 500), years = 20): Workload {
  const sessions = bench.sessions.filter(({ date }) => date >= String(2026 - years));
  return cached(bench, "history", sessions, symbols);
}

/** One session's trades, of 8,000 symbols. */
export async function tape(bench: Bench): Promise<Workload> {
  const [session, trades] = [bench.sessions.find(({ date }) => date === "2025-06-16")!, scaled(bench, 1e8)];
  const { workload, done } = open(bench, "tape", [session], trades);
  if (!done) return workload;
  const file = fs.createWriteStream(join(workload.vendor, `trades_${session.date}.csv.gz`));
  await pipeline(tradeLines(session, scaled(bench, 8000), trades), createGzip({ level: 4 }), file);
  done();
  return workload;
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

/** A copy of workload C. Each call of `rebase` halves another symbol's prices from the start, as a split does. */
export function rebasing(whole: Workload): Workload & { rebase(): void } {
  const copy = workloadAt(`${whole.dir}-rebased`, whole.shape, whole.sessions);
  fs.cpSync(whole.vendor, copy.vendor, { recursive: true });
  const names = fs.readdirSync(copy.vendor).sort();
  let turn = 0;
  return {
    ...copy,
    rebase() {
      const file = join(copy.vendor, names[turn++ % names.length]!);
      const halved = fs.readFileSync(file, "utf8").replace(/\d+\.\d+/g, (price) => String(Number(price) / 2));
      fs.writeFileSync(
        file,
        halved.replace(/\d+$/gm, (volume) => String(2 * Number(volume))),
      );
    },
  };
}
