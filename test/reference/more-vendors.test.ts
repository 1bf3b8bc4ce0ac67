/** The files of `more-vendors`, loaded with the snippets of docs/load/vendors.md. Figures are those of SOURCES.md. */

import fs from "node:fs";
import { expect, test } from "vitest";
import { groupBy } from "../../shared/base/collections.ts";
import { sql } from "../support/project.ts";
import { reference } from "../support/reference.ts";
import { datasetOf, file, folder, lakeOf, only, runOf, SNIPPETS_OF } from "./support.ts";

const { load, used, firings, unaccounted } = folder("more-vendors");
const path = (name) => reference("more-vendors", name);
const spots = (symbol, rule, sessions) => sessions.map((session) => `${session} ${symbol} ${rule}`);
const BY_TYPE = "select type, count(*)::int as n from bars group by all order by all";

test.each([
  ["alphavantage_daily", {}, { AMZN: 5200, V: 3137 }],
  ["alphavantage_json", {}, { IBM: 6068 }],
  ["fmp_daily", { start: "2024-02-22", end: "2024-02-28" }, { AAPL: 5 }],
  ["google_daily", {}, { ORCL: 252 }],
  ["investing_stocks", { symbols: { AMZN: "Amazon.com" } }, { AMZN: 2517 }],
  ["lean_minute", { end: "2013-10-07" }, { AIG: 433 }],
  ["lean_ticks", {}, { AIG: 25_351 }],
  ["nasdaq_daily", {}, { AMZN: 2518, "BRK-A": 2518, V: 2518 }],
  ["ninjatrader_1min", {}, { SPY: 17_577 }],
  ["ninjatrader_1min", { extendedHours: "drop" }, { SPY: 8970 }],
  ["quandl_daily", file("quandl-wiki/WIKI-{symbol}-*.csv", "2000-01-03", "2000-12-29"), { ORCL: 252 }],
  ["yahoo_15min", {}, { EA: 319 }],
  ["yahoo_15min", { extendedHours: "drop" }, { EA: 176 }],
  ["sec_facts", {}, { SNOW: 483 }],
])("%s %o loads whole", async (snippet, keys, rows) => {
  expect((await load(snippet, keys)).found).toEqual(only(rows));
});

test("FMP's bulk file loses the 53 rows that DuckDB finds inconsistent, and no other", async () => {
  const rows = await sql(
    "select symbol, least(open, close) < low or greatest(open, close) > high as bad from read_csv(?) order by symbol",
    [path("fmp/eod-bulk-2024-10-22.csv")],
  );
  const errors = rows.filter(({ bad }) => bad).map(({ symbol }) => `2024-10-22 ${symbol} inconsistent-ohlc`);
  const sound = Object.fromEntries(rows.filter(({ bad }) => !bad).map(({ symbol }) => [symbol, 1]));
  expect([rows.length, errors.length]).toEqual([99, 53]);
  expect((await load("fmp_bulk")).found).toEqual(only(sound, { errors }));
});

test("Investing.com in Spanish has five rows on closed days", async () => {
  const { found, ask } = await load("investing_spanish");
  const closed = ["2016-01-10", "2023-12-25", "2023-12-26", "2024-03-29", "2024-12-25"];
  expect(found).toEqual(only({ IBEX35: 3864 - 5 }, { errors: spots("IBEX35", "closed-day", closed) }));
  expect(await ask("select close, volume from bars where session = '2025-03-13'")).toEqual([
    { close: 12_855.99, volume: 32_880_000 },
  ]);
});

test("Lean's bad high is refused, its reverse split is flagged, and WM's collapse waits for a person", async () => {
  expect((await load("lean_daily")).found).toEqual(
    only(
      { AIG: 5849 - 1, UW: 135, WM: 5399 - 1, WMI: 2780 },
      {
        errors: ["2008-09-26 WM price-spike", "2009-05-05 AIG price-spike"],
        warnings: ["2009-07-01 AIG price-jump"],
      },
    ),
  );
  const { found } = await load("lean_daily", { symbols: ["WM"], start: "2008-01-02", end: "2009-12-31" });
  expect([found.unpublished.length, found.unpublished[0]]).toEqual([214, "2008-09-29"]);
});

test("NinjaTrader's minutes, cut by UTC day, all load under {date}", async () => {
  const lines = fs.readFileSync(path("ninjatrader/spy-minute-2011-03.csv"), "utf8").trim().split(/\r?\n/);
  const days = groupBy(lines, (line) => line.slice(0, 8));
  const lake = lakeOf(datasetOf("ninjatrader_1min", { path: "{symbol}_{date}.csv" }));
  for (const [date, own] of days) lake.write(`spy_${date}.csv`, `${own.join("\n")}\n`);
  // Friday evenings make files of Saturdays.
  expect(days.has("20110305")).toBe(true);
  const { found, ask } = await runOf(lake);
  expect(found).toEqual(only({ SPY: 17_577 }));
  const expected = await sql(
    `select strptime(column0, '%Y%m%d %H%M%S') - interval 1 minute as ts, column4 as close, column5::double as volume
     from read_csv(?, header = false) order by ts`,
    [path("ninjatrader/spy-minute-2011-03.csv")],
  );
  expect(await ask("select ts, close, volume from bars order by ts")).toEqual(expected);
});

test("Stooq's BKNG has the two outages of its other symbols", async () => {
  const errors = spots("BKNG", "missing-bars", ["2026-02-26", "2026-03-23"]);
  expect((await load("stooq_5min")).found).toEqual(only({ BKNG: 100 * 78 }, { errors }));
  const allowed = await load("stooq_5min", { missingBars: "allow", label: "start", extendedHours: "keep" });
  expect(allowed.found).toEqual(only({ BKNG: 7943 }));
});

test("Stooq's days lack the sessions and the volume that SOURCES.md lists", async () => {
  const errors = ["2010-04-26 null thin-session"];
  const orcl = await load("stooq_daily", { symbols: ["ORCL"], end: "2026-01-09" });
  expect(orcl.found).toEqual(only({ ORCL: 9536 - 464 }, { errors, unpublished: ["1999-11-16", "2010-04-26"] }));
  const { found } = await load("stooq_daily", { symbols: ["AMZN"], start: "1997-05-16", end: "2026-01-09" });
  const unpublished = ["1999-11-16", "1999-12-15", "2002-08-14", "2002-08-15", expect.any(String), "2010-04-26"];
  expect(found).toEqual(only({ AMZN: 7203 }, { errors, unpublished }));
});

const TEP = { errors: ["2024-08-22 X inconsistent-ohlc"] };
/** Both twins close at 1.94 on the day before, and then at 29.96. */
const SCR = { warnings: ["2023-10-05 X price-jump"] };
const SSW = { errors: spots("X", "inconsistent-ohlc", ["2023-05-02", "2023-05-10", "2023-05-19", "2023-05-23"]) };

test.each([
  ["ALPHA-PA-1d-bad-stock-split", "XPAR", "2023-04-20", "2023-05-31", 29 - 1, { errors: ["2023-05-08 X price-spike"] }],
  ["ALPHA-PA-1d-bad-stock-split-fixed", "XPAR", "2023-04-20", "2023-05-31", 29, {}],
  ["SCR-TO-1d-bad-div", "XTSE", "2022-01-04", "2024-11-15", 722, SCR],
  ["SCR-TO-1d-bad-div-fixed", "XTSE", "2022-01-04", "2024-11-15", 722, SCR],
  [
    "SSW-JO-1d-100x-error",
    "weekdays",
    "2023-05-02",
    "2023-06-09",
    25,
    { ...SSW, warnings: ["2023-06-01 X price-jump"] },
  ],
  ["SSW-JO-1d-100x-error-fixed", "weekdays", "2023-05-02", "2023-06-09", 29 - 4, SSW],
  ["TEP-PA-1d-bad-div", "XPAR", "2022-01-03", "2024-08-22", 677 - 1, TEP],
  ["TEP-PA-1d-bad-div-fixed", "XPAR", "2022-01-03", "2024-08-22", 677 - 1, TEP],
])("Yahoo's %s", async (name, calendar, start, end, rows, anomalies) => {
  const { found } = await load("yahoo_london", file(`yahoo/${name}.csv`, start, end, { calendar, symbols: ["X"] }));
  expect(found).toEqual(only({ X: rows }, anomalies));
});

test("Yahoo's hours in London lose the session with a close in pounds", async () => {
  const keys = (name) => file(`yahoo/{symbol}-L-1h-${name}.csv`, "2024-10-21", "2024-10-30", { interval: "1h" });
  const london = async (name) => (await load("yahoo_15min", { ...keys(name), calendar: "XLON" })).found;
  expect(await london("bad-unit-fixed")).toEqual(only({ ASAI: 20 }, { unpublished: ["2024-10-28"] }));
  const { rows, errors } = await london("bad-unit");
  expect([rows, new Set(errors)]).toEqual([{ ASAI: 20 - 5 }, new Set(["2024-10-24 ASAI price-spike"])]);
});

test.each([
  ["alphavantage_actions", {}, { dividend: 97, split: 1 }],
  [
    "alphavantage_actions",
    { path: "alphavantage/daily_adjusted_{symbol}.csv", records: undefined, columns: undefined },
    { dividend: 50, split: 1 },
  ],
  ["fmp_splits", {}, { split: 10 }],
  ["fmp_splits", { path: "quandl-wiki/WIKI-{symbol}-*.csv" }, { split: 2 }],
  ["polygon_actions", {}, { dividend: 10, split: 10 }],
  ["polygon_actions", { path: "polygon/dividends.json", where: { dividend_type: "CD" } }, { dividend: 10 }],
])("actions: %s %o", async (snippet, keys, expected) => {
  const { problems, ask } = await load(snippet, keys);
  expect(problems).toEqual([]);
  expect(Object.fromEntries((await ask(BY_TYPE)).map(({ type, n }) => [type, n]))).toEqual(expected);
});

test("Polygon's splits are new shares for each old one", async () => {
  const { ask } = await load("polygon_actions");
  expect(await ask("select symbol, value from bars where symbol in ('AMZN', 'BRW', 'SHOP') order by all")).toEqual([
    { symbol: "AMZN", value: 20 },
    { symbol: "BRW", value: 0.5 },
    { symbol: "SHOP", value: 10 },
    { symbol: "SHOP", value: 10 },
  ]);
});

test("Lean's map files follow UW to WMI to WM", async () => {
  const { problems, ask } = await load("lean_master");
  expect(problems).toEqual([]);
  const rows = await ask("select concat_ws(' ', security_id, symbol, valid_to) as line from bars order by line");
  expect(rows.map(({ line }) => line.toUpperCase())).toEqual([
    "AIG AIG 2050-12-31",
    "WM UW 1998-07-16",
    "WM WM 2050-12-31",
    "WM WMI 2009-08-04",
  ]);
});

test("no watched rule has fired on those files, but for Stooq's lost volumes", () => {
  expect(firings()).toEqual({ "thin-session": 1 });
});

test("the tests above have run this folder's snippets, and read every file that barlake has a kind for", () => {
  expect([...used.snippets]).toEqual(expect.arrayContaining(SNIPPETS_OF["more-vendors"]));
  expect(unaccounted({ notes: /\.md$/, "cumulative factors": /^lean\/factor_files\// })).toEqual([]);
});
