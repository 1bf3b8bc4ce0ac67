import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { barlake, cliOf, finished, spawnBarlake, startBarlake } from "../../support/cli.ts";
import { dailyDataset, project, temporaryFolder } from "../../support/project.ts";

const empty = () => project({ datasets: { daily: dailyDataset({ end: "2025-06-18" }) } });

test("common options stand before or after the command", async () => {
  const { file } = empty();
  const before = await barlake(["--config", file, "--json", "--from", "2025-06-17", "status"]);
  const after = await barlake(["status", "--from=2025-06-17", "--json", "--config", file]);
  expect(before.json().datasets.daily.sessions).toBe(2);
  expect(after.stdout).toBe(before.stdout);
});

test.each([
  [["rnu"], "Did you mean run?"],
  [["run", "--fast"], "unknown option"],
  [["run", "dialy"], 'Did you mean "daily"?'],
  [["run", "--from", "16/06/2025"], "write a date such as"],
  [["query", "select 1", "--from", "2025-06-16"], "query does not take --from"],
  [["query", "select 1", "--format", "xml"], "table, csv, json"],
  [["query", "select 1", "--format", "csv", "--json"], "disagree"],
  [["calendar", "NYSE"], "XNYS"],
  [["status", "--config", "."], "is a folder"],
  [[], "Usage:"],
])("wrong usage exits 2: %j", async (args, message) => {
  expect(await cliOf(empty())(...args)).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test("help and the version exit 0", async () => {
  expect(await barlake(["run", "--help"])).toMatchObject({ status: 0, stdout: expect.stringContaining("--config") });
  expect(await barlake(["--version"])).toMatchObject({ status: 0, stdout: expect.stringMatching(/^\d+\.\d+\.\d+\n$/) });
});

test("a failure exits 3 with a plain message", async () => {
  const own = empty();
  fs.writeFileSync(own.lake, "a file where the lake should be");
  const { status, stderr } = await cliOf(own)("run");
  expect(status).toBe(3);
  expect(stderr).toMatch(/^error: .*lake.*\n$/);
});

test("commands that only read make no lake", async () => {
  const own = empty();
  for (const args of [["status"], ["manifest"], ["query", "from daily"], ["snapshot"], ["run", "--dry-run"]]) {
    expect((await cliOf(own)(...args)).status).toBeLessThan(2);
  }
  expect(fs.existsSync(own.lake)).toBe(false);
});

test("colour is for terminals that want it", async () => {
  const own = empty();
  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv("TERM", "xterm").stubEnv("NO_COLOR", "");
  expect((await cliOf(own, { tty: true })("status")).stdout).toContain("\x1b[31m");
  expect((await cliOf(own)("status")).stdout).not.toContain("\x1b");
  vi.stubEnv("NO_COLOR", "1");
  expect((await cliOf(own, { tty: true })("status")).stdout).not.toContain("\x1b");
});

const JULY = [
  "session,open,close",
  "2025-07-02,2025-07-02T13:30:00Z,2025-07-02T20:00:00Z",
  "2025-07-03,2025-07-03T13:30:00Z,2025-07-03T17:00:00Z",
];

test("calendar needs no configuration, and applies the corrections of one that is there", async () => {
  const cwd = temporaryFolder();
  const args = ["calendar", "XNYS", "--from", "2025-07-02", "--to", "2025-07-06"];
  expect((await spawnBarlake(args, { cwd })).stdout).toBe(`${JULY.join("\n")}\n`);
  fs.writeFileSync(join(cwd, "barlake.yaml"), "calendars: { XNYS: { closed: [2025-07-03] } }\ndatasets: {}");
  expect((await spawnBarlake(args, { cwd })).stdout).toBe(`${JULY.slice(0, 2).join("\n")}\n`);
});

test("large output reaches a slow reader whole", async () => {
  const child = await startBarlake(["calendar", "24/7"], { cwd: temporaryFolder() });
  await once(child.stdout, "readable");
  await new Promise((resolve) => setTimeout(resolve, 200));
  const days = (Date.UTC(2100, 0, 1) - Date.UTC(1900, 0, 1)) / 86_400_000;
  expect((await finished(child)).stdout.trimEnd().split("\n")).toHaveLength(1 + days);
});

test("a reader that leaves ends an endless query quietly", async () => {
  const child = await startBarlake(["query", "from range(1e15::bigint)", "--format", "csv"], { cwd: empty().dir });
  onTestFinished(() => child.kill());
  await once(child.stdout, "data");
  child.stdout.destroy();
  expect(await Promise.all([text(child.stderr), once(child, "close")])).toEqual(["", [0, null]]);
});
