/** Plants each kind of fault in real histories, at many dates. docs/derive/adjusted.md has the shares that are caught. */

import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { groupBy } from "../../shared/base/collections.ts";
import { ROOT } from "../support/cli.ts";
import { project } from "../support/project.ts";
import { actionsCsv, actionsDataset, barsCsv, barsDataset, realHistories } from "./histories.ts";

const { AAPL, MSFT, V, IBM, AIG } = Object.assign({}, ...Object.values(realHistories()));

/** Fifteen years that take in 2008 and 2020. */
const [START, END] = ["2006-01-03", "2020-08-28"];
const within = (items) => items.filter(({ day }) => day >= START && day <= END);
const REAL = Object.entries({ AAPL, MSFT, V, IBM, AIG }).map(([symbol, { bars, actions }]) => ({
  symbol,
  bars: within(bars),
  actions: within(actions),
}));

/** The places of bars over a month apart, with no real action on that day or the next. */
function grid({ bars, actions }) {
  const taken = new Set(actions.map(({ day }) => day));
  return [...bars.keys()].filter(
    (i) => i % 25 === 24 && bars[i + 1] && !taken.has(bars[i].day) && !taken.has(bars[i + 1].day),
  );
}

const scaled = (bar, by) => ({ ...bar, open: bar.open * by, close: bar.close * by });
const inShares = (bar, ratio) => ({ ...scaled(bar, 1 / ratio), volume: bar.volume * ratio });
const dividendsOf = ({ actions }) => actions.filter(({ type }) => type === "dividend").slice(1, -1);

// A fault is a function of a history. It gives what it changes of that, and for each planting the days that may be blamed.

function inPlace(change) {
  return (real) => {
    const chosen = dividendsOf(real).filter((_, i) => i % 2 === 0);
    const actions = real.actions.map((action) =>
      chosen.includes(action) ? { ...action, ...change(action, real) } : action,
    );
    return { actions, planted: chosen.map(({ day }) => [day]) };
  };
}

function again(sessions) {
  return (real) => {
    const later = (day) => real.bars[real.bars.findIndex((bar) => bar.day === day) + sessions].day;
    const chosen = dividendsOf(real).filter((_, i) => i % 2 === 0);
    const copies = chosen.map((action) => ({ ...action, day: later(action.day) }));
    return { actions: [...real.actions, ...copies], planted: chosen.map(({ day }) => [day, later(day)]) };
  };
}

function unpaid(share) {
  return (real) => {
    const more = grid(real).map((i) => ({
      day: real.bars[i].day,
      type: "dividend",
      value: share * real.bars[i - 1].close,
    }));
    return {
      actions: more.concat(real.actions.filter(({ type }) => type === "split")),
      planted: more.map(({ day }) => [day]),
    };
  };
}

/** The prices split by `ratio`, and back by turns. `state` gives each one's statements, as sessions late and a multiple of it. */
function split(ratio, ...state) {
  return (real) => {
    const places = grid(real);
    const bars = real.bars.map((bar, i) => inShares(bar, places.findLastIndex((at) => at <= i) % 2 === 0 ? ratio : 1));
    const stated = places.map((at, n) =>
      state.map(([late, by]) => ({ day: bars[at + late].day, type: "split", value: (ratio * by) ** (n % 2 ? -1 : 1) })),
    );
    const actions = [...real.actions.filter(({ type }) => type === "split"), ...stated.flat()];
    return { bars, actions, planted: stated.map((own) => own.map(({ day }) => day)) };
  };
}

function silences(real) {
  const bars = real.bars.filter((_, i) => i % 100 < 79);
  return { bars, actions: [], planted: real.bars.filter((_, i) => i > 0 && i % 100 === 0).map(({ day }) => [day]) };
}

function spikes(by) {
  return (real) => {
    const places = new Set(grid(real));
    const bars = real.bars.map((bar, i) => scaled(bar, places.has(i) ? by : 1));
    return { bars, planted: [...places].map((i) => [bars[i].day]) };
  };
}

/** Gives each fault its own copy of every history. */
function plant(faults) {
  const copies = Object.entries(faults).flatMap(([name, fault], n) =>
    REAL.map((real) => [
      `${real.symbol}_${n}`,
      { ...real, name, ...fault({ ...real, symbol: `${real.symbol}_${n}` }) },
    ]),
  );
  return Object.fromEntries(copies);
}

/** Rows of the page's table: the fault, how often it was planted, and the share of those with a problem under `rules`. */
function shares(copies, { problems }, rules) {
  const found = new Set(
    problems.filter(({ rule }) => rules.test(rule)).map((p) => `${p.symbol?.toUpperCase()} ${p.session}`),
  );
  return [...groupBy(Object.entries(copies), ([, { name }]) => name)].map(([name, own]) => {
    const caught = own.flatMap(([symbol, { planted }]) =>
      planted.map((days) => days.some((day) => found.has(`${symbol} ${day}`))),
    );
    const share = (100 * caught.filter(Boolean).length) / caught.length;
    return `| ${name} | ${caught.length} | ${Number(share.toFixed(1))}% |`;
  });
}

function expectInPage(rows) {
  const page = fs.readFileSync(join(ROOT, "docs/derive/adjusted.md"), "utf8");
  expect(rows.filter((row) => !page.includes(row))).toEqual([]);
}

const span = { start: START, end: END };
const NO_PRICE_RULES = { "price-spike": "off", "price-jump": "off", "low-volume": "off" };

test("faults of actions against the prices", async () => {
  const copies = plant({
    "a dividend again on the next session": again(1),
    "a dividend again a week later": again(5),
    "the same, two weeks later": again(10),
    "the same, a month later": again(21),
    "the same, two months later": again(42),
    "a dividend 100 times too small": inPlace(({ value }) => ({ value: value / 100 })),
    "a dividend 100 times too large": inPlace(({ value }) => ({ value: 100 * value })),
    "a dividend 10 times too large": inPlace(({ value }) => ({ value: 10 * value })),
    "a dividend of 5% that was never paid": unpaid(0.05),
    "the same, of 7%": unpaid(0.07),
    "the same, of 10%": unpaid(0.1),
    "the same, of 20%": unpaid(0.2),
    "a 5-for-4 split under two adjacent dates": split(1.25, [0, 1], [1, 1]),
    "a 2-for-1 split dated a session late": split(2, [1, 1]),
    "a split of 1.25 given as 0.8": split(1.25, [0, 0.64]),
    "a split of 20 given as 12": split(20, [0, 0.6]),
    "a split of 5 given as 4": split(5, [0, 0.8]),
    "a split of 8 given as 7": split(8, [0, 0.875]),
    "each real split given as 0.6 of itself": ({ actions }) => ({
      actions: actions.map((action) => (action.type === "split" ? { ...action, value: 0.6 * action.value } : action)),
      planted: actions.filter(({ type }) => type === "split").map(({ day }) => [day]),
    }),
    "a split that is right (a false alarm)": split(2, [0, 1]),
    "an action under another spelling": inPlace((_, { symbol }) => ({ symbol: symbol.toLowerCase() })),
    "21 sessions without a bar (a warning)": silences,
  });
  const adj = { kind: "adjusted", from: "bars", actions: "acts" };
  const bars = barsDataset("bars.csv", { ...span, rules: NO_PRICE_RULES });
  const lake = project({ datasets: { bars, acts: actionsDataset("actions.csv"), adj } });
  lake.write("bars.csv", barsCsv(copies));
  lake.write("actions.csv", actionsCsv(copies));
  expectInPage(shares(copies, (await lake.run()).adj, /-action$|^split-without|above-price|silence/));
}, 120_000);

const WITHHELD = ["a 3-for-2 split that no action states, withheld from a panel", "the same, 2-for-1, withheld"];

test("splits that no action states", async () => {
  const unstated = (ratio) => (real) => ({ ...split(ratio, [0, 1])(real), actions: real.actions });
  const copies = plant({
    "a 3-for-2 split that no action states (a warning)": unstated(1.5),
    "the same, 2-for-1": unstated(2),
  });
  const adj = { kind: "adjusted", from: "bars", actions: "acts" };
  const bars = barsDataset("bars.csv", { ...span, rules: NO_PRICE_RULES });
  const lake = project({ datasets: { bars, acts: actionsDataset("actions.csv"), adj } });
  lake.write("bars.csv", barsCsv(copies));
  lake.write("actions.csv", actionsCsv(copies));
  const { problems } = (await lake.run()).adj;
  const plain = { problems: problems.filter(({ message }) => message.includes("computes nothing across")) };
  const withheld = shares(copies, plain, /jump/).map((row, i) => row.replace(/[^|]+/, ` ${WITHHELD[i]} `));
  expectInPage([...shares(copies, { problems }, /jump-without-split/), ...withheld]);
  // No real crash is among them.
  expect(plain.problems.filter(({ symbol, session }) => !copies[symbol].planted.flat().includes(session))).toEqual([]);
}, 120_000);

/** Short histories, each of a real dividend with two on one side of it, and the bars from three months before them. */
function ends(side, times) {
  return REAL.flatMap(({ symbol, bars, actions }) => {
    const dividends = actions.filter(({ type }) => type === "dividend");
    return dividends.slice(2).flatMap((last, i) => {
      const [first, chosen] = [dividends[i], side === "first" ? dividends[i] : last];
      const [from, to] = [first, last].map(({ day }) => bars.findIndex((bar) => bar.day === day));
      const own = actions.filter(({ day }) => day >= first.day && day <= last.day);
      const history = {
        bars: bars.slice(Math.max(0, from - 63), to + 1),
        actions: own.map((action) => (action === chosen ? { ...action, value: times * action.value } : action)),
        planted: [[chosen.day]],
      };
      return times === 1 || i % 2 === 0 ? [[`${symbol}_${i}_${side}_${times}`.toUpperCase(), history]] : [];
    });
  });
}

test("a moved decimal point in a symbol's first or newest dividend", async () => {
  const faults = {
    "the newest dividend 10 times too large": ["newest", 10],
    "the same, 10 times too small": ["newest", 0.1],
    "the same, 100 times too small": ["newest", 0.01],
    "the first dividend 10 times too large": ["first", 10],
    "the first, 10 times too small": ["first", 0.1],
    "the first, 100 times too small": ["first", 0.01],
    "three real dividends in a row (a false alarm)": ["newest", 1],
  };
  const copies = Object.fromEntries(
    Object.entries(faults).flatMap(([name, fault]) =>
      ends(...fault).map(([symbol, own]) => [symbol, { ...own, name }]),
    ),
  );
  const adj = { kind: "adjusted", from: "bars", actions: "acts" };
  const bars = barsDataset("bars.csv", { ...span, rules: NO_PRICE_RULES });
  const lake = project({ datasets: { bars, acts: actionsDataset("actions.csv"), adj } });
  lake.write("bars.csv", barsCsv(copies));
  lake.write("actions.csv", actionsCsv(copies));
  expectInPage(shares(copies, (await lake.run()).adj, /unexplained|above-price/));
}, 120_000);

test("faults of bars", async () => {
  const [halved, fivefold] = [
    { "one day of split-adjusted prices halved (a warning)": spikes(0.5) },
    {
      "the trusted one of two vendors 5 times too high": spikes(5),
      "the same, 20% too high": spikes(1.2),
    },
  ].map(plant);
  const lake = project({
    datasets: {
      halved: barsDataset("halved.csv", { ...span, prices: "split-adjusted" }),
      a: barsDataset("a.csv", span),
      b: barsDataset("b.csv", span),
      gold: { kind: "golden", from: ["a", "b"] },
    },
  });
  lake.write("halved.csv", barsCsv(halved));
  lake.write("a.csv", barsCsv(fivefold));
  lake.write("b.csv", barsCsv(plant({ first: () => ({}), second: () => ({}) })));
  const outcomes = await lake.run();
  expectInPage([...shares(halved, outcomes.halved, /split-like/), ...shares(fivefold, outcomes.gold, /disputed/)]);
}, 120_000);

test("faults of a list of actions", async () => {
  const everyThird = (real) => dividendsOf(real).filter((_, i) => i % 3 === 1);
  const copies = plant({
    "a list sent again without a dividend": (real) => ({
      actions: real.actions.filter((action) => !everyThird(real).includes(action)),
      planted: everyThird(real).map(({ day }) => [day]),
    }),
    "a dividend in another currency": inPlace(() => ({ currency: "CAD" })),
  });
  const lake = project({ datasets: { acts: actionsDataset("actions.csv", { currency: "USD" }) } });
  lake.write("actions.csv", actionsCsv(plant({ first: () => ({}) })));
  expect((await lake.run()).acts.problems).toEqual([]);
  lake.write("actions.csv", actionsCsv(copies));
  expectInPage(shares(copies, (await lake.run()).acts, /missing-action|currency/));
});
