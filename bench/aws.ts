/**
 * What one night uses on AWS, counted on the emulator: `npx tsx bench/aws.ts [one|wide|histories] [SYMBOLS]`.
 * A night is the run that the files' arrival starts, and then the scheduled one. Needs `.ci/tools`.
 */

import { stringify } from "yaml";
import { sum } from "../shared/base/collections.ts";
import { formatDay, parseDay } from "../shared/base/day.ts";
import { parseConfig } from "../shared/config/load.ts";
import { openDataset } from "../shared/kinds/kinds.ts";
import { startEmulator } from "../test/support/emulator/emulator.ts";
import { deepFiles, historyFiles, wideFiles } from "./generate.ts";

Object.assign(process.env, {
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_ACCESS_KEY_ID: "test",
  AWS_SECRET_ACCESS_KEY: "test",
  AWS_REGION: "us-east-1",
  AWS_ENDPOINT_URL: "http://127.0.0.1:9",
});

const LAST = "2025-06-30";
const minutes = { interval: "1m", path: "bars_{session}.csv", files: wideFiles };
const SHAPES = {
  one: { interval: "5m", path: "{symbol}_{session}.csv", files: deepFiles, start: "2024-07-01", symbols: 1 },
  wide: { ...minutes, start: "2025-05-30", symbols: 2000 },
  histories: { interval: "1d", path: "{symbol}.csv", files: historyFiles, start: "2015-07-01", symbols: 100 },
};

/** US East list prices in dollars, for one of each. */
const PRICES = {
  transitions: 25e-6,
  gbSeconds: 13.3334e-6,
  invocations: 0.2e-6,
  puts: 5e-6,
  gets: 0.4e-6,
  writeUnits: 0.625e-6,
  readUnits: 0.125e-6,
};

/** The emulator says nothing of how long AWS takes. This is as if no two requests overlapped. */
const SECONDS_PER_REQUEST = 0.02;

const [name = "one", symbols] = process.argv.slice(2);
const { interval, path, files, start, ...shape } = SHAPES[name];
const bars = { kind: "bars", interval, calendar: "XNYS", start, end: LAST, source: { type: "files", path } };
// One batch at a time, so that a function's memory and seconds are those of one invocation.
const config = parseConfig(stringify({ aws: { concurrency: 1 }, datasets: { bars } }), "barlake.yaml");
const { calendar } = openDataset("bars", config.datasets.get("bars"));
const sessions = calendar
  .sessions(parseDay(start), parseDay(LAST))
  .map((own) => ({ ...own, date: formatDay(own.day) }));

const emulator = await startEmulator();
try {
  const stack = await emulator.deploy(config);
  const succeeded = (execution) => {
    if (execution.status !== "SUCCEEDED") throw new Error(execution.cause);
    return execution;
  };
  const isHistory = name === "histories";
  const tonight = [];
  for (const [file, text] of files(sessions, Number(symbols ?? shape.symbols))) {
    if (isHistory || file.includes(LAST)) tonight.push([file, text]);
    if (!file.includes(LAST)) await stack.put(file, isHistory ? text.slice(0, text.indexOf(LAST)) : text);
  }
  succeeded(await stack.execute());
  await stack.receive();

  const peaks = Object.fromEntries(stack.invocations.map(({ handler, peakMb }) => [handler, Math.round(peakMb)]));
  await stack.redeploy(config);
  stack.calls.length = stack.invocations.length = 0;
  for (const file of tonight) await stack.put(...file);
  const executions = [
    succeeded(await stack.deliver(await stack.receive())),
    succeeded(await stack.night(`${LAST}T22:30:00Z`)),
  ];
  const used = await usage(stack, executions);
  const dollars = sum(Object.entries(PRICES), ([what, price]) => used[what] * price);
  const nightPeaks = Object.fromEntries(stack.invocations.map(({ handler, peakMb }) => [handler, Math.round(peakMb)]));
  const megabytes = (prefix) =>
    sum(stack.calls, ({ operation, needs, sent }) =>
      operation === "s3:PUT" && needs[0].resource.includes(`/${prefix}/`) ? sent / 1e6 : 0,
    );
  const written = Object.fromEntries(
    ["crudo", "historial", "manifiesto", "trabajo"].map((prefix) => [prefix, megabytes(prefix)]),
  );
  console.log({ ...used, dollars, megabytesWritten: written, peakMegabytes: { backfill: peaks, night: nightPeaks } });
} finally {
  await emulator.stop();
}

async function usage(stack, executions) {
  const { calls, invocations } = stack;
  const events = (await Promise.all(executions.map(stack.history))).flat();
  const ran = (...handlers) => invocations.filter(({ handler }) => handlers.includes(handler)).length;
  const made = (...operations) => calls.filter(({ operation }) => operations.includes(operation));
  const entered = events.flatMap(({ stateEnteredEventDetails }) => stateEnteredEventDetails?.name ?? []);
  const ofItems = ["Fetch", "Validate", "Write and publish"];
  return {
    // A start and an end for each execution, and for each item of a map its start and its states.
    transitions:
      entered.filter((state) => !ofItems.includes(state)).length +
      2 * executions.length +
      3 * ran("fetch") +
      2 * ran("write"),
    invocations: invocations.length,
    gbSeconds: (sum(invocations, ({ cpuSeconds }) => cpuSeconds) + calls.length * SECONDS_PER_REQUEST) * (3008 / 1024),
    puts: made("s3:PUT", "s3:LIST").length,
    gets: made("s3:GET", "s3:HEAD").length,
    // A transaction pays twice for each started kilobyte of each item.
    writeUnits: sum(made("dynamodb:TransactWriteItems"), ({ input }) =>
      sum(input.TransactItems, ({ Put }) => 2 * Math.ceil(JSON.stringify(Put.Item).length / 1024)),
    ),
    readUnits:
      sum(made("dynamodb:Query"), ({ received }) => Math.ceil(received / 4096)) +
      sum(made("dynamodb:BatchGetItem"), ({ input }) => Object.values(input.RequestItems)[0].Keys.length),
  };
}
