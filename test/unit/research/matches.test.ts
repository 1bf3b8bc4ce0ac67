/** Other datasets that do not match a panel's bars: in their companies, their spellings, their shares or their periods. */

import { describe, expect, test } from "vitest";
import { parseDay } from "../../../shared/base/day.ts";
import { trailingYear } from "../../../shared/derive/research/helpers/ttm.ts";
import { csv, LAYOUT } from "../../support/bars.ts";
import { dailySlots, expectColumn, market, of, split, walk } from "./market.ts";

const SLOTS = dailySlots("2025-05-01", "2025-07-31");
const told = async (lake) => (await lake.run()).panel.problems.map(({ severity, rule }) => `${severity} ${rule}`);
const files = (path) => ({ type: "files", path });

describe("a master with no universe", () => {
  const living = ["A", "B", "C"].flatMap((symbol) => walk(symbol, SLOTS));
  const listed = ["A", "B", "C"].map((symbol) => `${symbol},${symbol},2020-01-01,`);
  const dead = (symbol) => walk(symbol, SLOTS.slice(0, 15));

  test.each([
    ["a dead security with no bars", living, ["X,X,2020-01-01,2025-05-30"], ["error members-without-bars"]],
    ["living ones with no bars", living, ["X", "Y", "Z"].map((symbol) => `${symbol},${symbol},2020-01-01,`), []],
    [
      "dead ones with bars and without",
      [...living, ...dead("X")],
      [`X,X,2020-01-01,${SLOTS[14].session}`, "Y,Y,2020-01-01,2025-05-30"],
      ["warning members-without-bars"],
    ],
    ["one that died before the bars start", living, ["X,X,2020-01-01,2024-06-03"], []],
    ["none of the dead that have bars", [...living, ...dead("X")], [], ["error unlisted-symbol"]],
    [
      "some of the dead",
      [...living, ...dead("X"), ...dead("WARRANT")],
      [`X,X,2020-01-01,${SLOTS[14].session}`],
      ["warning unlisted-symbol"],
    ],
    ["not all of the living", [...living, ...walk("FUND", SLOTS)], [], ["warning unlisted-symbol"]],
  ])("that lists %s", async (_, bars, more, expected) => {
    expect(await told(market({ bars, securities: [...listed, ...more], panel: {} }))).toEqual(expected);
  });

  test("only warns of its dead where the symbols were picked", async () => {
    const securities = [...listed, "X,X,2020-01-01,2025-05-30"];
    const lake = market({ bars: living, securities, keys: { symbols: ["A", "B", "C"] }, panel: {} });
    expect(await told(lake)).toEqual(["warning members-without-bars"]);
  });
});

describe("a symbol in another spelling", () => {
  const bars = ["A", "BRK-B"].flatMap((symbol) => walk(symbol, SLOTS));

  test.each([[{}], [{ securities: ["1,A,2020-01-01,", "2,BRK-B,2020-01-01,"] }]])(
    "asks in filings, until it is mapped: %j",
    async (master) => {
      const fundamentals = [
        "BRK-B,2025-03-31,2025-04-30,eps,1,Q1",
        "BRK.B,2025-03-31,2025-06-06,eps,-5,Q1",
        "NOT.LOADED,2025-03-31,2025-04-30,eps,2,Q1",
      ];
      const given = { bars, fundamentals, ...master, panel: { features: { eps: { fundamental: "eps" } } } };
      expect((await market(given).run()).panel.problems).toMatchObject([
        { rule: "misspelt-symbol", severity: "error", remedy: expect.stringContaining('{ "BRK.B": "BRK-B" }') },
      ]);
      const mapped = { kind: "fundamentals", source: files("fundamentals.csv"), rename: { map: { "BRK.B": "BRK-B" } } };
      const rows = await market({ ...given, others: { fundamentals: mapped } }).build();
      const own = rows.filter(({ symbol }) => symbol === "BRK-B");
      expectColumn(own, "eps", (i) => (SLOTS[i].session > "2025-06-06" ? -5 : 1));
    },
  );

  test.each([
    [["A", "BRK.B"], ["error misspelt-symbol"]],
    [["A", "BRK.B", "BRK-B"], []],
  ])("in other bars of %j", async (symbols, expected) => {
    const [start, end] = [SLOTS[0].session, SLOTS.at(-1).session];
    const other = { kind: "bars", interval: "1d", calendar: "XNYS", prices: "raw", start, end, source: files("b.csv") };
    const features = { theirs: { asof: "other", column: "close", tolerance: "5d" } };
    const lake = market({ bars, others: { other }, panel: { features } });
    const theirs = symbols.flatMap((symbol) => walk(symbol, SLOTS, 1));
    lake.write("b.csv", csv(theirs, LAYOUT.dailyMany));
    expect(await told(lake)).toEqual(expected);
  });
});

test("a series per share follows a split", async () => {
  const lake = market({
    bars: split(walk("A", SLOTS), "2025-06-09", 4),
    actions: ["A,2025-06-09,split,4"],
    others: { targets: { kind: "series", source: files("targets.csv") } },
    panel: {
      features: {
        target: { asof: "targets", unit: "per-share", tolerance: "200d" },
        raised: { sql: "target / lag(target) over w" },
      },
    },
  });
  lake.write("targets.csv", "symbol,period,available_at,field,value\nA,2025-04-01,2025-04-02T12:00:00Z,target,120\n");
  const rows = of(await lake.build(), "A");
  expectColumn(rows, "target", (i) => (SLOTS[i].session < "2025-06-09" ? 120 : 30));
  expectColumn(rows, "raised", (i) => (i === 0 ? null : 1));
});

describe("quarters that are not their year's sum", () => {
  const ENDS = ["2024-03-31", "2024-06-30", "2024-09-30", "2024-12-31", "2025-03-31", "2025-06-30"].map(parseDay);
  const quarter = (at, value, filed = at) => ({ end: ENDS[at], quarters: 1, filed, value });
  const year = (value, filed = 3) => ({ end: ENDS[3], quarters: 4, filed, value });
  const quarters = (...values) => values.map((value, at) => quarter(at, value));
  const even = [...quarters(100, 100, 100, 100), year(400)];
  const running = [...quarters(100, 200, 300, 400), year(400)];

  test.each([
    ["a restated year", [...even, year(-250, 3.5)], -250],
    ["a year that is restated a little", [...even, year(399, 3.5)], 399],
    ["a restated year, a quarter on", [...even, year(300, 3.5), quarter(0, 70, 4), quarter(4, 90)], 300 + 90 - 70],
    ["a restated year, two on", [...even, year(300, 3.5), quarter(4, 90), quarter(5, 80)], 300 + 170 - 200],
    ["a restated year, and then its last quarter", [...even, year(300, 3.5), quarter(3, 5, 3.6)], 305],
    ["a restated quarter", [...even, quarter(1, 40, 3.5)], 340],
    ["rounding, and a restated quarter", [...quarters(100, 100, 100, 100), year(401), quarter(1, 40, 3.5)], 340],
    ["running totals", running, 400],
    ["running totals, a quarter on", [...running, quarter(4, 110)], 410],
    ["running totals, two on", [...running, quarter(4, 110), quarter(5, 220)], Number.NaN],
  ])("%s", (_, figures, expected) => {
    expect(trailingYear(figures, Math.max(...figures.map(({ end }) => end)))).toBe(expected);
  });

  test.each([
    [[100, 200, 300, 400], ["error unknown-period"]],
    [[0, 0, 0, 400], []],
  ])("with %j and a year of 400", async (values, expected) => {
    const dates = ["03-31,2024-05-01", "06-30,2024-08-01", "09-30,2024-11-01", "12-31,2025-02-03"];
    const fundamentals = [
      ...values.map((value, i) => `A,2024-${dates[i]},paid,${value},Q${i + 1}`),
      `A,2024-${dates[3]},paid,400,FY`,
    ];
    const panel = { features: { paid: { fundamental: "paid", ttm: true } } };
    expect(await told(market({ bars: walk("A", SLOTS), fundamentals, panel }))).toEqual(expected);
  });
});
