/** Not a unit test, because on another processor synthesis fetches DuckDB's binding from npm. */

import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { codeOf, functionsOf, workshop } from "../../support/emulator/synthesise.ts";
import { intradayDataset, project } from "../../support/project.ts";

const BINDING = "node_modules/@duckdb/node-bindings-linux-arm64/duckdb.node";

test.each([
  [{ kind: "resample", from: "bars", interval: "1d" }, ["derive"]],
  [{ kind: "research", from: "bars", features: { ret_1: { return: 1 } } }, ["derive", "judge"]],
])("with %j, only %j get DuckDB and a home, and all but the trigger get room in /tmp", async (derived, wanted) => {
  const shop = await workshop();
  onTestFinished(shop.remove);
  const { file } = project({ datasets: { bars: intradayDataset({ prices: "raw" }), derived } });
  const { template, outdir } = await shop.synthesise(file);
  const having = (has) =>
    Object.entries(functionsOf(template))
      .flatMap(([name, own]) => (has(own) ? [name] : []))
      .sort();
  expect(having((own) => fs.existsSync(join(codeOf(outdir, own), BINDING)))).toEqual(wanted);
  expect(having(({ Environment }) => Environment.Variables.HOME === "/tmp")).toEqual(wanted);
  expect(having(({ EphemeralStorage }) => EphemeralStorage?.Size !== 10_240)).toEqual(["trigger"]);
});
