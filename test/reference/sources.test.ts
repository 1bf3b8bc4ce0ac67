/** The presets against servers that replay what the vendors really sent. */

import { readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { apiProject, KEY, vendorApi } from "../support/api.ts";
import { reference } from "../support/reference.ts";

const recorded = (path) => readFileSync(reference("vendors", path));

async function fmpLake(replies, keys, source = {}) {
  const vendor = await vendorApi(({ path }) => (replies[path] ? recorded(`fmp/${replies[path]}`) : { status: 404 }));
  const lake = apiProject({ type: "fmp", baseUrl: `${vendor.url}/stable/`, ...source }, { symbols: ["AAPL"], ...keys });
  vi.stubEnv("FMP_API_KEY", KEY);
  return { vendor, lake };
}

test.each([
  [undefined, "full", "close"],
  ["raw", "non-split-adjusted", "adjClose"],
])("FMP's prices, %s, come from %s", async (prices, endpoint, close) => {
  const file = `eod-${endpoint}_AAPL_2024-01.json`;
  const replies = { [`/stable/historical-price-eod/${endpoint}`]: file };
  const { vendor, lake } = await fmpLake(replies, { prices, start: "2024-01-02", end: "2024-01-31" });
  expect((await lake.run()).d).toMatchObject({ loaded: 21, quarantined: 0, unpublished: 0 });
  expect(vendor.requests).toMatchObject([
    { query: { symbol: "AAPL", from: "2024-01-02", to: "2024-01-31", apikey: KEY } },
  ]);
  const sent = JSON.parse(recorded(`fmp/${file}`)).reverse();
  expect((await lake.rows("d")).map((row) => [row.session, row.close])).toEqual(
    sent.map((row) => [row.date, row[close]]),
  );
  expect(Object.values(lake.bytes("crudo"))).toEqual([recorded(`fmp/${file}`)]);
});

test.each([
  [undefined, ["split", "dividend"]],
  ["splits", ["split"]],
])("FMP's actions load by configuration alone, with only: %s", async (only, types) => {
  const replies = { "/stable/splits": "splits_AAPL.json", "/stable/dividends": "dividends_AAPL_2025.json" };
  const { lake } = await fmpLake(replies, { kind: "actions", interval: undefined, prices: "raw" }, { only });
  await lake.run();
  const sent = (path) => JSON.parse(recorded(`fmp/${replies[path]}`)).reverse();
  const expected = [
    ...sent("/stable/splits").map((row) => [row.date, "split", row.numerator / row.denominator]),
    ...sent("/stable/dividends").map((row) => [row.date, "dividend", row.dividend]),
  ].filter(([date, type]) => types.includes(type) && date >= "2000");
  const rows = (await lake.rows("d")).map((row) => [row.ex_date, row.type, row.value]);
  expect(rows.filter(([date]) => date >= "2000")).toEqual(expected);
});

test.each([
  ["as recorded", ""],
  ["below a server's warning", "<br />\n<b>Warning</b>: Undefined variable on line <b>7</b><br />\n"],
])("Stooq's history %s is loaded from one request", async (_, above) => {
  const text = String(recorded("stooq/aapl_us_d.csv"));
  const vendor = await vendorApi(() => above + text);
  const lake = apiProject(
    { type: "stooq", baseUrl: vendor.url },
    { symbols: ["AAPL"], start: "2015-01-02", end: "2026-06-26" },
  );
  vi.stubEnv("STOOQ_API_KEY", above ? KEY : "");
  expect((await lake.run()).d).toMatchObject({ quarantined: 0, unpublished: 0 });
  expect(vendor.requests.map(({ path, query }) => [path, query])).toEqual([
    ["/q/d/l/", { s: "aapl.us", i: "d", ...(above && { apikey: KEY }) }],
  ]);
  const sent = text
    .trim()
    .split("\n")
    .slice(1)
    .map((line) => line.split(","))
    .filter(([date]) => date >= "2015");
  expect((await lake.rows("d")).map((row) => [row.symbol, row.session, row.close])).toEqual(
    sent.map((cells) => ["AAPL", cells[0], Number(cells[4])]),
  );
});

test("a vendor that silently caps its rows loses none to windows", async () => {
  const [header, ...lines] = String(recorded("stooq/ko_us_d.csv")).trim().split(/\r?\n/);
  const between = (from, to) => lines.filter((line) => line.slice(0, 10) >= from && line.slice(0, 10) <= to);
  const vendor = await vendorApi(
    ({ query }) => `${[header, ...between(query.from, query.to).slice(-300)].join("\n")}\n`,
  );
  const source = { type: "http", url: `${vendor.url}/{symbol}?from={from}&to={to}` };
  const lake = apiProject(source, { symbols: ["KO"], start: "2010-01-04", end: "2025-12-31" });
  await lake.run();
  expect(await lake.rows("d")).toHaveLength(between("2010-01-04", "2025-12-31").length);
  expect(vendor.requests).toHaveLength(16);
});
