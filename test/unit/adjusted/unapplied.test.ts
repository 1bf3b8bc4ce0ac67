/** Bars that are said to have a split applied, and jump on its date. */

import { expect, test } from "vitest";
import { cliOf } from "../../support/cli.ts";
import { adjustedProject, DAYS, told } from "./support.ts";

test("a split that the vendor is wrongly said to have applied asks, and no return crosses it until it is accepted", async () => {
  const panel = { kind: "research", from: "adj", features: { ret: { return: 1 } } };
  const gold = { kind: "golden", from: ["bars"], actions: "acts" };
  const keys = { bars: { prices: "split-adjusted", end: DAYS[2] }, others: { panel, gold } };
  const lake = adjustedProject({ A: [100, 100, 50] }, [`A ${DAYS[2]} split 2`], keys);
  const returns = async () => (await lake.rows("panel")).map(({ ret }) => ret);
  const outcomes = await lake.run();
  for (const name of ["adj", "panel", "gold"]) expect(told(outcomes[name])).toEqual(["error jump-without-split A"]);
  expect(await returns()).toEqual([null, 0, null]);

  for (const name of ["adj", "panel", "gold"])
    await cliOf(lake)("accept", name, DAYS[2], "--symbol", "A", "--reason", "It halved again");
  expect((await cliOf(lake)("run")).status).toBe(0);
  expect(await returns()).toEqual([null, 0, -0.5]);
});
