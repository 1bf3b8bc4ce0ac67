/** Golden prices from real vendors. Expected figures are those of SOURCES.md. */

import fs from "node:fs";
import { expect, test } from "vitest";
import { vendorSnippet } from "../support/docs.ts";
import { project } from "../support/project.ts";
import { reference } from "../support/reference.ts";

const FILES = [
  "nasdaq/HistoricalData_AAPL.csv",
  "investing/Apple Stock Price History.csv",
  "alphavantage/daily_adjusted_AAPL.csv",
];

const datasets = {
  nasdaq: vendorSnippet("nasdaq_daily"),
  investing: vendorSnippet("investing_stocks"),
  av: { ...vendorSnippet("alphavantage_daily"), start: "2013-04-05" },
  acts: { kind: "actions", prices: "raw", source: vendorSnippet("alphavantage_daily").source },
  gold: { kind: "golden", from: ["nasdaq", "investing", "av"], actions: "acts" },
};

/** A run after each group of files. */
async function arrive(...groups) {
  const lake = project({ datasets });
  lake.setClock("2026-12-01");
  let outcome = null;
  for (const files of groups) {
    for (const file of files) lake.write(file, fs.readFileSync(reference("vendors", file)));
    outcome = (await lake.run()).gold;
  }
  return { ...lake, outcome };
}

test("golden AAPL finds the one dissent, and the order of arrival changes no byte", async () => {
  const lake = await arrive(FILES);
  expect(lake.outcome.problems).toEqual([]);
  const rows = await lake.rows("gold");
  expect([rows[0].session, rows.at(-1).session]).toEqual(["2013-04-05", "2024-12-31"]);
  // 27.575 against 27.4875, before the 4-for-1 split of 2020.
  expect(rows.filter(({ dissent }) => dissent)).toMatchObject([
    { session: "2015-09-30", close: 110.3, vendor: "nasdaq", reason: "largest group", dissent: "av=109.95" },
  ]);
  expect(rows.at(-1)).toMatchObject({ vendor: "investing", reason: "only vendor; fallback from nasdaq" });

  const other = await arrive([FILES[1]], [FILES[2]], [FILES[0]]);
  expect(other.bytes("lago/gold")).toEqual(lake.bytes("lago/gold"));
});

async function nvda(more, keys = {}) {
  const nasdaq = { ...datasets.nasdaq, symbols: ["NVDA"], start: "2022-01-03", ...keys };
  const investing = { ...datasets.investing, symbols: { NVDA: "NVIDIA" }, start: "2022-01-03" };
  const gold = { kind: "golden", from: ["nasdaq", "investing"], ...more };
  const acts = { ...datasets.acts, source: { type: "files", path: "splits.csv" } };
  const lake = project({ datasets: { nasdaq, investing, acts, gold } });
  for (const file of ["nasdaq/HistoricalData_NVDA.csv", "investing/NVIDIA Stock Price History.csv"])
    lake.write(file, fs.readFileSync(reference("vendors", file)));
  lake.write("splits.csv", "symbol,ex_date,type,value\nNVDA,2024-06-10,split,10\n");
  return { ...(await lake.run()).gold, rows: await lake.rows("gold") };
}

test("NVDA's split between two downloads is one steady ratio, until actions and adjustedAsOf settle it", async () => {
  const message = expect.stringMatching(/^investing is off by a steady ratio: its closes of NVDA are 0\.(1|0999)/);
  expect((await nvda({})).problems).toMatchObject([{ rule: "steady-ratio", severity: "error", message }]);
  expect((await nvda({ actions: "acts" })).problems).toMatchObject([{ rule: "unknown-basis", symbol: "NVDA" }]);
  const { problems, rows } = await nvda({ actions: "acts" }, { adjustedAsOf: "2023-04-05" });
  expect([problems, rows.filter(({ dissent }) => dissent)]).toEqual([[], []]);
});

test("Lean's scattered differences from Alpha Vantage are dissents, and no steady ratio", async () => {
  const av = { ...vendorSnippet("alphavantage_daily"), symbols: ["AAPL"] };
  const lean = { ...vendorSnippet("lean_daily"), symbols: { AAPL: "aapl" }, start: av.start, end: av.end };
  const gold = { kind: "golden", from: ["av", "lean"] };
  const lake = project({ inbox: reference("vendors"), datasets: { av, lean, gold } });
  expect((await lake.run()).gold.problems).toEqual([]);
  const dissents = (await lake.rows("gold")).filter(({ dissent }) => dissent);
  expect(dissents.find(({ session }) => session === "2001-06-29")).toMatchObject({ dissent: "lean=24.17" });
  expect(dissents).toHaveLength(507);
});
