/** One event that is listed under two types, and the retraction of one action among a day's several. */

import { expect, test } from "vitest";
import { cliOf } from "../../support/cli.ts";
import { actionsCsv, actionsDataset, adjustedProject, DAYS, judgedRows, told } from "./support.ts";

const on = (symbol, at, ...actions) => actions.map((action) => `${symbol} ${DAYS[at]} ${action}`);

test("a payment that repeats a spinoff or a delisting asks, unless the prices show both", async () => {
  const closes = { SPUN: [100, 100, 97], BOTH: [100, 100, 60], SOLD: [35, 35], HALF: [35, 35], APART: [100, 100, 96] };
  const lake = adjustedProject(closes, [
    ...on("SPUN", 2, "spinoff 3", "dividend 3.1"),
    ...on("BOTH", 2, "spinoff 20", "dividend 20"),
    ...on("SOLD", 2, "delisting 34.8", "dividend 34.8"),
    ...on("HALF", 2, "delisting 18", "dividend 17"),
    ...on("APART", 2, "spinoff 3", "dividend 1"),
  ]);
  expect(told((await lake.run()).adj)).toEqual(["error repeated-action SOLD", "error repeated-action SPUN"]);
  const firsts = await Promise.all(Object.keys(closes).map(async (symbol) => (await lake.column(symbol, "close"))[0]));
  expect(firsts).toEqual([97, 60, 35, 18, 96]);
});

test("a split that repeats a spinoff asks, unless the prices show both or it is of another size", async () => {
  const closes = { SPUN: [100, 100, 96], BOTH: [100, 100, 60], APART: [100, 100, 47] };
  const lake = adjustedProject(closes, [
    ...on("SPUN", 2, "spinoff 4", "split 1.046"),
    ...on("BOTH", 2, "spinoff 20", "split 1.25"),
    ...on("APART", 2, "spinoff 3", "split 2"),
  ]);
  expect(told((await lake.run()).adj)).toEqual(["error repeated-action SPUN"]);
  const firsts = await Promise.all(Object.keys(closes).map(async (symbol) => (await lake.column(symbol, "close"))[0]));
  expect(firsts).toEqual([96, 100 / 1.25 - 20, 100 / 2 - 3]);
});

test("a spinoff asks if the bars' vendor has applied it as a split", async () => {
  const lines = on("X", 2, "spinoff 4", "split 1.04");
  const lake = adjustedProject({ X: [96, 96, 96] }, lines, { bars: { prices: "split-adjusted" } });
  expect((await lake.run()).adj.problems).toMatchObject([{ message: expect.stringContaining("4 repeats the split") }]);
  expect(await lake.column("X", "close")).toEqual([96, 96, 96]);
});

test("a dividend that another source gives after tax and a day later asks", async () => {
  const closes = { NET: [100, 100, 97, 97], EXTRA: [100, 100, 97, 96.5] };
  const lake = adjustedProject(closes, [...on("NET", 2, "dividend 3"), ...on("EXTRA", 2, "dividend 3")], {
    others: { second: actionsDataset("second.csv") },
    actions: ["acts", "second"],
  });
  lake.write("second.csv", actionsCsv([...on("NET", 3, "dividend 2.55"), ...on("EXTRA", 3, "dividend 0.5")]));
  expect(told((await lake.run()).adj)).toEqual(["error repeated-action NET"]);
  expect([(await lake.column("NET", "close"))[0], (await lake.column("EXTRA", "close"))[0]]).toEqual([97, 96.5]);
});

test("retracting a false dividend leaves the true split of its day", async () => {
  const lake = adjustedProject({ X: [100, 100, 25] }, on("X", 2, "split 4", "dividend 20"), { bars: { end: DAYS[2] } });
  const [{ remedy }] = (await lake.run()).adj.problems;
  expect(remedy).toContain(`barlake retract acts ${DAYS[2]} --symbol X --type dividend`);
  const retract = (dataset, ...more) =>
    cliOf(lake)("retract", dataset, DAYS[2], "--symbol", "X", "--reason", "False", ...more);
  const refusal = (text) => ({ status: 2, stderr: expect.stringContaining(text) });
  lake.announce([...on("X", 1, "dividend 0.1"), ...on("X", 2, "split 4")]);
  expect(told((await lake.run()).acts)).toContain("error missing-action X");
  expect(await retract("acts")).toMatchObject(refusal("--type dividend or --type split"));
  expect(await retract("acts", "--type", "cash")).toMatchObject(refusal("must be one of"));
  expect(await retract("bars", "--type", "split")).toMatchObject(refusal("is for actions"));
  expect(await retract("acts", "--type", "dividend")).toMatchObject({ status: 0 });
  expect(await judgedRows(lake)).toEqual([`X ${DAYS[1]} dividend 0.1`, `X ${DAYS[2]} split 4`]);
  expect(await lake.column("X", "close")).toEqual([24.975, 25, 25]);
});
