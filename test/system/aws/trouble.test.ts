import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { DescribeMapRunCommand, SFNClient } from "@aws-sdk/client-sfn";
import { afterAll, beforeAll, expect, test } from "vitest";
import { awsClient } from "../../../shared/base/aws/client.ts";
import { startEmulator } from "../../support/emulator/emulator.ts";
import { counts, fileOf, LAST_NIGHT, novaConfig } from "../../support/emulator/nova.ts";
import { project } from "../../support/project.ts";
import { cfnLint } from "../../support/tools.ts";

let emulator = null;
beforeAll(async () => {
  emulator = await startEmulator();
});
afterAll(() => emulator?.stop());

const WEEK = ["2025-07-09", "2025-07-10", "2025-07-11"];
const thrown = (errorType) => ({ error: { errorType, errorMessage: "planted" } });
const weekOf = (keys) => novaConfig({ start: WEEK[0], ...keys }).datasets.nova;

async function failedItems(stack, execution) {
  const started = (await stack.history(execution)).flatMap((event) => event.mapRunStartedEventDetails ?? []);
  const runs = await Promise.all(started.map((input) => awsClient(SFNClient).send(new DescribeMapRunCommand(input))));
  return runs.map(({ itemCounts }) => itemCounts.failed);
}

test("a handler that throws fails the run and stops no other batch, and the next run mends it", async () => {
  const folder = project({
    datasets: { nova: weekOf(), other: weekOf({ source: { type: "files", path: "o/{symbol}_{session}.csv" } }) },
  });
  const stack = await emulator.deploy(folder.file);
  for (const [name, text] of WEEK.map((day) => fileOf(day)))
    await Promise.all([stack.put(name, text), stack.put(`o/${name}`, text)]);

  for (const [i, broken] of ["fetch", "validate", "write"].entries()) {
    await stack.put(...fileOf(WEEK[0], { seed: i }));
    stack.intercept = (handler, { batch }) =>
      handler === broken && batch === 0 ? thrown("Sandbox.Timedout") : undefined;
    const execution = await stack.night(LAST_NIGHT);
    expect(execution).toMatchObject({ status: "FAILED", error: "RunFailed" });
    expect(execution.cause).toMatch(/^nova: (reading NOVA_|writing day=)2025-07-09.*Sandbox.Timedout/);
    expect(await failedItems(stack, execution), "an error that is not caught would pass for success").not.toContain(1);
    expect(stack.alerts().map(({ Subject }) => Subject)).toEqual(Array(i + 1).fill(`${stack.name}: the run failed`));
    expect(Object.keys(await stack.bytes("lago/other"))).toHaveLength(3);
  }

  let throttled = 0;
  stack.intercept = (handler) =>
    handler === "write" && throttled++ < 4 ? thrown("Lambda.TooManyRequestsException") : undefined;
  const { status, output } = await stack.night(LAST_NIGHT);
  expect([status, output.datasets.nova.attention, throttled]).toEqual(["SUCCEEDED", false, 5]);
  for (const file of [...WEEK.map((day) => fileOf(day)), fileOf(WEEK[0], { seed: 2 })]) folder.write(...file);
  await folder.run({ datasets: ["nova"] });
  expect(await stack.bytes("lago/nova")).toEqual(folder.bytes("lago/nova"));

  stack.intercept = (handler, event) => (handler === "plan" && event.state ? thrown("Superseded") : undefined);
  await stack.put(...fileOf(WEEK[1], { seed: 1 }));
  expect(await stack.execute()).toMatchObject({ status: "FAILED", cause: "planted" });
  expect(await stack.execute({ dataset: "nova" })).toMatchObject({ status: "FAILED", error: "UsageError" });
  expect(stack.alerts()).toHaveLength(5);
  expect(stack.denied()).toEqual([]);
});

test("a late session is waited for", async () => {
  const stack = await emulator.deploy(project({ datasets: { nova: weekOf() } }).file);
  for (const day of WEEK.slice(0, 2)) await stack.put(...fileOf(day));
  stack.intercept = async (_, { state }) =>
    void (state?.stage === "wait" && state.waits === 2 && (await stack.put(...fileOf(WEEK[2]))));
  const execution = await stack.night(LAST_NIGHT, { retryWaits: [1, 1, 1, 1] });
  expect(counts(execution.output.datasets.nova)).toEqual([3, 0, 0, 0]);
  expect((await stack.history(execution)).filter(({ type }) => type === "WaitStateEntered")).toHaveLength(2);
  expect(stack.alerts()).toEqual([]);
});

test("cfn-lint accepts the template", async () => {
  const folder = project({
    aws: { email: "ops@example.com" },
    datasets: { nova: weekOf(), hourly: { kind: "resample", from: "nova", interval: "1h" } },
  });
  const file = join(folder.dir, "template.json");
  fs.writeFileSync(file, JSON.stringify((await emulator.deploy(folder.file)).template));
  const [program, ...args] = cfnLint();
  // W3005 is a DependsOn that the CDK adds although a reference implies it.
  expect(execFileSync(program, [...args, "-i", "W3005", "-t", file], { encoding: "utf8" }).trim()).toBe("");
});
