import fs from "node:fs";
import { join } from "node:path";
import { CreateSecretCommand, SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { fetchBinding } from "../../../infra/duckdb.ts";
import manifest from "../../../package.json" with { type: "json" };
import { awsClient } from "../../../shared/base/aws/client.ts";
import { KEY, vendorApi } from "../../support/api.ts";
import { csv, daily, LAYOUT } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { startEmulator } from "../../support/emulator/emulator.ts";
import { fileOf, LAST_NIGHT, novaConfig, SESSIONS } from "../../support/emulator/nova.ts";
import { dailyDataset, project, temporaryFolder } from "../../support/project.ts";

let emulator = null;
beforeAll(async () => {
  emulator = await startEmulator();
});
afterAll(() => emulator?.stop());

test("a correction flows to the end of the graph, and each dataset that it changes is announced", async () => {
  const days = SESSIONS.slice(-4);
  const datasets = {
    ...novaConfig({ start: days[0], prices: "raw" }).datasets,
    days: { kind: "resample", from: "nova", interval: "1d" },
    panel: { kind: "research", from: "days", features: { ret_1: { return: 1 } }, labels: { fwd_1: { horizon: 1 } } },
    total: { kind: "sql", query: "select symbol, sum(ret_1) as drift from panel group by symbol" },
    sessions: { kind: "sql", query: "select count(*) as n from days" },
  };
  const folder = project({ datasets });
  const stack = await emulator.deploy(folder.file);
  async function send(...file) {
    folder.write(...file);
    await stack.put(...file);
  }
  async function expectSameBytes() {
    await folder.run();
    expect(await stack.bytes("lago")).toEqual(folder.bytes("lago"));
  }
  const announced = (since) =>
    stack
      .updates()
      .slice(since)
      .map(({ dataset }) => dataset)
      .sort();

  for (const day of days) await send(...fileOf(day));
  const cli = cliOf(folder);
  expect((await cli("run", "--json", "--stack", stack.name)).json()).toEqual((await cli("run", "--json")).json());
  await expectSameBytes();
  expect(announced(0)).toEqual(Object.keys(datasets).sort());

  await stack.receive();
  await send(...fileOf(days[2], { seed: 1 }));
  expect(await stack.deliver(await stack.receive())).toMatchObject({ status: "SUCCEEDED" });
  await expectSameBytes();
  expect(announced(5), "the number of sessions is the same").toEqual(["days", "nova", "panel", "total"]);

  // A dataset that fails holds up those below it, until the next run.
  await send(...fileOf(days[1], { seed: 1 }));
  stack.intercept = (handler) => (handler === "derive" ? { error: { errorType: "Superseded" } } : undefined);
  expect(await stack.execute()).toMatchObject({
    status: "FAILED",
    cause: expect.stringMatching(/^days\S*: deriving [^\n]*$/),
  });
  stack.intercept = null;
  const { status, output } = await stack.night(LAST_NIGHT);
  expect([status, output.datasets.total.loaded]).toEqual(["SUCCEEDED", 1]);
  await expectSameBytes();
  expect(stack.alerts()).toHaveLength(1);
  expect(stack.denied()).toEqual([]);
});

test("an API is asked with the key from Secrets Manager, and a sweep keeps to its refresh", async () => {
  await awsClient(SecretsManagerClient).send(new CreateSecretCommand({ Name: "vendor/key", SecretString: KEY }));
  const vendor = await vendorApi(({ query: { from, to } }) =>
    csv(
      daily(
        "AAA",
        SESSIONS.filter((day) => day >= from && day <= to),
      ),
      LAYOUT.daily,
    ),
  );
  const url = `${vendor.url}/{symbol}?from={from}&to={to}&key={key}`;
  const source = { type: "http", url, secret: "vendor/key", window: "1mo", rateLimit: "100/s", refresh: "never" };
  const stack = await emulator.deploy(
    project({ datasets: { eod: dailyDataset({ end: "2025-07-11", symbols: ["AAA"], source }) } }).file,
  );
  expect((await stack.night(LAST_NIGHT)).output.datasets.eod.loaded).toBe(18);
  expect(vendor.take().map(({ query }) => query.key)).toEqual([KEY, KEY]);
  expect((await stack.night(LAST_NIGHT, { trigger: "sweep" })).status).toBe("SUCCEEDED");
  expect(vendor.take()).toEqual([]);
  const logs = Object.values(stack.handlers).map((handler) => handler.log());
  expect(JSON.stringify([stack.template, stack.invocations, logs])).not.toContain("s3cr3t");
  expect(stack.denied()).toEqual([]);
});

test("a deployer on another processor gets DuckDB's binding for Lambda from npm", () => {
  vi.stubEnv("XDG_CACHE_HOME", temporaryFolder());
  const binding = fs.readFileSync(join(fetchBinding(manifest.dependencies["@duckdb/node-api"]), "duckdb.node"));
  // An ELF file, for the machine numbered 183: AArch64.
  expect([binding.toString("latin1", 1, 4), binding.readUInt16LE(18)]).toEqual(["ELF", 183]);
});
