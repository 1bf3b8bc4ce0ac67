/**
 * The quotes and books of `markets`, loaded with the snippets of docs/load/quotes-and-books.md. Figures are those of
 * SOURCES.md and expected.csv, or are counted here by another reader.
 */

import fs from "node:fs";
import { parse } from "csv-parse/sync";
import { describe, expect, test } from "vitest";
import { cliOf } from "../support/cli.ts";
import { snippetsOn } from "../support/docs.ts";
import { reference } from "../support/reference.ts";
import { file, lakeOf, only, runOf } from "./support.ts";

const SNIPPETS = snippetsOn("load/quotes-and-books.md");
const on = (path, session, keys = {}) => file(path, session, session, keys);
const csvOf = (name, options = { columns: true }) => parse(fs.readFileSync(reference("markets", name)), options);
const one = async ({ ask }, columns, where = "true") => (await ask(`select ${columns} from bars where ${where}`))[0];
const CROSSED = "count_if(bid > ask)::int as crossed, count_if(bid = ask)::int as locked";
const PARTS_TOO = { rules: { "incomplete-session": "off" } };

function load(snippet, { path = SNIPPETS[snippet].source.path, ...keys } = {}) {
  return runOf(lakeOf({ ...SNIPPETS[snippet], source: { type: "files", path }, ...keys }, reference("markets")));
}

async function actionsOf({ ask }) {
  const rows = await ask("select action, count(*)::int as n from bars group by all");
  return Object.fromEntries(rows.map(({ action, n }) => [action, n]));
}

describe("quotes", () => {
  test("Databento's mbp-1 keeps every nanosecond, across midnight", async () => {
    const run = await load("databento_quotes");
    expect(run.found).toEqual(only({ ESU4: 2288 }));
    const times = "count(distinct ts_ns)::int as ns, count(distinct ts)::int as ms, min(ts_ns) as a, max(ts_ns) as z";
    expect(await one(run, `${times}, ${CROSSED}`)).toEqual({
      ns: 2167,
      ms: 896,
      a: 1719878281218218853n,
      z: 1719878519824330531n,
      crossed: 0,
      locked: 0,
    });
  });

  test("its first record of ESH1 is the one that its own tests expect", async () => {
    const run = await load("databento_quotes", on("databento/GLBX.MDP3/test_data.mbp-1.dbn.zst", "2020-12-28"));
    expect(await one(run, "ts_ns, bid, bid_size, ask, ask_size", "seq = 0")).toEqual({
      ts_ns: 1609113600005871213n,
      bid: 3702.25,
      bid_size: 19,
      ask: 3702.75,
      ask_size: 13,
    });
  });

  test("its bbo-1m is dated by the minutes, though ts_event stands still at an expiry", async () => {
    const run = await load("databento_quotes", on("databento/es-other/futures_settlement_bbo-1m_*", "2025-12-19"));
    expect([Object.values(run.found.rows), run.found.errors]).toEqual([[10, 10], []]);
    const minutes = await run.ask("select distinct strftime(ts, '%H:%M:%S.%g') as at from bars order by 1");
    expect(minutes.map(({ at }) => at)).toEqual(Array.from({ length: 10 }, (_, i) => `14:${25 + i}:00.000`));
  });

  test("its CSV of ten levels gives the first, with null for an absent side", async () => {
    const run = await load("databento_stock_book", { kind: "quotes", path: "databento/csv/ARL_*_mbp-10.csv" });
    expect(run.found).toEqual(only({ ARL: 3928 }));
    expect(await one(run, `count_if(bid is null or ask is null)::int as lacking, ${CROSSED}`)).toEqual({
      lacking: 6,
      crossed: 0,
      locked: 0,
    });
  });

  test("Lean's IBM has one side a row, carried forward", async () => {
    for (const keys of [{}, { emptySide: undefined }]) {
      const run = await load("lean_quotes", keys);
      expect(run.found).toEqual(only({ IBM: 109_067 }, { warnings: ["2013-10-07 IBM crossed-quotes"] }));
      expect(await one(run, CROSSED)).toEqual({ crossed: 89, locked: 658 });
      expect(run.problems[0].message).toContain("89 crossed (0.082%) and 658 locked (0.6%)");
    }
  });

  test("OANDA's UTC days make Monday's session, and the sessions at the edges wait", async () => {
    const run = await load("lean_fx_quotes");
    expect(run.found.errors).toEqual(["2014-05-02", "2014-05-06"].map((day) => `${day} EURUSD incomplete-session`));
    const all = await load("lean_fx_quotes", PARTS_TOO);
    expect([all.found.rows, all.found.errors]).toEqual([{ EURUSD: 49_341 + 1164 + 25_177 }, []]);
    expect((await one(all, CROSSED)).crossed).toBe(0);
  });

  test("FXCM's two hours before the week are Monday's", async () => {
    const keys = on("lean/forex/fxcm/tick/{symbol}/{date}_quote.zip", "2014-05-05", { timezone: "Etc/GMT+5" });
    const run = await load("lean_fx_quotes", { ...keys, ...PARTS_TOO, extendedHours: "keep" });
    expect(run.found).toEqual(only({ EURUSD: 8025 }, { warnings: ["2014-05-05 EURUSD crossed-quotes"] }));
    expect(await one(run, CROSSED)).toEqual({ crossed: 174, locked: 259 });
    expect((await cliOf(run.lake)("check", "--to", "2014-05-05")).status).toBe(0);
    expect((await load("lean_fx_quotes", keys)).found.errors).toContain("2014-05-05 EURUSD outside-session");
  });

  test("Tardis's quotes put the ask first", async () => {
    const run = await load("tardis_quotes");
    expect(run.found).toEqual(only({ BTCUSDT: 9999 }));
    expect(await one(run, "(count(*) - count(distinct ts_ns))::int as repeated")).toEqual({ repeated: 416 });
    const theirs = csvOf("tardis/binance-futures_quotes_2020-02-22_BTCUSDT.csv");
    expect(await run.ask("select ts_ns, bid, ask, bid_size, ask_size from bars order by seq")).toEqual(
      theirs.map((row) => ({
        ts_ns: BigInt(row.timestamp) * 1000n,
        bid: Number(row.bid_price),
        ask: Number(row.ask_price),
        bid_size: Number(row.bid_amount),
        ask_size: Number(row.ask_amount),
      })),
    );
  });

  test.each([
    ["tardis/huobi-dm-swap_quotes_BTC-USD.csv", "2020-05-01", "BTC-USD"],
    ["tardis/binance-futures_book_snapshot_5_BTCUSDT.csv", "2020-09-01", "BTCUSDT"],
    ["tardis/binance-futures_book_snapshot_25_BTCUSDT.csv", "2020-09-01", "BTCUSDT"],
  ])("%s loads whole", async (path, session, symbol) => {
    expect((await load("tardis_quotes", on(path, session))).found).toEqual(only({ [symbol]: csvOf(path).length }));
  });

  test("TrueFX has one locked quote, and no sizes", async () => {
    const run = await load("truefx_quotes");
    expect(run.found).toEqual(only({ USDJPY: 1000 }, { warnings: ["2013-01-02 USDJPY crossed-quotes"] }));
    expect(await one(run, `${CROSSED}, count(bid_size)::int as sizes`)).toEqual({ crossed: 0, locked: 1, sizes: 0 });
  });

  test("HistData's ticks are five hours behind UTC, and refused with bid and ask swapped", async () => {
    const run = await load("histdata_quotes");
    expect([run.found.rows, run.found.errors, (await one(run, CROSSED)).crossed]).toEqual([{ EURUSD: 9500 }, [], 0]);
    expect(await one(run, "min(ts) as first, max(ts) as last")).toEqual({
      first: new Date("2020-01-01T22:00:00.065Z"),
      last: new Date("2020-01-02T04:00:52.125Z"),
    });
    const swapped = await load("histdata_quotes", { header: ["datetime", "ask", "bid", "volume"] });
    expect([swapped.found.rows, swapped.found.errors]).toEqual([{}, ["2020-01-02 EURUSD mostly-crossed"]]);
  });

  test("pandas's Parquet loads, and Nautilus's raw bytes are refused", async () => {
    expect((await load("parquet_quotes")).found).toEqual(only({ "BTC/USDT": 451 }));
    const run = await load("parquet_quotes", on("parquet/{symbol}-quotes.parquet", "2020-01-01"));
    expect(run.found.rows).toEqual({});
    expect(run.problems.some(({ file }) => file === "parquet/nautilus-quotes.parquet")).toBe(true);
  });
});

describe("books", () => {
  test("ESH4's two snapshots and its pre-open are of the session that they lead to", async () => {
    const run = await load("databento_book");
    expect(run.found).toEqual(only({ ESH4: 8725 + 68_792 + 2 }));
    const traded = "count(*)::int as trades, sum(size) as lots";
    expect(await one(run, traded, "action = 'trade'")).toEqual({ trades: 2973, lots: 9892 });
    expect(await one(run, "sum(size) as total")).toEqual({ total: 38_304 + 192_312 });
    expect(await run.ask("select seq::int as seq, ts from bars where action = 'clear' order by 1")).toEqual([
      { seq: 0, ts: new Date("2023-12-24T13:00:05.718Z") },
      { seq: 8726, ts: new Date("2023-12-25T00:00:00Z") },
    ]);
    expect((await cliOf(run.lake)("check")).status).toBe(0);
  });

  test("by {date}, that session waits for its second day", async () => {
    const keys = { path: "databento/es-other/esh4-glbx-mdp3-{date}.mbo.dbn.zst", start: "2023-12-22" };
    expect((await load("databento_book", keys)).found.errors).toEqual(["2023-12-26 ESH4 incomplete-session"]);
    const run = await load("databento_book", { ...keys, ...PARTS_TOO });
    expect([run.found.rows, run.problems]).toEqual([{ ESH4: 8725 + 68_792 + 2 }, []]);
  });

  test("ARL's events, replayed as the page says, give all of Databento's books of ten levels", async () => {
    const run = await load("databento_stock_book", { keep: ["sequence"] });
    expect(run.found).toEqual(only({ ARL: 5886 }));
    const [orders, seen] = [new Map(), new Set()];
    const best = (side) => {
      const levels = new Map();
      for (const own of orders.values())
        if (own.side === side) levels.set(own.price, (levels.get(own.price) ?? 0) + own.size);
      return [...levels].sort(([a], [b]) => (side === "bid" ? b - a : a - b)).slice(0, 10);
    };
    for (const row of await run.ask("from bars order by seq")) {
      if (row.action === "add") orders.set(row.order_id, row);
      if (row.action === "cancel") orders.get(row.order_id).size -= row.size;
      if (orders.get(row.order_id)?.size === 0) orders.delete(row.order_id);
      seen.add(JSON.stringify([row.sequence, best("bid"), best("ask")]));
    }
    const levelsOf = (row, side) =>
      Array.from({ length: 10 }, (_, i) => [row[`${side}_px_0${i}`], row[`${side}_sz_0${i}`]])
        .filter(([price]) => price !== "")
        .map((level) => level.map(Number));
    const agreeing = csvOf("databento/csv/ARL_2025-07-17_mbp-10.csv").filter((row) =>
      seen.has(JSON.stringify([Number(row.sequence), levelsOf(row, "bid"), levelsOf(row, "ask")])),
    );
    expect(agreeing.length).toBe(3928);
    expect(await one(run, "count(*)::int as trades, sum(size) as shares", "action = 'trade'")).toEqual({
      trades: 46,
      shares: 1341,
    });
  });

  test("LOBSTER's messages name 42 orders from before the file", async () => {
    const run = await load("lobster_book");
    expect(run.found).toEqual(only({ AAPL: 20_000 }, { warnings: ["2012-06-21 AAPL earlier-orders"] }));
    expect(run.problems[0].message).toMatch(/^42 events for unknown orders/);
    const types = csvOf("lobster/AAPL_2012-06-21_34200000_37800000_message_50.csv", {}).map((row) => row[1]);
    const of = (...wanted) => types.filter((type) => wanted.includes(type)).length;
    expect(await actionsOf(run)).toEqual({ add: of("1"), cancel: of("2", "3"), execute: of("4"), trade: of("5") });
    expect(await one(run, "sum(size) as shares", "action in ('execute', 'trade')")).toEqual({ shares: 163_915 });
    expect((await load("lobster_book", { timezone: "UTC" })).found.errors).toEqual(["2012-06-21 AAPL outside-session"]);
  });

  test("Tardis's and Binance's levels", async () => {
    const tardis = await load("tardis_book");
    expect([tardis.problems, await actionsOf(tardis)]).toEqual([[], { clear: 1, set: 15 }]);
    const snapshot = await load("tardis_book", on("binance/btcusdt-depth-snap.csv", "2022-11-01"));
    expect([snapshot.problems, await actionsOf(snapshot)]).toEqual([[], { clear: 1, set: 100 }]);
    const updates = await load("tardis_book", on("binance/btcusdt-depth-update.csv", "2022-11-01"));
    expect([updates.problems, await actionsOf(updates)]).toEqual([[], { set: 100 }]);
  });
});

test("each of Databento's small files of quotes or orders gives the records that it has", async () => {
  const [ORDERS, QUOTES] = [["0"], ["1", "2", "3", "14", "15", "16", "17", "18", "19"]];
  const files = csvOf("databento/expected.csv").filter(
    ({ file, schema }) => [...ORDERS, ...QUOTES].includes(schema) && !file.startsWith("es-"),
  );
  expect(files.length).toBeGreaterThan(25);
  for (const { file: name, schema, records, dataset } of files) {
    const kind = ORDERS.includes(schema) ? "book" : "quotes";
    const calendar = dataset === "XNAS.ITCH" ? "XNAS" : "CME_EQUITY";
    const run = await load("databento_quotes", on(`databento/${name}`, "2020-12-28", { kind, calendar }));
    const { n } = await one(run, "count(*)::int as n", kind === "book" ? "action != 'clear'" : "true");
    expect([name, n, run.found.errors]).toEqual([name, Number(records), []]);
  }
});
