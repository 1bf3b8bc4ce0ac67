/** The benchmark at a tiny scale. Its times mean nothing here, and none is judged. */

import { spawn } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { finished, ROOT } from "../support/cli.ts";
import { temporaryFolder } from "../support/project.ts";

async function bench(dir, ...names) {
  const json = join(dir, "figures.json");
  fs.rmSync(json, { force: true });
  const args = ["run", "--silent", "bench", "--", ...names, "--runs=1", "--scale=0.004", "--dir", dir, "--json", json];
  const result = await finished(spawn("npm", args, { cwd: ROOT }));
  expect(fs.existsSync(json), result.stderr).toBe(true);
  const { scenarios } = JSON.parse(fs.readFileSync(json, "utf8"));
  return { ...result, scenarios: Object.fromEntries(scenarios.map((scenario) => [scenario.name, scenario])) };
}

test("every scenario gives all its figures, and every contestant the vendor's rows", async () => {
  const { status, stdout, stderr, scenarios } = await bench(temporaryFolder());

  expect(status, stderr).toBe(0);
  const everyone = { barlake: true, pandas: true, Polars: true, DuckDB: true };
  const found = Object.values(scenarios).map(({ name, targets, rowsAgree }) => [name, targets.length, rowsAgree]);
  expect(found).toEqual([
    ["A", 2, everyone],
    ["B", 3, everyone],
    ["C", 3, { barlake: true, DuckDB: true }],
    ["next-night", 3, { C: true }],
    ["re-based", 2, { C: true }],
    ["trades", 6, { barlake: true, DuckDB: true }],
    ["trades-aws", 2, { barlake: true }],
    ["quotes", 3, { barlake: true, DuckDB: true }],
    ["depth", 3, { barlake: true }],
    ["histories", 2, { small: true, large: true }],
    ["nothing-new", 2, { A: true, B: true }],
    ["one-session", 1, { small: true, large: true }],
    ["files", 2, { small: true, large: true }],
    ["rows", 1, { small: true, large: true }],
    ["start-up", 2, { A: true }],
    ["query", 1, { B: true }],
    ["research", 4, { barlake: true }],
    ["model", 2, { barlake: true }],
    ["profile", 0, { A: true, B: true, C: true }],
    ["lambdas", 0, {}],
  ]);
  expect(scenarios.B.tables[0][0].rows).toBe(5 * 8 * 390);
  for (const { title, targets, tables } of Object.values(scenarios)) {
    expect(stdout).toContain(`### ${title}`);
    for (const { what } of targets) expect(stdout).toContain(`| ${title} | ${what} |`);
    // JSON turns a figure that is not finite into null.
    for (const row of [...targets, ...tables.flat()]) expect(Object.values(row)).not.toContain(null);
  }
});

test("every contestant refuses a broken bar, and the benchmark fails on the rows that are then missing", async () => {
  const dir = temporaryFolder();
  await bench(dir, "A", "B", "C");
  for (const vendor of ["deep-1x10", "wide-8x5", "history-2x5031"].map((name) => join(dir, name, "vendor"))) {
    const file = join(vendor, fs.readdirSync(vendor)[0]);
    fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(/,\d+\n$/, ",-1\n"));
  }

  const { status, scenarios } = await bench(dir, "A", "B", "C");

  expect(status).toBe(1);
  expect(Object.values(scenarios).flatMap(({ rowsAgree }) => Object.values(rowsAgree))).toEqual(Array(10).fill(false));
});
