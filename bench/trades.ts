/** A day of a whole market's trades in one gzipped file: in a folder against DuckDB, and through the Lambda bundles. */

import fs from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { groupBy } from "../shared/base/collections.ts";
import { parseConfig } from "../shared/config/load.ts";
import { type Bench, type Result, remove, type Target } from "./bench.ts";
import { barlake, firstLoad, interleave, usageTable } from "./measure.ts";
import { holdsRows, vendorRows } from "./rows.ts";
import { ticksInDuckDb } from "./ticks.ts";
import { datasetOf, tape, type Workload } from "./workloads.ts";

const FOLDER_MB = 1500;
const LAMBDA = { megabytes: 3008, minutes: 15 };
const MINUTES = { kind: "resample", from: "trades", interval: "1m" };

function fitsLambda(what: string, megabytes: number, seconds: number): Target[] {
  return [
    { what: `${what}: peak memory`, value: megabytes, unit: " MB", bound: "under", limit: LAMBDA.megabytes },
    { what: `${what}: time`, value: seconds / 60, unit: " min", bound: "under", limit: LAMBDA.minutes },
  ];
}

const fileOf = ({ vendor }: Workload): string => join(vendor, fs.readdirSync(vendor)[0]!);

export async function dayOfTrades(bench: Bench): Promise<Result> {
  const day = await tape(bench);
  const expected = await vendorRows(day);
  const out = join(day.dir, "peer");
  // A round takes minutes.
  const loads = interleave(
    { ...bench, runs: Math.ceil(bench.runs / 2) },
    {
      barlake: () => firstLoad(bench, day),
      DuckDB: () => ticksInDuckDb(day, fileOf(day), out, FOLDER_MB),
    },
  );
  const resampled = { ...day, config: join(day.dir, "resampled.yaml") };
  const datasets = { trades: datasetOf(day), minutes: MINUTES };
  fs.writeFileSync(resampled.config, stringify({ lake: "lake", inbox: "vendor", datasets }));
  const after = interleave(
    { ...bench, runs: 1 },
    { check: () => barlake(bench, day, "check"), resample: () => barlake(bench, resampled, "run") },
  );
  const { barlake: ours, DuckDB } = loads;
  return {
    targets: [
      { what: "time against DuckDB", value: ours.wall / DuckDB.wall, unit: "×", bound: "at most", limit: 1.5 },
      { what: "peak memory", value: ours.memory, unit: " MB", bound: "under", limit: FOLDER_MB },
      ...Object.entries(after).flatMap(([name, { memory, wall }]) => fitsLambda(name, memory, wall)),
    ],
    tables: [usageTable({ ...loads, ...after })],
    rowsAgree: { barlake: await holdsRows(day, day.lago, expected), DuckDB: await holdsRows(day, out, expected) },
  };
}

/** One execution on the emulator. It loads and resamples the day, and checks both. */
export async function tradesInLambdas(bench: Bench): Promise<Result> {
  const day = await tape(bench);
  Object.assign(process.env, {
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_ACCESS_KEY_ID: "test",
    AWS_SECRET_ACCESS_KEY: "test",
    AWS_REGION: "us-east-1",
  });
  const emulator = await (await import("../test/support/emulator/emulator.ts")).startEmulator();
  try {
    const datasets = { trades: datasetOf(day), minutes: MINUTES };
    const stack = await emulator.deploy(parseConfig(stringify({ datasets }), "barlake.yaml"));
    await stack.put(fs.readdirSync(day.vendor)[0], fs.readFileSync(fileOf(day)));
    const { status, cause } = await stack.night(`${day.sessions[0]!.date}T23:30:00Z`);
    if (status !== "SUCCEEDED") throw new Error(`The execution ${status}: ${cause}`);

    const published = join(day.dir, "published");
    remove(published);
    fs.mkdirSync(published);
    for (const [i, bytes] of Object.values(await stack.bytes("lago/trades")).entries())
      fs.writeFileSync(join(published, `${i}.parquet`), bytes);
    const table = [...groupBy(stack.invocations, ({ handler }) => handler)].map(([handler, calls]) => ({
      function: handler,
      "longest call, s": Math.max(...calls.map(({ seconds }) => seconds)),
      "CPU s": Math.max(...calls.map(({ cpuSeconds }) => cpuSeconds)),
      "peak MB": Math.max(...calls.map(({ peakMb }) => peakMb)),
    }));
    const most = (key: "peak MB" | "longest call, s"): number => Math.max(...table.map((row) => row[key]));
    return {
      targets: fitsLambda("any one function", most("peak MB"), most("longest call, s")),
      tables: [table],
      rowsAgree: { barlake: await holdsRows(day, published, await vendorRows(day)) },
    };
  } finally {
    await emulator.stop();
  }
}
