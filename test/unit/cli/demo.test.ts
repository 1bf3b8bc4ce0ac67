import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CONFIG, vendorFiles } from "../../../cli/demo/vendor.ts";
import { barlake, cliOf } from "../../support/cli.ts";
import { filesUnder, project, temporaryFolder } from "../../support/project.ts";

const counts = ({ loaded, unchanged, quarantined, unpublished }) => [loaded, unchanged, quarantined, unpublished];

test("the demo's vendor gives the NOVA story", async () => {
  const own = project(CONFIG);
  const cli = cliOf(own);
  for (const { name, first } of vendorFiles()) if (first) own.write(name, first);

  const first = await cli("run", "--json");
  const outcome = first.json().datasets.nova_5min;
  expect(first.status).toBe(1);
  expect(counts(outcome)).toEqual([14, 0, 3, 1]);
  expect(outcome).toMatchObject({ watermark: "2025-07-11", pending: 0, rows: 1056, expectedRows: 1368 });
  expect(outcome.problems.map(({ message }) => message)).toEqual(
    ["1 repeated ts", "77 bars of 78", "1 inconsistent OHLC bar"].map((text) => expect.stringContaining(text)),
  );
  expect(outcome.problems[1]).toEqual({
    session: "2025-06-26",
    symbol: "NOVA",
    file: "NOVA_2025-06-26.csv",
    rule: "missing-bars",
    severity: "error",
    message: "77 bars of 78: 16:50Z is missing",
    remedy: "Ask the vendor to resend it, or set missingBars: allow if it omits bars with no trades.",
  });

  const before = [own.bytes("lago"), (await cli("manifest")).stdout];
  expect(counts((await cli("run", "--json")).json().datasets.nova_5min)).toEqual([0, 14, 3, 1]);
  expect([own.bytes("lago"), (await cli("manifest")).stdout]).toEqual(before);

  for (const { name, correct } of vendorFiles()) own.write(name, correct);
  const last = await cli("run", "--json");
  expect([last.status, ...counts(last.json().datasets.nova_5min)]).toEqual([0, 4, 14, 0, 0]);
});

test("demo tells the story, leaves a working project, and can be run again", async () => {
  const dir = join(temporaryFolder(), "my demo");
  const { status, stdout } = await barlake(["demo", dir]);
  expect(status).toBe(0);
  expect(stdout).toMatch(/nova_5min +14 +0 +3 +1 +0 +1,056 of 1,368 +2025-07-11/);
  expect(stdout).toMatch(/nova_5min +0 +14 +3 +1 /);
  expect(stdout).toMatch(/nova_5min +4 +14 +0 +0 /);
  expect(stdout).toContain("4 sessions missing");
  expect(stdout.trimEnd().split("\n").at(-1)).toContain(join(dir, "report.html"));
  expect(fs.readFileSync(join(dir, "report.html"), "utf8")).toContain("nova_5min");
  expect((await barlake(["status"], { config: join(dir, "barlake.yaml") })).status).toBe(0);
  expect((await barlake(["demo", dir])).stdout).toBe(stdout);
});

test.each([
  ["another's files", { "notes.txt": "mine" }],
  ["another's configuration", { "barlake.yaml": "datasets: {}", "lake/keep": "mine" }],
  ["a demo with a changed configuration", { "barlake.yaml": `${CONFIG}    tolerate: 0.1\n`, "lake/keep": "mine" }],
  ["a demo with added vendor files", { "barlake.yaml": CONFIG, "vendor/ACME_2025-06-16.csv": "mine" }],
])("demo leaves %s alone", async (_, files) => {
  const dir = temporaryFolder();
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(join(dir, name, ".."), { recursive: true });
    fs.writeFileSync(join(dir, name), text);
  }
  expect(await barlake(["demo", dir])).toMatchObject({ status: 2, stderr: expect.stringContaining("leaves it alone") });
  expect(Object.fromEntries(filesUnder(dir).map((name) => [name, fs.readFileSync(join(dir, name), "utf8")]))).toEqual(
    files,
  );
});
