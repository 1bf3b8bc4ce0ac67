import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cliOf } from "../../support/cli.ts";
import { actionsDataset, adjustedProject, DAYS, told } from "./support.ts";

const bars = { prices: "split-adjusted", end: DAYS[2] };
const lines = [`A ${DAYS[1]} dividend 1`, `A ${DAYS[6]} split 2`];
const flat = (sessions) => Array(sessions).fill(50);

test("rows past end show that the vendor has applied a later split, and a rebuild remembers what they showed", async () => {
  const lake = adjustedProject({ A: flat(6), B: flat(10) }, lines, { bars });
  expect(told((await lake.run()).adj)).toEqual(["error unknown-basis A"]);
  lake.deliver("A", flat(7));
  expect((await lake.run()).adj.problems).toEqual([]);
  // A dividend of 1 on a share that traded at 100.
  expect(await lake.column("A")).toEqual([0.99, 1, 1]);
  lake.deliver("A", flat(8));
  expect((await lake.run()).adj).toMatchObject({ loaded: 0, problems: [] });

  rmSync(join(lake.dir, "lake/historial"), { recursive: true });
  expect(await cliOf(lake)("rebuild")).toMatchObject({ status: 0 });
  expect(await lake.column("A")).toEqual([0.99, 1, 1]);
});

test("a longer file whose rows are all refused does not date the rows that stay", async () => {
  const lake = adjustedProject({ A: flat(6) }, lines, { bars });
  await lake.run();
  lake.deliver("A", Array(10).fill(-1));
  expect(told((await lake.run()).adj)).toEqual(["error unknown-basis A"]);
});

test("the file's last date reaches through a golden dataset", async () => {
  const others = { gold: { kind: "golden", from: ["bars"] } };
  const lake = adjustedProject({ A: flat(10) }, lines, { bars, others, from: "gold" });
  expect((await lake.run()).adj.problems).toEqual([]);
  expect(await lake.column("A")).toEqual([0.99, 1, 1]);
});

test("dividends in a price file are adjusted up to its last row, not its last dividend", async () => {
  const others = { paid: actionsDataset("paid/{symbol}.csv", { prices: "split-adjusted" }) };
  const lake = adjustedProject({ A: flat(10) }, [lines[1]], { bars, others, actions: ["acts", "paid"] });
  lake.write("paid/A.csv", `date,dividend\n${DAYS[1]},0.5\n${DAYS[7]},0\n`);
  expect((await lake.run()).adj.problems).toEqual([]);
  expect(await lake.column("A")).toEqual([0.99, 1, 1]);
});
