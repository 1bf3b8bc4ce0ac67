/**
 * `npx tsx bench/eod.ts [--symbols 500] [--years 20]`: two vendors through golden and adjusted. Each batch runs in a
 * process of its own, with the DuckDB settings of the derive function. Exit status 1: a batch broke a Lambda's limits,
 * or the closes are wrong.
 */

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { stringify } from "yaml";
import { csv, OHLCV, splitAdjusted, stock, weekdays } from "../examples/multi-vendor/market.mjs";
import { derivedIn } from "../shared/config/graph.ts";
import { recordSettings } from "../shared/config/recorded.ts";
import { derive } from "../shared/derive/derive.ts";
import { planDerived } from "../shared/derive/find-work.ts";
import { openDerived } from "../shared/derive/settings.ts";
import { derivedOutcome } from "../shared/health/status/derived-outcome.ts";
import { openLake } from "../shared/hosts/lake.ts";
import type { Lake } from "../shared/hosts/types.ts";
import { openDuckDb } from "../shared/table/duckdb.ts";

const LAMBDA = { seconds: 900, megabytes: 3008, duckdb: { threads: "2", memory_limit: "1353MB" } };
const [LAST_NIGHT, TONIGHT] = ["2025-12-29", "2025-12-30"];

const { values: options } = parseArgs({
  options: {
    symbols: { type: "string", default: "500" },
    years: { type: "string", default: "20" },
    batch: { type: "string" },
  },
});

async function withLake<T>(config: string, use: (lake: Lake) => Promise<T>): Promise<T> {
  const lake = await openLake({ config });
  return use(lake).finally(lake.close);
}

function write(dir: string, name: string, text: string): string {
  fs.mkdirSync(dirname(join(dir, name)), { recursive: true });
  fs.writeFileSync(join(dir, name), text);
  return join(dir, name);
}

/** One vendor is raw and one split-adjusted. Returns tonight's bars, and the sum of all adjusted closes by plain loops. */
function generate(dir: string, dates: string[]): { tonight: object[]; total: number } {
  const [actions, tonight]: [object[], object[]] = [[], []];
  let total = 0;
  for (let n = 0; n < Number(options.symbols); n++) {
    const bars = stock(`S${n}`, dates, n % 2 ? {} : { [dates[1 + ((n * 37) % (dates.length - 2))]!]: 2 });
    bars.at(-1).dividend = 0;
    write(dir, `raw/S${n}.csv`, csv(bars.slice(0, -1), OHLCV));
    write(dir, `split/S${n}.csv`, csv(splitAdjusted(bars.slice(0, -1)), OHLCV));
    actions.push(...bars.filter(({ split, dividend }) => split !== 1 || dividend > 0));
    tonight.push(bars.at(-1));
    for (let i = bars.length - 1, factor = 1; i >= 0; i--) {
      total += bars[i].close * factor;
      if (i > 0) factor *= 1 / bars[i].split - bars[i].dividend / bars[i - 1].close;
    }
  }
  write(dir, "actions/history.csv", csv(actions, ["symbol", "date", "split", "dividend"]));
  return { tonight, total };
}

/** Two files for one lake: the first loads the vendors, and leaves the derived datasets to be timed. */
function configure(dir: string, start: string): [loading: string, deriving: string] {
  const files = (folder: string): object => ({ type: "files", path: `${folder}/*.csv` });
  const vendor = (folder: string, keys: object): object => {
    const source = { type: "files", path: [`${folder}/{symbol}.csv`, `${folder}-nights/{session}.csv`] };
    return { kind: "bars", interval: "1d", calendar: "weekdays", start, end: TONIGHT, source, ...keys };
  };
  const sourced = {
    actions: { kind: "actions", prices: "raw", source: files("actions") },
    raw: vendor("raw", { prices: "raw" }),
    split: vendor("split", { prices: "split-adjusted", adjustedAsOf: LAST_NIGHT }),
  };
  const derived = {
    golden: { kind: "golden", from: ["raw", "split"], actions: "actions" },
    adjusted: { kind: "adjusted", from: "golden", actions: "actions" },
  };
  return [
    write(dir, "loading.yaml", stringify({ datasets: sourced })),
    write(dir, "deriving.yaml", stringify({ datasets: { ...sourced, ...derived } })),
  ];
}

/** Prints a row for each batch, and returns whether all kept within the limits with no error. */
async function timeBatches(run: string, [loading, config]: [string, string]): Promise<boolean> {
  await withLake(loading, (lake) => lake.run());
  return withLake(config, async ({ ports, config: { datasets } }) => {
    let fits = true;
    for (const [name, settings] of derivedIn(datasets)) {
      const job = { ...(await recordSettings(ports, name, settings)), run };
      for (const partitions of (await planDerived(ports, job)).batches) {
        const batch = JSON.stringify({ config, job: { ...job, partitions } });
        const started = performance.now();
        const peak = execFileSync(process.execPath, [...process.execArgv, process.argv[1]!, "--batch", batch]);
        const [seconds, megabytes] = [(performance.now() - started) / 1000, Number(peak) / 1024];
        console.log(`| ${[run, name, partitions.length, seconds.toFixed(1), megabytes.toFixed(0)].join(" | ")} |`);
        fits &&= seconds < LAMBDA.seconds && megabytes < LAMBDA.megabytes;
      }
      if (!settings.owner && (await derivedOutcome(ports, await openDerived(ports, job))).attention) fits = false;
    }
    return fits;
  });
}

async function sumOfCloses(dir: string): Promise<number> {
  const { connection, close } = await openDuckDb();
  const files = [join(dir, "lake/lago/adjusted/*/*.parquet")];
  const result = await connection.runAndReadAll("select fsum(close) from read_parquet(?)", files).finally(close);
  return result.getRowsJS()[0]![0] as number;
}

async function main(dir: string): Promise<boolean> {
  const dates = weekdays(`${2026 - Number(options.years)}-01-01`, TONIGHT);
  const { tonight, total } = generate(dir, dates);
  const configs = configure(dir, dates[0]);
  console.log(`${options.symbols} symbols by ${dates.length} sessions by 2 vendors.`);
  console.log(`A Lambda has ${LAMBDA.seconds} s and ${LAMBDA.megabytes} MB.\n`);
  console.log("| run | dataset | partitions | seconds | peak MB |\n| --- | --- | --- | --- | --- |");
  const fits = [await timeBatches("backfill", configs)];

  for (const folder of ["raw", "split"])
    write(dir, `${folder}-nights/${TONIGHT}.csv`, csv(tonight, ["symbol", ...OHLCV]));
  fits.push(await timeBatches("night with no action", configs));
  const right = Math.abs((await sumOfCloses(dir)) / total - 1) < 1e-9;

  write(dir, "actions/late.csv", `symbol,date,split\nS0,2026-01-02,3\n`);
  fits.push(await timeBatches("late split", configs));
  console.log(`\nWithin the limits: ${fits.every(Boolean)}. Adjusted closes add up to a plain loop's: ${right}.`);
  return right && fits.every(Boolean);
}

if (options.batch) {
  const { config, job } = JSON.parse(options.batch);
  await withLake(config, ({ ports }) => derive({ ...ports, duckdb: LAMBDA.duckdb }, job));
  console.log(process.resourceUsage().maxRSS);
} else {
  const dir = fs.mkdtempSync(join(tmpdir(), "barlake-eod-"));
  const passed = await main(dir).finally(() => fs.rmSync(dir, { recursive: true, force: true }));
  process.exitCode = passed ? 0 : 1;
}
