/** Adjusted prices against the vendors' own. */

import fs from "node:fs";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { vendorSnippet } from "../support/docs.ts";
import { project } from "../support/project.ts";
import { reference } from "../support/reference.ts";

const read = (path) => parse(fs.readFileSync(reference("vendors", path)), { columns: true });
const actions = (path, keys = {}) => ({ kind: "actions", prices: "raw", source: { type: "files", path }, ...keys });
const ALPHA_VANTAGE = actions("alphavantage/daily_adjusted_{symbol}.csv");

async function adjust(bars, sources, keys = {}) {
  const adj = { kind: "adjusted", from: "bars", actions: Object.keys(sources), ...keys };
  const lake = project({ inbox: reference("vendors"), datasets: { bars, ...sources, adj } });
  lake.setClock("2026-12-01");
  const { problems } = (await lake.run()).adj;
  const told = problems.map(({ session, symbol, rule }) => `${session} ${symbol} ${rule}`);
  return { told, rows: await lake.rows("adj") };
}

test("ex-close gives Alpha Vantage's adjusted close on all 5,200 days, and AAPL's crash of 2000 is no split", async () => {
  const sources = { av: ALPHA_VANTAGE, fmp: actions("fmp/splits_*.json") };
  const { rows, told } = await adjust(vendorSnippet("alphavantage_daily"), sources, { dividends: "ex-close" });
  expect(told).toEqual([]);
  for (const symbol of ["AAPL", "MSFT"]) {
    const theirs = read(`alphavantage/daily_adjusted_${symbol}.csv`).reverse();
    const errors = rows.filter((row) => row.symbol === symbol).map(({ close }, i) => close - theirs[i].adjusted_close);
    expect(errors).toHaveLength(5200);
    expect(Math.max(...errors.map(Math.abs))).toBeLessThan(0.0001);
  }
});

test.each([
  ["CALM", "XNYS", "2024-08-21"],
  ["IBE-MC", "XMAD", "2024-08-22"],
])("previous-close gives Yahoo's adjusted close of %s", async (symbol, calendar, end) => {
  const path = `yahoo/${symbol}-1d-no-bad-divs.csv`;
  const own = actions(path, { prices: "split-adjusted", symbols: [symbol] });
  const bars = { ...own, kind: "bars", interval: "1d", calendar, start: "2022-01-03", end };
  const { rows, told } = await adjust(bars, { own });
  const theirs = read(path);
  expect([told, rows.length]).toEqual([[], theirs.length]);
  expect(Math.max(...rows.map(({ close }, i) => Math.abs(close / theirs[i]["Adj Close"] - 1)))).toBeLessThan(1e-6);
});

test("AAPL's minutes are continuous across its 7-for-1 split", async () => {
  const bars = { ...vendorSnippet("lean_minute"), start: "2014-06-05", end: "2014-06-09", prices: "raw" };
  const fmp = actions("fmp/splits_*.json", { end: "2014-12-31" });
  const { rows, told } = await adjust(bars, { fmp });
  expect([told, rows.length]).toEqual([[], 686 + 783 + 834]);
  expect(Math.max(...rows.slice(1).map(({ close }, i) => Math.abs(close / rows[i].close - 1)))).toBeLessThan(0.02);
  const last = rows.findLast(({ session }) => session === "2014-06-06");
  expect(last).toMatchObject({ close: expect.closeTo(645.7 / 7, 9), volume_factor: 7 });
});

test("FMP's replies adjust FMP's prices by configuration alone", async () => {
  const source = { type: "files", path: "fmp/eod-full_AAPL_2025-01.json" };
  const bars = { ...vendorSnippet("alphavantage_daily"), source, start: "2025-01-02", end: "2025-01-10" };
  const sources = { splits: actions("fmp/splits_*.json"), dividends: actions("fmp/dividends_*.json") };
  const { rows, told } = await adjust(bars, sources);
  // Every split lies before these six days, and every dividend long after them.
  expect(rows.map(({ price_factor }) => price_factor)).toEqual(Array(6).fill(1));
  expect(told).toEqual(["null AAPL dividend-not-applied"]);
});

test("Nasdaq.com's prices get no split as raw, and as split-adjusted get only the dividends", async () => {
  const bars = { ...vendorSnippet("nasdaq_daily"), symbols: ["AAPL"] };
  const av = { ...ALPHA_VANTAGE, symbols: ["AAPL"] };
  const asRaw = await adjust({ ...bars, prices: "raw" }, { av });
  expect(asRaw.told.filter((line) => line.includes("split"))).toEqual([
    "2014-06-09 AAPL split-without-jump",
    "2020-08-31 AAPL split-without-jump",
  ]);
  expect(asRaw.rows.every(({ volume_factor }) => volume_factor === 1)).toBe(true);
  const { rows, told } = await adjust(bars, { av }, { dividends: "ex-close" });
  expect(told).toEqual([]);
  const theirs = read("alphavantage/daily_adjusted_AAPL.csv").find(({ timestamp }) => timestamp === "4/5/2013");
  expect(rows[0].close / theirs.adjusted_close).toBeCloseTo(1, 4);
});

test("with the splits withheld, the warnings are AAPL's four and MSFT's one", async () => {
  const av = { ...ALPHA_VANTAGE, columns: { dividend: "dividend_amount" } };
  const { told } = await adjust(vendorSnippet("alphavantage_daily"), { av });
  const splits = ["2000-06-21 AAPL", "2003-02-18 MSFT", "2005-02-28 AAPL", "2014-06-09 AAPL", "2020-08-31 AAPL"];
  expect(told).toEqual(splits.map((split) => `${split} jump-without-split`));
});

test("of all the crashes in Stooq's decades of four stocks, none passes for a split", async () => {
  const source = { type: "files", path: "stooq/{symbol}_us_d.csv" };
  const bars = { kind: "bars", interval: "1d", calendar: "XNYS", start: "1990-01-02", prices: "adjusted", source };
  const { rows, told } = await adjust({ ...bars, rename: { upperCase: true } }, { fmp: actions("fmp/splits_*.json") });
  expect(rows.length).toBeGreaterThan(30_000);
  // NVDA closed a third down on 2002-07-31, as after 3-for-2, but had opened only 27% down.
  expect(told).toEqual([]);
});
