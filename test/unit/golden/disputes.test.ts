import { expect, test } from "vitest";
import { csv, LAYOUT } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { project } from "../../support/project.ts";
import { barsOf, DAYS, told, vendorDataset } from "../adjusted/support.ts";

async function goldenOf(a, b) {
  const vendor = (name) => vendorDataset(`${name}/{symbol}.csv`, { end: DAYS[a.length - 1] });
  const lake = project({ datasets: { a: vendor("a"), b: vendor("b"), gold: { kind: "golden", from: ["a", "b"] } } });
  for (const [name, closes] of Object.entries({ a, b }))
    lake.write(`${name}/A.csv`, csv(barsOf("A", closes), LAYOUT.daily));
  const closes = async () => (await lake.rows("gold")).map(({ close }) => close);
  return { lake, closes, outcome: (await lake.run()).gold };
}

test("a tie that the symbol's last close speaks against asks, over the turn of a month too", async () => {
  const before = [100, 101, 100, 101, 100];
  const { lake, closes, outcome } = await goldenOf([...before, 500, 500, 101], [...before, 100, 102, 101]);
  expect(told(outcome)).toEqual(Array(2).fill("error disputed-close A"));
  expect(outcome.problems[0].message).toContain("a has 500 and b has 100, after an undisputed close of 100");
  expect(await closes()).toEqual([...before, 101]);
  await cliOf(lake)("retract", "a", `${DAYS[5]}..${DAYS[6]}`, "--reason", "A bad print");
  expect([(await lake.run()).gold.problems, await closes()]).toEqual([[], [...before, 100, 102, 101]]);
});

test.each([
  ["the trusted vendor is the nearer", [100, 100], [100, 500]],
  ["the two are near", [100, 110], [100, 100]],
  ["there is no last close, and the two are not far apart", [120, 100], [100, 100]],
  ["both have moved", [100, 50], [100, 62]],
])("trust settles a tie where %s", async (_, a, b) => {
  const { closes, outcome } = await goldenOf(a, b);
  expect([outcome.problems, await closes()]).toEqual([[], a]);
});

test.each([
  ["only the rival had the last close", [null, 500]],
  ["there is no last close", [500, 100]],
])("it asks too where %s", async (_, a) => {
  expect(told((await goldenOf(a, [100, 100])).outcome)).toEqual(["error disputed-close A"]);
});
