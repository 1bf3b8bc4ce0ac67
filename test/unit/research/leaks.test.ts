import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { partitionLog } from "../../../shared/dataset/logs.ts";
import { cliOf } from "../../support/cli.ts";
import { dailySlots, expectColumn, intradaySlots, last, market, mean, of, split, walk } from "./market.ts";

const SLOTS = dailySlots("2025-03-03", "2025-07-18");
const BARS = ["A", "B", "C"].flatMap((symbol) => walk(symbol, SLOTS));
const sqlFeatures = (all) => Object.fromEntries(Object.entries(all).map(([name, sql]) => [name, { sql }]));

const LEAKS = {
  next: "lead(close) over (partition by symbol order by ts)",
  far: "lead(close, 60) over w",
  negative: "lag(close, -1) over w",
  reversed: "lag(close) over (partition by symbol order by ts desc)",
  centred: "avg(close) over (w rows between 2 preceding and 2 following)",
  whole: "close / avg(close) over ()",
  zscore: "(close - avg(close) over (partition by security_id)) / stddev(close) over (partition by symbol)",
  monthly: "max(high) over (partition by symbol, month(session)) + sum(volume) over (partition by month(session))",
  survivor: "count(*) over (partition by symbol)",
  market: "avg(next / close - 1) over peers",
};

const HONEST = {
  spread: "(high - low) / close",
  mean: "avg(close) over (w rows 9 preceding)",
  spelt: "avg(close) over (partition by symbol order by session rows between 9 preceding and current row)",
  smooth: "stddev(mean) over (w rows 24 preceding)",
  expanding: "avg(close) over w",
  week: "sum(close) over (w range between interval 7 days preceding and current row)",
  relative: "close / avg(close) over peers",
  tie: "row_number() over (partition by session order by in_universe)",
  slope: "corr(close, volume) over (w rows 4 preceding)",
  up: "close > lag(close, 30) over w",
  top: "arg_max(close, in_universe) over (w rows 9 preceding) + first_value(close) over peers",
  market: "avg(close) over (order by session range between 3 preceding and current row)",
  weekday: "dayname(session)",
  nothing: "close / 0",
};

describe("the truncation test", () => {
  it("names every leak and no honest feature, publishes nothing, and lets go once they are gone", async () => {
    const honest = { ret: { return: 1 }, spread: { sql: HONEST.spread } };
    const lake = market({ bars: BARS, panel: { features: { ...honest, ...sqlFeatures(LEAKS) } } });
    const run = await cliOf(lake)("run", "--json");
    expect(run.status).toBe(1);
    const named = run.json().datasets.panel.problems.map(({ rule, message }) => `${rule} ${message.split(" ")[0]}`);
    expect(named.sort()).toEqual(
      Object.keys(LEAKS)
        .map((name) => `look-ahead ${name}`)
        .sort(),
    );
    expect(lake.files("lago/panel")).toEqual([]);

    lake.setPanel({ features: honest });
    await lake.build();
    const before = lake.bytes("lago/panel");
    lake.setPanel({ features: sqlFeatures({ next: LEAKS.next }) });
    expect((await lake.run()).panel.attention).toBe(true);
    expect(lake.bytes("lago/panel")).toEqual(before);
  });

  it("catches the rest of the session in an intraday panel", async () => {
    const features = sqlFeatures({
      rest: "avg(close) over (partition by symbol, session)",
      peers: "sum(volume) over (partition by symbol order by session)",
      vwap: "sum(close * volume) over (partition by symbol, session order by ts)",
    });
    const bars = walk("A", intradaySlots("2025-06-02", "2025-06-02", 30));
    const { panel } = await market({ bars, keys: { interval: "30m" }, panel: { features } }).run();
    expect(panel.problems.map(({ message }) => message.split(" ")[0]).sort()).toEqual(["peers", "rest"]);
  });

  it("catches leaks that show on one day only, and passes windows that could look ahead and do not", async () => {
    const gap = SLOTS[41].session;
    const leaks = {
      backward: "first_value(close ignore nulls) over (w rows between current row and unbounded following)",
      interpolated: "fill(close) over w",
      imputed: "coalesce(close, avg(close) over (partition by symbol))",
      patched: "coalesce(close, lead(close) over w) / avg(close) over (w rows 4 preceding)",
      once: "if(session = date '2025-03-13', lead(close) over w, 0)",
    };
    const honest = {
      listed: "session - min(session) over (partition by symbol)",
      trained: "if(month(session) > 3, avg(close) filter (month(session) = 3) over (partition by symbol), null)",
      unfit: "count(symbol) over (partition by symbol, session + 0) + 1",
    };
    const bars = BARS.filter(({ symbol, session }) => symbol !== "B" || session !== gap);
    const { panel } = await market({ bars, panel: { features: sqlFeatures({ ...leaks, ...honest }) } }).run();
    expect(panel.problems.map(({ message }) => message.split(" ")[0]).sort()).toEqual(Object.keys(leaks).sort());
  });

  const fundamentals = ["A,2025-03-31,2025-05-06,eps,1,Q1", "B,2024-12-31,2025-02-06,eps,3,Q4"];
  const upstream = (query, keys) => ({
    others: { copy: { kind: "sql", query: "from fundamentals;" }, joined: { kind: "sql", query } },
    panel: { features: { ret: { return: 1 }, planted: keys }, ...(keys.fundamental && { fundamentals: "joined" }) },
  });
  const asof = { asof: "joined", column: "value", time: "at", tolerance: "200d" };
  const forward = `
    select ts as "at", avg(gain) as value
    from (select ts, lead(close) over (partition by symbol order by ts) / close - 1 as gain from bars) group by all`;

  it.each([
    ["a join by period end", upstream('select symbol, period_end as "at", value from copy', asof)],
    [
      "period ends given as filing times",
      upstream("select * replace (period_end as filed_at) from copy", { fundamental: "eps" }),
    ],
    ["the date's forward market return", upstream(forward, asof)],
  ])("catches %s in a sql dataset above the panel", async (_, keys) => {
    const lake = market({ bars: BARS, fundamentals, ...keys });
    const run = await cliOf(lake)("run");
    expect([run.status, run.stdout]).toEqual([1, expect.stringMatching(/planted looks ahead/)]);
    expect(lake.files("lago/panel")).toEqual([]);
  });

  it.each([
    [upstream('select symbol, filed_at as "at", value from copy', asof), 1],
    [upstream("from copy", { fundamental: "eps" }), 1],
    [
      upstream('select session as "at", avg(close) as value from bars group by all', asof),
      mean(BARS.filter(({ session }) => session === "2025-07-17").map(({ close }) => close)),
    ],
  ])("passes an honest sql dataset (%#)", async (keys, value) => {
    const rows = await market({ bars: BARS, fundamentals, ...keys }).build();
    expect(of(rows, "A").at(-1).planted).toBeCloseTo(value, 10);
    expect(rows[0].planted).toBeNull();
  });

  it("stops at an expression that fails on the data", async () => {
    const { panel } = await market({ bars: BARS, panel: { features: sqlFeatures({ bad: "symbol::integer" }) } }).run();
    expect(panel.problems).toMatchObject([
      { rule: "query-failed", message: expect.stringMatching(/sql of bad failed/) },
    ]);
  });
});

describe("honest features", () => {
  const panel = {
    features: { vol: { volatility: 20 }, ret: { return: 30 }, place: { rank: "vol" }, ...sqlFeatures(HONEST) },
    labels: { fwd: { horizon: 3 } },
  };

  it("see as much history as their windows ask for", async () => {
    const a = walk("A", SLOTS);
    const rows = of(await market({ bars: BARS, panel }).build(), "A");
    const trailing = (i) => mean(last(Math.min(10, i + 1), i, (k) => a[k].close));
    expectColumn(rows, "mean", trailing);
    expectColumn(rows, "spelt", trailing);
    expectColumn(rows, "expanding", (i) => mean(last(i + 1, i, (k) => a[k].close)));
    expect(rows.at(-1)).toMatchObject({
      up: a.at(-1).close > a.at(-31).close,
      weekday: "Friday",
      nothing: null,
      tie: 1,
    });
  });

  it("add up running sums of any size and sign, with gaps, among many symbols", async () => {
    const slots = SLOTS.slice(0, 40);
    const others = Array.from({ length: 40 }, (_, i) => walk(`S${i}`, slots)).flat();
    const a = walk("A", slots);
    const features = sqlFeatures({
      tiny: "1e30 * avg((close - open) / 1e30) over w",
      huge: "sum((close - open) * 1e30) over (w rows between unbounded preceding and 1 preceding) / 1e30",
      rising: "avg(close) filter (close > open) over w",
      ups: "sum((close > open)::integer) over w // 2",
      broken: `sum(if(session = date '${slots[9].session}', 'inf'::double, close)) over w`,
    });
    const rows = of(await market({ bars: [...a.toSpliced(5, 1), ...others], panel: { features } }).build(), "A");
    const upTo = (i) => a.filter((_, k) => k <= i && k !== 5);
    const moves = (i) => upTo(i).map(({ open, close }) => close - open);
    const ups = (i) => upTo(i).flatMap(({ open, close }) => (close > open ? [close] : []));
    const total = (values) => (values.length > 0 ? values.reduce((sum, value) => sum + value) : undefined);
    expectColumn(rows, "tiny", (i) => mean(moves(i)));
    expectColumn(rows, "huge", (i) => total(moves(i - 1)));
    expectColumn(rows, "rising", (i) => total(ups(i)) / ups(i).length);
    expectColumn(rows, "ups", (i) => Math.floor(ups(i).length / 2));
    expectColumn(rows, "broken", (i) => (i < 9 ? total(upTo(i).map(({ close }) => close)) : undefined));
  });

  it("have the same bytes however the nights fall, on any number of threads, and never change afterwards", async () => {
    const { expanding, ...features } = panel.features;
    const gaps = fc.array(fc.tuple(fc.nat(SLOTS.length), fc.constantFrom(1, 3, 25)), { maxLength: 3 });
    const nights = fc.uniqueArray(fc.integer({ min: 1, max: SLOTS.length - 2 }), { minLength: 2, maxLength: 2 });
    const property = fc.asyncProperty(gaps, nights, async (holes, ends) => {
      const holed = walk("B", SLOTS).filter((_, i) => !holes.some(([from, length]) => i >= from && i < from + length));
      const bars = [...split(walk("A", SLOTS), "2025-05-01", 3), ...holed, ...walk("C", SLOTS.slice(50))];
      const actions = [
        "A,2025-04-28,dividend,0.3",
        "A,2025-05-01,split,3",
        "A,2025-05-02,dividend,0.1",
        "B,2025-06-02,dividend,1",
      ];
      const [whole, nightly] = [1, 2].map(() => market({ bars, actions, panel: { ...panel, features } }));
      const final = await whole.build({ duckdb: { threads: "1" } });
      const unlabelled = (rows) => rows.map(({ fwd, ...row }) => row);
      for (const end of [...ends.sort((a, b) => a - b), SLOTS.length - 1].map((i) => SLOTS[i].session)) {
        nightly.setBars(bars.filter(({ session }) => session <= end));
        const rows = await nightly.build({ duckdb: { threads: "2" } });
        expect(unlabelled(rows)).toEqual(unlabelled(final.filter(({ session }) => session <= end)));
      }
      expect(nightly.bytes("lago/panel")).toEqual(whole.bytes("lago/panel"));
    });
    await fc.assert(property, { seed: 7, numRuns: 2 });
  });

  it("take a night's bar, listing, dividend and filing without the earlier months", async () => {
    const reference = {
      securities: ["1,A,2020-01-01,", "2,B,2020-01-01,"],
      actions: ["A,2025-03-20,dividend,0.3"],
      fundamentals: ["A,2024-12-31,2025-02-06,eps,3,Q4"],
    };
    const features = { vol: { volatility: 5 }, eps: { fundamental: "eps" } };
    const lake = market({ bars: BARS, ...reference, panel: { features, labels: panel.labels } });
    lake.setBars(BARS.filter(({ session }) => session < "2025-07-18"));
    await lake.build();
    lake.setBars(BARS);
    lake.set("securities", [...reference.securities, "3,C,2025-07-18,"]);
    lake.set("actions", [...reference.actions, "A,2025-07-18,dividend,0.3"]);
    lake.set("fundamentals", [...reference.fundamentals, "A,2025-06-30,2025-07-17,eps,4,Q2"]);
    const rows = await lake.build();
    expect([of(rows, "1").at(-1).eps, of(rows, "3").length]).toEqual([4, 1]);
    const entries = await lake.withLake(({ ports }) => ports.manifest.list(partitionLog("panel")));
    expect(entries.filter(({ seq }) => seq > 1).map(({ name }) => name)).toEqual(["month=2025-06", "month=2025-07"]);
  });
});
