import fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { parseHTML } from "linkedom";
import { expect, test } from "vitest";
import { csv, edited, intraday, LAYOUT } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { project } from "../../support/project.ts";
import { actionsCsv, actionsDataset, barsOf, DAYS, told, vendorDataset } from "../adjusted/support.ts";

/** `closes` is by vendor, then symbol. `keys` adds to a vendor's keys, or to those of `gold`. */
function goldenProject(closes, keys = {}, actions = []) {
  const from = Object.keys(closes);
  const vendors = from.map((name) => [name, vendorDataset(`${name}/{symbol}.csv`, keys[name])]);
  const gold = { kind: "golden", from, ...keys.gold };
  const [acts, more] = ["actions.csv", "more.csv"].map((path) => actionsDataset(path));
  const lake = project({ datasets: { ...Object.fromEntries(vendors), acts, more, gold } });
  for (const [name, symbols] of Object.entries(closes)) {
    for (const [symbol, own] of Object.entries(symbols))
      if (own.some(Boolean)) lake.write(`${name}/${symbol}.csv`, csv(barsOf(symbol, own), LAYOUT.daily));
  }
  lake.write("actions.csv", actionsCsv(actions));
  return lake;
}

const flat = (close) => Array(10).fill(close);

test("each bar is one vendor's, with the reason and the dissent", async () => {
  const lake = goldenProject({
    a: { X: [100, 101, 101, null, null, 100, -1] },
    b: { X: [100.05, 100, 102, 100, null, 99.9, 100] },
    c: { X: [100, 100.05, 103, 100, 100, null, 101] },
  });
  expect((await lake.run()).gold.problems).toEqual([]);
  const expected = [
    [100, "a", "all agree", null],
    [100, "b", "largest group", "a=101"],
    [101, "a", "most trusted in a tie", "b=102; c=103"],
    [100, "b", "all agree; fallback from a", null],
    [100, "c", "only vendor; fallback from a, b", null],
    [100, "a", "all agree", null],
    [100, "b", "most trusted in a tie; fallback from a", "c=101"],
  ];
  const bars = barsOf(
    "X",
    expected.map(([close]) => close),
  );
  expect(await lake.rows("gold")).toEqual(
    expected.map(([, vendor, reason, dissent], i) => ({ ...bars[i], vendor, reason, dissent })),
  );
});

test("the choice equals a search through every group of vendors", async () => {
  const names = ["a", "b", "c", "d", "e"];
  const close = fc.option(fc.integer({ min: 0, max: 6 }).map((step) => 100 + step * 0.06));
  const cases = fc.sample(fc.array(close, { minLength: 5, maxLength: 5 }), { numRuns: 200, seed: 3 });
  const symbols = Array.from({ length: 20 }, (_, n) => [`S${n}`, cases.slice(n * 10, n * 10 + 10)]);
  const of = (rank) => Object.fromEntries(symbols.map(([symbol, days]) => [symbol, days.map((day) => day[rank])]));
  const lake = goldenProject(Object.fromEntries(names.map((name, rank) => [name, of(rank)])));
  await lake.run();
  const rows = await lake.rows("gold");
  expect(rows).toHaveLength(cases.filter((day) => day.some(Boolean)).length);
  for (const { symbol, session, vendor, dissent } of rows) {
    const closes = cases[symbol.slice(1) * 10 + DAYS.indexOf(session)];
    const agree = (i, j) => closes[i] && closes[j] && Math.abs(closes[i] - closes[j]) < 0.1;
    const groups = Array.from({ length: 32 }, (_, bits) => [0, 1, 2, 3, 4].filter((i) => bits & (1 << i)))
      .filter((group) => group.every((i) => group.every((j) => agree(i, j))))
      .sort((one, other) => other.length - one.length || one[0] - other[0]);
    const others = names.filter((_, i) => closes[i] && !agree(i, groups[0][0]));
    expect([vendor, dissent?.match(/[a-e]/g) ?? []]).toEqual([names[groups[0][0]], others]);
  }
});

test("split-adjusted vendors are brought back to raw, each by the splits that it had applied", async () => {
  const adjusted = (adjustedAsOf) => ({ prices: "split-adjusted", adjustedAsOf });
  const lake = goldenProject(
    { late: { X: [10, 10, 10] }, early: { X: [50, 50, 50] }, raw: { X: [100, 50, 50] } },
    { late: adjusted("2025-08-01"), early: adjusted("2025-07-01"), gold: { actions: "acts" } },
    [`X ${DAYS[1]} split 2`, "X 2025-07-15 split 5"],
  );
  expect((await lake.run()).gold.problems).toEqual([]);
  const same = { vendor: "late", reason: "all agree" };
  expect(await lake.rows("gold")).toMatchObject(
    barsOf("X", [100, 50, 50]).map((bar, i) => ({ ...bar, ...same, volume: i ? 200 : 100 })),
  );
});

test("a vendor whose basis is unknown is an error, and the next one stands in", async () => {
  const keys = { a: { prices: "split-adjusted" }, gold: { actions: "acts" } };
  const lake = goldenProject({ a: { X: [50], Y: [7] }, b: { X: [100], Y: [7] } }, keys, ["X 2025-07-15 split 2"]);
  expect(told((await lake.run()).gold)).toEqual(["error unknown-basis X"]);
  expect((await lake.rows("gold")).map(({ vendor }) => vendor)).toEqual(["b", "a"]);
});

test.each([
  [flat(100), "warning"],
  [flat(100).with(3, null), "error"],
])("a steady ratio is one problem, and an error once it reaches the golden bars", async (closes, severity) => {
  const off = flat(1000).map((close, i) => close + (i % 3));
  const lake = goldenProject({ a: { X: closes, Y: flat(5), Z: flat(9) }, b: { X: off, Y: flat(50), Z: flat(9) } });
  const message = expect.stringMatching(
    /^b is off by a steady ratio: its closes of X, Y are 10 to 10.0\d times those of a/,
  );
  expect((await lake.run()).gold.problems).toMatchObject([{ rule: "steady-ratio", severity, message }]);
});

test("a ratio that ends within a month is found, and is a warning while the others outvote it", async () => {
  const lake = goldenProject({ a: { X: flat(100).fill(200, 0, 6) }, b: { X: flat(100) }, c: { X: flat(100) } });
  const message = expect.stringMatching(/are 2 times those of b, in 6 sessions from 2025-06-24 to 2025-07-01$/);
  expect((await lake.run()).gold.problems).toMatchObject([{ symbol: "X", severity: "warning", message }]);
});

test("intraday vendors are compared bar by bar", async () => {
  const keys = { interval: "5m", end: DAYS[0] };
  const lake = goldenProject({ a: {}, b: {} }, { a: keys, b: keys });
  const bars = intraday("X", DAYS[0]);
  lake.write("a/X.csv", csv(bars));
  lake.write("b/X.csv", csv(edited(bars, 3, { high: 105, close: 105 })));
  await lake.run();
  expect(await lake.rows("gold")).toMatchObject(bars.map((bar, i) => ({ ...bar, dissent: i === 3 ? "b=105" : null })));
});

test("a vendor that has applied a disputed split is passed over before it", async () => {
  const keys = { a: { prices: "split-adjusted" }, gold: { actions: ["acts", "more"] } };
  const lake = goldenProject({ a: { X: [50, 50] }, b: { X: [100, 50] } }, keys, [`X ${DAYS[1]} split 2`]);
  lake.write("more.csv", actionsCsv([`X ${DAYS[1]} split 3`]));
  expect(told((await lake.run()).gold)).toEqual(["error conflicting-actions X"]);
  expect((await lake.rows("gold")).map(({ vendor }) => vendor)).toEqual(["b", "a"]);
});

test("scattered dissent is no steady ratio", async () => {
  const scattered = flat(100).map((close, i) => close + (i % 2 ? i : -i));
  expect((await goldenProject({ a: { X: flat(100) }, b: { X: scattered } }).run()).gold.problems).toEqual([]);
});

test("vendors that share no symbol are an error that points to rename, and other dates are not", async () => {
  const closes = { a: { X: [100, null] }, b: { "X.US": [null, 100] } };
  const { gold } = await goldenProject(closes).run();
  expect(gold.problems).toMatchObject([{ severity: "error", remedy: expect.stringContaining("rename") }]);
  expect((await goldenProject(closes, { b: { rename: { stripSuffix: ".US" } } }).run()).gold.problems).toEqual([]);
});

test.each([
  [{ b: { prices: undefined } }, /Set prices on b/],
  [{ b: { prices: "split-adjusted" } }, /gold\.actions.*is required/s],
  [{ b: { prices: "adjusted" }, gold: { actions: "acts" } }, /no actions can bring to one basis/],
  [
    {
      a: { prices: "adjusted", adjustedAsOf: "2025-08-01" },
      b: { prices: "adjusted", adjustedAsOf: "2025-09-01" },
      gold: { actions: "acts" },
    },
    /on different days/,
  ],
  [{ b: { interval: "5m" } }, /one interval/],
  [{ gold: { from: ["a", "a"] } }, /names a twice/],
])("%j is a mistake in the configuration", async (keys, message) => {
  const { status, stderr } = await cliOf(goldenProject({ a: {}, b: {} }, keys))("run");
  expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
});

test("the report shows a derived dataset's state and problems, and each vendor's coverage and agreement", async () => {
  const lake = goldenProject({ a: { X: flat(100).with(0, null) }, b: { X: flat(100).with(1, 105) }, c: { Q: [5] } });
  const card = async () => {
    const file = join(lake.dir, "report.html");
    await cliOf(lake)("report", "gold", "--out", file);
    const { document } = parseHTML(fs.readFileSync(file, "utf8"));
    return (selector) => [...document.querySelectorAll(`#gold ${selector}`)].map((node) => node.textContent);
  };
  expect((await card())(".facts b")[0]).toBe("waiting");
  await lake.run();
  const texts = await card();
  expect(texts(".facts b")).toEqual(["current", DAYS.at(-1), "11", "1"]);
  expect(texts("summary b")).toEqual(["no-shared-symbol"]);
  expect(texts(".vendors td")).toEqual([
    ...["a", "81.8% 9 of 11 covered", "88.8% 8 of 9 confirmed", "81.8% 9 of 11 chosen"],
    ...["b", "90.9% 10 of 11 covered", "88.8% 8 of 9 confirmed", "9% 1 of 11 chosen"],
    ...["c", "9% 1 of 11 covered", "nothing to compare", "9% 1 of 11 chosen"],
  ]);
});
