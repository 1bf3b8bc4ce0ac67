/** A list of actions that is sent again under a later name, with months between its actions. */

import { expect, test } from "vitest";
import { csv, LAYOUT, sessions } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { actionsCsv, adjustedProject, barsOf, told } from "./support.ts";

const DAYS = sessions("2025-01-02", "2025-10-31");
const [JAN, APR, JUL, OCT] = ["2025-01-15", "2025-04-15", "2025-07-15", "2025-10-15"].map(
  (day) => `A ${day} dividend 1`,
);

function sent(...lists) {
  const acts = { source: { type: "files", path: "list_*.csv" } };
  const lake = adjustedProject({}, [], { acts, bars: { start: DAYS[0], end: DAYS.at(-1) } });
  lake.write("bars/A.csv", csv(barsOf("A", Array(DAYS.length).fill(100), DAYS), LAYOUT.daily));
  const send = (lines, i) => lake.write(`list_2025-11-0${i + 1}.csv`, actionsCsv(lines));
  lake.setClock("2025-11-10T12:00:00Z");
  lists.forEach(send);
  return { ...lake, send, factor: async () => (await lake.column("A"))[0] };
}

test.each([
  ["drops one", "accept", [JAN, APR, OCT], 0.99 ** 3, 0.99 ** 4],
  ["moves and corrects one", "retract", [JAN, APR, "A 2025-07-23 dividend 2", OCT], 0.99 ** 3 * 0.98, 0.99 ** 3 * 0.98],
])("a later list that %s asks until %s", async (_, command, later, meanwhile, settled) => {
  const lake = sent([JAN, APR, JUL, OCT]);
  expect((await lake.run()).adj.problems).toEqual([]);
  lake.send(later, 1);
  const { acts, adj } = await lake.run();
  expect(acts.problems).toMatchObject([{ rule: "missing-action", session: "2025-07-15", severity: "error" }]);
  expect(adj.problems).toMatchObject([{ rule: "refused-action", session: "2025-07-15" }]);
  for (const command of ["run", "status"]) expect((await cliOf(lake)(command, "acts")).status).toBe(1);
  expect(await lake.factor()).toBeCloseTo(meanwhile, 11);
  await cliOf(lake)(command, "acts", "2025-07-15", "--symbol", "A", "--reason", "Asked");
  expect((await cliOf(lake)("run")).status).toBe(0);
  expect(await lake.factor()).toBeCloseTo(settled, 11);
});

test("a later list that drops the newest asks", async () => {
  expect(told((await sent([JAN, APR, JUL, OCT], [JAN, APR, JUL]).run()).acts)).toEqual(["error missing-action A"]);
});

const RARE = ["B 2023-03-01 dividend 1", "B 2024-03-01 dividend 1"];

const OTHER = ["01-06", "03-06", "06-06", "08-06", "10-06"].map((day) => `B 2025-${day} dividend 1`);

test.each([
  ["first dividend", [...RARE, JAN, APR, JUL, OCT], [...RARE, APR, JUL, OCT]],
  ["first dividend as it gains one", [...OTHER, JAN, APR, JUL], [...OTHER, APR, JUL, OCT]],
  ["only split", [...OTHER, "A 2025-01-15 split 1.03"], OTHER],
])("a later list that reaches further back, and drops a symbol's %s, asks", async (_, ...lists) => {
  const { acts, adj } = await sent(...lists).run();
  for (const { problems } of [acts, adj])
    expect(problems).toMatchObject([{ session: "2025-01-15", symbol: "A", severity: "error" }]);
});

test.each([
  [
    "files of the last months' dividends and all splits",
    [
      ["B 2020-01-06 split 2", JAN, APR, JUL, OCT],
      ["B 2020-01-06 split 2", APR, JUL, OCT],
    ],
  ],
  ["files of news", [[JAN], [APR], [JUL], [OCT]]],
  [
    "rolling files",
    [
      [JAN, APR, JUL],
      [APR, JUL, OCT],
    ],
  ],
  [
    "files of each symbol's last few",
    [
      [...RARE, JAN, APR, JUL],
      [...RARE, APR, JUL, OCT],
    ],
  ],
  ["a file that repeats one old action", [[JAN, APR, JUL, OCT], [APR]]],
  [
    "lists of which the last has it again",
    [
      [JAN, APR, JUL, OCT],
      [JAN, APR, OCT],
      [JAN, APR, JUL, OCT],
    ],
  ],
])("%s lack nothing", async (_, lists) => {
  const lake = sent(...lists);
  expect(await lake.run()).toMatchObject({ acts: { problems: [] }, adj: { problems: [] } });
  expect(await lake.factor()).toBeCloseTo(0.99 ** 4, 11);
});
