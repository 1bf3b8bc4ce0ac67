/** What every scenario is given, and what it gives back. */

import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { builtCli } from "../test/support/cli.ts";
import type { Session } from "./generate.ts";

export interface Bench {
  /** Where generated data, lakes and the peers' output are kept. */
  dir: string;
  /** The command, bundled from the present source just as `npm run build` does it. */
  cli: string;
  runs: number;
  scale: number;
  sessions: Session[];
  /** The same sessions as CSV, for the peers. */
  calendar: string;
}

export interface Target {
  what: string;
  value: number;
  unit: string;
  bound: "at least" | "at most" | "under";
  limit: number;
}

export interface Result {
  targets: Target[];
  /** The figures behind the targets. Each row has the same keys. */
  tables: Record<string, string | number>[][];
  /** Whether each contestant's Parquet files hold just the vendor's rows. */
  rowsAgree: Record<string, boolean>;
}

export async function openBench(dir: string, runs: number, scale: number): Promise<Bench> {
  fs.mkdirSync(dir, { recursive: true });
  const cli = await builtCli();
  const span = ["--from", "2005-01-01", "--to", "2025-12-31"];
  const csv = execFileSync(process.execPath, [cli, "calendar", "XNYS", ...span], { cwd: dir, encoding: "utf8" });
  const calendar = join(dir, "sessions.csv");
  fs.writeFileSync(calendar, csv);
  const sessions = csv
    .trim()
    .split("\n")
    .slice(1)
    .map((line) => line.split(","))
    .map(([date, open, close]) => ({ date: date!, open: Date.parse(open!), close: Date.parse(close!) }));
  return { dir, cli, runs, scale, sessions, calendar };
}

export const log = (line: string): void => console.error(line);

const erase = (path: string): void => fs.rmSync(path, { recursive: true, force: true });

/**
 * Clears the way for the next run. For a minute after many files are deleted, ext4 is slow to create others,
 * so those are only moved aside until the end.
 */
export function remove(path: string): void {
  if (
    fs.existsSync(path) &&
    fs.statSync(path).isDirectory() &&
    fs.readdirSync(path, { recursive: true }).length > 500
  ) {
    setAside.push(`${path}-${randomUUID()}`);
    fs.renameSync(path, setAside.at(-1)!);
  } else erase(path);
}

const setAside: string[] = [];
process.on("exit", () => setAside.forEach(erase));

/** Every file under a folder, by its path from there. */
export function statsUnder(dir: string): Map<string, fs.Stats> {
  const paths = fs.readdirSync(dir, { recursive: true, encoding: "utf8" }).sort();
  const all = paths.map((path) => [path, fs.statSync(join(dir, path))] as const);
  return new Map(all.filter(([, stats]) => stats.isFile()));
}

export const bytesUnder = (dir: string): number => [...statsUnder(dir).values()].reduce((n, { size }) => n + size, 0);
