/** Ordinary mistakes that would bias a panel. */

import { describe, expect, test } from "vitest";
import { loadConfig } from "../../../shared/config/load.ts";
import { cliOf } from "../../support/cli.ts";
import { dailySlots, expectColumn, intradaySlots, market, of, scaled, split, walk } from "./market.ts";

const SLOTS = dailySlots("2025-05-01", "2025-07-31");
const closing = (symbol, closes, from = 0) =>
  closes.map((close, i) => ({ symbol, ...SLOTS[from + i], open: close, high: close, low: close, close, volume: 1e4 }));
const column = (rows, id, name) => of(rows, id).map((row) => row[name]);
const near = (values) => values.map((value) => (value === null ? null : expect.closeTo(value, 12)));
const told = async (lake) => (await lake.run()).panel.problems.map(({ severity, rule }) => `${severity} ${rule}`);
const FLAT = closing("LIVE", Array(20).fill(50));
const FIVE = { labels: { fwd: { horizon: 5 } } };

describe("a label that runs into a delisting", () => {
  const dead = closing("DEAD", [100, 60, 30, 10]);

  test("exits at the last price, and the run gives the share that is missing", async () => {
    const lake = market({
      bars: [...FLAT, ...dead],
      universe: ["LIVE,2020-01-01,", "DEAD,2020-01-01,2025-05-06"],
      panel: FIVE,
    });
    expect(column(await lake.build(), "DEAD", "fwd").slice(0, 4)).toEqual(near([10 / 60 - 1, 10 / 30 - 1, 0, null]));
    // 14 labels of LIVE have closed, and 4 of DEAD.
    expect((await lake.run()).panel.missingLabels).toEqual({ fwd: 1 / 18 });
  });

  test.each([
    ["with the market", FLAT, "2025-05-07", 4],
    ["alone", [], "2025-05-07", 4],
    ["for nothing", FLAT, "2025-05-06", 0],
    ["months later", closing("LIVE", Array(60).fill(50)), "2025-07-15", 4],
  ])("exits at what the holder got: %s", async (_, others, date, value) => {
    const rows = await market({
      bars: [...others, ...dead],
      actions: [`DEAD,${date},delisting,${value}`],
      panel: FIVE,
    }).build();
    expect(column(rows, "DEAD", "fwd").slice(0, 3)).toEqual(near([60, 30, 10].map((open) => value / open - 1)));
  });

  test.each([
    [["DEAD,2025-05-08,dividend,2", "DEAD,2025-05-09,delisting,7"], 9],
    [["DEAD,2025-05-08,split,0.1", "DEAD,2025-05-09,delisting,25"], 2.5],
    [[`DEAD,${dead.at(-1).session},delisting,7`], 7],
  ])("takes in %j", async (actions, proceeds) => {
    const rows = await market({ bars: [...FLAT, ...dead], actions, panel: FIVE }).build();
    expect(of(rows, "DEAD")[0].fwd).toBeCloseTo(proceeds / 60 - 1, 12);
  });

  test("is null while the last bar is held, until a delisting confirms it", async () => {
    const bars = [...FLAT, ...closing("DEAD", [100, 100, 100, 100, 4])];
    const lake = market({
      bars,
      actions: ["LIVE,2025-05-20,dividend,0.01"],
      keys: { actions: "actions" },
      panel: FIVE,
    });
    expect((await lake.run()).bars.problems).toMatchObject([{ rule: "price-spike", symbol: "DEAD" }]);
    expect(column(await lake.rows("panel"), "DEAD", "fwd").filter((value) => value !== null)).toEqual([]);
    lake.set("actions", ["LIVE,2025-05-20,dividend,0.01", "DEAD,2025-05-08,delisting,4"]);
    expect(column(await lake.build(), "DEAD", "fwd")[0]).toBeCloseTo(-0.96, 12);
  });

  test("is not taken across a long silence", async () => {
    const reused = [...closing("X", [10, 10, 9]), ...closing("X", Array(15).fill(80), 45)];
    const features = {
      ret: { return: 46 },
      before: { sql: "last_value(close ignore nulls) over (w rows between 50 preceding and 1 preceding)" },
    };
    const lake = market({
      bars: [...closing("LIVE", Array(60).fill(50)), ...reused],
      universe: ["LIVE", "X"].map((symbol) => `${symbol},2020-01-01,`),
      panel: { features, labels: { ...FIVE.labels, far: { horizon: 48 } } },
    });
    const rows = await lake.build();
    expect(of(rows, "X")[0].far).toBeCloseTo(-0.1, 12);
    expect(of(rows, "X").slice(45, 47)).toMatchObject([{ before: null }, { before: 80, ret: null }]);
  });
});

describe("a label whose exit falls in a halt", () => {
  const LIVE = closing("LIVE", Array(60).fill(50));
  const halted = (resumes, symbol = "H", price = 14) => [
    ...closing("H", [20, 20, 20, 20]),
    ...closing(symbol, Array(60 - resumes).fill(price), resumes),
  ];
  const exits = (rows, id, name = "fwd") =>
    of(rows, id)
      .slice(0, 4)
      .map((row) => [row[name], Date.parse(row[`${name}_end`])]);
  const opens = (i) => Date.parse(SLOTS[i].ts);
  const TWO = { labels: { fwd: { horizon: 2 } } };
  // The first row exits before the halt, and the last cannot enter.
  const expected = (resumes, loss = -0.3) => [
    [0, opens(3)],
    [expect.closeTo(loss, 12), opens(resumes)],
    [expect.closeTo(loss, 12), opens(resumes)],
    [null, opens(6)],
  ];

  test.each([5, 6, 14, 16, 17, 18, 23])("exits at the first open after it, in session %i", async (resumes) => {
    expect(exits(await market({ bars: [...LIVE, ...halted(resumes)], panel: TWO }).build(), "H")).toEqual(
      expected(resumes),
    );
  });

  test.each([
    [8, "raw"],
    [55, "raw"],
    [55, "split-adjusted"],
  ])("follows a split, a dividend and a new ticker to session %i of %s bars", async (resumes, prices) => {
    const bars = halted(resumes, "NEW", 9).map((bar) =>
      prices !== "raw" && bar.symbol === "H" ? scaled(bar, 1 / 2) : bar,
    );
    const rows = await market({
      bars: [...LIVE, ...bars],
      keys: { prices },
      securities: ["1,LIVE,2020-01-01,", `2,H,2020-01-01,${SLOTS[6].session}`, `2,NEW,${SLOTS[7].session},`],
      actions: [`H,${SLOTS[5].session},split,2`, `H,${SLOTS[6].session},dividend,0.5`],
      panel: TWO,
    }).build();
    expect(exits(rows, "2")).toEqual(expected(resumes, 18 / 20 / (1 - 0.5 / 10) - 1));
  });

  test("takes the place of the last close once trading resumes, months later", async () => {
    const securities = ["1,LIVE,2020-01-01,", "2,H,2020-01-01,"];
    const lake = market({ bars: [...LIVE, ...halted(60)], securities, panel: TWO });
    expect(of(await lake.build(), "2")[1].fwd).toBe(0);
    lake.setBars([...LIVE, ...halted(55)]);
    expect(exits(await lake.build(), "2")).toEqual(expected(55));
  });

  test("prolongs the labels that are measured against it, so that no fold trains on its outcome", async () => {
    const labels = { fwd: { horizon: 2 }, over: { horizon: 2, excess: true } };
    const rows = await market({ bars: [...LIVE, ...halted(9)], panel: { labels } }).build();
    expect(exits(rows, "LIVE")[1]).toEqual([0, opens(4)]);
    expect(exits(rows, "LIVE", "over").slice(0, 2)).toEqual([
      [0, opens(3)],
      [expect.closeTo(0.15, 12), opens(9)],
    ]);
  });

  test("of intraday bars exits at the next bar, or at the last close once the market has gone on", async () => {
    const slots = intradaySlots("2025-05-05", "2025-05-12", 30);
    const at = (symbol, prices) =>
      prices.flatMap((close, i) => (close ? { ...closing(symbol, [close])[0], ...slots[i] } : []));
    const later = Array(slots.length - 65).fill(17);
    const bars = [
      ...at("LIVE", Array(slots.length).fill(50)),
      ...at("SOON", [20, 20, 20, 0, 0, 0, ...Array(slots.length - 6).fill(19)]),
      ...at("LATE", [20, 20, 20, ...Array(62).fill(0), ...later]),
      ...at("NEVER", [20, 20, 20, 18]),
    ];
    const keys = { interval: "30m", rules: { "missing-bars": "off" } };
    const rows = await market({ bars, keys, panel: TWO }).build();
    expect(["SOON", "LATE", "NEVER"].map((id) => exits(rows, id)[0])).toEqual(
      [
        [-0.05, 6],
        [-0.15, 77],
        [-0.1, 4],
      ].map(([loss, step]) => [expect.closeTo(loss, 12), Date.parse(slots[step].ts)]),
    );
  });

  const filler = (from, to) => closing("H", Array(to - from).fill(20), from).map((bar) => ({ ...bar, volume: 0 }));

  test.each([5, 14, 23, 55])("passes over flat bars with no volume, up to session %i", async (resumes) => {
    const rows = await market({
      bars: [...LIVE, ...halted(resumes).toSpliced(4, 0, ...filler(4, resumes))],
      panel: TWO,
    }).build();
    expect(exits(rows, "H")).toEqual(expected(resumes));
    expect(column(rows, "H", "fwd").slice(3, resumes)).toEqual([...Array(resumes - 4).fill(null), 0]);
  });

  test("exits at the delisting that ends such bars", async () => {
    const actions = [`H,${SLOTS[30].session},delisting,5`];
    const rows = await market({ bars: [...LIVE, ...halted(60), ...filler(4, 30)], actions, panel: TWO }).build();
    expect(exits(rows, "H")).toEqual(expected(30, -0.75));
  });

  test("is not made of an index's bars, nor of those that move with no volume", async () => {
    const closes = [20, 20, 20, 20, 21, 22, 23];
    const bars = [
      ...closing("INDEX", closes).map((bar) => ({ ...bar, volume: 0 })),
      ...closing("MOVES", closes).map((bar, i) => ({ ...bar, volume: i < 4 ? 100 : 0 })),
    ];
    const rows = await market({ bars, panel: TWO }).build();
    for (const id of ["INDEX", "MOVES"]) expectColumn(of(rows, id), "fwd", (i) => closes[i + 3] / closes[i + 1] - 1);
  });

  test("passes over intraday bars with no volume", async () => {
    const slots = intradaySlots("2025-05-05", "2025-05-06", 30);
    const bars = slots.map((slot, i) => ({
      ...closing("H", [i < 15 ? 20 : 19])[0],
      ...slot,
      volume: i > 2 && i < 15 ? 0 : 100,
    }));
    const rows = await market({ bars, keys: { interval: "30m" }, panel: TWO }).build();
    expect(exits(rows, "H")[0]).toEqual([expect.closeTo(-0.05, 12), Date.parse(slots[15].ts)]);
    expect(column(rows, "H", "fwd").slice(1, 14)).toEqual([...Array(12).fill(null), 0]);
  });

  test("is null if the bar at its exit was refused", async () => {
    const lake = market({ bars: [...LIVE, ...closing("H", Array(60).fill(20).with(4, 2000))], panel: TWO });
    await lake.run();
    expect(of(await lake.rows("panel"), "H")[1].fwd).toBe(null);
  });
});

describe("a universe", () => {
  const bars = ["A", "B", "C"].flatMap((symbol) => walk(symbol, SLOTS));
  const all = ["A", "B", "C"].map((symbol) => `${symbol},2020-01-01,`);

  test.each([
    [
      "most members have no bars",
      ["A", "X", "Y", "Z"].map((symbol) => `${symbol},2020-01-01,`),
      ["error members-without-bars"],
    ],
    ["a dead member has none", [...all, "X,2020-01-01,2025-06-02"], ["error members-without-bars"]],
    ["one living member has none", [...all, "X,2020-01-01,"], ["warning members-without-bars"]],
    ["a member died before the bars start", [...all, "X,2020-01-01,2024-06-03"], []],
  ])("in which %s", async (_, universe, expected) => {
    expect(await told(market({ bars, universe, panel: {} }))).toEqual(expected);
  });

  test("asks if it lists a ticker that nobody held, unless that is allowed", async () => {
    const renamed = bars.map((bar) =>
      bar.symbol === "C" && bar.session < "2025-07-01" ? { ...bar, symbol: "OLD" } : bar,
    );
    const securities = ["1,A,2020-01-01,", "2,B,2020-01-01,", "3,OLD,2020-01-01,2025-06-30", "3,C,2025-07-01,"];
    const lake = market({ bars: renamed, securities, universe: all, panel: {} });
    expect(await told(lake)).toEqual(["error members-without-bars"]);
    lake.setPanel({ missingMembers: 0.25 });
    expect(await told(lake)).toEqual([]);
    const universe = [...all.slice(0, 2), "OLD,2020-01-01,"];
    expect(await told(market({ bars: renamed, securities, universe, panel: {} }))).toEqual(["error renamed-member"]);
  });

  const computed = (query) => market({ bars, others: { top: { kind: "sql", query } }, panel: { universe: "top" } });

  test("may be computed by sql", async () => {
    const rows = await computed(
      "select symbol, session from bars qualify rank() over (partition by session order by volume desc) = 1",
    ).build();
    const busiest = SLOTS.map(
      ({ session }) => bars.filter((bar) => bar.session === session).sort((a, b) => b.volume - a.volume)[0].symbol,
    );
    expect(column(rows, "A", "in_universe")).toEqual(busiest.map((symbol) => symbol === "A"));
  });

  test.each([
    "select symbol, session from bars qualify lead(close) over (partition by symbol order by ts) > close",
    "select symbol, min(session) as valid_from from bars group by 1 having count(*) > 30",
  ])("is refused if it looks ahead: %s", async (query) => {
    expect(await told(computed(query))).toContain("error look-ahead");
  });
});

describe("a split", () => {
  const smooth = walk("A", SLOTS);
  const traded = split(smooth, "2025-06-09", 4);
  const actions = ["A,2025-06-09,split,4"];

  test("that the bars name is crossed, and one that nothing names is reported", async () => {
    const panel = { features: { ret: { return: 1 } }, actions: undefined };
    const rows = await market({ bars: traded, actions, keys: { actions: "actions" }, panel }).build();
    expectColumn(rows, "ret", (i) => smooth[i].close / smooth[i - 1]?.close - 1);
    expect(await told(market({ bars: traded, panel }))).toEqual(["warning jump-without-split"]);
  });

  test("that nothing names is crossed by no return, window, figure or label, until a person accepts the jump", async () => {
    const features = {
      ret: { return: 1 },
      before: { sql: "lag(close) over w" },
      eps: { fundamental: "eps", unit: "per-share" },
    };
    const fundamentals = ["A,2025-03-31,2025-04-30,eps,8,Q1"];
    const lake = market({
      bars: traded,
      fundamentals,
      actions: ["B,2025-06-09,split,4"],
      panel: { features, labels: { fwd: { horizon: 2 } } },
    });
    const at = SLOTS.findIndex(({ session }) => session === "2025-06-09");
    const rows = await lake.build();
    expectColumn(rows, "ret", (i) => (i === at ? null : smooth[i].close / smooth[i - 1]?.close - 1));
    expectColumn(rows, "before", (i) => (i === at ? null : traded[i - 1]?.close));
    expectColumn(rows, "eps", (i) => (i < at ? 8 : null));
    expectColumn(rows, "fwd", (i) =>
      i + 1 < at && at <= i + 3 ? null : smooth[i + 3]?.open / smooth[i + 1]?.open - 1,
    );
    await cliOf(lake)("accept", "panel", "2025-06-09", "--symbol", "A", "--reason", "It fell");
    expectColumn(await lake.build(), "ret", (i) => traded[i].close / traded[i - 1]?.close - 1);
  });

  test.each(["raw", "adjusted"])("is told from a crash of %s prices by its ratio and its volume", async (prices) => {
    // Closes, and the last bar's volume as a multiple of those before.
    const splits = { TWO: [[100, 100, 50], 2], REVERSE: [[1, 1, 9], 0.15] };
    const crashes = {
      QUIET: [[100, 100, 50], 1],
      PANIC: [[100, 100, 50], 8],
      ODD: [[100, 100, 44], 2.3],
      GOES_ON: [[100, 60, 30], 2],
      COLLAPSE: [[100, 100, 4], 25],
      WILD: [[120, 100, 50], 2],
    };
    const bars = Object.entries({ ...splits, ...crashes }).flatMap(([symbol, [closes, busier]]) =>
      closing(symbol, closes).map((bar, i) => ({ ...bar, volume: i === 2 ? 1e4 * busier : 1e4 })),
    );
    const keys = { prices, rules: { "price-spike": "off" } };
    const rows = await market({ bars, keys, panel: { features: { ret: { return: 1 } } } }).build();
    for (const id of Object.keys(splits)) expect(of(rows, id)[2].ret, id).toBe(null);
    for (const [id, [closes]] of Object.entries(crashes))
      expect(of(rows, id)[2].ret, id).toBeCloseTo(closes[2] / closes[1] - 1, 12);
  });

  test("that the bars name is crossed although the panel names other actions", async () => {
    const payments = { kind: "actions", prices: "raw", source: { type: "files", path: "payments.csv" } };
    const panel = { features: { ret: { return: 1 } }, actions: "payments" };
    const lake = market({ bars: traded, actions, keys: { actions: "actions" }, others: { payments }, panel });
    lake.write("payments.csv", "symbol,ex_date,type,value\nOTHER,2025-06-02,dividend,1\n");
    expectColumn(await lake.build(), "ret", (i) => smooth[i].close / smooth[i - 1]?.close - 1);
  });

  test.each([
    ["raw", traded],
    ["split-adjusted", smooth.map((bar) => scaled(bar, 1 / 4))],
  ])("of %s bars leaves windows in the row's own shares, through helpers and ranks", async (prices, bars) => {
    const features = {
      level: { sql: "close" },
      move: { sql: "close / lag(close, 5) over w" },
      _above: { sql: "close - 1" },
      before: { sql: "lag(_above, 2) over w" },
      busy: { sql: "max(ln(volume + 1)) over (w rows 3 preceding)" },
      peak: { sql: "max(close) over w" },
      _place: { rank: "level" },
      placed: { sql: "lag(_place) over w" },
    };
    const rows = of(
      await market({
        bars: [...bars, ...closing("B", Array(SLOTS.length).fill(45))],
        actions,
        keys: { prices },
        panel: { features },
      }).build(),
      "A",
    );
    const shares = (i) => (SLOTS[i].session < "2025-06-09" ? 1 : 4);
    expect(Object.keys(rows[0])).not.toContain("_above");
    expectColumn(rows, "level", (i) => traded[i].close);
    expectColumn(rows, "move", (i) => smooth[i].close / smooth[i - 5]?.close);
    expectColumn(rows, "before", (i) => smooth[i - 2]?.close / shares(i) - 1);
    expectColumn(rows, "busy", (i) =>
      Math.log(Math.max(...smooth.slice(Math.max(0, i - 3), i + 1).map(({ volume }) => volume)) * shares(i) + 1),
    );
    expectColumn(rows, "peak", (i) => Math.max(...smooth.slice(0, i + 1).map(({ close }) => close)) / shares(i));
    expectColumn(rows, "placed", (i) => (i === 0 ? null : traded[i - 1].close > 45 ? 1 : 0.5));
  });

  test("carries figures per share, and counts of shares, with it", async () => {
    const fundamentals = [
      "A,2025-03-31,2025-04-30,eps,8,Q1",
      "A,2025-03-31,2025-04-30,count,100,Q1",
      "A,2025-06-30,2025-07-20,eps,3,Q2",
    ];
    const features = {
      eps: { fundamental: "eps", unit: "per-share" },
      shares: { fundamental: "count", unit: "shares" },
      growth: { sql: "eps / lag(eps) over w" },
    };
    const rows = await market({ bars: traded, actions, fundamentals, panel: { features } }).build();
    expectColumn(rows, "eps", (i) => (SLOTS[i].session < "2025-06-09" ? 8 : SLOTS[i].session < "2025-07-21" ? 2 : 3));
    expectColumn(rows, "shares", (i) => (SLOTS[i].session < "2025-06-09" ? 100 : 400));
    expectColumn(rows, "growth", (i) => (i === 0 ? null : SLOTS[i].session === "2025-07-21" ? 1.5 : 1));
  });

  test("is followed in a price that comes through sql, and refused in a window over a named symbol", async () => {
    const others = { copy: { kind: "sql", query: "select symbol, ts + interval 7 hours as closed, close from bars" } };
    const move = { sql: "_x / lag(_x) over w" };
    const lake = market({
      bars: traded,
      actions,
      others,
      panel: { features: { _x: { asof: "copy", column: "close", time: "closed", tolerance: "5d" }, move } },
    });
    expectColumn(await lake.build(), "move", (i) => smooth[i].close / smooth[i - 1]?.close);
    lake.setPanel({ features: { _x: { asof: "bars", column: "close", symbol: "A", tolerance: "5d" }, move } });
    expect(await told(lake)).toEqual(["error window-across-split"]);
  });

  test("puts a price or volume from before it into the shares of the row that takes it", async () => {
    const earlier = (column) => ({ asof: "bars", column, lag: "1h", tolerance: "9d" });
    const features = { last: earlier("close"), size: earlier("volume"), older: { sql: "lag(last) over w" } };
    const rows = await market({ bars: traded, actions, panel: { features } }).build();
    const shares = (i) => (SLOTS[i].session < "2025-06-09" ? 1 : 4);
    expectColumn(rows, "last", (i) => smooth[i - 1]?.close / shares(i));
    expectColumn(rows, "size", (i) => smooth[i - 1]?.volume * shares(i));
    expectColumn(rows, "older", (i) => smooth[i - 2]?.close / shares(i));
  });

  test("asks for the unit of a price that sql gives under another name, but not of a ratio", async () => {
    const query = `select symbol, ts + interval 7 hours as closed, (high + low) / 2 as mid, volume + 0 as lots, high / low as wide from bars`;
    const windowed = (column, unit) => ({
      features: {
        _x: { asof: "own", column, unit, time: "closed", tolerance: "5d" },
        move: { sql: "_x / lag(_x) over w" },
      },
    });
    const lake = market({ bars: traded, actions, others: { own: { kind: "sql", query } }, panel: windowed("wide") });
    await lake.build();
    for (const [column, unit, value] of [
      ["mid", "per-share", (bar) => bar?.high + bar?.low],
      ["lots", "shares", (bar) => bar?.volume],
    ]) {
      lake.setPanel(windowed(column));
      expect((await lake.run()).panel.problems).toMatchObject([
        { rule: "window-across-split", remedy: expect.stringContaining(`unit: ${unit}`) },
      ]);
      lake.setPanel(windowed(column, unit));
      expectColumn(await lake.build(), "move", (i) => value(smooth[i]) / value(smooth[i - 1]));
    }
  });

  test("under a ticker without its exchange's suffix asks", async () => {
    const bars = traded.map((bar) => ({ ...bar, symbol: "A.L" }));
    expect(await told(market({ bars, actions, panel: {} }))).toContain("error misspelt-action");
  });

  test("may not be foreseen by a query, though that shows on one day alone", async () => {
    const query = `select symbol, ts + interval 7 hours as closed,
      exists (from actions where ex_date - session between 1 and 3) as soon from bars`;
    const features = { soon: { asof: "news", column: "soon", time: "closed", tolerance: "5d" } };
    const others = { news: { kind: "sql", query } };
    expect(await told(market({ bars: traded, actions, others, panel: { features } }))).toEqual(["error look-ahead"]);
    others.news.query = query.replace("ex_date - session", "session - ex_date");
    expect(await told(market({ bars: traded, actions, others, panel: { features } }))).toEqual([]);
  });

  test("may not reach a feature through adjusted prices", async () => {
    const others = {
      adj: { kind: "adjusted", from: "bars", actions: "actions" },
      factors: { kind: "sql", query: "select symbol, session, price_factor from adj" },
    };
    const features = { f: { asof: "factors", column: "price_factor", time: "session", tolerance: "5d" } };
    const { file } = market({ bars: traded, actions, others, panel: { features } });
    expect(() => loadConfig(file)).toThrow(/made from adj, whose adjusted prices show later actions/);
  });
});

describe("an as-of join", () => {
  const bars = walk("A", SLOTS.slice(0, 10));
  const ofSql = (query, rest = {}) =>
    market({
      bars,
      others: { given: { kind: "sql", query } },
      panel: { features: { x: { asof: "given", column: "x", time: "at", tolerance: "100d" } } },
      ...rest,
    });

  test("finds the security of a value from before the first bar's month", async () => {
    const rows = await ofSql(`select 'A' as symbol, date '2025-03-20' as "at", 7 as x`, {
      securities: ["1,A,2020-01-01,"],
    }).build();
    expect(column(rows, "1", "x")).toEqual(Array(10).fill(7));
  });

  test("hands nothing across a silence to what may be another company", async () => {
    const rows = await ofSql(`select 'A' as symbol, date '2025-04-30' as "at", 7 as x`, {
      bars: [...closing("LIVE", Array(40).fill(50)), ...closing("A", [10, 10]), ...closing("A", [70, 70], 38)],
    }).build();
    expect([of(rows, "A")[1].x, of(rows, "A").at(-2).x]).toEqual([7, null]);
  });

  test("takes the newest period of those that share a time, or asks", async () => {
    const three = `from (values (date '2025-04-30', date '2025-01-01', 9), (date '2025-04-30', date '2025-03-01', 2), (date '2025-04-30', date '2025-02-01', 8)) v("at", period, x)`;
    expect((await ofSql(`select x, "at", period ${three}`).build())[0].x).toBe(2);
    expect(await told(ofSql(`select x, "at" ${three}`))).toEqual(["error ambiguous-asof"]);
  });

  test("of a series takes the newest period as it then stood, and a signal by its symbol", async () => {
    const macro = { kind: "series", source: { type: "files", path: "macro.csv" } };
    const features = {
      cpi: { asof: "macro", field: "CPI", tolerance: "7d" },
      score: { asof: "macro", field: "score", tolerance: "30d" },
    };
    const lake = market({ bars: [...bars, ...walk("B", SLOTS.slice(0, 10))], others: { macro }, panel: { features } });
    const lines = [
      ",2025-02-01,2025-05-02T12:30Z,CPI,9",
      ",2025-03-01,2025-05-02T12:30Z,CPI,2",
      ",2025-03-01,2025-05-06T12:30Z,CPI,3",
      ",2025-02-01,2025-05-08T12:30Z,CPI,8",
      "B,2025-04-30,2025-05-01T12:30Z,score,5",
    ];
    lake.write("macro.csv", `symbol,period,available_at,field,value\n${lines.join("\n")}\n`);
    const rows = await lake.build();
    expect(column(rows, "A", "cpi")).toEqual([null, 2, 2, 3, 3, 3, 3, 3, null, null]);
    expect([of(rows, "A")[0].score, of(rows, "B")[0].score]).toEqual([null, 5]);
    lake.setPanel({ features: { any: { asof: "macro", tolerance: "7d" } } });
    expect(await told(lake)).toEqual(["error ambiguous-asof"]);
  });

  test("gives a company none of the filings from before it held its ticker", async () => {
    const panel = { features: { eps: { fundamental: "eps" } } };
    const rows = await market({
      bars,
      securities: ["1,A,2025-05-01,"],
      fundamentals: ["A,2024-12-31,2025-02-03,eps,5,FY"],
      panel,
    }).build();
    expect(column(rows, "1", "eps")).toEqual(Array(10).fill(null));
  });
});

test("a figure filed after a split within a filled halt is not split again", async () => {
  const slots = dailySlots("2025-06-02", "2025-06-11");
  const bars = slots.map((slot, i) => {
    const [price, volume] = i < 3 ? [100, 1000] : i < 7 ? [100, 0] : [50, 2000];
    return { symbol: "A", ...slot, open: price, high: price, low: price, close: price, volume };
  });
  const lake = market({
    bars,
    actions: ["A,2025-06-05,split,2"],
    fundamentals: ["A,2024-12-31,2025-03-03,eps,10,FY", "A,2025-03-31,2025-06-06,eps,5,FY"],
    panel: { features: { _eps: { fundamental: "eps", unit: "per-share" }, multiple: { sql: "close / _eps" } } },
  });
  expect((await lake.build()).map(({ multiple }) => multiple)).toEqual(Array(8).fill(10));
});
