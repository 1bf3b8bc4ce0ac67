/** `run --stack`: starts an execution of the deployed state machine, and follows it. */

import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import {
  DescribeExecutionCommand,
  DescribeMapRunCommand,
  GetExecutionHistoryCommand,
  SFNClient,
  StartExecutionCommand,
} from "@aws-sdk/client-sfn";
import { awsClient } from "../../base/aws/client.ts";
import { RunError, UsageError } from "../../base/errors.ts";
import type { Progress } from "../../base/progress.ts";
import { spanOfWindow } from "../../base/span.ts";
import { some } from "../../base/text.ts";
import { chooseDatasets, withDownstream } from "../../config/graph.ts";
import type { Config } from "../../config/resolve.ts";
import type { Ports } from "../../dataset/ports.ts";
import { jobFor } from "../../dataset/settings-log.ts";
import { builderOf } from "../../derive/kinds.ts";
import { currentDerived } from "../../derive/settings.ts";
import type { RunResult } from "../../run/conclude.ts";
import { type RunOptions, run } from "../../run/here.ts";
import { makeFits, planFits } from "../../run/train.ts";
import { hashesOf } from "./deployment.ts";
import { type ExecutionInput, type ExecutionOutput, type MachineState, STAGE_NAMES } from "./messages.ts";
import { readNote, resultNote } from "./notes.ts";

const FIRST_PAUSE = 250;
const LONGEST_PAUSE = 2000;

interface Stack {
  stateMachineArn: string;
  ports: Ports;
  config: Config;
}

/** No function runs a user's command. Its fits are made here, once the panel is built, and a second execution scores. */
export async function runOnStack(
  stack: Stack,
  datasets: string[] | undefined,
  options: RunOptions | undefined = {},
): Promise<RunResult> {
  const { ports, config } = stack;
  if (options.dryRun) return run(ports, config, datasets, options);
  const first = await execute(stack, datasets, options);
  const trained: string[] = [];
  for (const name of Object.keys(first.datasets)) {
    const derived = await currentDerived(ports, name);
    if (!derived || !builderOf(derived.settings).training?.command(derived.settings)) continue;
    for (const fits of await planFits(ports, { ...jobFor(derived), window: options }, config.file)) {
      await makeFits(ports, jobFor(derived), fits);
      trained.push(name);
    }
  }
  if (trained.length === 0) return first;
  const moved = withDownstream(config.datasets, trained);
  const second = Object.entries((await execute(stack, trained, options)).datasets);
  const later = second.filter(([name, { loaded, attention }]) => moved.has(name) || loaded > 0 || attention);
  return { datasets: { ...first.datasets, ...Object.fromEntries(later) } };
}

async function execute(
  { stateMachineArn, ports, config }: Stack,
  datasets: string[] | undefined,
  options: RunOptions,
): Promise<RunResult> {
  const client = awsClient(SFNClient);
  const input = JSON.stringify(requestOf(config, datasets, options));
  const start = new StartExecutionCommand({ stateMachineArn, name: `manual-${randomUUID()}`, input });
  const { executionArn } = await client.send(start);

  for (let pause = FIRST_PAUSE; ; pause = Math.min(pause * 1.5, LONGEST_PAUSE)) {
    await sleep(pause);
    const { status, output, error, cause } = await client.send(new DescribeExecutionCommand({ executionArn }));
    if (status === "SUCCEEDED") return readResult(ports, config, JSON.parse(output!));
    if (error === "UsageError") throw new UsageError(cause);
    if (status !== "RUNNING") {
      throw new RunError(`${cause || error || status}\nThe next run takes up what this one left: ${executionArn}`);
    }
    // Progress is a courtesy: a caller who may not read it still gets the result.
    const progress = options.onProgress && (await progressOf(client, executionArn!).catch(() => undefined));
    if (progress) options.onProgress?.(progress);
  }
}

function requestOf(config: Config, datasets: string[] | undefined, { from, to, confirm }: RunOptions): ExecutionInput {
  spanOfWindow({ from, to });
  // Without a barlake.yaml, the caller means whatever is deployed.
  if (!existsSync(config.file)) return { datasets, from, to, confirm };
  const names = chooseDatasets(config.datasets, datasets);
  return { datasets: names, from, to, confirm, expect: hashesOf(config.datasets, names) };
}

function readResult(ports: Ports, config: Config, output: ExecutionOutput | MachineState): Promise<RunResult> {
  if (!("differing" in output && output.differing)) return readNote(ports.store, resultNote(output.run));
  throw new UsageError(
    `${config.file} differs from what is deployed, in ${some(output.differing)}. Nothing was run. ` +
      "Run barlake deploy first, or add --dry-run to see what its settings would change.",
  );
}

async function progressOf(client: SFNClient, executionArn: string): Promise<Progress | undefined> {
  const latest = { executionArn, reverseOrder: true, maxResults: 5, includeExecutionData: false };
  const { events = [] } = await client.send(new GetExecutionHistoryCommand(latest));
  const mapRunArn = events.find(({ type }) => type === "MapRunStarted")?.mapRunStartedEventDetails?.mapRunArn;
  const name = events.find(({ type }) => type === "MapStateEntered")?.stateEnteredEventDetails?.name;
  if (!mapRunArn || !name || name === STAGE_NAMES.check) return undefined;
  const { succeeded = 0, total = 0 } = (await client.send(new DescribeMapRunCommand({ mapRunArn }))).itemCounts ?? {};
  const stage = name === STAGE_NAMES.read ? "reading files" : "writing partitions";
  return { dataset: "batches on AWS", stage, done: succeeded, total };
}
