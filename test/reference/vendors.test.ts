/** Every real bar file, loaded with the snippets of docs/load/vendors.md. Expected figures are those of SOURCES.md. */

import { join } from "node:path";
import { expect, test } from "vitest";
import { barlake } from "../support/cli.ts";
import { snippetsOn } from "../support/docs.ts";
import { temporaryFolder } from "../support/project.ts";
import { reference } from "../support/reference.ts";
import { file, folder, only, SNIPPETS_OF } from "./support.ts";

const { load, used, firings, unaccounted } = folder("vendors");

test("Alpha Vantage's minutes are labelled by their end, and span a half day", async () => {
  const { found, loaded, ask } = await load("alphavantage_1min");
  expect(found).toEqual(only({ MSFT: 7230 }));
  expect(loaded).toBe(19);
  expect(await ask("select count(*)::int as n, min(ts) as first from bars where session = '2020-11-27'")).toEqual([
    { n: 210, first: new Date("2020-11-27T14:30:00Z") },
  ]);
  expect((await load("alphavantage_1min", { extendedHours: "keep" })).found).toEqual(only({ MSFT: 11190 }));
});

test("Alpha Vantage's 5-minute bars span a clock change and Good Friday", async () => {
  const keys = file("alphavantage/{symbol}_5min_*.csv", "2021-03-11", "2021-04-09", { interval: "5m" });
  expect((await load("alphavantage_1min", keys)).found).toEqual(only({ AAPL: 1638 }));
  expect((await load("alphavantage_1min", { ...keys, extendedHours: "keep" })).found).toEqual(only({ AAPL: 3990 }));
});

test("Alpha Vantage's unadjusted days pass with their splits and crashes", async () => {
  const { found, ask, lowVolume } = await load("alphavantage_daily");
  expect(found).toEqual(only({ AAPL: 5200, MSFT: 5200 }));
  expect(lowVolume).toEqual([]);
  expect(await ask("select close from bars where symbol = 'AAPL' and session = '2001-06-29'")).toEqual([
    { close: 23.25 },
  ]);
});

test("FirstRate's minutes, with and without extended hours", async () => {
  expect((await load("firstrate_1min")).found).toEqual(only({ AAPL: 8899, MSFT: 10016, SPY: 10220 }));
  const regular = await load("firstrate_1min", { extendedHours: "drop" });
  expect(regular.found).toEqual(only({ AAPL: 4290, MSFT: 4290, SPY: 4290 }));
});

const UNADJUSTED = { path: "fmp/eod-non-split-adjusted_*.json", prices: "raw" };

test.each([
  ["fmp_1hour", {}, 14],
  ["fmp_daily", {}, 21],
  ["fmp_daily", { start: "2023-01-03", end: "2023-01-10" }, 6],
  ["fmp_daily", { start: "2025-01-02", end: "2025-01-10" }, 6],
  ["fmp_daily", UNADJUSTED, 21],
  ["polygon_daily", {}, 6],
])("saved replies: %s %o", async (snippet, keys, rows) => {
  expect((await load(snippet, keys)).found).toEqual(only({ AAPL: rows }));
});

test("Investing.com's Saturday row is kept out", async () => {
  const { found, lowVolume } = await load("investing_stocks");
  const errors = ["AAPL", "MSFT", "NVDA"].map((symbol) => `2016-02-27 ${symbol} closed-day`);
  expect(found).toEqual(only({ AAPL: 2517, MSFT: 2517, NVDA: 2517 }, { errors }));
  expect(lowVolume).toEqual([]);
});

test("Investing.com's index has thousands commas and no volume", async () => {
  const { found, ask } = await load("investing_indices");
  expect(found).toEqual(only({ SPX: 2517 }));
  expect(await ask("select close, volume from bars order by ts desc limit 1")).toEqual([
    { close: 5881.63, volume: null },
  ]);
});

test("Lean's bad lows are refused, and its splits and reused ticker are not", async () => {
  const { found, ask } = await load("lean_daily");
  const errors = ["2007-12-18 GOOG", "2008-09-30 GOOG", "2009-09-21 AAPL", "2011-01-03 AAPL"];
  const rows = { AAA: 1371, AAPL: 5849 - 2, GOOCV: 5, GOOG: 4183 - 2, GOOGL: 1761 };
  expect(found).toEqual(only(rows, { errors: errors.map((spot) => `${spot} price-spike`) }));
  expect(await ask("select close from bars where symbol = 'GOOG' and session = '2014-04-03'")).toEqual([
    { close: 569.74 },
  ]);
});

test("Lean's AAA lacks 3,377 sessions", async () => {
  const { found } = await load("lean_daily", { start: "2002-05-22", symbols: ["AAA"] });
  expect(found.unpublished).toHaveLength(3377);
  expect(found.unpublished.slice(0, 4)).toEqual(["2002-06-19", "2002-06-21", "2002-06-24", "2002-07-01"]);
});

test("Lean's minutes, one day of them 8 bars short", async () => {
  const { found, loaded } = await load("lean_minute");
  expect({ ...found, unpublished: [] }).toEqual(only({ AAPL: 686 + 783 + 834, GOOG: 432 + 227 + 432, IBM: 453 }));
  expect(loaded).toBe(7);
  const strict = await load("lean_minute", { extendedHours: "drop", missingBars: "reject" });
  expect(strict.found.rows).toEqual({ AAPL: 3 * 390, GOOG: 390 + 210, IBM: 390 });
  expect(strict.found.errors).toEqual(["2015-12-28 GOOG missing-bars"]);
});

test("Nasdaq.com", async () => {
  const { found, lowVolume } = await load("nasdaq_daily");
  expect(found).toEqual(only({ AAPL: 2518, MSFT: 2518, NVDA: 2518 }));
  expect(lowVolume).toEqual([]);
});

test("Quandl's file of four symbols", async () => {
  expect((await load("quandl_daily")).found).toEqual(only({ AAPL: 252, BRK_A: 252, MSFT: 252, ZEN: 916 - 3 * 252 }));
});

test("Stooq's AAPL in Warsaw time has two quarantined sessions", async () => {
  const { found, loaded, quarantined } = await load("stooq_5min", { symbols: ["AAPL"] });
  expect(found).toEqual(
    only({ AAPL: 100 * 78 }, { errors: ["2026-02-26 AAPL missing-bars", "2026-03-23 AAPL missing-bars"] }),
  );
  expect([loaded, quarantined]).toEqual([100, 2]);
});

test("Stooq's 5-minute bars all load once gaps are allowed, and its outages still show", async () => {
  const { found } = await load("stooq_5min", { missingBars: "allow", label: "start" });
  const unpublished = ["2026-02-26", "2026-03-23"];
  const errors = unpublished.map((session) => `${session} null empty-bars`);
  expect(found).toEqual(only({ AAPL: 7943, "BRK-B": 7941, MSFT: 7943, NVR: 6790 }, { errors, unpublished }));
});

test("Stooq's days, from where the calendar starts", async () => {
  const rows = { AAPL: 10531 - 1344, KO: 14130 - 5053, MSFT: 10052 - 962, NVDA: 6783 };
  // KO, MSFT and NVDA have a range and a volume of 0 on that day.
  const anomalies = { errors: ["2010-04-26 null thin-session"], unpublished: ["1999-11-16", "2010-04-26"] };
  expect((await load("stooq_daily")).found).toEqual(only(rows, anomalies));
  const msft = await load("stooq_daily", { symbols: ["MSFT"], end: "2026-02-06" });
  expect(msft.found.unpublished).toEqual(["1998-10-29", "1999-11-16", "2010-04-26"]);
});

test("Stooq's earlier download", async () => {
  const { found } = await load("stooq_daily", { path: "stooq/earlier-download/{symbol}_us_d.csv", end: "2026-01-09" });
  expect(found).toEqual(only({ AAPL: 10416 - 1344 }, { unpublished: ["1999-11-16"] }));
});

test("Yahoo's change of units is flagged, and not rescaled", async () => {
  const { found } = await load("yahoo_london");
  expect(found).toEqual(only({ AET: 23 }, { warnings: ["2022-05-09 AET price-jump", "2022-05-20 AET price-jump"] }));
});

const HONG_KONG = { errors: ["2024-07-05 X missing-values"], unpublished: ["2023-09-01", "2023-09-08"] };

const splitLike = (...days) => ({ warnings: days.map((day) => `2023-${day} X split-like-jump`) });

test.each([
  ["1398-HK-1d-bad-div", "XHKG", "2022-01-03", "2024-08-22", 648 - 1, HONG_KONG],
  ["1398-HK-1d-bad-div-fixed", "XHKG", "2022-01-03", "2024-08-22", 648 - 1, HONG_KONG],
  ["4063-T-1d-bad-div", "XTKS", "2022-01-04", "2024-09-20", 667],
  ["4063-T-1d-bad-div-fixed", "XTKS", "2022-01-04", "2024-09-20", 667],
  ["4063-T-1d-bad-stock-split", "XTKS", "2023-03-15", "2023-04-14", 22, splitLike("03-29")],
  ["4063-T-1d-bad-stock-split-fixed", "XTKS", "2023-03-15", "2023-04-14", 22],
  ["8TRA-DE-1d-missing-div-adjust", "XETR", "2023-05-30", "2023-06-06", 5, { unpublished: ["2023-06-01"] }],
  ["8TRA-DE-1d-missing-div-adjust-fixed", "XETR", "2023-05-30", "2023-06-06", 5, { unpublished: ["2023-06-01"] }],
  ["AET-L-1d-100x-error-fixed", "XLON", "2022-05-03", "2022-06-06", 23],
  ["CALM-1d-no-bad-divs", "XNYS", "2022-01-03", "2024-08-21", 662],
  ["CNE-L-1d-bad-stock-split", "XLON", "2023-05-04", "2023-05-18", 10, splitLike("05-09", "05-10", "05-16")],
  ["CNE-L-1d-bad-stock-split-fixed", "XLON", "2023-05-04", "2023-05-18", 10],
  ["IBE-MC-1d-no-bad-divs", "XMAD", "2022-01-03", "2024-08-22", 677],
  ["nvda-1999-2014", "XNYS", "1999-01-22", "2014-12-31", 4012],
])("Yahoo's %s", async (name, calendar, start, end, rows, anomalies = {}) => {
  const { found } = await load("yahoo_london", file(`yahoo/${name}.csv`, start, end, { calendar, symbols: ["X"] }));
  expect(found).toEqual(only({ X: rows }, anomalies));
});

test("of all those sessions, low-volume flags the four with no volume and few others", () => {
  const zeros = ["2010-04-26 KO", "2010-04-26 MSFT", "2010-04-26 NVDA", "2022-01-31 X"];
  expect([...used.lowVolume]).toEqual(expect.arrayContaining(zeros));
  expect(used.lowVolume.size).toBeLessThan(20);
});

test("Lean's ticks have the day's volume", async () => {
  const { found, ask } = await load("lean_ticks");
  expect(found).toEqual(only({ IBM: 24_293 }));
  expect(await ask("select sum(size) as volume from bars")).toEqual([{ volume: 3_960_352 }]);
});

test.each([
  ["FMP's splits, in two files that overlap", "fmp_splits", {}, { AAPL: 5 }],
  ["FMP's dividends, in two files", "fmp_splits", { path: "fmp/dividends_*.json" }, { AAPL: 4 + 2 }],
  ["Lean's map files", "lean_master", {}, { AAA: 2, AAPL: 1, GOOCV: 1, GOOG: 2, GOOGL: 1 }],
])("%s", async (_, snippet, keys, rows) => {
  expect((await load(snippet, keys)).found).toEqual(only(rows));
});

test("no watched rule has fired on those files, but for Stooq's lost volumes", () => {
  expect(firings()).toEqual({ "thin-session": 1 });
});

test("the tests above have run every snippet and read every file of prices", () => {
  const run = [...used.snippets, ...Object.values(SNIPPETS_OF).flat()];
  expect(run.sort()).toEqual(Object.keys(snippetsOn("load/vendors.md")).sort());
  const reasons = {
    notes: /\.md$/,
    "reference data": /^(sec|index-membership)\/|delisted|income|ticker-events/,
    "cumulative factors": /^lean\/factor_files\//,
  };
  expect(unaccounted(reasons)).toEqual([]);
});

test.each([
  ["alphavantage/MSFT_1min_2020-11-23_2020-12-18.csv", ["--timezone", "America/New_York", "--label", "end"], 11190],
  ["firstrate", ["--timezone", "America/New_York", "--label", "start"], 8899 + 10016 + 10220],
  ["stooq/5min/aapl.us.txt", ["--timezone", "Europe/Warsaw"], 100 * 78],
  ["investing/S&P 500 Historical Data.csv", ["--symbol", "SPX"], 2517],
  ["lean/daily/googl.csv", [], 1761],
  ["polygon/aggs-day_AAPL_2023-01.json", [], 6],
  ["yahoo/IBE-MC-1d-no-bad-divs.csv", ["--calendar", "XMAD"], 677],
])("init writes a configuration that loads %s", async (path, options, rows) => {
  const config = join(temporaryFolder(), "barlake.yaml");
  await barlake(["init", reference("vendors", path), "--name", "bars", ...options], { config });
  expect((await barlake(["run", "--json"], { config })).json().datasets.bars.rows).toBe(rows);
});
