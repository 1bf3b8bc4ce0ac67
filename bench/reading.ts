/** Start-up times, and what a query reads. */

import fs from "node:fs";
import { join } from "node:path";
import { type Bench, bytesUnder, type Result, remove, type Target } from "./bench.ts";
import { barlake, firstLoad, interleave, measure, usageTable } from "./measure.ts";
import { lakesAgree } from "./rows.ts";
import { deep, type Workload, wide } from "./workloads.ts";

const BARE = "node -e 0";
const node = (...args: string[]) => measure([process.execPath, ...args]);

export async function startUp(bench: Bench): Promise<Result> {
  const A = deep(bench);
  firstLoad(bench, A);
  const medians = interleave(bench, {
    [BARE]: () => node("-e", "0"),
    "--help": () => node(bench.cli, "--help"),
    "status of A": () => barlake(bench, A, "status"),
  });
  const under = (name: keyof typeof medians, limit: number): Target => {
    const value = medians[name].wall / medians[BARE].wall;
    return { what: `${name} against ${BARE}`, value, unit: "×", bound: "under", limit };
  };
  return {
    targets: [under("--help", 4), under("status of A", 10)],
    tables: [usageTable(medians)],
    rowsAgree: await lakesAgree({ A }),
  };
}

/** The symbol in the middle of a wide workload's first file. */
function middleSymbol({ vendor }: Workload): string {
  const content = fs.readFileSync(join(vendor, fs.readdirSync(vendor)[0]!));
  const start = content.lastIndexOf("\n", content.length >> 1) + 1;
  return content.toString("utf8", start, content.indexOf(",", start));
}

/**
 * A query hashes every file of its dataset before DuckDB reads the part that it needs.
 * The kernel counts every byte that the process reads, its own code included. The same query over a lake of one
 * symbol shows how much of that is not data. That lake's files are taken as read once, and added back.
 */
export async function oneSymbol(bench: Bench): Promise<Result> {
  const [B, baseline] = [wide(bench), wide(bench, 1)];
  const query = (workload: Workload) => {
    firstLoad(bench, workload);
    const sql = `select * from bars where symbol = '${middleSymbol(workload)}'`;
    return () => barlake(bench, workload, "query", sql, "--format", "csv");
  };
  const medians = interleave(bench, { "query of B": query(B), "query of a lake of one symbol": query(baseline) });
  const overhead = medians["query of a lake of one symbol"].read - bytesUnder(baseline.lago);
  const [read, stored] = [medians["query of B"].read - overhead, bytesUnder(B.lago)];
  return {
    targets: [{ what: "share of B's bytes read", value: (100 * read) / stored, unit: "%", bound: "under", limit: 10 }],
    tables: [usageTable(medians), [{ "bytes in lago/": stored, "bytes read": read, "baseline taken off": overhead }]],
    rowsAgree: await lakesAgree({ B }),
  };
}

export async function lambdas(bench: Bench): Promise<Result> {
  const folder = join(bench.dir, "bundles");
  remove(folder);
  await (await import("../scripts/build-lambdas.mjs")).buildLambdas(folder);
  const names = fs.readdirSync(folder).sort();
  const imports = names.map((name) => [name, () => node(join(folder, name, "index.js"))]);
  const medians = interleave<string>(bench, { [BARE]: () => node("-e", "0"), ...Object.fromEntries(imports) });
  const table = names.map((name) => ({
    bundle: name,
    "MB, unzipped": bytesUnder(join(folder, name)) / 1e6,
    [`import ms, less ${BARE}`]: (medians[name]!.wall - medians[BARE]!.wall) * 1000,
    "peak MB": medians[name]!.memory,
  }));
  return { targets: [], tables: [table], rowsAgree: {} };
}
