import fs from "node:fs";
import { expect, test } from "vitest";
import { csv, daily, hoursOf, intraday, iso, LAYOUT, weekdays } from "../../support/bars.ts";
import { DATES, HOUR, history, init } from "./support.ts";

/** The bars with their times as a clock `hours` from UTC shows them, and no zone. */
const local = (bars, hours) => bars.map((bar) => ({ ...bar, ts: iso(Date.parse(bar.ts) + hours * HOUR).slice(0, -1) }));

test("one file of a series gives the pattern and the range of them all", async () => {
  const files = Object.fromEntries(DATES.map((date) => [`NOVA_${date}.csv`, csv(intraday("NOVA", date))]));
  const { settings, load } = await init(files, [], ["NOVA_2025-06-17.csv"]);
  expect(settings).toEqual({
    kind: "bars",
    interval: "5m",
    calendar: "XNYS",
    label: "start",
    source: {
      type: "files",
      path: "{symbol}_{session}.csv",
      watch: ["{symbol}_{session}*.csv", "{symbol}_{session}*.csv.gz"],
    },
    start: "2025-06-16",
    end: "2025-07-11",
  });
  expect(await load()).toEqual(DATES.flatMap((date) => intraday("NOVA", date)));
});

test.each([
  [["AAPL.csv", "BRK-B.csv"], "{symbol}.csv", ["AAPL", "BRK-B"]],
  [["HistoricalData_AAPL.csv"], "HistoricalData_{symbol}.csv", ["AAPL"]],
  [["0700.HK.csv"], "{symbol}.csv", ["0700.HK"]],
  [["BRK.B.csv"], "{symbol}.csv", ["BRK.B"]],
  [["BATS_AAPL, 1D.csv"], "BATS_{symbol}, 1D.csv", ["AAPL"]],
  [["NASDAQ_AAPL.csv"], "NASDAQ_{symbol}.csv", ["AAPL"]],
  [["aapl_us_d.csv"], "{symbol}_us_d.csv", ["AAPL"]],
  [["AAPL_daily_2025-06-16_2025-07-11.csv"], "{symbol}_daily_*.csv", ["AAPL"]],
  [["AAPL/prices.csv", "MSFT/prices.csv"], "{symbol}/prices.csv", ["AAPL", "MSFT"]],
  [["Apple Stock History.csv", "Coca Cola Stock History.csv"], "{symbol} Stock History.csv", ["Apple", "Coca Cola"]],
])("the names %j give %s", async (names, path, symbols) => {
  const { settings, load } = await init(Object.fromEntries(names.map((name) => [name, history(name)])));
  expect(settings.source.path).toBe(path);
  expect([...new Set((await load()).map(({ symbol }) => symbol))]).toEqual(symbols);
});

test("a symbol column, and folders named after the date", async () => {
  const day = (date) => csv([...daily("A", [date]), ...daily("B", [date])], LAYOUT.dailyMany);
  const files = { "2025/06/2025-06-30.csv": day("2025-06-30"), "2025/07/2025-07-01.csv": day("2025-07-01") };
  const { settings, load } = await init(files);
  expect(settings).toMatchObject({ interval: "1d", source: { path: "{yyyy}/{mm}/{session}.csv" } });
  expect(await load()).toHaveLength(4);
});

test("a history's neighbours that were not shown are not loaded", async () => {
  const { load } = await init({ "acme.csv": history("ACME"), "budget.csv": "rent,food\n1,2\n" }, [], ["acme.csv"]);
  expect(await load()).toEqual(daily("ACME", DATES));
});

test("files of two layouts become two datasets, and one that is not bars is named", async () => {
  const files = { "ACME.csv": history("ACME"), "NOVA_2025-06-16.csv": csv(intraday("NOVA", DATES[0])), "x.txt": "" };
  const { datasets, stdout, cli } = await init(files);
  expect(Object.keys(datasets)).toEqual(["daily", "bars_5m"]);
  expect(stdout).toContain("x.txt: the file is empty");
  expect((await cli("run")).status).toBe(0);
});

test("the time zone is asked for with evidence, and never set unasked", async () => {
  const files = { "ACME.csv": csv(local(intraday("ACME", DATES[0]), 2)) };
  const asked = await init(files);
  expect(asked.settings).not.toHaveProperty("timezone");
  expect(asked.stdout).toContain("Read as Europe/Warsaw, 100% of XNYS's regular bars are there");
  expect((await asked.cli("run", "--json")).json().datasets.bars_5m.problems[0].rule).toBe("time-zone");
  expect(await (await init(files, ["--timezone", "Europe/Warsaw"])).load()).toEqual(intraday("ACME", DATES[0]));
});

test("the label is set where the calendar shows it", async () => {
  const bars = intraday("ACME", DATES[0]);
  const { settings, load } = await init({ "ACME.csv": csv(local(bars, -4 + 5 / 60)) }, [
    "--timezone",
    "America/New_York",
  ]);
  expect(settings.label).toBe("end");
  expect(await load()).toEqual(bars);
});

test("with extended hours the label is asked for, and nothing loads until it is given", async () => {
  const { open, close } = hoursOf(DATES[0]);
  const bars = intraday("ACME", DATES[0], { hours: { open: open - HOUR, close: close + HOUR } });
  const asked = await init({ "ACME.csv": csv(bars) });
  expect(asked.stdout).toContain("Does a time mark the start of its bar, or the end?");
  expect(await asked.cli("run")).toMatchObject({ status: 2, stderr: expect.stringContaining("label is required") });
  expect(await (await init({ "ACME.csv": csv(bars) }, ["--label", "start"])).load()).toEqual(bars);
});

test("the calendar is told from the holidays, and a tie is owned up to", async () => {
  const london = weekdays("2025-05-01", "2025-07-11").filter((date) => !["2025-05-05", "2025-05-26"].includes(date));
  expect((await init({ "ACME.csv": history("ACME", london) })).settings.calendar).toBe("XLON");
  expect((await init({ "ACME.csv": history("ACME", DATES.slice(0, 3)) })).stdout).toMatch(/calendar +XNYS +ASSUMED/);
});

test("a file in Lean's layout", async () => {
  const { load } = await init({ "ibm.csv": "20250616 00:00,1102500,1110000,1100000,1105000,900\n" });
  expect(await load()).toMatchObject([{ symbol: "IBM", open: 110.25, high: 111, low: 110, close: 110.5, volume: 900 }]);
});

test("a file in Binance's layout", async () => {
  const times = Array.from({ length: 24 }, (_, hour) => Date.parse("2025-06-14") + hour * HOUR);
  const text = times.map((time) => `${time},2.0,4.0,1.0,3.0,9.5,${time + HOUR - 1},28.5,7,4.5,13.5,0\n`).join("");
  const { settings, load } = await init({ "BTCUSDT-1h-2025-06-14.csv": text });
  expect(settings.calendar).toBe("24/7");
  expect(await load()).toMatchObject(
    times.map((time) => ({ symbol: "BTCUSDT", ts: iso(time), close: 3, volume: 9.5 })),
  );
});

test("bars may be missing where most symbols lack some, and not where one does", async () => {
  const file = (thin) => {
    const barsOf = (symbol) => intraday(symbol, DATES[0]).filter((_, i) => !thin.includes(symbol) || i % 3 !== 1);
    const lines = ["A", "B", "C"].flatMap(barsOf).map(({ symbol, ts }) => `${symbol},${ts},2,3,1,2,9\n`);
    return { "market.csv": `symbol,ts,open,high,low,close,volume\n${lines.join("")}` };
  };
  expect(await (await init(file(["B", "C"]))).load()).toHaveLength(78 + 2 * 52);
  expect((await init(file(["C"]))).settings).not.toHaveProperty("missingBars");
});

test("an exchange that is not built in is called a poor fit", async () => {
  const holidays = weekdays("2025-02-03", "2025-03-31").filter((date) => !["2025-02-11", "2025-02-24"].includes(date));
  const open = Date.parse("2025-06-16T00:00:00Z");
  const tokyo = intraday("ACME", DATES[0], { hours: { open, close: open + 6 * HOUR } });
  for (const text of [history("ACME", holidays), csv(tokyo)]) {
    expect((await init({ "ACME.csv": text })).stdout).toContain("a poor fit");
  }
  expect((await init({ "ACME.csv": history("ACME") })).stdout).not.toContain("a poor fit");
});

test("JSON rows under a key", async () => {
  const results = daily("ACME", DATES).map(({ session, ts: _, ...bar }) => ({ date: session, ...bar }));
  const { settings, load } = await init({ "reply.json": JSON.stringify({ status: "OK", results }) });
  expect(settings.records).toBe("results");
  expect(await load()).toEqual(daily("ACME", DATES));
});

test.each([
  ["an unknown header", history("ACME").replace("close", "Settle"), "--column", ["--column", "close=Settle"]],
  [
    "a file with no header and a seventh column",
    "2025-07-01,2,3,1,2,1.9,9\n",
    "--header",
    ["--header", "date, open,high,low,close,adj close,volume"],
  ],
  [
    "dates that read two ways",
    "date,open,high,low,close,volume\n01/07/2025,2,3,1,2,9\n",
    "--date-format",
    ["--date-format", "dd/MM/yyyy"],
  ],
])("%s is refused with the option that settles it", async (_, text, option, answer) => {
  const refused = await init({ "ACME.csv": text });
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining(option), datasets: {} });
  expect((await (await init({ "ACME.csv": text }, answer)).load()).length).toBeGreaterThan(0);
});

test("a name that gives no symbol is asked about", async () => {
  const files = { "prices.csv": history("ACME") };
  expect((await init(files)).stdout).toContain("--symbol");
  expect(await (await init(files, ["--symbol", "ACME"])).load()).toEqual(daily("ACME", DATES));
});

test("files that reach the present have no end", async () => {
  const today = new Date().toISOString().slice(0, 10);
  const { settings } = await init({ "BTC.csv": history("BTC", [today]) }, ["--calendar", "24/7"]);
  expect(settings.start).toBe(today);
  expect(settings).not.toHaveProperty("end");
});

test("with no file it writes a starter that works, and it never overwrites", async () => {
  const { own, cli } = await init({});
  const starter = fs.readFileSync(own.file, "utf8");
  const path = own.write("ACME.csv", history("ACME"));
  await cli("run");
  expect(await own.rows("daily")).toHaveLength(DATES.length);
  expect(await cli("init", path)).toMatchObject({ status: 2, stderr: expect.stringContaining("never overwrites") });
  expect(fs.readFileSync(own.file, "utf8")).toBe(starter);
});
