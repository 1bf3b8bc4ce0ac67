import { describe, expect, test } from "vitest";
import { parseDay } from "../../../shared/base/day.ts";
import { loadConfig } from "../../../shared/config/load.ts";
import { trailingYear } from "../../../shared/derive/research/helpers/ttm.ts";
import { dailySlots, deviation, expectColumn, last, market, mean, of, walk } from "./market.ts";

const SLOTS = dailySlots("2025-05-01", "2025-07-31");
const total = (values) => values.reduce((a, b) => a + b, 0);

test("a moving sum of any length is added from its first row to its last, to the last bit", async () => {
  const lengths = [3, 14, 15, 16, 17, 40];
  const over = (rows) => `over (w rows ${rows - 1} preceding)`;
  const features = Object.fromEntries(
    lengths.flatMap((rows) => [
      [`sum${rows}`, { sql: `sum(close / 7) ${over(rows)}` }],
      [`top${rows}`, { sql: `max(sum${rows}) ${over(2)}` }],
    ]),
  );
  const series = { A: walk("A", SLOTS), B: walk("B", SLOTS.slice(5)) };
  const rows = await market({ bars: Object.values(series).flat(), panel: { features } }).build();
  for (const [symbol, bars] of Object.entries(series)) {
    const own = of(rows, symbol);
    for (const length of lengths) {
      const sums = bars.map((_, i) =>
        total(bars.slice(Math.max(0, i + 1 - length), i + 1).map(({ close }) => close / 7)),
      );
      expect(own.map((row) => row[`sum${length}`])).toEqual(sums);
      expect(own.map((row) => row[`top${length}`])).toEqual(sums.map((sum, i) => Math.max(sum, sums[i - 1] ?? 0)));
    }
  }
});

test("window functions equal plain loops, across a gap", async () => {
  const series = walk("A", SLOTS).map((bar, i) => (i === 30 ? undefined : bar));
  const features = {
    place: { sql: "ts_rank(round(close)) over (w rows 4 preceding)" },
    decay: { sql: "decay_linear(close) over (w rows 3 preceding)" },
    smooth: { sql: "ema(close, 5) over w" },
    enough: { sql: "avg(close) over (w rows 4 preceding)", minObservations: 5 },
    nested: { sql: "max(close - lag(close) over w) over (w rows 1 preceding)" },
    slope: { sql: "regr_slope(close, bar_index) over (w rows 1 preceding)" },
    momentum: { return: 10, skip: 3 },
    vol: { volatility: 6, minObservations: 3 },
  };
  const rows = of(
    await market({ bars: [...series.filter(Boolean), ...walk("B", SLOTS)], panel: { features } }).build(),
    "A",
  );
  const close = (i) => series[i]?.close;
  const known = (values) => values.filter((value) => !Number.isNaN(value));
  const weighted = (i, n, weight) => {
    const ages = last(n, i, close).flatMap((value, age) => (Number.isNaN(value) ? [] : [age]));
    return total(ages.map((age) => close(i - age) * weight(age))) / total(ages.map(weight));
  };
  expectColumn(rows, "place", (i) => {
    const [own, all] = [Math.round(close(i)), known(last(5, i, close)).map(Math.round)];
    return (
      own &&
      (all.filter((value) => value < own).length + (all.filter((value) => value === own).length + 1) / 2) / all.length
    );
  });
  expectColumn(rows, "decay", (i) => weighted(i, 4, (age) => 4 - age));
  expectColumn(rows, "smooth", (i) => weighted(i, i + 1, (age) => (2 / 3) ** age));
  expectColumn(rows, "enough", (i) => mean(last(5, i, close)));
  const step = (i) => close(i) - close(i - 1);
  expectColumn(rows, "nested", (i) =>
    known(last(2, i, step)).length > 0 ? Math.max(...known(last(2, i, step))) : null,
  );
  expectColumn(rows, "slope", step);
  expectColumn(rows, "momentum", (i) => close(i - 3) / close(i - 10) - 1);
  const returns = (i) => known(last(6, i, (k) => close(k) / close(k - 1) - 1));
  expectColumn(rows, "vol", (i) => (returns(i).length < 3 ? null : deviation(returns(i))));
});

test("betas, ranks within a sector and labels against the universe equal plain loops", async () => {
  const bars = Object.fromEntries(["A", "B", "C", "SPY"].map((symbol) => [symbol, walk(symbol, SLOTS)]));
  const master = {
    kind: "securities",
    keep: { sector: { type: "text" } },
    source: { type: "files", path: "master.csv" },
  };
  const features = {
    beta: { beta: 10, to: "SPY" },
    ofMembers: { beta: 10 },
    sector: { attribute: "sector" },
    _ret: { return: 1 },
    place: { rank: "_ret", by: "sector" },
  };
  const labels = { over: { horizon: 2, excess: true }, ranked: { horizon: 2, rank: true } };
  const universe = ["A", "B", "C"].map((symbol) => `${symbol},2020-01-01,`);
  const lake = market({
    bars: Object.values(bars).flat(),
    universe,
    others: { master },
    panel: { securities: "master", features, labels },
  });
  const lines = [
    "A,A,2020-01-01,2025-06-15,oil",
    "A,A,2025-06-16,,tech",
    "B,B,2020-01-01,,oil",
    "C,C,2020-01-01,,tech",
    "SPY,SPY,2020-01-01,,",
  ];
  lake.write("master.csv", `security_id,symbol,valid_from,valid_to,sector\n${lines.join("\n")}\n`);
  const rows = of(await lake.build(), "A");

  const ret = (symbol) => (i) => bars[symbol][i]?.close / bars[symbol][i - 1]?.close - 1;
  const slope = (i, of) => {
    const [y, x] = [last(10, i, ret("A")), last(10, i, of)];
    return total(x.map((own, k) => (own - mean(x)) * (y[k] - mean(y)))) / total(x.map((own) => (own - mean(x)) ** 2));
  };
  const isOil = (i) => SLOTS[i].session < "2025-06-16";
  const gains = (i) => ["A", "B", "C"].map((symbol) => bars[symbol][i + 3]?.open / bars[symbol][i + 1]?.open - 1);
  expectColumn(rows, "beta", (i) => slope(i, ret("SPY")));
  expectColumn(rows, "ofMembers", (i) => slope(i, (k) => mean(["A", "B", "C"].map((symbol) => ret(symbol)(k)))));
  expect(rows.map(({ sector }) => sector)).toEqual(SLOTS.map((_, i) => (isOil(i) ? "oil" : "tech")));
  expectColumn(rows, "place", (i) => (i === 0 ? null : ret("A")(i) > ret(isOil(i) ? "B" : "C")(i) ? 1 : 0.5));
  expectColumn(rows, "over", (i) => gains(i)[0] - mean(gains(i)));
  expectColumn(rows, "ranked", (i) => gains(i).filter((gain) => gain <= gains(i)[0]).length / 3 || null);

  lake.setPanel({ securities: "master", features: { beta: { beta: 10, to: "QQQ" } } });
  expect((await lake.run()).panel.problems).toMatchObject([{ rule: "unknown-market" }]);
});

describe("trailing twelve months", () => {
  test.each([
    ["four quarters", ["2024-06-30 1 1", "2024-09-30 1 2", "2024-12-31 1 3", "2025-03-31 1 4"], 10],
    ["a year and two halves", ["2024-06-30 2 3", "2024-12-31 4 10", "2025-06-30 2 5"], 12],
    [
      "no fourth quarter",
      ["2024-03-31 1 1", "2024-06-30 1 2", "2024-12-31 4 10", "2025-03-31 1 3", "2025-06-30 1 5"],
      15,
    ],
    ["quarters of 12 and 16 weeks", ["2024-05-12 1 1", "2024-09-01 1 2", "2024-11-24 1 3", "2025-02-16 1 4"], 10],
    ["a missing quarter", ["2024-03-31 1 1", "2024-06-30 1 1", "2024-12-31 1 3", "2025-03-31 1 4"], Number.NaN],
  ])("from %s", (_, lines, expected) => {
    const figures = lines
      .map((line) => line.split(" "))
      .map(([end, quarters, value]) => ({
        end: parseDay(end),
        quarters: Number(quarters),
        filed: 0,
        value: Number(value),
      }));
    expect(trailingYear(figures, figures.at(-1).end)).toBe(expected);
  });

  test("are as known then, and need the lengths of the periods", async () => {
    const fundamentals = [
      "A,2024-03-31,2024-05-01,eps,1,Q1",
      "A,2024-06-30,2024-08-01,eps,3,H1",
      "A,2024-12-31,2025-02-03,eps,10,FY",
      "A,2025-03-31,2025-05-09,eps,2,Q1",
      "A,2024-12-31,2025-06-06,eps,9,FY",
      "A,2025-06-30,2025-07-25,eps,7,H1",
    ];
    const panel = { features: { eps: { fundamental: "eps", ttm: true } } };
    const rows = await market({ bars: walk("A", SLOTS), fundamentals, panel }).build();
    const steps = [
      ["2025-07-25", 9 + 7 - 3],
      ["2025-06-06", 9 + 2 - 1],
      ["2025-05-09", 10 + 2 - 1],
      ["", 10],
    ];
    expectColumn(rows, "eps", (i) => steps.find(([date]) => SLOTS[i].session > date)[1]);

    const unsaid = market({
      bars: walk("A", SLOTS),
      fundamentals: fundamentals.map((line) => line.replace(/\w+$/, "")),
      panel,
    });
    expect((await unsaid.run()).panel.problems).toMatchObject([{ rule: "unknown-period" }]);
  });
});

test.each([
  [{ return: 5, skip: 5 }, /must be less than return/],
  [{ volatility: 5, minObservations: 6 }, /cannot be more than the 5 bars/],
  [{ attribute: "sector" }, /must name a column that securities or universe keeps/],
  [{ fundamental: "eps", unit: "shares" }, /needs the splits/],
  [{ sql: "decay_linear(close) over w" }, /Write it as in decay_linear/],
  [{ sql: "ema(close, 0) over w" }, /a span that is not a number above 1/],
  [{ sql: "ts_rank(close) over peers" }, /not one security in time order/],
])("refuses %j", (f, message) => {
  const { file } = market({ bars: walk("A", SLOTS), panel: { features: { f } } });
  expect(() => loadConfig(file)).toThrow(message);
});
