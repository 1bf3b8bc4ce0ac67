import { expect, onTestFinished, test } from "vitest";
import { TRIAL } from "../../../shared/hosts/init/trial.ts";
import { csv, daily, edited, hoursOf, intraday, iso, LAYOUT } from "../../support/bars.ts";
import { FORMATS, inFormat, zip } from "../../support/formats.ts";
import { filesUnder } from "../../support/project.ts";
import { DATES, history, init, symbolsOf } from "./support.ts";

const { open } = hoursOf(DATES[0]);
const TIMES = Array.from({ length: 400 }, (_, i) => open + 61_001 * i);

test("trades, with those after the close and their conditions", async () => {
  const text = `timestamp,price,amount,conditions\n${TIMES.map((time) => `${time},20.5,100,T\n`).join("")}`;
  const { settings, load } = await init({ "ACME_trades_2025-06-16.csv": text });
  expect(settings).toMatchObject({ kind: "trades", calendar: "XNYS", extendedHours: "keep" });
  expect(await load()).toMatchObject(
    TIMES.map((time) => ({ symbol: "ACME", ts: iso(time), size: 100, condition: "T" })),
  );
});

test("trades with no header need --header", async () => {
  const files = { "ACME.csv": TIMES.map((time) => `${time},20.5,100\n`).join("") };
  expect(await init(files)).toMatchObject({ status: 2, stderr: expect.stringContaining("--header") });
  expect(await (await init(files, ["--header", "time,price,size"])).load()).toHaveLength(TIMES.length);
});

test.each([
  ["actions", "symbol,date,type,value\nACME,2025-06-16,split,4\n", { type: "split", value: 4 }],
  ["actions", "ticker,execution_date,split_from,split_to\nACME,2025-06-16,1,20\n", { type: "split", value: 20 }],
  ["actions", "ticker,ex_dividend_date,amount\nACME,2025-06-16,0.5\n", { type: "dividend", value: 0.5 }],
  ["universe", "ticker,start_date,end_date\nACME,2020-01-02,\n", { valid_from: "2020-01-02", valid_to: null }],
  ["securities", "permno,ticker,from,to\n007,ACME,2020-01-02,2021-01-04\n", { security_id: "007" }],
  ["fundamentals", "symbol,period_end,filed,field,value\nACME,2025-03-31,2025-05-01,eps,2\n", { field: "eps" }],
  ["fundamentals", "symbol,cik,date,filingDate,revenue\nACME,0320,2025-03-31,2025-05-01,7\n", { field: "revenue" }],
])("%s are told from the columns of %j", async (kind, text, row) => {
  const { settings, load } = await init({ "list.csv": text });
  expect(settings.kind).toBe(kind);
  expect(await load()).toMatchObject([{ symbol: "ACME", ...row }]);
});

test("--kind takes the actions out of a file of bars", async () => {
  const files = {
    "ACME.csv": "Date,Open,High,Low,Close,Volume,Dividends\n2025-06-16,2,3,1,2,9,0\n2025-06-17,2,3,1,2,9,0.1\n",
  };
  expect((await init(files)).stdout).toContain("--kind actions");
  const { load } = await init(files, ["--kind", "actions"]);
  expect(await load()).toMatchObject([{ symbol: "ACME", ex_date: "2025-06-17", type: "dividend", value: 0.1 }]);
});

test.each([
  ["symbol,ex_date,value\nACME,2025-06-16,2\n", ["--action", "split"], { type: "split" }],
  [
    "symbol,date,acceptedDate,eps\nACME,2025-03-31,2025-05-01 16:30:00,2\n",
    ["--timezone", "Asia/Tokyo"],
    { filed_at: "2025-05-01T07:30:00Z" },
  ],
  [
    "id,symbol,from,to\n1,FB,2012-05-18,2022-06-09\n1,META,2022-06-09,\n",
    ["--exclusive-end"],
    { valid_to: "2022-06-08" },
  ],
])("%j is asked for %j", async (text, answer, row) => {
  expect((await init({ "list.csv": text })).stdout).toContain(`give init ${answer[0]}`);
  expect((await (await init({ "list.csv": text }, answer)).load())[0]).toMatchObject(row);
});

test.each([
  ["timestamp,bid_open,bid_close\n2025-06-16T14:00:00Z,1,2\n", "holds bars of quotes"],
  ["timestamp,price,size,order_id\n1750082400000,1,2,77\n", "holds orders with no action or side"],
  ["date,bid,ask\n2025-06-16,1,2\n", "no time of day"],
  ["ts_event,raw_symbol,min_price_increment\n1750082400000,ESU5,0.25\n", "holds definitions"],
  ["date,price,volume\n2025-06-16,1,2\n2025-06-17,1,2\n", "no open, high and low"],
  ["date,rate\n2025-06-16,1\n", "--kind"],
  ["symbol,date,split\nACME,01/07/2025,2\n", "--date-format"],
])("%j is refused, and nothing is written", async (text, reason) => {
  expect(await init({ "ACME.csv": text })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(reason),
    datasets: {},
  });
});

test.each(FORMATS)("bars in %s", async (format) => {
  const bars = intraday("ACME", DATES[0]);
  const header = ["symbol", "ts", "open", "high", "low", "close", "volume"];
  const rows = bars.map((bar) => header.map((column) => bar[column]));
  expect(await (await init({ "bars.bin": await inFormat(format, header, rows) })).load()).toEqual(bars);
});

test("a zip with a member for each symbol", async () => {
  const { settings, load } = await init({
    "all.zip": zip({ "us/ACME.csv": history("ACME"), "us/BOLT.csv": history("BOLT") }),
  });
  expect(settings.source.path).toBe("all.zip/us/{symbol}.csv");
  expect(symbolsOf(await load())).toEqual(["ACME", "BOLT"]);
});

test("a vendor's defect is no reason to refuse, and the trial leaves no lake", async () => {
  const bars = edited(daily("ACME", DATES), 3, { high: 0.01 });
  const { status, stdout, own, cli } = await init({ "ACME.csv": csv(bars, LAYOUT.daily) });
  expect([status, filesUnder(own.lake)]).toEqual([0, []]);
  expect(stdout).toMatch(/loaded 17 rows\. The first run will report:\n.*inconsistent-ohlc +2025-06-20 ACME/);
  expect((await cli("run", "--json")).json().datasets.daily).toMatchObject({ rows: 17, quarantined: 1 });
});

test("a large file is tried by its start, which raises no false alarm", async () => {
  const { bytes } = TRIAL;
  onTestFinished(() => Object.assign(TRIAL, { bytes }));
  TRIAL.bytes = 10_000;
  const bars = DATES.flatMap((date) => intraday("ACME", date));
  const { stdout, load } = await init({ "ACME.csv": csv(bars) });
  expect(stdout).toMatch(/on the start of the files loaded \d{2,3} rows\.\n/);
  expect(await load()).toEqual(bars);
});

test("a zip's members of two kinds are two datasets", async () => {
  const members = {
    "daily.csv": csv(daily("ACME", DATES), LAYOUT.dailyMany),
    "splits.csv": "symbol,date,split\nACME,2020-08-31,4\n",
  };
  const { load } = await init({ "all.zip": zip(members) });
  expect([(await load("daily")).length, (await load("actions")).length]).toEqual([DATES.length, 1]);
});
