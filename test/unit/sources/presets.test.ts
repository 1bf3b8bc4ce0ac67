import { expect, test } from "vitest";
import { apiProject, vendorApi } from "../../support/api.ts";
import { JUNE } from "./support.ts";

test("Stooq is asked in its own spelling", async () => {
  const vendor = await vendorApi(() => "Date,Open,High,Low,Close,Volume\n2025-06-16,10,11,9,10,100\n");
  const symbols = { AAPL: null, "^SPX": null, "BRK.B": "brk-b.us" };
  const lake = apiProject({ type: "stooq", baseUrl: vendor.url, window: "1y" }, { ...JUNE, symbols });
  await lake.run();
  expect(vendor.requests.map(({ query }) => query.s).sort()).toEqual(["^spx", "aapl.us", "brk-b.us"]);
  expect(vendor.requests[0].query).toMatchObject({ d1: "20250616", d2: "20250618" });
  expect((await lake.rows("d")).map(({ symbol }) => symbol)).toEqual(["AAPL", "BRK.B", "^SPX"]);
});

test("FMP's replies of one basis are never taken for another", async () => {
  const vendor = await vendorApi(({ path }) => {
    const price = path.endsWith("full") ? 10 : 40;
    return JSON.stringify([{ date: "2025-06-16", open: price, high: price, low: price, close: price, volume: 1 }]);
  });
  const lake = apiProject({ type: "fmp", baseUrl: vendor.url, keyEnv: "VENDOR_KEY" }, JUNE);
  await lake.run();
  lake.change({ prices: "raw" });
  await lake.run({ confirm: true });
  expect(await lake.rows("d")).toMatchObject([{ close: 40 }]);
});

test("FMP's actions: none, two on one day, and one that is only declared", async () => {
  const replies = {
    "/splits AAA": [{ date: "2025-06-16", numerator: 2, denominator: 1 }],
    "/dividends AAA": ["2025-08-11", "2025-06-16"].map((date) => ({ date, dividend: 0.5, adjDividend: 0.25 })),
  };
  const vendor = await vendorApi(({ path, query }) => JSON.stringify(replies[`${path} ${query.symbol}`] ?? []));
  const keys = { kind: "actions", interval: undefined, symbols: ["AAA", "BBB"] };
  const lake = apiProject({ type: "fmp", baseUrl: vendor.url, keyEnv: "VENDOR_KEY" }, keys);
  lake.setClock("2025-08-01T23:00:00Z");
  expect((await lake.run()).d.problems).toEqual([]);
  expect((await lake.rows("d")).map(({ ex_date, type, value }) => [ex_date, type, value]).sort()).toEqual([
    ["2025-06-16", "dividend", 0.5],
    ["2025-06-16", "split", 2],
    ["2025-08-11", "dividend", 0.5],
  ]);
});
