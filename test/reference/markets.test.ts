/**
 * The trades and bars of `markets`, loaded with the snippets of docs/load/futures-fx-crypto.md. Figures are those of
 * SOURCES.md and expected.csv, or are counted here by another reader.
 */

import fs from "node:fs";
import { parse } from "csv-parse/sync";
import { strFromU8, unzipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { cliOf } from "../support/cli.ts";
import { snippetsOn } from "../support/docs.ts";
import { sql } from "../support/project.ts";
import { reference } from "../support/reference.ts";
import { file, folder, only, runOf, SNIPPETS_OF } from "./support.ts";

const { load, misload, used, firings, unaccounted } = folder("markets");
const path = (name) => reference("markets", name);
const on = (session) => ({ start: session, end: session });
const sum = (values) => values.reduce((total, value) => total + value, 0);
const rowsIn = ({ found }) => sum(Object.values(found.rows));
const totalOf = async ({ ask }, column, where = "true") =>
  (await ask(`select sum(${column}) as total from bars where ${where}`))[0].total;
const told = ({ problems }) => [...new Set(problems.map(({ session, rule }) => `${session} ${rule}`))];
const incomplete = (...sessions) => sessions.map((session) => `${session} incomplete-session`);

/** Loads the sessions at the edges of a sample, of which it has only a part. */
const PARTS_TOO = { rules: { "incomplete-session": "warning" } };

describe("Databento", () => {
  const MARCH = { start: "2024-03-07", end: "2024-03-13" };
  const JANUARY = { start: "2025-01-08", end: "2025-01-22" };
  const barsOf = async ({ ask }, where) =>
    (await ask(`select session::text as day, count(*)::int as n from bars where ${where} group by all order by 1`)).map(
      ({ day, n }) => `${day} ${n}`,
    );

  test("NQ's UTC days make whole sessions, across the change of clocks and the roll", async () => {
    const run = await load("databento_1min");
    expect([run.problems, run.gaps]).toEqual([[], []]);
    const front = "symbol = if(session < '2024-03-11', 'NQH4', 'NQM4')";
    expect(await barsOf(run, front)).toEqual(["2024-03-08 1380", "2024-03-11 1380", "2024-03-12 1380"]);
    const volumes = await run.ask(
      "select sum(volume) as v from bars where session <= '2024-03-11' and symbol < 'NQU4' group by session, symbol order by session, symbol",
    );
    expect(volumes.map(({ v }) => v)).toEqual([977_885, 105_759, 314_245, 570_959]);
  });

  test("NQ's short sessions load, and those that lack a day's file do not", async () => {
    const run = await load("databento_1min", JANUARY);
    expect(await barsOf(run, "symbol = 'NQH5'")).toEqual(["2025-01-09 930", "2025-01-20 1140", "2025-01-21 1380"]);
    expect(told(run)).toEqual(incomplete("2025-01-08", "2025-01-10", "2025-01-22"));
  });

  test("with spreads and partial sessions, every row of NQ loads", async () => {
    const all = { where: undefined, rules: { ...PARTS_TOO.rules, "non-positive-price": "off" } };
    const [march, january] = [
      await load("databento_1min", { ...all, ...MARCH }),
      await load("databento_1min", { ...all, ...JANUARY }),
    ];
    expect(rowsIn(march) + rowsIn(january)).toBe(21_811);
    expect((await totalOf(march, "volume")) + (await totalOf(january, "volume"))).toBe(5_267_980);
    expect(told(march).filter((line) => line.endsWith("incomplete-session"))).toEqual(
      incomplete(MARCH.start, MARCH.end),
    );
  });

  const GOLD = "databento/csv/glbx-mdp3-20201018-20251017.ohlcv-1d.csv.zst";

  test("gold's and silver's UTC days load under 24/7, and the days without bars can be accepted", async () => {
    const run = await load("databento_daily");
    expect([rowsIn(run), Object.keys(run.found.rows).length, await totalOf(run, "volume")]).toEqual([
      25_612, 165, 310_532_340,
    ]);
    expect(run.problems).toEqual([]);
    const empty = await sql(
      `select strftime(day, '%Y-%m-%d') as day from range(date '2020-10-18', date '2025-10-18', interval 1 day) t(day)
       except select left(ts_event, 10) from read_csv(?, all_varchar = true) where symbol not like '%-%' order by 1`,
      [path(GOLD)],
    );
    expect(run.found.unpublished).toEqual(empty.map(({ day }) => day));
    const accepted = await cliOf(run.lake)("accept", "bars", "2020-10-18..2025-10-17", "--reason", "Closed");
    expect(accepted.status).toBe(0);
    run.lake.setClock(Date.now());
    expect(await runOf(run.lake)).toMatchObject({ attention: false, rows: 25_612 });
  });

  test("left on, thin-session flags 12 of those days: 9 around Christmas and New Year, and 3 of 257 Sundays", async () => {
    const { problems } = await misload("databento_daily", { rules: { "low-volume": "off" } });

    expect(problems.map(({ rule }) => rule)).toEqual(Array(12).fill("thin-session"));
    expect(problems.map(({ session }) => session).filter((day) => !/-(12-(2\d|3\d)|01-0\d)$/.test(day))).toEqual([
      "2021-05-16",
      "2021-08-15",
      "2024-06-23",
    ]);
  });

  test.each([
    ["databento_trades", {}, { ESU4: 120 }, 253],
    ["databento_trades_of_orders", {}, { ESH4: 2973 }, 9892],
    ["databento_trades_of_orders", { path: "databento/es-2024-07/*mbp-1*", ...on("2024-07-02") }, { ESU4: 120 }, 253],
    ...["mbo", "mbp-10"].map((schema) => [
      "databento_trades_of_orders",
      { path: `databento/csv/ARL_*_${schema}.csv`, ...on("2025-07-17"), calendar: "XNAS", extendedHours: "keep" },
      { ARL: 46 },
      1341,
    ]),
  ])("%s %o is one session", async (snippet, keys, rows, size) => {
    const run = await load(snippet, keys);
    expect([run.found, run.loaded, await totalOf(run, "size")]).toEqual([only(rows), 1, size]);
  });

  const INTERVALS = { 5: "1s", 6: "1m", 7: "1h", 8: "1d" };
  const isTrades = ({ schema }) => schema === "3" || schema === "4";
  const DBN = parse(fs.readFileSync(path("databento/expected.csv")), { columns: true }).filter(
    (digest) => isTrades(digest) || digest.schema in INTERVALS,
  );

  function loadDbn(digest) {
    const where = {
      path: `databento/${digest.file}`,
      ...on(digest.file.includes("2024") ? "2024-07-02" : "2020-12-28"),
    };
    const market = digest.dataset === "XNAS.ITCH" ? { calendar: "XNAS", extendedHours: "keep" } : {};
    const interval = INTERVALS[digest.schema];
    if (!interval) return load("databento_trades", { ...where, ...market });
    if (interval === "1d") return load("databento_daily", { ...where, where: undefined });
    return load("databento_1min", { ...where, ...market, interval, where: undefined });
  }

  test.each(DBN.filter(({ records }) => records !== "0"))("$file gives the lake of expected.csv", async (digest) => {
    const { problems, gaps, ask } = await loadDbn(digest);
    expect([problems, gaps]).toEqual([[], []]);
    const [time, size, price] = isTrades(digest) ? ["ts_ns", "size", "price"] : ["epoch_ns(ts)", "volume", "open"];
    const [lake] = await ask(
      `select count(*)::text as records, min(${time})::text as min_ts_event, max(${time})::text as max_ts_event,
         sum(${size})::bigint::text as sum_size_or_volume,
         first((${price} * 1e9)::bigint order by ${time}, symbol)::text as first_price_or_open from bars`,
    );
    expect(digest).toMatchObject(lake);
  });

  test.each(DBN.filter(({ records }) => records === "0"))("$file is reported as empty", async (digest) => {
    expect((await loadDbn(digest)).found.errors).toEqual(["null null empty-file"]);
  });

  test("the same trades in four files and three versions load once", async () => {
    const { found } = await load("databento_trades", { path: "databento/versions/*.trades.*", ...on("2020-12-28") });
    expect(found).toEqual(only({ ESH1: 2 }));
  });
});

describe("Lean", () => {
  /** The cells of every row of some zips. */
  const cellsOf = (...names) =>
    names
      .flatMap((name) => Object.values(unzipSync(fs.readFileSync(path(`lean/future/${name}`)))))
      .flatMap((member) => parse(strFromU8(member)));
  const minutes = (...dates) => cellsOf(...dates.map((date) => `cme/minute/es/${date}_trade.zip`));

  test("ES's zips load as they are", async () => {
    const run = await load("lean_futures_minute");
    expect([run.loaded, run.problems, run.gaps]).toEqual([2, [], []]);
    // The session of 2013-10-09 opens at 22:00Z on the last of these days.
    const lastDay = minutes("20131008").filter(([time]) => time < 22 * 3_600_000);
    expect(rowsIn(run)).toBe(minutes("20131006", "20131007").length + lastDay.length);
  });

  test("with partial sessions, every minute of ES loads", async () => {
    const october = await load("lean_futures_minute", { ...PARTS_TOO, end: "2013-10-09" });
    const day = "symbol = '201312' and epoch_ms(ts) // 86400000 = date '2013-10-08' - date '1970-01-01'";
    expect([await totalOf(october, "1::double", day), await totalOf(october, "volume", day)]).toEqual([
      1372, 1_182_485,
    ]);
    expect(rowsIn(october)).toBe(minutes("20131006", "20131007", "20131008").length);
    const december = await load("lean_futures_minute", { ...PARTS_TOO, start: "2013-12-18", end: "2013-12-20" });
    expect(rowsIn(december)).toBe(minutes("20131218", "20131220").length);
    expect([...told(october), ...told(december)]).toEqual(
      incomplete("2013-10-09", "2013-12-18", "2013-12-19", "2013-12-20"),
    );
  });

  test("gold's one UTC day of ticks and minutes is a part of two sessions", async () => {
    const both = incomplete("2013-10-08", "2013-10-09");
    const waiting = await load("lean_futures_ticks");
    expect([told(waiting), waiting.found.rows]).toEqual([both, {}]);
    const ticks = await load("lean_futures_ticks", PARTS_TOO);
    expect([told(ticks), rowsIn(ticks), Object.keys(ticks.found.rows).length]).toEqual([both, 52_322, 8]);
    const keys = file("lean/future/comex/minute/gc/{date}_trade.zip/*_trade_{symbol}.csv", "2013-10-08", "2013-10-09");
    const bars = await load("lean_futures_minute", { ...keys, ...PARTS_TOO, calendar: "CME_ENERGY_METALS" });
    expect([told(bars), rowsIn(bars)]).toEqual([both, 1537]);
  });

  test.each([
    ["cme/daily/es_trade.zip", 203, 8],
    ["comex/daily/gc_trade.zip", 54, 15],
  ])("%s has %d UTC days of %d contracts", async (zip, rows, contracts) => {
    const run = await load("lean_futures_daily", { path: `lean/future/${zip}/*_trade_{symbol}.csv` });
    expect([run.problems, rowsIn(run), Object.keys(run.found.rows).length]).toEqual([[], rows, contracts]);
    expect(await totalOf(run, "volume")).toBe(sum(cellsOf(zip).map((cells) => Number(cells[5]))));
  });
});

describe("currencies", () => {
  /** A month's file ends within the first session of the next. */
  const endsIn = (session) => ({ errors: [`${session} null thin-session`], unpublished: [session] });

  test("the euro's futures are labelled by their end, and trade on a holiday", async () => {
    const run = await load("nautilus_1min");
    expect(run.found).toEqual(only({ "6EH4": 29_996 }, endsIn("2024-02-01")));
    expect(await totalOf(run, "volume")).toBe(4_310_578);
    expect(await run.ask("select max(ts) as last from bars where session = '2024-01-15'")).toEqual([
      { last: new Date("2024-01-15T21:59Z") },
    ]);
  });

  test("read as starts, 22 of those bars are outside their sessions", async () => {
    const { found } = await misload("nautilus_1min", { label: "start" });
    // The file ends two hours into its last session.
    const rules = [...Array(22).fill("outside-session"), "incomplete-session"];
    expect(found.errors.map((line) => line.split(" ")[2])).toEqual(rules);
  });

  test("HistData's minutes lie within the week", async () => {
    const { found, ask } = await load("histdata_1min");
    expect(found).toEqual(only({ EURUSD: 32_066 }, endsIn("2018-02-01")));
    expect(await ask("select min(ts) as first, count(volume)::int as volumes from bars")).toEqual([
      { first: new Date("2018-01-01T22:00Z"), volumes: 0 },
    ]);
  });

  test("MetaTrader's hours are New York's plus seven, through the changes of clocks", async () => {
    const run = await load("metatrader_1hour");
    expect(run.found).toEqual(only({ EURUSD: 7728 }, { unpublished: ["2024-12-25", "2025-01-01"] }));
    expect(await totalOf(run, "volume")).toBe(20_077_278);
  });

  test("MetaTrader's volume of 0 is not taken for the volume", async () => {
    const { problems, rows } = await misload("metatrader_1hour", { columns: undefined });
    expect([rows, problems]).toMatchObject([0, [{ rule: "columns", remedy: expect.stringContaining("<TICKVOL>") }]]);
  });

  test("pysystemtrade's contracts have the dates that they are written with", async () => {
    const { found, ask } = await load("pysystemtrade_daily");
    expect({ ...found, rows: Object.values(found.rows) }).toEqual(only(Array(8).fill(180)));
    const written = await sql(
      "select left(Time, 10) as day, Close::double as close from read_csv(?, all_varchar = true) order by all",
      [`${path("pysystemtrade/contracts/price")}/*.csv`],
    );
    expect(await ask("select session::text as day, close from bars order by all")).toEqual(written);
  });

  test("Dukascopy's candles are refused by name", async () => {
    const candles = ["2018/*", "2019/00/*", "2019/01/04/BID*"].map((rest) => `dukascopy/{symbol}/${rest}.bi5`);
    const { problems } = await load("databento_daily", { path: candles, ...on("2019-02-04"), where: undefined });
    const refusal = { rule: "unreadable-file", message: expect.stringContaining("Dukascopy") };
    expect(problems).toMatchObject(Array(3).fill(refusal));
  });
});

describe("crypto", () => {
  test("Binance's klines are ten minutes of a day, which must be allowed", async () => {
    const { found } = await load("binance_klines");
    expect(found.errors).toEqual(["2021-11-27 ADABTC missing-bars", "2021-11-28 ADABTC missing-bars"]);
    const run = await load("binance_klines", { missingBars: "allow", label: "start" });
    expect(run.found).toEqual(only({ ADABTC: 10 + 11 }));
    expect(await totalOf(run, "volume", "session = '2021-11-27'")).toBeCloseTo(384_968, 0);
  });

  test.each([
    ["tardis_trades", { BTCUSDT: 9999 }, 4024.301],
    ["nautilus_trades", { BTCUSDT: 2001 }, 87.072],
  ])("%s", async (snippet, rows, size) => {
    const run = await load(snippet);
    expect(run.found).toEqual(only(rows));
    expect(await totalOf(run, "size")).toBeCloseTo(size, 3);
  });

  test("Tardis's trades of BitMEX keep their microseconds and sides", async () => {
    const name = "tardis/bitmex_trades_XBTUSD.csv";
    const { problems, ask } = await load("tardis_trades", { path: name, ...on("2020-03-01") });
    const written = await sql(
      'select "timestamp" * 1000 as ts_ns, price, amount::double as size, side from read_csv(?)',
      [path(name)],
    );
    expect([problems, await ask("select ts_ns, price, size, side from bars order by seq")]).toEqual([[], written]);
  });
});

test.each([
  [{}, 1350],
  [file("xlsx/{symbol}_long.xlsx", "2016-01-04", "2020-12-30"), 1258],
  [file("xlsx/{symbol}_short.xlsx", "2020-01-02", "2020-06-01"), 104],
])("days saved from pandas or Excel fill their sessions: %o", async (keys, rows) => {
  expect((await load("saved_daily", keys)).found).toEqual(only({ AAPL: rows }));
});

test("LOBSTER's executions keep their nanoseconds", async () => {
  const run = await load("lobster_trades");
  expect([run.problems, await totalOf(run, "size")]).toEqual([[], 163_915]);
  const written = await sql(
    `select epoch_ns(timestamp '2012-06-21 04:00') + (column0::decimal(20, 9) * 1000000000)::bigint as ts_ns
     from read_csv(?, header = false, all_varchar = true) where column1 in ('4', '5')`,
    [path("lobster/AAPL_2012-06-21_34200000_37800000_message_50.csv")],
  );
  expect(await run.ask("select ts_ns from bars order by seq")).toEqual(written);
});

test("the watched rules have fired only where a sample has a part of a session", () => {
  // NQ's five, ES's four, and gold's two in both its ticks and its minutes.
  // The thin ones are the last hours of NQ's two runs of days, of 6E and of HistData.
  expect(firings()).toEqual({ "incomplete-session": 5 + 4 + 2 + 2, "thin-session": 4 });
});

test("the tests above have run every snippet, and read every file of trades or of their bars", () => {
  const snippets = [...Object.keys(snippetsOn("load/futures-fx-crypto.md")), ...SNIPPETS_OF.markets];
  expect([...used.snippets].sort()).toEqual(snippets.sort());
  const reasons = {
    notes: /^(SOURCES\.md|PROVENANCE\.csv|databento\/expected\.csv)$/,
    "quotes, and bars of quotes": /_quote\.zip$|^lean\/forex\/|[-_]quotes[_.]|[-_]ticks[_.]|[._]bbo-1[sm][._]/,
    "a few events of a book": /test_data\.(mbo|c?mbp-10?)\.|depth|_book_/,
    "a book with no times": /^lobster\/.*orderbook/,
    "a live capture of nine kinds of record": /^databento\/LIVE\//,
    "definitions, statistics and open interest": /definition|statistics|_openinterest\.zip$/,
    "rolls, and the factors of continuous contracts": /(factor|map)_files\/|roll_cal/,
    "one price for each time": /^pysystemtrade\/(adjusted|multiple)_prices\//,
  };
  expect(unaccounted(reasons)).toEqual([]);
});
