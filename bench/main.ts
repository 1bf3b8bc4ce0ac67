/** `npm run bench`. It fails if rows differ or a process does, but not for a missed target. */

import fs from "node:fs";
import { homedir, loadavg } from "node:os";
import { join, resolve } from "node:path";
import { Argument, Command, InvalidArgumentError } from "commander";
import { type Bench, log, openBench, type Result } from "./bench.ts";
import { depthOfBook } from "./depth.ts";
import {
  nextNight,
  nothingNew,
  oneRebased,
  oneSession,
  tenfoldFiles,
  tenfoldHistories,
  tenfoldRows,
} from "./growth.ts";
import { walkForwardFits } from "./model.ts";
import { dailyHistories, fewLargeFiles, manySmallFiles } from "./peers.ts";
import { profile } from "./profile.ts";
import { dayOfQuotes } from "./quotes.ts";
import { lambdas, oneSymbol, startUp } from "./reading.ts";
import { describeMachine, isMet, markdown, type Named } from "./report.ts";
import { researchPanel } from "./research.ts";
import { dayOfTrades, tradesInLambdas } from "./trades.ts";

const SCENARIOS: Record<string, [title: string, run: (bench: Bench) => Promise<Result>]> = {
  A: ["A: many small files", manySmallFiles],
  B: ["B: five large files", fewLargeFiles],
  C: ["C: daily histories of 20 years", dailyHistories],
  "next-night": ["C, with one more row in each file", nextNight],
  "re-based": ["C, with one symbol re-based", oneRebased],
  trades: ["A day of trades in one file", dayOfTrades],
  "trades-aws": ["That day through the Lambda bundles", tradesInLambdas],
  quotes: ["A day of quotes in one DBN file", dayOfQuotes],
  depth: ["Ten levels from a day of order events", depthOfBook],
  histories: ["Ten times the histories", tenfoldHistories],
  "nothing-new": ["A run with nothing new", nothingNew],
  "one-session": ["One new session", oneSession],
  files: ["Ten times the files", tenfoldFiles],
  rows: ["Ten times the rows in one file", tenfoldRows],
  "start-up": ["Start-up", startUp],
  query: ["A query for one symbol", oneSymbol],
  research: ["158 features of 10 years of workload C", researchPanel],
  model: ["40 ridge fits on 20 features of 10 years of workload C", walkForwardFits],
  profile: ["Where a first load's time goes", profile],
  lambdas: ["Lambda bundles", lambdas],
};

const positive = (kind: string, fits: (value: number) => boolean) => (text: string) => {
  if (Number(text) > 0 && fits(Number(text))) return Number(text);
  throw new InvalidArgumentError(`It must be a ${kind} above 0.`);
};

const program = new Command("npm run bench --")
  .addArgument(new Argument("[scenario...]", "default: all").choices(Object.keys(SCENARIOS)))
  .option("--runs <count>", "how often each process is run", positive("whole number", Number.isInteger), 5)
  .option("--scale <factor>", "multiplies the number of files or symbols", positive("number", Number.isFinite), 1)
  .option("--json <file>", "also write the figures there")
  .option("--dir <folder>", "where data is kept: on a real disk", join(homedir(), ".cache", "barlake-bench"))
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse();
const { runs, scale, json, dir } = program.opts();

const bench = await openBench(resolve(dir), runs, scale);
log(`Data is kept in ${bench.dir}. The load average is ${loadavg()[0]!.toFixed(1)}.`);
const machine = describeMachine(bench);
const results: Named[] = [];
for (const name of program.args.length > 0 ? program.args : Object.keys(SCENARIOS)) {
  const [title, run] = SCENARIOS[name]!;
  log(title);
  try {
    results.push({ name, title, ...(await run(bench)) });
  } catch (error) {
    // The figures of the other scenarios took minutes to get.
    console.error(error);
    process.exitCode = 3;
  }
}

console.log(markdown(bench, machine, results));
if (json) {
  const scenarios = results.map((result) => {
    return { ...result, targets: result.targets.map((target) => ({ ...target, met: isMet(target) })) };
  });
  fs.writeFileSync(json, `${JSON.stringify({ machine, runs, scale, scenarios }, null, 2)}\n`);
}
for (const { name, rowsAgree } of results) {
  for (const [who, agrees] of Object.entries(rowsAgree)) {
    if (agrees) continue;
    log(`${name}: the rows of ${who} differ from the vendor's.`);
    process.exitCode = 1;
  }
}
