/** Actions among the bars with which a vendor fills a halt. */

import { beforeEach, expect, test } from "vitest";
import { csv, LAYOUT } from "../../support/bars.ts";
import { adjustedProject, barsOf, DAYS, judgedRows, told } from "./support.ts";

interface Case {
  /** By the number of the session. */
  actions?: Record<number, string>;
  filled?: number;
  after?: number;
  volume?: number;
}

/** Each symbol trades at 100 on a volume of 1000 for three sessions, is `filled` for some, and then closes at `after`. */
function halted(cases: Record<string, Case>, keys = {}) {
  const lines = Object.entries(cases).flatMap(([symbol, { actions = {} }]) =>
    Object.entries(actions).map(([i, action]) => `${symbol} ${DAYS[i]} ${action}`),
  );
  const lake = adjustedProject({ OK: Array(10).fill(100) }, lines, keys);
  for (const [symbol, { filled = 3, after, volume = 1000 }] of Object.entries(cases)) {
    const bars = barsOf(symbol, [...Array(3 + filled).fill(100), ...(after ? [after] : [])]).map((bar, i) => {
      if (i < 3) return bar;
      return i < 3 + filled ? { ...bar, high: 100, low: 100, volume: 0 } : { ...bar, volume };
    });
    lake.write(`bars/${symbol}.csv`, csv(bars, LAYOUT.daily));
  }
  return lake;
}

/** Each resumes 1% above what its actions leave of 100. */
const RESUMED = {
  SPLIT: { actions: { 4: "split 2" }, after: 50.5 },
  FIRST: { actions: { 3: "split 2" }, after: 50.5 },
  CASH: { actions: { 4: "dividend 40" }, after: 60.6 },
  BOTH: { actions: { 3: "dividend 20", 4: "split 2" }, after: 40.4 },
  REVERSE: { actions: { 3: "split 0.1", 5: "spinoff 200" }, after: 808 },
  TWICE: { actions: { 4: "split 2", 6: "split 5" }, after: 10.1 },
  QUOTED: { actions: { 4: "dividend 2" }, after: 98.98, volume: 0 },
};

const CASES = {
  ...RESUMED,
  WAITS: { actions: { 4: "split 2" } },
  FALSE: { actions: { 4: "split 2" }, after: 101 },
  UNSAID: { filled: 1, after: 25, volume: 4000 },
  CRASH: { filled: 1, after: 25 },
  END: { filled: 7, actions: { 3: "delisting 5" } },
  ENDSPLIT: { filled: 7, actions: { 3: "split 2", 4: "delisting 20" } },
  ENDCASH: { filled: 7, actions: { 3: "dividend 30", 4: "delisting 20" } },
};

let problems: string[];
const rows = {};

// One lake serves them all. It is built in `beforeEach` because its folder belongs to a test.
beforeEach(async () => {
  if (problems) return;
  const panel = { kind: "research", from: "bars", features: { r: { return: 1 } }, labels: { fwd: { horizon: 5 } } };
  const lake = halted(CASES, { others: { panel } });
  problems = told((await lake.run()).adj);
  for (const name of ["adj", "panel"]) rows[name] = await lake.rows(name);
}, 120_000);

const column = (dataset, symbol, name) =>
  rows[dataset]
    .filter((row) => row.symbol === symbol)
    .map((row) => (row[name] === null ? null : Number(row[name].toFixed(9)) + 0));

test("only a split that the first trade does not show is an error", () => {
  expect(problems.toSorted()).toEqual([
    "error split-without-jump FALSE",
    "warning jump-without-split CRASH",
    "warning jump-without-split UNSAID",
  ]);
  expect(column("panel", "FALSE", "r")[6]).toBeNull();
});

test.each(Object.entries(RESUMED))("the actions of %s take effect when trading resumes", (symbol, { after }) => {
  expect(column("adj", symbol, "close")).toEqual([...Array(6).fill(Math.round(after / 1.01)), after]);
  expect(column("panel", symbol, "r").slice(1, 7)).toEqual([0, 0, 0, 0, 0, 0.01]);
  expect(column("panel", symbol, "fwd")[0]).toBe(0.01);
});

test("a split makes no return while the halt lasts", () => {
  expect(column("adj", "WAITS", "close")).toEqual(Array(6).fill(50));
  expect(column("panel", "WAITS", "r").slice(1, 6)).toEqual([0, 0, 0, 0, 0]);
});

test("the volume of the last trade tells an unstated split from a crash", () => {
  expect(["UNSAID", "CRASH"].map((symbol) => column("panel", symbol, "r")[4])).toEqual([null, -0.75]);
});

test("a delisting among filler pays its value, with the actions before it", () => {
  expect(["END", "ENDSPLIT", "ENDCASH"].map((symbol) => column("panel", symbol, "fwd")[0])).toEqual([
    -0.95, -0.6, -0.5,
  ]);
});

test("a split that the vendor has applied keeps its date", async () => {
  const lake = halted({ X: CASES.FALSE }, { bars: { prices: "split-adjusted" } });
  expect([told((await lake.run()).adj), await judgedRows(lake)]).toEqual([[], [`X ${DAYS[4]} split 2`]]);
});
