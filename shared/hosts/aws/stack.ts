import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { CloudFormationClient, DescribeStacksCommand } from "@aws-sdk/client-cloudformation";
import { awsClient } from "../../base/aws/client.ts";
import { UsageError } from "../../base/errors.ts";
import { type Config, loadConfig, parseConfig } from "../../config/load.ts";
import { settingsLog } from "../../dataset/logs.ts";
import type { Ports } from "../../dataset/ports.ts";
import { derivedSettingsLog } from "../../derive/logs.ts";
import { listHeads } from "../../store/commit.ts";
import { readDoc } from "../../store/doc.ts";
import { checkFormat } from "../../store/format.ts";
import type { Lake, LakeOptions } from "../lake.ts";
import { cachedPaths } from "./cache.ts";
import { awsPorts } from "./ports.ts";

const DEFAULT_CONFIG = "barlake.yaml";

export interface StackOutputs {
  bucket: string;
  table: string;
  stateMachineArn: string;
}

export async function readStack(StackName: string): Promise<StackOutputs> {
  if (StackName === "") throw new UsageError("The stack's name is empty. Give the one that barlake deploy used.");
  // It is the first request, so a wrong set-up is reported without much waiting.
  const client = awsClient(CloudFormationClient, { maxAttempts: 2 });
  const { Stacks } = await client.send(new DescribeStacksCommand({ StackName })).catch(async (cause) => {
    if (cause.name !== "ValidationError") throw cause;
    const remedy = "Check its name, AWS_REGION and AWS_PROFILE, or make it with barlake deploy.";
    throw new UsageError(`There is no stack "${StackName}" in ${await client.config.region()}. ${remedy}`, { cause });
  });
  const { Outputs = [], StackStatus } = Stacks![0]!;
  const output = (key: string): string => {
    const value = Outputs.find(({ OutputKey }) => OutputKey === key)?.OutputValue;
    if (value) return value;
    const remedy = "Name a barlake stack, or wait until it is deployed.";
    throw new UsageError(`The stack ${StackName} (${StackStatus}) has no output ${key}. ${remedy}`);
  };
  return { bucket: output("Bucket"), table: output("Table"), stateMachineArn: output("StateMachine") };
}

export async function openStack(name: string, given: LakeOptions["config"]): Promise<Lake> {
  const own = typeof given === "object" ? given : readOwnConfig(given);
  const { stateMachineArn, ...storage } = await readStack(name);
  const ports = awsPorts(storage);
  await checkFormat(ports);
  const config = own ?? (await deployedConfig(ports));
  const localPaths: Lake["localPaths"] = (keys) => cachedPaths(ports.store, keys);
  return {
    config,
    ports,
    run: async (datasets, options) =>
      (await import("./execution.ts")).runOnStack({ stateMachineArn, ports, config }, datasets, {
        ...options,
        localPaths,
      }),
    localPaths,
    address: (key) => `s3://${storage.bucket}/${key}`,
    close() {},
  };
}

/** Those who only read a stack need no barlake.yaml. Any other file that is named must exist. */
function readOwnConfig(file = DEFAULT_CONFIG): Config | undefined {
  return resolve(file) === resolve(DEFAULT_CONFIG) && !existsSync(file) ? undefined : loadConfig(file);
}

async function deployedConfig(ports: Ports): Promise<Config> {
  const config = parseConfig("datasets: {}", DEFAULT_CONFIG);
  for (const [name, { body }] of await listHeads(ports, settingsLog)) {
    config.datasets.set(name, await readDoc(ports.store, body.settings));
  }
  const derived = await listHeads(ports, derivedSettingsLog);
  // Each stands after all that it reads.
  async function add(name: string): Promise<void> {
    const head = derived.get(name);
    if (!head) return;
    derived.delete(name);
    const settings = await readDoc(ports.store, head.body.settings);
    for (const input of Object.keys(settings.inputs)) await add(input);
    config.derived.set(name, settings);
  }
  for (const name of derived.keys()) await add(name);
  return config;
}
