import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cliOf, ROOT } from "../../support/cli.ts";
import { project } from "../../support/project.ts";

const example = (name) => fs.readFileSync(join(ROOT, "examples/futures", name), "utf8");

test("the futures example does what its README says", async () => {
  const readme = example("README.md");
  const lake = project(example("barlake.yaml"));
  fs.writeFileSync(join(lake.dir, "generate.mjs"), example("generate.mjs"));
  const answers = [];
  for (const line of /```sh\n(.*?)\n```/s.exec(readme)[1].split("\n")) {
    const [program, ...args] = [...line.replace(/ +#.*/, "").matchAll(/"(.*?)"|\S+/g)].map(
      ([word, quoted]) => quoted ?? word,
    );
    if (program === "node") execFileSync(process.execPath, args, { cwd: lake.dir });
    else answers.push(await cliOf(lake)(...args, "--json"));
  }
  expect(answers.map(({ status, stdout, stderr }) => status && stdout + stderr)).toEqual([0, 0, 0, 0]);
  const [run, , rolls, rows] = answers.map((answer) => answer.json());
  expect(Object.values(run.datasets).flatMap(({ problems }) => problems)).toEqual([]);
  expect(rolls.map((row) => `| ${Object.values(row).join(" | ")} |`)).toEqual(readme.match(/^\| (ES|NQ) .*/gm));
  expect(rows.map(({ held }) => held)).toEqual(["ESM5", "NQH5", "ESM5", "NQH5"]);

  // The first row of ES after its roll, from the vendor's own files: June's trades and quotes by 14:00Z and the close before.
  const lastOf = (file, time) =>
    fs
      .readFileSync(join(lake.inbox, file), "utf8")
      .split("\n")
      .map((line) => line.split(","))
      .findLast(([symbol, ts]) => symbol === "ESM5" && ts < time);
  const [now, before] = [
    lastOf("trades/2025-03-18.csv", "2025-03-18T14"),
    lastOf("trades/2025-03-17.csv", "2025-03-17T20"),
  ];
  const [, , bid, ask] = lastOf("quotes/2025-03-18.csv", "2025-03-18T14:00:00.5");
  const [close, gap] = [lastOf("trades/2025-03-17.csv", "2025-03-18")[2], 52];
  expect(rows[0].ret_1).toBeCloseTo(((close - gap) / (before[2] - gap)) * (now[2] / close) - 1, 12);
  expect([rows[0].spread, run.datasets.panel.rows]).toEqual([ask - bid, 2 * 8 * 13]);

  const [, level] = /```yaml\n(.*?)```/s.exec(readme);
  lake.configure(example("barlake.yaml").replace("    labels:", `${level}    labels:`));
  expect(await cliOf(lake)("run")).toMatchObject({ status: 2, stderr: expect.stringContaining("show later rolls") });
});
