import fs from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { CloudFormationClient, DescribeStacksCommand } from "@aws-sdk/client-cloudformation";
import { awsClient, NotAllowed } from "../../base/aws/client.ts";
import { ReadOnlyLake, UsageError } from "../../base/errors.ts";
import { loadConfig, parseConfig } from "../../config/load.ts";
import { readGraph } from "../../config/recorded.ts";
import type { Config } from "../../config/resolve.ts";
import type { Ports } from "../../dataset/ports.ts";
import { checkFormat, stampOnFirstWrite } from "../../store/format.ts";
import { copiedPaths } from "../../store/local-files.ts";
import type { Scratch } from "../../store/ports.ts";
import { commandsOf } from "../commands.ts";
import { withScratch } from "../folder/folder.ts";
import type { Lake, LakeOptions } from "../types.ts";
import type { AwsStorage } from "./ports.ts";
import { awsPorts } from "./ports.ts";

const DEFAULT_CONFIG = "barlake.yaml";

export interface StackOutputs extends AwsStorage {
  stateMachineArn: string;
}

/** Gives one of a stack's outputs, or `otherwise`. With neither, it throws. */
type Output = (key: string, otherwise?: string) => string;

export async function readStack(name: string): Promise<StackOutputs> {
  return stackOf(await outputsOf(name));
}

export function stackOf(output: Output): StackOutputs {
  const kmsKey = output("Key", "");
  return {
    bucket: output("Bucket"),
    table: output("Table"),
    stateMachineArn: output("StateMachine"),
    ...(kmsKey && { kmsKey }),
  };
}

export async function outputsOf(StackName: string): Promise<Output> {
  if (StackName === "") throw new UsageError("The stack's name is empty. Give the one that barlake deploy used.");
  // It is the first request, so a wrong set-up is reported without much waiting.
  const client = awsClient(CloudFormationClient, { maxAttempts: 2 });
  const { Stacks } = await client.send(new DescribeStacksCommand({ StackName })).catch(async (cause) => {
    if (cause.name !== "ValidationError") throw cause;
    const remedy = "Check its name, AWS_REGION and AWS_PROFILE, or make it with barlake deploy.";
    throw new UsageError(`There is no stack "${StackName}" in ${await client.config.region()}. ${remedy}`, { cause });
  });
  const { Outputs = [], StackStatus } = Stacks![0]!;
  return (key, otherwise) => {
    const value = Outputs.find(({ OutputKey }) => OutputKey === key)?.OutputValue ?? otherwise;
    if (value !== undefined) return value;
    const remedy = "Name a barlake stack, or wait until it is deployed.";
    throw new UsageError(`The stack ${StackName} (${StackStatus}) has no output ${key}. ${remedy}`);
  };
}

/** A stack's ports on a person's machine, which has a disk for scratch and a cache that may be deleted at any time. */
export function stackPorts(storage: AwsStorage): Ports & Pick<Lake, "localPaths"> {
  const ports = awsPorts(storage);
  const { manifest, store } = ports;
  const asReadOnly = (cause: Error): never => {
    throw cause instanceof NotAllowed ? new ReadOnlyLake(cause.message, { cause }) : cause;
  };
  ports.manifest = { ...manifest, append: (entries) => manifest.append(entries).catch(asReadOnly) };
  ports.store = { ...store, put: (objects) => store.put(objects).catch(asReadOnly) };
  stampOnFirstWrite(ports);
  return Object.assign(ports, {
    scratch: <T>(use: (scratch: Scratch) => Promise<T>) => withScratch(ports.source, use),
    localPaths(keys: string[]) {
      const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "barlake", "objects");
      // Market data is licensed: other users of the machine are not to read it.
      fs.mkdirSync(cache, { recursive: true, mode: 0o700 });
      return copiedPaths(ports.store, keys, cache);
    },
  });
}

export async function openStack(name: string, given: LakeOptions["config"]): Promise<Lake> {
  const own = typeof given === "object" ? given : readOwnConfig(given);
  const { stateMachineArn, ...storage } = await readStack(name);
  const ports = stackPorts(storage);
  await checkFormat(ports);
  ports.commandFolder = own && commandsOf(own);
  const config = own ?? { ...parseConfig("datasets: {}", DEFAULT_CONFIG), datasets: await readGraph(ports) };

  return {
    config,
    ports,
    run: async (datasets, options) =>
      (await import("./execution.ts")).runOnStack({ stateMachineArn, ports, config }, datasets, options),
    async iceberg(dataset) {
      const database = (await outputsOf(name))("Database");
      return (await import("./glue-history.ts")).publishHistory(ports, { database, dataset, thorough: true });
    },
    localPaths: ports.localPaths,
    address: (key) => `s3://${storage.bucket}/${key}`,
    close() {},
  };
}

/** Those who only read a stack need no barlake.yaml. Any other file that is named must exist. */
function readOwnConfig(file = DEFAULT_CONFIG): Config | undefined {
  return resolve(file) === resolve(DEFAULT_CONFIG) && !fs.existsSync(file) ? undefined : loadConfig(file);
}
