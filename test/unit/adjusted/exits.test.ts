/** What a label that runs into a delisting comes to. */

import { expect, test } from "vitest";
import { csv, LAYOUT, sessions } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { adjustedProject, barsOf, DAYS, told } from "./support.ts";

const ENDED = `2,X,2020-01-01,${DAYS[2]}`;
const PANEL = { kind: "research", from: "bars", labels: { fwd: { horizon: 5 } } };

/** X trades at 100 for three sessions, and its listing ends with the third. */
function ending(lines, listings = [ENDED], keys = {}) {
  const others = {
    master: { kind: "securities", source: { type: "files", path: "master.csv" } },
    plain: PANEL,
    listed: { ...PANEL, securities: "master" },
  };
  const closes = { OK: Array(10).fill(100), X: [100, 100, 100] };
  const lake = adjustedProject(closes, lines, { securities: "master", others, ...keys });
  lake.write("master.csv", `security_id,symbol,valid_from,valid_to\n1,OK,2020-01-01,\n${listings.join("\n")}\n`);
  lake.setClock("2026-03-02T12:00:00Z");
  const labelIn = async (name) => {
    const { fwd } = (await lake.rows(name)).find(({ symbol }) => symbol === "X");
    return fwd === null ? null : Number(fwd.toFixed(9));
  };
  return { ...lake, labels: async () => [await labelIn("plain"), await labelIn("listed")] };
}

test.each([
  ["a spinoff on its day", [`X ${DAYS[4]} spinoff 40`, `X ${DAYS[4]} delisting 60`], 0],
  ["a dividend before it", [`X ${DAYS[4]} dividend 20`, `X ${DAYS[5]} delisting 90`], 0.1],
  ["a split before it", [`X ${DAYS[4]} split 2`, `X ${DAYS[5]} delisting 40`], -0.2],
  ["nothing that follows it", [`X ${DAYS[4]} delisting 60`, `X ${DAYS[5]} dividend 20`], -0.4],
  ["half a year's wait", ["X 2026-01-15 delisting 0"], -1],
  ["a payment in that wait", ["X 2025-11-14 dividend 30", "X 2026-01-15 delisting 5"], -0.65],
])("with a master or without, a delisting counts with %s", async (_, lines, label) => {
  const lake = ending(lines);
  expect([(await lake.run()).listed.problems, await lake.labels()]).toEqual([[], [label, label]]);
});

test("a refused payment on the way to a delisting leaves the label null", async () => {
  const lake = ending([`X ${DAYS[4]} dividend 20`, `X ${DAYS[4]} dividend 30`, `X ${DAYS[5]} delisting 80`]);
  expect([told((await lake.run()).listed), await lake.labels()]).toEqual([["error refused-action X"], [null, null]]);
});

test("a late delisting asks if the ticker has gone to a security with no bars", async () => {
  const lake = ending(["X 2026-01-15 delisting 0"], [ENDED, "3,X,2025-10-01,"]);
  expect(told((await lake.run()).listed)).toEqual(["error ambiguous-owner X"]);
});

test("a delisting asks if the ticker's next holder has only just begun to trade", async () => {
  const lake = ending([`X ${DAYS[9]} delisting 9`], [ENDED, `3,X,${DAYS[8]},`]);
  lake.deliver("X", [100, 100, 100, ...Array(5).fill(null), 90, 90]);
  expect(told((await lake.run()).adj)).toEqual(["error ambiguous-owner X"]);
});

test.each([
  ["asks", [100, 100, 100], ["error ambiguous-owner X"]],
  ["is the other's if the listed one has no bars", [], []],
])("a late delisting after unlisted bars %s", async (_, closes, errors) => {
  const days = sessions(DAYS[0], "2025-12-31");
  const lake = ending(["X 2026-01-02 delisting 7"], [ENDED], { bars: { end: days.at(-1) } });
  const all = days.map((_, i) => closes[i] ?? (i >= days.length - 2 ? 7 : null));
  lake.write("bars/X.csv", csv(barsOf("X", all, days), LAYOUT.daily));
  expect(told((await lake.run()).adj).filter((line) => line.startsWith("error"))).toEqual(errors);
});

test.each([
  ["retract", [DAYS[8]], -0.1],
  ["accept", [DAYS[4], DAYS[8]], -0.05],
])("two delistings ask, and give no label until %s", async (command, days, label) => {
  const lake = ending([`X ${DAYS[4]} delisting 90`, `X ${DAYS[8]} delisting 5`]);
  const { plain, listed } = await lake.run();
  expect([...told(plain), ...told(listed)]).toEqual(Array(4).fill("error conflicting-actions X"));
  expect(await lake.labels()).toEqual([null, null]);
  for (const day of days) await cliOf(lake)(command, "acts", day, "--symbol", "X", "--reason", "Asked");
  expect([(await lake.run()).listed.problems, await lake.labels()]).toEqual([[], [label, label]]);
});
