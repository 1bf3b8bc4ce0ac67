import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { DuckDBInstance } from "@duckdb/node-api";
import { expect, it } from "vitest";
import { ROOT, spawnBarlake } from "../support/cli.ts";
import { codeBlocks } from "../support/docs.ts";
import { polars } from "../support/polars.ts";
import { temporaryFolder } from "../support/project.ts";
import { runPython } from "../support/tools.ts";

it("the research example goes from trades to a monitored prediction, and other programs read its panel", async () => {
  const cwd = temporaryFolder();
  const example = (name) => fs.readFileSync(join(ROOT, "examples/research", name), "utf8");
  for (const name of ["barlake.yaml", "generate.mjs"]) fs.writeFileSync(join(cwd, name), example(name));
  const library = JSON.stringify(pathToFileURL(join(ROOT, "shared/index.ts")));
  fs.writeFileSync(join(cwd, "load.mjs"), example("load.mjs").replace('"barlake"', library));
  const node = (...args) => execFileSync(process.execPath, args, { cwd, encoding: "utf8" });
  const barlake = (...args) => spawnBarlake(args, { cwd });

  node("generate.mjs");
  const run = await barlake("run", "--json");
  expect(run.status, run.stdout + run.stderr).toBe(0);
  const { version, rows } = run.json().datasets.panel;
  expect(rows).toBe(12 * 122);
  const check = await barlake("check", "panel");
  expect([check.status, check.stdout]).toEqual([0, expect.stringMatching(/fwd_2: shuffled, it gives no sign/)]);
  const { ic } = (await barlake("evaluate", "scores", "--json")).json();
  expect(Math.abs(ic.mean)).toBeLessThan(2 * ic.stderr);
  expect(run.json().datasets.watch).toMatchObject({ watermark: "2025-06-30", problems: [] });
  const largest = await barlake("query", "select max(abs(ret_1)) as move from panel", "--json");
  expect(largest.json()[0].move).toBeLessThan(0.1);
  const loader = pathToFileURL(join(ROOT, "node_modules/tsx/dist/loader.mjs")).href;
  expect(node("--import", loader, "load.mjs")).toMatch(new RegExp(`^panel@${version}: 1464 rows\n(train on .*\n){3}$`));

  for (const file of ["panel.parquet", "panel.arrow", "panel.csv"]) {
    expect((await barlake("export", "panel", "--out", file)).status).toBe(0);
  }
  const [pandas] = codeBlocks("read/training.md", "python");
  const others = "print(len(panel), len(pd.read_feather('panel.arrow')), len(pd.read_csv('panel.csv')))";
  expect(runPython(`${pandas}\n${others}`, { cwd })).toBe("1464 1464 1464\n");
  const shape =
    '[panel.height, panel.getColumn("security_id").nUnique(), pl.readIPC(fs.readFileSync("panel.arrow")).height]';
  expect(polars("read/training.md", cwd, shape)).toEqual([1464, 12, 1464]);

  const [line] = codeBlocks("read/training.md", "sql");
  const duckdb = await DuckDBInstance.create(":memory:", {
    file_search_path: cwd,
    autoinstall_known_extensions: "false",
  });
  expect((await (await duckdb.connect()).runAndReadAll(line)).currentRowCount).toBe(1464);
  duckdb.closeSync();

  const [, leak] = /```yaml\n(.*?)```/s.exec(example("README.md"));
  fs.writeFileSync(join(cwd, "barlake.yaml"), example("barlake.yaml").replace("    labels:", `${leak}    labels:`));
  const stopped = await barlake("run");
  expect([stopped.status, stopped.stdout]).toEqual([1, expect.stringMatching(/tomorrow looks ahead/)]);
});
