/** The results as Markdown. */

import { execFileSync } from "node:child_process";
import os from "node:os";
import { version as duckdbVersion } from "@duckdb/node-api";
import { python } from "../test/support/tools.ts";
import type { Bench, Result, Target } from "./bench.ts";
import { POLARS_VERSION } from "./peers.ts";

export type Named = Result & { name: string; title: string };

export function isMet({ value, bound, limit }: Target): boolean {
  return { "at least": value >= limit, "at most": value <= limit, under: value < limit }[bound];
}

export function describeMachine({ dir }: Bench): string {
  const output = (program: string, ...args: string[]): string => execFileSync(program, args).toString().trim();
  const versions =
    "from importlib.metadata import version as v; print(f\"pandas {v('pandas')}, pyarrow {v('pyarrow')}\")";
  const model = os.cpus()[0]?.model ?? "unknown";
  return [
    `${os.availableParallelism()} ${process.arch} cores${model === "unknown" ? "" : ` (${model})`}`,
    `${Math.round(os.totalmem() / 2 ** 30)} GiB`,
    `${os.type()} ${os.release()}`,
    output("df", "--output=fstype", dir).split("\n")[1],
    `Node ${process.versions.node}`,
    output(python(), "-c", versions),
    `nodejs-polars ${POLARS_VERSION}`,
    `DuckDB ${duckdbVersion()}`,
  ].join(", ");
}

function cell(value: string | number): string {
  if (typeof value === "string") return value;
  const isWhole = Number.isInteger(value) || Math.abs(value) >= 100;
  return value.toLocaleString("en-US", isWhole ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}

function table(rows: Record<string, string | number>[]): string {
  const heads = Object.keys(rows[0]!);
  const lines = [heads, heads.map(() => "---"), ...rows.map((row) => heads.map((head) => cell(row[head]!)))];
  return lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

export function markdown({ runs, scale }: Bench, machine: string, results: Named[]): string {
  const targets = results.flatMap(({ title, targets }) =>
    targets.map((target) => ({
      work: title,
      measure: target.what,
      result: cell(target.value) + target.unit,
      target: `${target.bound} ${target.limit}${target.unit}`,
      met: isMet(target) ? "yes" : "**no**",
    })),
  );
  const method = [
    `${machine}.`,
    `Each figure is of a whole process: the median of ${runs} interleaved ${runs === 1 ? "run" : "runs"}, with a warm cache.`,
    "barlake has its default settings and syncs what it writes; the peers do not sync.",
    ...(scale === 1 ? [] : [`**Workloads are at ${scale} times their size. The targets are set for full size.**`]),
  ];
  const details = results.flatMap(({ title, tables }) => [`### ${title}`, ...tables.map(table)]);
  return [...(targets.length > 0 ? [table(targets)] : []), method.join("\n"), ...details].join("\n\n");
}
