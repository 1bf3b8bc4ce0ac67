import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, it } from "vitest";
import { cliOf } from "../support/cli.ts";
import { python } from "../support/tools.ts";
import { sectored } from "../unit/research/scored.ts";

/** The quantile of Student's t is good to five digits. */
function near(key, value) {
  return typeof value === "number" ? expect.closeTo(value, key === "stderr" ? 4 : 12) : value;
}

it("the IC, its error and decay, quantiles and turnover are those of pandas and scipy, with ties and without", async () => {
  const own = sectored();
  await own.build();
  for (const column of ["mom", "coarse"]) {
    const words = [join(import.meta.dirname, "evaluate.py"), join(own.lake, "lago/panel"), column, "fwd", "3"];
    const expected = JSON.parse(execFileSync(python(), words, { encoding: "utf8" }), near);
    const result = await cliOf(own)("evaluate", "panel", "--column", column, "--json");
    expect(result.status, result.stderr).toBe(0);
    expect(result.json()).toMatchObject(expected);
    expect(result.json().missingLabels).toBeGreaterThan(0);
  }
});
