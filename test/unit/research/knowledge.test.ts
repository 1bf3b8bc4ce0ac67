/** Lakes that are run night by night, under a moving clock. */

import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { parseDay } from "../../../shared/base/day.ts";
import { rebuildLake } from "../../../shared/history/rebuild.ts";
import { decide } from "../../../shared/run/decide.ts";
import { random } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { dailySlots, intradaySlots, market, of, scaled, split, walk } from "./market.ts";

const SLOTS = dailySlots("2025-05-12", "2025-06-10");
const DAYS = SLOTS.map(({ session }) => session);
const FIRST_NIGHT = 10;
const nightOf = (i) => Date.parse(`${DAYS[i]}T23:30:00Z`);
const upTo = (bars, i) => bars.filter(({ session }) => session <= DAYS[i]);
const withClose = (bar, close) => ({ ...bar, close, high: Math.max(bar.high, close), low: Math.min(bar.low, close) });
const corrected = (bars, symbol, i, close) =>
  bars.map((bar) => (bar.symbol === symbol && bar.session === DAYS[i] ? withClose(bar, close) : bar));
const features = (rows) => rows.map(({ fwd, fwd_end, known_then, ...rest }) => rest);

/** A lake whose bars have no end. `night(i, bars)` delivers them up to that session, and runs. */
function nightly(bars, options) {
  const lake = market({ ...options, bars, keys: { end: undefined, ...options.keys } });
  lake.night = async (i, delivered = bars) => {
    lake.setClock(nightOf(i));
    lake.setBars(upTo(delivered, i));
    await lake.run();
    return lake.rows("panel");
  };
  return lake;
}

const OWN = {
  level: { sql: "close" },
  ret: { return: 2 },
  trend: { sql: "close / avg(close) over (w rows 5 preceding)" },
  place: { rank: "trend" },
  eps: { fundamental: "eps" },
  other: { asof: "bars", column: "close", symbol: "A", lag: "1h", tolerance: "9d" },
};

/** Each turns on a cent of some close, or on a figure, so that any correction shows. */
const QUERIES = {
  cents: "select symbol, session, ts, round(100 * close)::bigint as cents from bars",
  signal: `select symbol, ts + interval 6 hours + interval 30 minutes as closed,
    sum(cents) over (partition by symbol order by ts rows 3 preceding) as total from cents`,
  doubled: "select symbol, period_end, filed_at, field, period, 2 * value as value from fundamentals",
  chosen: `select symbol, closed::date as session from signal
    qualify rank() over (partition by closed order by total % 7, symbol) <= 2`,
};
const sqlDatasets = (suffix = "") =>
  Object.fromEntries(
    Object.entries(QUERIES).map(([name, query]) => [
      name + suffix,
      { kind: "sql", query: query.replace(/from (cents|signal)\b/, `$&${suffix}`) },
    ]),
  );

/** A row's window holds another dataset's values as each earlier night had them, which a new lake cannot know. */
const RECALLED = { past_eps: { sql: "lag(eps, 3) over w" } };
const ofTonight = (rows) => features(rows).map(({ past_eps, past_total, past_place, ...rest }) => rest);

const throughSql = (suffix = "") => ({
  fundamentals: `doubled${suffix}`,
  universe: `chosen${suffix}`,
  features: {
    ret: OWN.ret,
    eps: OWN.eps,
    total: { asof: `signal${suffix}`, column: "total", unit: "per-share", time: "closed", tolerance: "9d" },
    place: { rank: "total" },
    ...RECALLED,
    past_total: { sql: "lag(total, 2) over w" },
    past_place: { sql: "lag(place) over w" },
  },
});

test.each([
  ["raw", { features: { ...OWN, ...RECALLED, past_total: { sql: "lag(other, 2) over w" } } }],
  [
    "split-adjusted",
    { features: { ...OWN, other: OWN.level, beta: { beta: 4, to: "A" }, moved: { sql: "place - lag(place) over w" } } },
  ],
  ["raw", { from: "gold", features: { ret: OWN.ret, eps: OWN.eps } }],
  ["raw", throughSql()],
])(
  "each night of %s bars keeps what a new lake would make of that night's files (%#)",
  { timeout: 120_000 },
  async (prices, wanted) => {
    const next = random(`nights/${prices}`);
    // The month turns at the split.
    const [FIRST, SPLIT, LAST] = [12, 14, 16];
    let bars = [...walk("A", SLOTS), ...split(walk("B", SLOTS), DAYS[SPLIT], 2), ...walk("C", SLOTS)];
    let fundamentals = ["A,2024-12-31,2025-02-03,eps,1,FY", "B,2024-12-31,2025-02-03,eps,2,FY"];
    const panel = { ...wanted, labels: { fwd: { horizon: 1 } } };
    const options = {
      actions: [`B,${DAYS[SPLIT]},split,2`, `C,${DAYS[13]},dividend,0.5`],
      keys: { prices },
      others: { gold: { kind: "golden", from: ["bars"] }, ...(wanted.universe && sqlDatasets()) },
      panel,
    };
    const lake = nightly(bars, { ...options, fundamentals });
    const late = (i) => (bar) => !(i === 15 && bar.symbol === "C" && bar.session === DAYS[15]);
    const adjusted = (i) => (bar) =>
      prices !== "raw" && i >= SPLIT && bar.symbol === "B" && bar.session < DAYS[SPLIT] ? scaled(bar, 1 / 2) : bar;

    const published = [];
    let delivered = [];
    for (let i = FIRST; i <= LAST; i++) {
      const bar = bars[next.below(3) * SLOTS.length + i - 1 - next.below(3)];
      bars = corrected(bars, bar.symbol, DAYS.indexOf(bar.session), Math.round(bar.close * 101) / 100);
      if (i === 13) fundamentals = [fundamentals[0].replace(",1,", ",1.5,"), fundamentals[1]];
      if (i === LAST) fundamentals.push(`B,2025-03-31,${DAYS[12]},eps,3,FY`);
      lake.set("fundamentals", fundamentals);
      delivered = upTo(bars, i).filter(late(i)).map(adjusted(i));
      const tonight = (rows) => rows.filter(({ session }) => session === DAYS[i]);
      published.push(...tonight(await lake.night(i, delivered)));
      if (![13, LAST].includes(i)) continue;
      const fresh = nightly(delivered, { ...options, fundamentals, panel: { ...panel, knowledge: "latest" } });
      expect(ofTonight(tonight(published))).toEqual(ofTonight(tonight(await fresh.night(i))));
    }

    const order = (a, b) => a.session.localeCompare(b.session) || a.symbol.localeCompare(b.symbol);
    const rows = (await lake.rows("panel")).sort(order);
    expect(features(rows.filter((row) => row.known_then))).toEqual(features(published));
    lake.setClock(nightOf(LAST) + 40 * 86_400_000);
    lake.setPanel({ ...panel, knowledge: "latest" });
    const latest = (await lake.build()).sort(order);
    expect(rows.map(({ fwd }) => fwd)).toEqual(latest.map(({ fwd }) => fwd));
    expect(features(rows.slice(0, 3 * FIRST))).toEqual(features(latest.slice(0, 3 * FIRST)));
    expect(features(latest.slice(3 * FIRST))).not.toEqual(features(published));
    for (const name of wanted.universe ? ["in_universe", "eps", "total"] : [])
      expect(latest.map((row) => row[name])).not.toEqual(rows.map((row) => row[name]));

    // The sql datasets are built for the first time, long after the nights.
    if (wanted.universe) Object.assign(options.others, sqlDatasets("2"));
    lake.setPanel({ ...panel, ...(wanted.universe && throughSql("2")) });
    expect((await lake.build()).sort(order)).toEqual(rows);
    expect((await lake.withLake((opened) => rebuildLake(opened, [], {}))).panel.faults).toEqual([]);
  },
);

test("a night does not see a company's late first figure, a late listing, or another's length of period", async () => {
  const bars = ["A", "B"].flatMap((symbol) => walk(symbol, SLOTS));
  const panel = { features: { eps: { fundamental: "eps" }, level: { sql: "close" } } };
  const filings = ["A,2025-03-31,2025-05-01,eps,1,Q1"];
  const lake = nightly(bars, { fundamentals: filings, panel });
  await lake.night(10);
  lake.set("fundamentals", [...filings, "B,2025-03-31,2025-05-02,eps,2,Q1"]);
  const all = [...bars, ...walk("NEW", SLOTS.slice(10))];
  await lake.night(11, all);
  lake.set("fundamentals", [...filings, "B,2025-03-31,2025-05-02,eps,2,Q1", `B,2024-12-31,${DAYS[11]},eps,9,FY`]);
  const rows = await lake.night(12, all);
  expect(
    ["A", "B"].map((id) =>
      of(rows, id)
        .slice(10)
        .map(({ eps }) => eps),
    ),
  ).toEqual([
    [1, 1, null],
    [null, 2, 9],
  ]);
  expect(of(rows, "NEW").map(({ level }) => level !== null)).toEqual([false, true, true]);
  expect((await lake.run()).panel.problems).toMatchObject([{ rule: "other-period" }]);
});

test("a night does not see the bars that later fill a gap of months", async () => {
  const slots = dailySlots("2025-01-02", "2025-04-30");
  const bars = ["A", "E"].flatMap((symbol) => walk(symbol, slots));
  const lake = market({ bars, keys: { end: undefined }, panel: { features: { level: { sql: "close" } } } });
  const night = async (day, isSent) => {
    lake.setClock(Date.parse(`${day}T23:30:00Z`));
    lake.setBars(bars.filter((bar) => bar.session <= day && isSent(bar)));
    await lake.run();
  };
  await night("2025-04-16", ({ symbol, session }) => symbol === "A" || session < "2025-01-20");
  await night("2025-04-17", () => true);
  const levelOn = async (day) =>
    of(await lake.rows("panel"), "E").find(({ session }) => session === day)?.level ?? null;
  const closeOn = (day) => bars.find(({ symbol, session }) => symbol === "E" && session === day).close;
  expect(await levelOn("2025-04-16")).toBeNull();
  for (const day of ["2025-04-15", "2025-04-17"]) expect(await levelOn(day)).toBe(closeOn(day));
});

test("a wide panel has a narrow one's rows, and a correction before its windows begin builds no month again", async () => {
  const slots = dailySlots("2025-03-03", "2025-06-10");
  const [ended, silent] = [
    ({ session }) => session < "2025-04-25",
    ({ session }) => session < "2025-04-22" || session > "2025-05-06",
  ];
  const bars = [...walk("A", slots), ...walk("B", slots).filter(ended), ...walk("C", slots).filter(silent)];
  const own = {
    rows: { sql: "count(*) over (w rows 5 preceding)" },
    mean: { sql: "avg(close) over (w rows 5 preceding)" },
  };
  const padding = Object.fromEntries(Array.from({ length: 40 }, (_, i) => [`pad${i}`, { sql: "close" }]));
  const others = { narrow: { kind: "research", from: "bars", features: own } };
  const lake = nightly(bars, { others, panel: { features: { ...own, ...padding } } });
  const late = bars.filter(({ symbol, session }) => symbol !== "C" || session !== DAYS[15]);
  for (const i of [14, 15]) await lake.night(i, late);
  const rows = await lake.night(16);
  expect(of(rows, "B").at(-1).session).toBe("2025-05-22");
  expect(rows).toMatchObject(await lake.rows("narrow"));

  // June's windows begin in May, and May's in April.
  lake.setBars(upTo(bars, 16).map((bar) => (bar.session === "2025-03-05" ? { ...bar, volume: 9999.5 } : bar)));
  const { panel, narrow } = await lake.run({ dryRun: true });
  expect(panel.rebuild.partitions).toEqual(["month=2025-03", "month=2025-04"]);
  expect(narrow.rebuild.partitions).toContain("month=2025-05");
});

describe("a night judges actions and jumps by its own bars", { timeout: 120_000 }, () => {
  const panel = { features: { ret: { return: 1 }, mean: { sql: "avg(close) over (w rows 1 preceding)" } } };
  const flat = (symbol) =>
    SLOTS.map((slot) => ({ symbol, ...slot, open: 100, high: 100, low: 100, close: 100, volume: 1e4 }));
  const slipped = (bars, factor) => bars.map((bar) => (bar.session === DAYS[10] ? scaled(bar, factor) : bar));
  const seen = (rows, id, i = 10) => {
    const { ret, mean, known_then } = of(rows, id).find(({ session }) => session === DAYS[i]);
    return [ret === null ? null : Math.round(1e6 * ret) / 1e6 + 0, mean, known_then];
  };

  test("whichever of them and the latest are wrong", async () => {
    const splitting = (symbol) => split(flat(symbol), DAYS[10], 4);
    const paying = (symbol) => flat(symbol).map((bar) => (bar.session < DAYS[10] ? bar : scaled(bar, 0.4)));
    // For each, its bars on the first two nights and on the third, and then its return and mean on the first.
    const cases = {
      A: [slipped(splitting("A"), 4), splitting("A"), null, 100],
      B: [splitting("B"), slipped(splitting("B"), 4), 0, 25],
      C: [slipped(flat("C"), 0.5), flat("C"), null, 50],
      D: [flat("D"), slipped(flat("D"), 0.5), 0, 100],
      E: [flat("E"), paying("E"), null, 100],
      F: [paying("F"), flat("F"), 0, 70],
    };
    const [first, later] = [0, 1].map((i) => Object.values(cases).flatMap((own) => own[i]));
    const actions = ["A,split,4", "B,split,4", "E,dividend,60", "F,dividend,60"].map((line) =>
      line.replace(",", `,${DAYS[10]},`),
    );
    const lake = nightly(first, { actions, panel });
    await lake.night(10);
    const published = await lake.night(11);
    const rows = await lake.night(12, later);
    for (const [id, [, , ret, mean]] of Object.entries(cases)) {
      expect([id, ...seen(rows, id)]).toEqual([id, ret, mean, true]);
      for (const i of [10, 11]) expect([id, ...seen(rows, id, i)]).toEqual([id, ...seen(published, id, i)]);
    }
  });

  test("of intraday bars too, with a master and windows of earlier ranks", async () => {
    const slots = intradaySlots(DAYS[8], DAYS[11], 195);
    const level = (symbol) => slots.map((slot) => ({ ...flat(symbol)[0], ...slot }));
    const [bars, other] = [split(level("A"), DAYS[10], 4), level("B")];
    const lake = nightly([...slipped(bars, 4), ...other], {
      actions: [`A,${DAYS[10]},split,4`],
      securities: ["A,A,2020-01-01,", "B,B,2020-01-01,"],
      keys: { interval: "195m" },
      panel: { features: { ...panel.features, place: { rank: "ret" }, was: { sql: "lag(place) over w" } } },
    });
    const published = await lake.night(10);
    const rows = await lake.night(11, [...bars, ...other]);
    expect(seen(rows, "A")).toEqual([null, 100, true]);
    expect(upTo(rows, 10)).toEqual(published);
  });

  test("and by what a person accepted of them", async () => {
    const bars = split(flat("A"), DAYS[10], 4);
    const lake = nightly(slipped(bars, 4), { actions: [`A,${DAYS[10]},split,4`], panel });
    await lake.night(10);
    await cliOf(lake)("accept", "actions", DAYS[10], "--symbol", "A", "--reason", "It rose");
    expect(seen(await lake.night(11, bars), "A")).toEqual([3, 62.5, true]);
  });

  test("where the vendor applied a split a night late", async () => {
    const traded = split(flat("A"), DAYS[10], 4);
    const lake = nightly(traded, { actions: [`A,${DAYS[10]},split,4`], keys: { prices: "split-adjusted" }, panel });
    const published = seen(await lake.night(10), "A");
    expect(published).toEqual([null, 25, true]);
    const adjusted = flat("A").map((bar) => scaled(bar, 1 / 4));
    expect(seen(await lake.night(11, adjusted), "A")).toEqual(published);
  });

  test("where the verdict turns on the symbol's usual move", async () => {
    const bars = split(flat("A"), DAYS[10], 4);
    const lake = nightly(slipped(bars, 1.3), { actions: [`A,${DAYS[10]},split,4`], panel });
    await lake.night(10);
    const rows = await lake.night(11, bars);
    expect([seen(rows, "A"), seen(rows, "A", 11)]).toEqual([
      [null, 32.5, true],
      [0, 25, true],
    ]);
  });

  const slots = dailySlots("2025-02-03", "2025-06-10");
  const perShare = {
    fundamentals: ["A,2024-12-31,2025-02-03,eps,4,FY"],
    panel: { features: { eps: { fundamental: "eps", unit: "per-share" } } },
  };
  const figures = (rows, length) => rows.slice(-length).map(({ eps, known_then }) => [eps, known_then]);

  test("and is not known then where later moves stood in for a new listing's, and may have turned it", async () => {
    const traded = walk("A", dailySlots("2025-04-01", "2025-06-10"));
    const bars = split(traded, "2025-04-08", 4 / 1.15);
    const lake = nightly(bars, { actions: ["A,2025-04-08,split,4"], ...perShare });
    expect(figures(await lake.night(10), 1)).toEqual([[null, true]]);
    expect(figures(await lake.night(11), 2)).toEqual([
      [null, false],
      [null, true],
    ]);
  });

  test("but is where a vendor that adjusts applied a split months late", async () => {
    const traded = split(walk("A", slots), "2025-02-12", 4);
    const adjusted = walk("A", slots).map((bar) => scaled(bar, 1 / 4));
    const lake = nightly(traded, {
      actions: ["A,2025-02-12,split,4"],
      keys: { prices: "split-adjusted" },
      ...perShare,
    });
    expect(figures(await lake.night(10), 1)).toEqual([[null, true]]);
    expect(figures(await lake.night(11, adjusted), 2)).toEqual([
      [null, true],
      [1, true],
    ]);
  });
});

describe("a sql dataset", () => {
  const flat = SLOTS.map((slot) => ({ symbol: "A", ...slot, open: 100, high: 100, low: 100, close: 100, volume: 1e4 }));
  const signal = (value, from = "bars") => ({
    kind: "sql",
    query: `select symbol, session::timestamptz + interval 22 hours as closed, ${value} as x from ${from}`,
  });
  const panel = { features: { x: { asof: "signal", column: "x", time: "closed", tolerance: "3d" } } };

  /** Loads a close of 101, corrects it to 90 two nights on, and only then adds `others` and a panel that reads them. */
  async function afterNights(others, before = {}) {
    const lake = nightly(flat, { others: before, panel: {} });
    for (const i of [13, 14, 15]) await lake.night(i, corrected(flat, "A", 13, i < 15 ? 101 : 90));
    lake.setClock(nightOf(16) - 6 * 3_600_000);
    lake.add = async (more, keys = panel) => {
      Object.assign(before, more);
      lake.setPanel(keys);
      return (await lake.build()).slice(13).map(({ x, known_then }) => [x, known_then]);
    };
    return [await lake.add(others), lake];
  }
  const ALL = "sum(close) over (order by session rows 2 preceding)";

  test("runs today's query on each night's bars, across the turn of a month", async () => {
    const [rows, lake] = await afterNights({ signal: signal(ALL) });
    expect(rows).toEqual([301, 301, 290].map((x) => [x, true]));
    expect(await lake.add({ signal: signal(`-${ALL}`) })).toEqual([-301, -301, -290].map((x) => [x, true]));
  });

  test("does not claim a night on whose bars it fails", async () => {
    const [rows] = await afterNights({ signal: signal(`if(close = 101, error('odd'), ${ALL})`) });
    expect(rows).toEqual([false, false, true].map((isKnown) => [290, isKnown]));
  });

  test("does not claim the nights before derived bars were built, and nor does a join of those", async () => {
    const [rows, lake] = await afterNights({ gold: { kind: "golden", from: ["bars"] }, signal: signal(ALL, "gold") });
    expect(rows).toEqual(Array(3).fill([290, false]));
    const joined = await lake.add({}, { features: { x: { asof: "gold", column: "close", tolerance: "3d" } } });
    expect(joined).toEqual([90, 100, 100].map((x) => [x, false]));
  });

  test("has another panel's features as they were known, and does not claim its labels", async () => {
    const first = {
      kind: "research",
      from: "bars",
      features: { total: { sql: ALL } },
      labels: { fwd: { horizon: 1 } },
    };
    const [rows, lake] = await afterNights({ first, signal: signal("total", "first") });
    expect(rows).toEqual([301, 301, 290].map((x) => [x, true]));
    const outcome = signal("lag(fwd, 3) over (order by session)", "first");
    expect(await lake.add({ signal: outcome })).toEqual(Array(3).fill([0, false]));
  });

  test("keeps the nights of intraday bars, with a master and a universe of intervals", {
    timeout: 120_000,
  }, async () => {
    const slots = intradaySlots(DAYS[11], DAYS[15], 130);
    let bars = ["A", "B"].flatMap((symbol) => walk(symbol, slots));
    const signal = `select symbol, ts + interval 130 minutes as closed,
      sum(volume) over (partition by symbol order by ts rows 5 preceding) as x from bars`;
    const even = `select symbol, session + 1 as valid_from, session + 3 as valid_to from bars
      group by symbol, session having sum(volume) % 2 = 0`;
    const lake = nightly(bars, {
      keys: { interval: "130m" },
      securities: ["1,A,2020-01-01,", "2,B,2020-01-01,"],
      others: { signal: { kind: "sql", query: signal }, even: { kind: "sql", query: even } },
      panel: { universe: "even", features: { ...panel.features, past: { sql: "lag(x, 4) over w" } } },
    });
    const published = [];
    for (const i of [13, 14, 15]) {
      bars = bars.map((bar) => (bar.session === DAYS[i - 1] ? { ...bar, volume: bar.volume + 1 } : bar));
      published.push(...(await lake.night(i, bars)).filter(({ session }) => session === DAYS[i]));
    }
    expect(published).toHaveLength(18);
    const inOrder = (rows) => rows.sort((a, b) => (a.ts_event + a.symbol).localeCompare(b.ts_event + b.symbol));
    expect(inOrder((await lake.rows("panel")).filter((row) => row.known_then))).toEqual(inOrder(published));
  });

  test("keeps a night from a corrected value of a series", async () => {
    const macro = { kind: "series", source: { type: "files", path: "macro.csv" } };
    const signal = { kind: "sql", query: "select available_at as closed, value * 2 as x from macro" };
    const lake = nightly(flat, { others: { macro, signal }, panel });
    for (const [i, value] of [
      [10, 5],
      [11, 6],
    ]) {
      lake.write("macro.csv", `period,available_at,field,value\n2025-04-01,${DAYS[10]}T12:30Z,CPI,${value}\n`);
      await lake.night(i);
    }
    expect((await lake.rows("panel")).slice(10).map(({ x }) => x)).toEqual([10, 12]);
  });
});

describe("what applies to all rows", () => {
  const flat = (symbol) =>
    SLOTS.map((slot) => ({ symbol, ...slot, open: 100, high: 100, low: 100, close: 100, volume: 1e4 }));
  const panel = { features: { level: { sql: "close" } } };
  const levels = (rows, id = "A") =>
    of(rows, id)
      .slice(FIRST_NIGHT)
      .map(({ level }) => level);
  const deciding = (lake, command, i) => {
    const about = { span: { from: parseDay(DAYS[i]), to: parseDay(DAYS[i]) } };
    return lake.withLake(({ ports }) => decide(ports, "bars", { command, about, reason: "a test", by: "ops" }));
  };

  test("a change of settings, even to the values that were since corrected", async () => {
    const lake = nightly(flat("A"), { panel });
    await lake.night(10, corrected(flat("A"), "A", 10, 101));
    expect(levels(await lake.night(11, corrected(flat("A"), "A", 10, 82)))).toEqual([101, 100]);
    const text = fs.readFileSync(lake.file, "utf8");
    lake.configure(text.replace("prices: raw", "prices: raw\n    priceScale: 2"));
    lake.setClock(nightOf(12) - 10 * 3_600_000);
    await lake.run({ confirm: true });
    expect(levels(await lake.rows("panel"))).toEqual([202, 200]);
  });

  test("a late split that lets in a bar, but not the next session's word for it", async () => {
    const bars = ["A", "B"].flatMap((symbol) => split(flat(symbol), DAYS[11], 50));
    const lake = nightly(bars, { actions: [`Z,${DAYS[1]},dividend,1`], keys: { actions: "actions" }, panel });
    for (const i of [10, 11]) await lake.night(i, [...bars, ...flat("C")]);
    lake.set("actions", [`Z,${DAYS[1]},dividend,1`, `A,${DAYS[11]},split,50`]);
    const rows = await lake.night(12, [...bars, ...flat("C")]);
    expect([levels(rows), levels(rows, "B")]).toEqual([
      [100, 2, 2],
      [100, null, 2],
    ]);
  });

  test("decisions, a late action and a symbol that is added with its history", async () => {
    const bars = corrected(flat("A"), "A", 11, 5000);
    const lake = nightly(bars, {
      actions: [`Z,${DAYS[1]},dividend,1`],
      panel: { features: { ...panel.features, ret: { return: 1 } } },
    });
    for (const i of [10, 11, 12]) await lake.night(i, [...bars, ...flat("B")]);
    lake.setClock(nightOf(13) - 6 * 3_600_000);
    await deciding(lake, "accept", 11);
    await deciding(lake, "retract", 10);
    lake.set("actions", [`Z,${DAYS[1]},dividend,1`, `B,${DAYS[12]},dividend,0.5`]);
    const rows = await lake.night(13, [...bars, ...flat("B"), ...flat("NEW")]);
    expect(levels(rows)).toEqual([null, 5000, 100, 100]);
    expect(of(rows, "B")[12].ret).toBeCloseTo(100 / 99.5 - 1, 12);
    expect(levels(rows, "NEW")).toEqual([100, 100, 100, 100]);
  });
});
