import { expect, test } from "vitest";
import { csv, LAYOUT } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { dailySlots, expectColumn, last, market, mean, scaled, split, walk } from "./market.ts";

const SLOTS = dailySlots("2025-06-16", "2025-07-11");
const SPLIT = SLOTS[12].session;
const KEEP = { Settle: { type: "price" }, OI: { type: "volume" }, vwap: null, series: { type: "text" } };

/** With kept values that follow from the bar, on whatever basis it is. */
const extended = (bars) =>
  bars.map((bar, i) => ({ ...bar, Settle: bar.low, OI: 3 * bar.volume, vwap: i, series: `0${i % 2}` }));

const TRADED = extended(split(walk("A", SLOTS), SPLIT, 2));

function keeping(panel, { bars = TRADED, keys = {}, ...rest } = {}) {
  const lake = market({ bars, panel, keys: { keep: KEEP, ...keys }, ...rest });
  lake.write("bars.csv", csv(bars, [...LAYOUT.dailyMany, ...Object.keys(KEEP)]));
  return lake;
}

test.each([
  ["raw", TRADED],
  ["split-adjusted", extended(walk("A", SLOTS).map((bar) => scaled(bar, 1 / 2)))],
])(
  "expressions see the kept columns of %s bars as they traded, and windows in the row's own shares",
  async (prices, bars) => {
    const features = {
      settle: { sql: "settle" },
      held: { sql: "avg(OI) over (w rows 2 preceding)" },
      plain: { sql: "vwap" },
      before: { sql: "lag(series) over w" },
      // A kept column hides a feature of its name, as close does.
      oi: { return: 1 },
      after: { sql: "oi" },
    };
    const rows = await keeping({ features }, { bars, keys: { prices }, actions: [`A,${SPLIT},split,2`] }).build();
    expectColumn(rows, "settle", (i) => TRADED[i].low);
    const shares = (i) => (TRADED[i].session < SPLIT ? 1 : 2);
    expectColumn(rows, "held", (i) =>
      mean(last(Math.min(3, i + 1), i, (k) => (3 * TRADED[k].volume * shares(i)) / shares(k))),
    );
    expectColumn(rows, "plain", (i) => i);
    expectColumn(rows, "after", (i) => 3 * TRADED[i].volume);
    expect(rows.slice(0, 3).map(({ before }) => before)).toEqual([null, "00", "01"]);
  },
);

test("asof takes a kept number or text once its bar is due", async () => {
  const earlier = { asof: "bars", lag: "1h", tolerance: "5d" };
  const features = { held: { ...earlier, column: "OI" }, board: { ...earlier, column: "series" } };
  const rows = await keeping({ features }).build();
  // Open interest is a number of shares, and no action states the split.
  expectColumn(rows, "held", (i) => (SLOTS[i].session === SPLIT ? null : TRADED[i - 1]?.OI));
  expect(rows.slice(0, 3).map(({ board }) => board)).toEqual([null, "00", "01"]);
});

test("the truncation test catches a look ahead in a kept column, in a feature or in a sql dataset above", async () => {
  const features = {
    next: { sql: "lead(oi) over w" },
    coming: { sql: "lead(series) over w" },
    whole: { sql: "settle / avg(settle) over ()" },
    honest: { sql: "oi - lag(oi) over w" },
  };
  const named = async (lake) =>
    (await lake.run()).panel.problems
      .filter(({ severity }) => severity === "error")
      .map(({ rule, message }) => `${rule} ${message.split(" ")[0]}`);
  expect((await named(keeping({ features }))).sort()).toEqual(
    ["coming", "next", "whole"].map((name) => `look-ahead ${name}`),
  );

  const others = {
    joined: { kind: "sql", query: "select symbol, ts, lead(oi) over (order by ts) as oi from bars" },
  };
  const planted = { asof: "joined", column: "oi", time: "ts", tolerance: "5d" };
  expect(await named(keeping({ features: { planted } }, { others }))).toEqual(["look-ahead planted"]);
});

test("reference data may keep columns, whatever they are called", async () => {
  const keep = Object.fromEntries(
    ["known", "last", "held", "rank"].map((name) => [name, { from: "symbol", type: "text" }]),
  );
  const reference = {
    securities: ["1,A,2020-01-01,"],
    universe: ["A,2020-01-01,"],
    actions: [`A,${SPLIT},split,2`],
    fundamentals: ["A,2024-12-31,2025-02-06,eps,3,Q4"],
  };
  const others = Object.fromEntries(
    Object.keys(reference).map((kind) => {
      const own = { kind, calendar: "XNYS", source: { type: "files", path: `${kind}.csv` }, keep };
      return [kind, kind === "actions" ? { ...own, prices: "raw" } : own];
    }),
  );
  const features = { ret: { return: 1 }, eps: { fundamental: "eps" } };
  const rows = await keeping({ features }, { others, ...reference }).build();
  const gain = (2 * TRADED[12].close) / TRADED[11].close - 1;
  expect(rows[12]).toMatchObject({ security_id: "1", in_universe: true, eps: 3, ret: expect.closeTo(gain, 9) });
});

const ASOF = { x: { asof: "bars", column: "close", tolerance: "1d" } };

test.each([
  [{ keep: ["TS_EVENT"] }, {}, "panel.from reads bars, which keeps TS_EVENT, and panel adds a column of that name"],
  [{ keep: ["x_age"] }, ASOF, "panel.features.x reads bars, which keeps x_age"],
  [{ keep: ["trade_count"], prices: undefined }, {}, "does not say what its vendor has already applied"],
  [{ prices: "split-adjusted" }, { x: { sql: "settle" } }, "needs each bar as it traded"],
  [{ prices: "split-adjusted" }, { x: { ...ASOF.x, column: "OI" } }, "whose adjusted prices show later actions"],
])("bars with %j and the features %j are a mistake", async (keys, features, words) => {
  const { status, stderr } = await cliOf(keeping({ features }, { keys }))("run");
  expect([status, stderr]).toEqual([2, expect.stringContaining(words)]);
});
