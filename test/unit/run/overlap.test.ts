import { expect, test } from "vitest";
import { csv, daily, LAYOUT, sessions } from "../../support/bars.ts";
import { machine } from "../../support/emulator/machine.ts";
import { dailyDataset } from "../../support/project.ts";
import { headRows } from "../../support/simulation/invariants.ts";

const days = sessions("2025-06-26", "2025-07-03");
const bars = dailyDataset({ start: days[0], end: days.at(-1), prices: "split-adjusted" });
const spread = { kind: "sql", query: "select max(close) / min(close) as ratio from bars" };

function withSpread() {
  const lake = machine({ datasets: { bars, spread } });
  lake.send([["AAA.csv", csv(daily("AAA", days), LAYOUT.daily)]]);
  return lake;
}

test("nothing is derived from a new basis that another run has only half taken in", async () => {
  const lake = withSpread();
  const { derive, write } = lake.steps;
  lake.steps.derive = async (batch) => {
    lake.send([["AAA.csv", csv(daily("AAA", days.toSpliced(1, 1), { price: 50 }), LAYOUT.daily)]]);
    // A second run writes the new prices, and dies before it looks for a new basis.
    await new Promise((written) => {
      lake.steps.write = (own) => new Promise(() => write(own).then(written));
      lake.run();
    });
    await derive(batch);
  };
  await lake.run();
  expect(await headRows(lake.ports, "spread")).toEqual([]);

  Object.assign(lake.steps, { derive, write });
  await lake.run();
  // Closes lie within 1% of one level, where two bases would give about 2.
  expect((await headRows(lake.ports, "spread")).map(Number)).toEqual([expect.closeTo(1, 1)]);
});

test("a run does not fail for a partition that it left to the run which moved its inputs", async () => {
  const lake = withSpread();
  const { derive } = lake.steps;
  lake.steps.derive = async (batch) => {
    lake.send([["BBB.csv", csv(daily("BBB", days), LAYOUT.daily)]]);
    // A second run has loaded that file, and has yet to derive.
    await new Promise((loaded) => {
      lake.steps.derive = () => new Promise(() => loaded());
      lake.run();
    });
    await derive(batch);
  };
  expect((await lake.run()).status).toBe("succeeded");
});
