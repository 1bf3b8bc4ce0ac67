import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { csv, LAYOUT, sessions } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { actionsCsv, actionsDataset, adjustedProject, barsOf, DAYS, judgedRows, told } from "./support.ts";

const MONTHS = sessions("2025-01-02", "2025-07-08");
const long = { bars: { start: MONTHS[0] } };

/** Closes that go up and down by `swing`, and from session 100 on are multiplied by `step`. */
function wavering(lake, symbol, swing, step = 1) {
  const closes = MONTHS.map((_, i) => 100 * (1 + (i % 2) * swing) * (i >= 100 ? step : 1));
  lake.write(`bars/${symbol}.csv`, csv(barsOf(symbol, closes, MONTHS), LAYOUT.daily));
}

test.each([
  [[2, 40], "split 0.0833333", "unexplained-action", /\+67%.*0\.05 \(1-for-20\) would fit/],
  [[50, 40], "split 0.8", "unexplained-action", /-36%.*1\.25 \(5-for-4\) would fit/],
  [[90, 91], "split 1.25", "unexplained-action", /The prices show no split/],
  [[90, 91], "split 1.5", "split-without-jump", /The prices show no split/],
  [[90, 45], "split 0.5", "split-without-jump", /2 \(2-for-1\) would fit/],
  [[5, 4.96], "dividend 4", "unexplained-action", /\+396%/],
])("closes of %j refuse a %s, and the bars stay as they are", async (closes, action, rule, evidence) => {
  const lake = adjustedProject({ A: closes }, [`A ${DAYS[1]} ${action}`]);
  const message = expect.stringMatching(evidence);
  expect((await lake.run()).adj.problems).toMatchObject([{ rule, severity: "error", session: DAYS[1], message }]);
  expect(await lake.column("A", "close")).toEqual(closes);
  expect(await judgedRows(lake)).toEqual([`A ${DAYS[1]} ${action.split(" ")[0]} null`]);
});

test("an action is held to the symbol's own moves before it, and a crash is not a small dividend's doing", async () => {
  const on = (symbol, action) => `${symbol} ${MONTHS[100]} ${action}`;
  const lines = [
    ...["CALM", "WILD", "STALE", "LATER"].map((symbol) => on(symbol, "dividend 10")),
    ...["CRASH", "LEAP"].map((symbol) => on(symbol, "dividend 1")),
    on("CALM_SPLIT", "split 7"),
    on("WILD_SPLIT", "split 7"),
  ];
  const lake = adjustedProject({}, lines, long);
  for (const [symbol, swing, step] of [
    ["CALM", 0.005],
    ["WILD", 0.04],
    ["STALE", 0],
    ["CRASH", 0.005, 0.75],
    ["LEAP", 0.005, 1.25],
    ["CALM_SPLIT", 0.005, 1 / 8],
    ["WILD_SPLIT", 0.04, 1 / 8],
  ])
    wavering(lake, symbol, swing, step);
  const later = MONTHS.map((_, i) => 100 * (1 + (i % 2) * (i > 100 ? 0.2 : 0.005)));
  lake.write("bars/LATER.csv", csv(barsOf("LATER", later, MONTHS), LAYOUT.daily));
  const refused = ["CALM", "CALM_SPLIT", "LATER"].map((symbol) => `error unexplained-action ${symbol}`);
  expect(told((await lake.run()).adj)).toEqual(refused);
});

test("an action in a symbol's first weeks is held to its later moves, once there are enough", async () => {
  const symbols = { CALM: [0.005, 60], WILD: [0.04, 60], YOUNG: [0.005, 15] };
  const lake = adjustedProject(
    {},
    Object.keys(symbols).map((symbol) => `${symbol} ${MONTHS[3]} dividend 10`),
    long,
  );
  for (const [symbol, [swing, length]] of Object.entries(symbols)) {
    const closes = Array.from({ length }, (_, i) => 100 * (1 + (i % 2) * swing));
    lake.write(`bars/${symbol}.csv`, csv(barsOf(symbol, closes, MONTHS), LAYOUT.daily));
  }
  expect(told((await lake.run()).adj)).toEqual(["error unexplained-action CALM"]);
});

test("equal small splits under a quarter apart are a repeat, unless that is the symbol's habit", async () => {
  const days = { TWICE: [10, 45], QUARTERLY: [10, 73], MONTHLY: [10, 31, 52, 73] };
  const lines = Object.entries(days).flatMap(([symbol, own]) => own.map((i) => `${symbol} ${MONTHS[i]} split 1.03`));
  const lake = adjustedProject({}, lines, long);
  for (const symbol of Object.keys(days)) wavering(lake, symbol, 0);
  expect(told((await lake.run()).adj)).toEqual(["error repeated-action TWICE"]);
  expect((await lake.column("TWICE"))[0]).toBeCloseTo(1 / 1.03, 11);
});

test("a bad open accuses nothing, and of a split and a dividend the wrong one is blamed", async () => {
  const both = (symbol, ratio, cash) => [
    `${symbol} ${DAYS[1]} split ${ratio}`,
    `${symbol} ${DAYS[1]} dividend ${cash}`,
  ];
  const lines = [...both("CASH", 2, 25), ...both("RATIO", 3, 1), `OPEN ${DAYS[1]} split 2`];
  const lake = adjustedProject({ CASH: [100, 50], RATIO: [100, 49] }, lines);
  const [first, second] = barsOf("OPEN", [100, 50]);
  lake.write("bars/OPEN.csv", csv([first, { ...second, open: 100, high: 100 }], LAYOUT.daily));
  await lake.run();
  expect((await judgedRows(lake)).filter((row) => row.endsWith("null"))).toEqual([
    `CASH ${DAYS[1]} dividend null`,
    `RATIO ${DAYS[1]} split null`,
  ]);
});

test("of two equal actions on near days, the one that the prices bear out is applied", async () => {
  const twice = (symbol, action, days) => days.map((day) => `${symbol} ${DAYS[day]} ${action}`);
  const closes = { NEXT: [100, 100, 100], WEEK: Array(7).fill(100), SPLIT: [50, 50, 40], BOTH: [100, 95, 90] };
  const lake = adjustedProject(closes, [
    ...twice("NEXT", "dividend 5", [1, 2]),
    ...twice("WEEK", "dividend 5", [1, 6]),
    ...twice("SPLIT", "split 1.25", [1, 2]),
    ...twice("BOTH", "dividend 5", [1, 2]),
  ]);
  const { problems } = (await lake.run()).adj;
  expect(problems.map(({ session, symbol, rule }) => [session, symbol, rule])).toEqual([
    [DAYS[1], "SPLIT", "repeated-action"],
    [DAYS[2], "NEXT", "repeated-action"],
    [DAYS[6], "WEEK", "repeated-action"],
  ]);
  expect(await lake.column("NEXT", "close")).toEqual([95, 100, 100]);
  expect(await lake.column("SPLIT", "close")).toEqual([40, 40, 40]);
  expect(await lake.column("BOTH", "close")).toEqual([90, 90, 90]);
});

test("equal dividends at a symbol's usual cadence are no repeat, and one out of turn is", async () => {
  const every = (symbol, wait, ...extra) =>
    MONTHS.flatMap((day, i) => (i % wait === 0 || extra.includes(i) ? [`${symbol} ${day} dividend 0.3`] : []));
  const paid = {
    DAILY: [1],
    WEEKLY: [5],
    MONTHLY: [21],
    ODD_WEEK: [5, 51],
    ODD_MONTH: [21, 47],
    ODD_QUARTER: [63, 80],
  };
  const lines = Object.entries(paid).flatMap(([symbol, days]) => every(symbol, ...days));
  const lake = adjustedProject({}, lines, long);
  for (const symbol of Object.keys(paid)) wavering(lake, symbol, 0);
  const repeats = ["ODD_MONTH", "ODD_WEEK", "ODD_QUARTER"].map((symbol) => `error repeated-action ${symbol}`);
  expect(told((await lake.run()).adj)).toEqual(repeats);
});

const YEAR = sessions("2025-01-02", "2025-11-14");

/** Closes of 100, and for each symbol its dividends by session. */
function payers(dividends, closes = {}) {
  const lines = Object.entries(dividends).flatMap(([symbol, own]) =>
    Object.entries(own).map(([i, cash]) => `${symbol} ${YEAR[i]} dividend ${cash}`),
  );
  const lake = adjustedProject({}, lines, { bars: { start: YEAR[0], end: YEAR.at(-1) } });
  lake.setClock("2025-12-01T12:00:00Z");
  for (const symbol of Object.keys(dividends))
    lake.write(`bars/${symbol}.csv`, csv(barsOf(symbol, YEAR.map(closes[symbol] ?? (() => 100)), YEAR), LAYOUT.daily));
  return lake;
}

const found = ({ problems }) => problems.map(({ symbol, session, rule }) => [symbol, YEAR.indexOf(session), rule]);

test("a repeat asks however small it is, up to weeks later, and rounded or amended", async () => {
  const regular = { 10: 0.205, 73: 0.205, 136: 0.205, 199: 0.205 };
  const extra = {
    AMENDED: { 75: 0.22 },
    DAYS: { 79: 0.205 },
    ROUNDED: { 85: 0.21 },
    WEEKS: { 99: 0.205 },
    MONTHS: { 115: 0.205, 136: 0.3 },
    EARLY: { 126: 0.205 },
    SPECIAL: { 75: 0.5 },
    YEAR_END: { 85: 0.22 },
  };
  const all = Object.fromEntries(Object.entries(extra).map(([name, own]) => [name, { ...regular, ...own }]));
  const lake = payers({ ...all, BROUGHT_FORWARD: { 1: 0.2, 64: 0.2, 90: 0.2, 190: 0.2 } });
  expect(found((await lake.run()).adj)).toEqual([
    ["AMENDED", 75, "repeated-action"],
    ["DAYS", 79, "repeated-action"],
    ["ROUNDED", 85, "repeated-action"],
    ["WEEKS", 99, "repeated-action"],
    ["MONTHS", 115, "repeated-action"],
    ["EARLY", 126, "repeated-action"],
  ]);
  expect((await lake.column("WEEKS"))[0]).toBeCloseTo(0.99795 ** 4, 11);
});

test("a regular dividend whose decimal point has moved asks, and a lasting change or a special does not", async () => {
  const quarterly = (...cash) => Object.fromEntries(cash.map((own, i) => [10 + 63 * i, own]));
  const dividends = {
    TENFOLD: quarterly(0.1, 1, 0.11, 0.11),
    POUNDS: quarterly(0.5, 0.5, 0.005, 0.5),
    NEWEST: quarterly(0.1, 0.1, 0.1, 1),
    RAISED: quarterly(0.1, 0.1, 1, 1),
    CUT: quarterly(1, 1, 1, 0.1),
    SPECIAL: { ...quarterly(0.1, 0.1, 0.1), 80: 1 },
    SHOWN: quarterly(0.15, 1.5, 0.15),
    SHOWN_CUT: quarterly(1.5, 1.5, 0.15),
    FIRST: quarterly(1, 0.1, 0.1),
    FIRST_SMALL: quarterly(0.005, 0.55, 0.55),
    SECOND: quarterly(0.5, 0.05),
    WITH_RAISE: quarterly(0.4, 0.4, 0.0044),
    BEFORE_RAISE: quarterly(0.2, 0.02, 0.5, 0.5),
    DEEP_CUT: quarterly(0.5, 0.5, 0.1),
    VARIABLE: quarterly(0.125, 0.75, 0.9, 0.1),
  };
  const falls = (_, i) => (i < 73 ? 100 : 98.5);
  const lake = payers(dividends, { SHOWN: falls, SHOWN_CUT: falls });
  expect(found((await lake.run()).adj)).toEqual([
    ["FIRST", 10, "unexplained-action"],
    ["FIRST_SMALL", 10, "unexplained-action"],
    ["BEFORE_RAISE", 73, "unexplained-action"],
    ["SECOND", 73, "unexplained-action"],
    ["TENFOLD", 73, "unexplained-action"],
    ["POUNDS", 136, "unexplained-action"],
    ["WITH_RAISE", 136, "unexplained-action"],
    ["CUT", 199, "unexplained-action"],
    ["NEWEST", 199, "unexplained-action"],
  ]);
  await cliOf(lake)("accept", "acts", YEAR[199], "--symbol", "NEWEST", "--reason", "Raised");
  expect((await lake.column("NEWEST"))[198]).toBe(0.99);
});

test.each([
  ["applies both", 0.2, 7, [1, 7], "warning"],
  ["applies one", 0.2, 7, [1], "error"],
  ["applies both within a week", 0.2, 6, [1, 6], "error"],
  ["applies two large ones", 0.5, 7, [1, 7], "error"],
])("a repeat in a price file whose adjusted close %s", async (_, cash, again, applied, severity) => {
  const lake = adjustedProject({ A: Array(8).fill(100) }, []);
  const rows = DAYS.slice(0, 8).map((day, i) => {
    const adjusted = 100 * (1 - cash / 100) ** applied.filter((at) => at > i).length;
    return `A,${day},100,${adjusted.toFixed(4)},${i === 1 || i === again ? cash : 0}\n`;
  });
  lake.write("actions.csv", `Symbol,Date,Close,Adj Close,Dividends\n${rows.reverse().join("")}`);
  expect(told((await lake.run()).adj)).toEqual([`${severity} repeated-action A`]);
  expect((await lake.column("A"))[0]).toBeCloseTo((1 - cash / 100) ** (severity === "error" ? 1 : 2), 11);
});

test("an adjusted close does not vouch for a repeat that another source lacks", async () => {
  const keys = { actions: ["acts", "other"], others: { other: actionsDataset("other.csv") } };
  const lake = adjustedProject({ A: Array(8).fill(100) }, [], keys);
  const rows = [`${DAYS[0]},100,99.6004,0`, `${DAYS[1]},100,99.8,0.2`, `${DAYS[7]},100,100,0.2`];
  lake.write("actions.csv", `Symbol,Date,Close,Adj Close,Dividends\n${rows.map((row) => `A,${row}\n`).join("")}`);
  lake.write("other.csv", actionsCsv([]));
  expect(told((await lake.run()).adj)).toEqual(["warning repeated-action A"]);
  lake.write("other.csv", actionsCsv([`A ${DAYS[1]} dividend 0.2`]));
  expect(told((await lake.run()).adj)).toEqual(["error repeated-action A"]);
});

test("a fall of a third is taken for a split only if the open may have shown it", async () => {
  const lake = adjustedProject({}, []);
  for (const [symbol, open, close] of [
    ["CRASH", 85, 60],
    ["GAP", 61, 60],
    ["HALF", 85, 45],
    ["STALE", 90, 60],
  ]) {
    const [first, second] = barsOf(symbol, [90, close]);
    lake.write(`bars/${symbol}.csv`, csv([first, { ...second, open, high: 90 }], LAYOUT.daily));
  }
  expect(told((await lake.run()).adj)).toEqual(
    ["GAP", "HALF", "STALE"].map((own) => `warning jump-without-split ${own}`),
  );
});

test("a dividend of 10 or 100 times the last must show in the prices", async () => {
  const second = { TENS: [4, 100], CENTS: [40, 100], SHOWN: [4, 97], SPECIAL: [2.5, 100] };
  const closes = Object.fromEntries(Object.entries(second).map(([symbol, [, close]]) => [symbol, [100, 100, close]]));
  const lines = Object.entries(second).flatMap(([symbol, [cash]]) => [
    `${symbol} ${DAYS[1]} dividend 0.4`,
    `${symbol} ${DAYS[2]} dividend ${cash}`,
  ]);
  const lake = adjustedProject(closes, lines);
  expect(told((await lake.run()).adj)).toEqual(["error unexplained-action CENTS", "error unexplained-action TENS"]);
});

test("a price may fall by less than a very large dividend", async () => {
  const lake = adjustedProject({ A: [70, 29], B: [70, 45] }, [`A ${DAYS[1]} dividend 47`, `B ${DAYS[1]} dividend 47`]);
  expect(told((await lake.run()).adj)).toEqual(["error unexplained-action B"]);
});

test("another spelling of a loaded symbol asks, unless the action is there already or lies before the bars", async () => {
  const closes = { "BRK-B": [100, 100, 99, 99], "BF-B": [10, 10], AAPL: [10, 10], EARLY: [null, 10] };
  const lake = adjustedProject(closes, [
    `BRK.B ${DAYS[2]} dividend 1`,
    `aapl.us ${DAYS[1]} dividend 0.1`,
    `BF.B ${DAYS[1]} dividend 0.1`,
    `BF-B ${DAYS[1]} dividend 0.1`,
    `early ${DAYS[0]} split 2`,
    `ABSENT ${DAYS[1]} split 2`,
  ]);
  expect(told((await lake.run()).adj)).toEqual(["error misspelt-action aapl.us", "error misspelt-action BRK.B"]);
  expect(await judgedRows(lake)).toContain(`BRK-B ${DAYS[2]} dividend null`);

  await cliOf(lake)("accept", "acts", DAYS[2], "--reason", "One class of shares");
  await cliOf(lake)("accept", "acts", DAYS[1], "--keep", "--reason", "Another security");
  expect([await lake.column("BRK-B"), await lake.column("AAPL")]).toEqual([
    [0.99, 0.99, 1, 1],
    [1, 1],
  ]);
  expect((await judgedRows(lake)).filter((row) => row.endsWith("null"))).toEqual([]);
});

test("an action that its own file refuses for its spelling is in doubt for the loaded symbol", async () => {
  const lake = adjustedProject({ KO: [50, 49, 49] }, [`ko ${DAYS[1]} dividend 1`, "KO 2025-01-02 dividend 1"]);
  const { acts, adj } = await lake.run();
  expect([told(acts), told(adj)]).toEqual([["error stray-spelling ko"], ["error refused-action ko"]]);
  expect(await judgedRows(lake)).toContain(`KO ${DAYS[1]} dividend null`);
});

test.each([
  ["BRK-B", "BRK.B"],
  ["BRK.B", "BRK-B"],
  ["BRK.B", "BRK-B.N"],
  ["VOD", "VOD.L"],
])("bars of %s ask about %s, though no action is of a loaded symbol", async (loaded, stated) => {
  const lake = adjustedProject({ [loaded]: [100, 99] }, [`${stated} ${DAYS[1]} dividend 1`]);
  expect(told((await lake.run()).adj)).toEqual([`error misspelt-action ${stated}`]);
});

test.each([{}, { symbols: ["BRK.B", "BRK-B", "KO"] }, { symbols: ["BRK.B", "KO"] }])(
  "the remedy for a spelling, as printed, respells one symbol and drops no other, with %j",
  async (keys) => {
    const closes = { "BRK-B": [100, 99, 99], KO: [50, 49, 49] };
    const lines = [`BRK.B ${DAYS[1]} dividend 1`, `KO ${DAYS[1]} dividend 1`, "BRK-B 2025-01-02 dividend 2"];
    const [{ remedy }] = (await adjustedProject(closes, lines, { acts: keys }).run()).adj.problems;
    const printed = parse(/as with (.*) on acts\./.exec(remedy)[1]);
    const lake = adjustedProject(closes, lines, { acts: { ...keys, ...printed } });
    const { acts, adj } = await lake.run();
    expect([acts.problems, adj.problems]).toEqual([[], []]);
    expect([(await lake.column("BRK-B"))[0], (await lake.column("KO"))[0]]).toEqual([0.99, 0.98]);
  },
);

test.each(["acts", "adj"])("accept %s applies an action everywhere, while its value stays", async (dataset) => {
  const others = { second: { kind: "adjusted", from: "bars", actions: "acts" } };
  const lake = adjustedProject({ A: [5, 5], B: [5, 5] }, [`A ${DAYS[1]} dividend 4`, `B ${DAYS[1]} dividend 4`], {
    others,
  });
  const cli = cliOf(lake);
  expect((await lake.run()).adj.problems[0].remedy).toContain(`barlake accept acts ${DAYS[1]} --symbol A --reason`);
  const accepted = await cli("accept", dataset, DAYS[1], "--symbol", "A", "--reason", "A liquidation");
  expect(accepted).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("applied 1 action despite unexplained"),
  });
  expect([await lake.column("A"), await lake.column("B")]).toEqual([
    [0.2, 1],
    [1, 1],
  ]);
  expect((await cli("explain", "acts", DAYS[1])).stdout).toMatch(/accept A, by .*: A liquidation/);
  expect(await lake.rows("second")).toEqual(await lake.rows("adj"));
  expect((await cli("accept", dataset, DAYS[1], "--symbol", "A", "--reason", "Again")).status).toBe(2);

  expect((await cli("retract", "acts", DAYS[1], "--symbol", "B", "--reason", "Cents")).status).toBe(0);
  expect((await cli("run")).stdout).not.toContain("unexplained");
  const history = lake.bytes("historial");
  rmSync(join(lake.lake, "historial"), { recursive: true });
  expect((await cli("rebuild")).status).toBe(0);
  expect(lake.bytes("historial")).toEqual(history);

  lake.announce([`A ${DAYS[1]} dividend 3`, `B ${DAYS[1]} dividend 4`]);
  expect(told((await lake.run()).adj)).toEqual(["error unexplained-action A"]);
});

test("to accept a repeat applies both, and to accept a large dividend does not accept its repeat", async () => {
  const lines = [`A ${DAYS[1]} split 1.25`, `A ${DAYS[2]} split 1.25`, `B ${DAYS[1]} dividend 50`];
  const lake = adjustedProject({ A: [50, 50, 40], B: [100, 100, 100] }, lines);
  await lake.run();
  expect((await cliOf(lake)("accept", "adj", DAYS[1], "--reason", "So it was")).status).toBe(0);
  expect(await lake.column("A", "close")).toEqual([32, 40, 40]);
  lake.announce([...lines, `B ${DAYS[2]} dividend 50`]);
  expect(told((await lake.run()).adj)).toEqual(["error repeated-action B"]);
});

test("accept --keep stops the report and leaves the action out", async () => {
  const lake = adjustedProject({ A: [5, 5] }, [`A ${DAYS[1]} dividend 4`]);
  await lake.run();
  await cliOf(lake)("accept", "adj", DAYS[1], "--keep", "--reason", "Unknown");
  expect([(await lake.run()).adj.problems, await judgedRows(lake)]).toEqual([[], [`A ${DAYS[1]} dividend null`]]);
});

test("a dividend in doubt is no concern of splits alone", async () => {
  const lake = adjustedProject({ A: [5, 5] }, [`A ${DAYS[1]} dividend 4`], { dividends: "none" });
  expect((await lake.run()).adj.problems).toEqual([]);
});

test("no factor crosses more than 20 sessions without a bar, until a person joins them", async () => {
  const lines = ["LONG", "SHORT"].flatMap((own) => [
    `${own} ${MONTHS[1]} dividend 0.9`,
    `${own} ${MONTHS[25]} split 2`,
  ]);
  const lake = adjustedProject({}, lines, long);
  for (const [symbol, silent] of Object.entries({ LONG: 21, SHORT: 20 })) {
    const closes = [9, 8.1, ...Array(silent).fill(null), ...Array(23 - silent).fill(10), 5];
    lake.write(`bars/${symbol}.csv`, csv(barsOf(symbol, closes, MONTHS), LAYOUT.daily));
  }
  expect(told((await lake.run()).adj)).toEqual(["warning long-silence LONG"]);
  expect(await judgedRows(lake)).toContain(`LONG ${MONTHS[23]} silence null`);
  expect(await lake.column("LONG")).toEqual([0.9, 1, 0.5, 0.5, 1]);
  expect(await lake.column("SHORT")).toEqual([0.45, 0.5, 0.5, 0.5, 0.5, 1]);
  await cliOf(lake)("accept", "adj", MONTHS[23], "--symbol", "LONG", "--reason", "Suspended");
  expect((await cliOf(lake)("explain", "adj", MONTHS[23])).stdout).toContain("Suspended");
  expect(await lake.column("LONG")).toEqual([0.45, 0.5, 0.5, 0.5, 1]);
});

test("golden does not undo a split that a raw vendor's prices refute", async () => {
  const others = {
    split: { kind: "bars", calendar: "XNYS", interval: "1d", start: DAYS[0], prices: "split-adjusted" },
    gold: { kind: "golden", from: ["split", "bars"], actions: "wrong" },
    wrong: actionsDataset("wrong.csv"),
  };
  others.split.source = { type: "files", path: "split/{symbol}.csv" };
  const lake = adjustedProject({ A: [10, 40] }, [], { others });
  lake.write("split/A.csv", csv(barsOf("A", [40, 40]), LAYOUT.daily));
  lake.write("wrong.csv", actionsCsv([`A ${DAYS[1]} split 0.4`]));
  expect(told((await lake.run()).gold)).toEqual(["error unexplained-action A"]);
  expect((await lake.rows("gold")).map(({ close }) => close)).toEqual([10, 40]);
});
