import fs from "node:fs";
import { parse } from "csv-parse/sync";
import { strFromU8, unzipSync } from "fflate";
import { expect, test } from "vitest";
import { project } from "../support/project.ts";
import { reference } from "../support/reference.ts";
import { datasetOf } from "./support.ts";

const MINUTE = 60_000;
const MIDNIGHT = Date.parse("2013-10-07T00:00:00-04:00");

function numbersIn(kind, folder = "vendors", symbol = "ibm") {
  const text = fs.readFileSync(reference(folder, "lean", kind, symbol, "20131007_trade.csv"), "utf8");
  return text
    .trim()
    .split("\n")
    .map((line) => line.split(",").map(Number));
}

test("IBM's ticks give the minute bars of a plain loop, with Lean's own volume in 449 of 453", async () => {
  const ticks = leanTicks("vendors");
  const minutes = { kind: "resample", from: "ticks", interval: "1m", hours: "extended" };
  const lake = project({ datasets: { ticks, minutes, regular: { ...minutes, hours: "regular" } } });
  await lake.run();

  const looped = new Map();
  for (const [time, scaled, size] of numbersIn("tick")) {
    const [start, price] = [time - (time % MINUTE), scaled / 10_000];
    if (!looped.has(start))
      looped.set(start, { open: price, high: price, low: price, volume: 0, trade_count: 0, paid: 0 });
    const bar = looped.get(start);
    bar.high = Math.max(bar.high, price);
    bar.low = Math.min(bar.low, price);
    bar.close = price;
    bar.volume += size;
    bar.paid += price * size;
    bar.trade_count++;
  }
  const rows = await lake.rows("minutes");
  const made = new Map(rows.map(({ symbol, ts, session, ...bar }) => [Date.parse(ts) - MIDNIGHT, bar]));
  expect([...made]).toEqual(
    [...looped].map(([start, { paid, ...bar }]) => [start, { ...bar, vwap: paid / bar.volume }]),
  );

  const leans = numbersIn("minute");
  expect([...made.keys()]).toEqual(leans.map(([start]) => start));
  expect([made.size, leans.filter((bar) => made.get(bar[0]).volume === bar[5]).length]).toEqual([453, 449]);
  expect(await lake.rows("regular")).toHaveLength(390);
});

/** Lean's trades of 2013-10-07, whose conditions are bits in hexadecimal. */
function leanTicks(folder) {
  return {
    kind: "trades",
    calendar: "XNYS",
    start: "2013-10-07",
    end: "2013-10-07",
    source: { type: "files", path: `${reference(folder, "lean/tick")}/{symbol}/{session}_trade.csv` },
    header: ["ts", "price", "size", "exchange", "condition", "suspicious"],
    columns: { condition: "condition" },
    dateFormat: "ms-of-day",
    timezone: "America/New_York",
    priceScale: 0.0001,
    extendedHours: "keep",
  };
}

test.each([
  ["vendors", "ibm", 182.01, 151_665],
  ["more-vendors", "aig", 48.73, 253_146],
])("%s: the auction of %s, printed after the close, gives Lean's last minute", async (folder, symbol, close, size) => {
  const plain = { kind: "resample", from: "ticks", interval: "1m" };
  const lake = project({ datasets: { ticks: leanTicks(folder), plain, official: { ...plain, closeAuction: ["80"] } } });
  expect((await lake.run()).official.problems).toEqual([]);
  const [before, after] = [await lake.rows("plain"), await lake.rows("official")];
  const leans = numbersIn("minute", folder, symbol).find(([start]) => start === 959 * MINUTE);
  expect(after.slice(0, -1)).toEqual(before.slice(0, -1));
  expect(after.at(-1)).toMatchObject({ close, volume: before.at(-1).volume + size });
  expect([after.at(-1).close, after.at(-1).volume]).toEqual([leans[4] / 10_000, leans[5]]);
});

test("FirstRate's bar at 16:00 holds the auction's volume, and its open is near the official close", async () => {
  const minutes = datasetOf("firstrate_1min", { path: "firstrate/{symbol}_1min_*.csv", symbols: ["MSFT"] });
  const plain = { kind: "resample", from: "minutes", interval: "1d" };
  const datasets = { minutes, plain, official: { ...plain, closeAuction: true } };
  const lake = project({ inbox: reference("vendors"), datasets });
  await lake.run();
  const stooq = parse(fs.readFileSync(reference("vendors/stooq/msft_us_d.csv")), { columns: true });
  const against = async (name) =>
    (await lake.rows(name)).flatMap(({ session, close, volume }) =>
      stooq.filter((day) => day.Date === session).map((day) => [Math.abs(close / day.Close - 1), volume / day.Volume]),
    );
  const [before, after] = [await against("plain"), await against("official")];
  // On 2026-01-28 that bar closes 4.5% under the official close, after Microsoft's results.
  expect(after).toHaveLength(10);
  expect(Math.max(...after.map(([off]) => off))).toBeLessThan(0.001);
  expect(after.every(([, share], i) => share > before[i][1] && share < 1)).toBe(true);
});

test("Databento's trades of ES give its four bars", async () => {
  const day = { start: "2024-07-02", end: "2024-07-02" };
  const ticks = datasetOf("databento_trades", day);
  const theirs = datasetOf("databento_1min", { path: "databento/es-2024-07/*ohlcv-1m*", where: undefined, ...day });
  const ours = { kind: "resample", from: "ticks", interval: "1m" };
  const lake = project({ inbox: reference("markets"), datasets: { ticks, theirs, ours } });
  await lake.run();
  const made = (await lake.rows("ours")).map(({ vwap, trade_count, ...bar }) => bar);
  expect(made.map(({ volume }) => volume)).toEqual([18, 23, 175, 37]);
  const isMade = ({ symbol, ts }) => symbol === "ESU4" && ts >= made[0].ts && ts <= made[3].ts;
  expect((await lake.rows("theirs")).filter(isMade)).toEqual(made);
});

/** Lean's quote bars by their start: the four prices of the bid, and then those of the ask. */
function leansQuoteBars(folder, dates, offset, scale = 1) {
  return dates.flatMap((date) => {
    const [member] = Object.values(unzipSync(fs.readFileSync(reference("markets/lean", folder, `${date}_quote.zip`))));
    const midnight = Date.parse(`${date.replace(/(\d{4})(\d\d)/, "$1-$2-")}T00:00:00${offset}`);
    return parse(strFromU8(member)).map(([start, ...cells]) => [
      midnight + Number(start),
      [0, 1, 2, 3, 5, 6, 7, 8].map((i) => (cells[i] === "" ? null : cells[i] / scale)).join(),
    ]);
  });
}

/** How many of Lean's bars a dataset has, with all eight prices. */
async function agreeing(lake, dataset, leans) {
  const sides = ["bid", "ask"].flatMap((side) => ["open", "high", "low", "close"].map((name) => `${side}_${name}`));
  const ours = new Map(
    (await lake.rows(dataset)).map((row) => [Date.parse(row.ts), sides.map((name) => row[name]).join()]),
  );
  return `${leans.filter(([start, prices]) => ours.get(start) === prices).length} of ${leans.length}`;
}

function leanQuotes(folder, keys) {
  const source = { type: "files", path: `lean/${folder}/tick/{symbol}/{date}_quote.zip` };
  return { kind: "quotes", source, dateFormat: "ms-of-day", extendedHours: "keep", ...keys };
}

test("Lean's ticks of EURUSD give all its 3,276 quote bars, which open with their first quote", async () => {
  const fx = {
    calendar: "FX",
    header: ["ts", "bid", "ask"],
    end: "2014-05-06",
    rules: { "incomplete-session": "off" },
  };
  const minutes = (from) => ({ kind: "resample", from, interval: "1m", hours: "extended", quoteOpen: "first" });
  const datasets = {
    oanda: leanQuotes("forex/oanda", { ...fx, start: "2014-05-02", timezone: "UTC" }),
    fxcm: leanQuotes("forex/fxcm", { ...fx, start: "2014-05-05", end: "2014-05-05", timezone: "Etc/GMT+5" }),
    oanda_minutes: minutes("oanda"),
    fxcm_minutes: minutes("fxcm"),
  };
  const lake = project({ inbox: reference("markets"), datasets });
  await lake.run();
  const oanda = leansQuoteBars("forex/oanda/minute/eurusd", ["20140502", "20140504", "20140505"], "Z");
  const fxcm = leansQuoteBars("forex/fxcm/minute/eurusd", ["20140504"], "-05:00");
  expect([await agreeing(lake, "oanda_minutes", oanda), await agreeing(lake, "fxcm_minutes", fxcm)]).toEqual([
    "2729 of 2729",
    "547 of 547",
  ]);
});

test("IBM's quotes give Lean's bars, which open with the quote that stands", async () => {
  const quotes = leanQuotes("equity/usa", {
    calendar: "XNYS",
    start: "2013-10-07",
    end: "2013-10-07",
    header: ["ts", "bid", "bid_size", "ask", "ask_size", "venue", "condition", "suspicious"],
    timezone: "America/New_York",
    priceScale: 0.0001,
  });
  const minutes = { kind: "resample", from: "quotes", interval: "1m", hours: "extended" };
  const datasets = { quotes, minutes, seconds: { ...minutes, interval: "1s" } };
  const lake = project({ inbox: reference("markets"), datasets });
  await lake.run();
  const leans = (unit) => leansQuoteBars(`equity/usa/${unit}/ibm`, ["20131007"], "-04:00", 10_000);
  expect([await agreeing(lake, "minutes", leans("minute")), await agreeing(lake, "seconds", leans("second"))]).toEqual([
    "553 of 554",
    "11672 of 11676",
  ]);
});
