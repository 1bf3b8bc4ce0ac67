/** An action that its own dataset holds in doubt is in doubt wherever it is used. */

import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { csv, LAYOUT, sessions } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { actionsCsv, actionsDataset, adjustedProject, barsOf, DAYS, judgedRows, told } from "./support.ts";

const FLAT = { A: Array(10).fill(100) };
const PANEL = { kind: "research", from: "bars", features: { ret: { return: 1 } }, labels: { fwd: { horizon: 1 } } };
const [FIRST, MIDDLE, LAST] = [`A ${DAYS[1]} dividend 1`, `A ${DAYS[4]} dividend 2`, `A ${DAYS[8]} dividend 3`];
const MANY = { source: { type: "files", path: "actions*.csv" } };

const paid = (...lines) => actionsCsv(lines).replace("value", "value,currency");
const decide = async (lake, command, day, ...more) =>
  expect((await cliOf(lake)(command, "acts", day, "--reason", "Asked", ...more)).status).toBe(0);
const firstFactor = async (lake) => (await lake.column("A"))[0];
const nullsOf = async (lake, name) => (await lake.rows("panel")).flatMap((row, i) => (row[name] === null ? [i] : []));

test.each([
  ["accept", "actions.csv", 0.99 * 0.98 * 0.97],
  ["retract", "actions.csv", 0.99 * 0.97],
  ["accept", "actions_2.csv", 0.99 * 0.98 * 0.97],
  ["retract", "actions_2.csv", 0.99 * 0.97],
])("until %s, an action that %s has dropped is not applied", async (command, name, factor) => {
  const lake = adjustedProject(FLAT, [], { acts: MANY, others: { panel: PANEL } });
  lake.write(name.replace("2", "1"), actionsCsv([FIRST, MIDDLE, LAST]));
  expect((await lake.run()).adj.problems).toEqual([]);
  lake.write(name, actionsCsv([FIRST, LAST]));
  const { acts, adj, panel } = await lake.run();
  expect(told(acts)).toContain("error missing-action A");
  expect([told(adj), told(panel)]).toEqual([["error refused-action A"], ["error refused-action A"]]);
  expect(await lake.rows("acts")).toHaveLength(3);
  expect(await firstFactor(lake)).toBeCloseTo(0.99 * 0.97, 11);
  expect(await nullsOf(lake, "ret")).toEqual([0, 4]);

  await decide(lake, command, DAYS[4]);
  expect((await cliOf(lake)("run")).status).toBe(0);
  expect(await firstFactor(lake)).toBeCloseTo(factor, 11);
  expect(await nullsOf(lake, "ret")).toEqual([0]);
});

test("a later file of news, which repeats little, lacks nothing", async () => {
  const lake = adjustedProject(FLAT, [], { acts: MANY });
  lake.write("actions_1.csv", actionsCsv([FIRST, MIDDLE]));
  lake.write("actions_2.csv", actionsCsv([FIRST, LAST]));
  expect((await cliOf(lake)("run")).status).toBe(0);
});

test("a dividend that may have moved in a rolling file is applied once", async () => {
  const lake = adjustedProject(FLAT, [`A ${DAYS[1]} dividend 0.1`]);
  await lake.run();
  lake.announce([`A ${DAYS[4]} dividend 0.1`]);
  expect(told((await lake.run()).adj)).toEqual(["error refused-action A"]);
  expect((await lake.column("A")).slice(0, 5)).toEqual([0.999, 0.999, 0.999, 0.999, 1]);
});

test.each([
  ["a foreign currency", [`${MIDDLE} CAD`]],
  ["two values", [`${MIDDLE} USD`, `A ${DAYS[4]} dividend 4 USD`]],
  ["no value", [`A ${DAYS[4]} split  `]],
  ["an unknown type", [`A ${DAYS[4]} rights 2 USD`]],
])("nothing is computed across an action that is refused for %s", async (_, lines) => {
  const lake = adjustedProject(FLAT, [], { acts: { currency: "USD" }, others: { panel: PANEL } });
  lake.write("actions.csv", paid(`${FIRST} USD`, ...lines, `ABSENT ${DAYS[4]} dividend 1 CAD`));
  const nulls = async () => [await nullsOf(lake, "ret"), (await nullsOf(lake, "fwd")).filter((i) => i < 8).length];
  expect((await lake.run()).adj.problems).toMatchObject([{ rule: "refused-action", symbol: "A", session: DAYS[4] }]);
  expect(await nulls()).toEqual([[0, 4], 1]);

  await decide(lake, "accept", DAYS[4], "--keep");
  expect([(await cliOf(lake)("run")).status, await nulls()]).toEqual([0, [[0, 4], 1]]);
  const history = lake.bytes("historial");
  rmSync(join(lake.lake, "historial"), { recursive: true });
  expect((await cliOf(lake)("rebuild")).status).toBe(0);
  expect(lake.bytes("historial")).toEqual(history);
});

test("a row that cannot be read leaves the earlier value applied, and a rival value does not", async () => {
  const lake = adjustedProject(FLAT, [FIRST], { acts: MANY });
  await lake.run();
  lake.announce([`A ${DAYS[1]} dividend abc`]);
  expect([(await lake.run()).adj.problems, await firstFactor(lake)]).toEqual([[], 0.99]);
  lake.announce([FIRST]);
  lake.write("actions_b.csv", actionsCsv([`A ${DAYS[1]} dividend 2`]));
  expect([told((await lake.run()).adj), await firstFactor(lake)]).toEqual([["error refused-action A"], 1]);
});

test("another source's sound value stands in for a refused one", async () => {
  const keys = {
    actions: ["acts", "other"],
    acts: { currency: "USD" },
    others: { other: actionsDataset("other.csv") },
  };
  const lake = adjustedProject(FLAT, [], keys);
  lake.write("actions.csv", paid(`${MIDDLE} CAD`));
  lake.write("other.csv", actionsCsv([`A ${DAYS[4]} dividend 1.5`]));
  expect([(await lake.run()).adj.problems, await firstFactor(lake)]).toEqual([[], 0.985]);
});

test("a refused action is in doubt from its ex-date on", async () => {
  const lake = adjustedProject(FLAT, [], { acts: { currency: "USD" } });
  lake.write("actions.csv", paid("A 2025-08-05 dividend 1 CAD"));
  expect((await lake.run()).adj.problems).toEqual([]);
  lake.setClock("2025-08-05T22:00:00Z");
  await lake.run();
  expect(await judgedRows(lake)).toEqual(["A 2025-08-05 dividend null"]);
});

test.each([
  ["accept", 0.98 * 0.97],
  ["retract", 0.97],
])("a refused action that rolls off its file asks until %s", async (command, factor) => {
  const lake = adjustedProject(FLAT, [], { acts: { currency: "USD" } });
  lake.write("actions.csv", paid(`${MIDDLE} CAD`));
  await lake.run();
  lake.write("actions.csv", paid(`${LAST} USD`));
  const { acts, adj } = await lake.run();
  expect([told(acts), told(adj)]).toEqual([["error foreign-currency A"], ["error refused-action A"]]);
  await decide(lake, command, DAYS[4]);
  expect((await cliOf(lake)("run")).status).toBe(0);
  expect(await firstFactor(lake)).toBeCloseTo(factor, 11);
});

test("a change of currency asks, though the payments be in two files and months apart", async () => {
  const days = sessions("2025-03-03", "2025-07-08");
  const lake = adjustedProject({}, [], { acts: MANY, bars: { start: days[0] } });
  lake.write("bars/A.csv", csv(barsOf("A", Array(days.length).fill(100), days), LAYOUT.daily));
  lake.write("actions_1.csv", paid("A 2025-03-05 dividend 1 USD"));
  lake.write("actions_2.csv", paid("A 2025-06-05 dividend 2 CAD"));
  expect([told((await lake.run()).adj), await firstFactor(lake)]).toEqual([["error foreign-currency A"], 0.99]);
  await decide(lake, "accept", "2025-06-05");
  expect([(await lake.run()).adj.problems, await firstFactor(lake)]).toEqual([[], 0.9702]);
});
