/** `init` on real files, as a new user would try it. The counts are those of each folder's SOURCES.md. */

import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { TRIAL } from "../../shared/hosts/init/trial.ts";
import { barlake } from "../support/cli.ts";
import { filesUnder, sql, temporaryFolder } from "../support/project.ts";
import { reference } from "../support/reference.ts";

// A whole run follows each trial here, so a short one will do.
TRIAL.bytes = 20_000;

const NEW_YORK = ["--timezone", "America/New_York"];
const UTC = ["--timezone", "UTC"];

/** `path` may end in a regular expression, for some of a folder's files. */
function pathsOf(path) {
  const [, folder, pattern] = /^(.*?)(?:\/~(.*))?$/.exec(path);
  const whole = reference(...folder.split("/"));
  return pattern
    ? filesUnder(whole).flatMap((name) => (new RegExp(pattern).test(name) ? join(whole, name) : []))
    : [whole];
}

async function init(path, options = []) {
  const dir = temporaryFolder();
  const config = join(dir, "barlake.yaml");
  return { dir, config, ...(await barlake(["init", ...pathsOf(path), "--json", ...options], { config })) };
}

/** What `init` asked first, the rows of each symbol after the answers and a run, and the rules that gave errors. */
async function load(path, options) {
  const first = await init(path);
  expect(first.status, first.stderr).toBe(0);
  const asked = first.json().datasets.flatMap(({ questions }) => questions.map(({ option }) => option));
  const { dir, config, json } = options.length > 0 ? await init(path, options) : first;
  expect(json().datasets.flatMap(({ questions }) => questions)).toEqual([]);
  const { datasets } = (await barlake(["run", "--json"], { config })).json();
  const rows = {};
  for (const name of Object.keys(datasets)) {
    const query = "select symbol, count(*)::int as n from read_parquet(?) group by all";
    for (const { symbol, n } of await sql(query, [join(dir, "lake/lago", name, "*/*.parquet")]))
      rows[symbol] = (rows[symbol] ?? 0) + n;
  }
  const problems = Object.values(datasets).flatMap((outcome) => outcome.problems);
  const errors = problems.filter(({ severity }) => severity === "error").map(({ rule }) => rule);
  const calendars = json().datasets.flatMap(
    ({ settings }) => settings.find(({ key }) => key === "calendar")?.value ?? [],
  );
  return {
    asked: [...new Set(asked)].sort(),
    calendar: [...new Set(calendars)].join(),
    rows,
    errors: [...new Set(errors)].sort(),
  };
}

const yahoo = (folder, name, calendar, rows, errors = []) => [
  `${folder}/yahoo/${name}.csv`,
  [],
  calendar,
  { [/^.*?(?=-1[dh5])/.exec(name)[0]]: rows },
  errors,
];

// A count that is a difference lacks the rows that the errors refuse, or those from before the calendar's first year.
// The last column is a number where the symbols are many: the rows of them all.
const FILES = [
  ["vendors/alphavantage/~min", [...NEW_YORK, "--label", "end"], "XNYS", { AAPL: 3990, MSFT: 11190 }],
  ["vendors/alphavantage/~daily", [], "XNYS", { AAPL: 5200, MSFT: 5200 }],
  ["vendors/firstrate", [...NEW_YORK, "--label", "start"], "XNYS", { AAPL: 8899, MSFT: 10016, SPY: 10220 }],
  ["vendors/fmp/~^chart", [...NEW_YORK, "--label", "start"], "XNYS", { AAPL: 14 }],
  ["vendors/fmp/~^eod", [], "XNYS", { AAPL: 6 + 21 + 6 + 21 }],
  ["vendors/fmp/~^(dividends|splits|delisted)", [], "", { AAPL: 4 + 2 + 5, "5CV.DE": 1, "E8X.DE": 1 }],
  ["vendors/fmp/~^income", NEW_YORK, "", { AAPL: 62 }],
  ["vendors/index-membership", [], "", 1230],
  ["vendors/investing", [], "XNYS", { Apple: 2517, Microsoft: 2517, NVIDIA: 2517, "S&P 500": 2517 }, ["closed-day"]],
  [
    "vendors/lean/daily",
    [],
    "XNYS",
    { AAA: 1371, AAPL: 5849 - 2, GOOCV: 5, GOOG: 4183 - 2, GOOGL: 1761 },
    ["price-spike"],
  ],
  ["vendors/lean/map_files", [], "", { AAA: 2, AAPL: 1, GOOCV: 1, GOOG: 2, GOOGL: 1 }],
  ["vendors/lean/minute", NEW_YORK, "XNYS", { AAPL: 686 + 783 + 834, GOOG: 432 + 227 + 432, IBM: 453 }],
  ["vendors/lean/tick", NEW_YORK, "XNYS", { IBM: 24293 }],
  ["vendors/nasdaq", [], "XNYS", { AAPL: 2518, MSFT: 2518, NVDA: 2518 }],
  ["vendors/polygon/~^aggs", [], "XNYS", { AAPL: 6 }],
  ["vendors/quandl-wiki", [], "XNYS", { AAPL: 252, BRK_A: 252, MSFT: 252, ZEN: 160 }],
  // A figure that a filing states twice counts once.
  ["vendors/sec", [], "", { AAPL: 2672 - 23 }],
  [
    "vendors/stooq/5min",
    ["--timezone", "Europe/Warsaw"],
    "XNYS",
    { "AAPL.US": 7943, "BRK-B.US": 7941, "MSFT.US": 7943, "NVR.US": 6790 },
    ["empty-bars"],
  ],
  // Stooq has lost the volumes of 2010-04-26.
  [
    "vendors/stooq/~^\\w+_us_d",
    [],
    "XNYS",
    { AAPL: 10531 - 1344, KO: 14130 - 5053, MSFT: 10052 - 962, NVDA: 6783 },
    ["thin-session"],
  ],
  yahoo("vendors", "1398-HK-1d-bad-div", "weekdays", 648 - 1, ["missing-values"]),
  yahoo("vendors", "4063-T-1d-bad-div", "weekdays", 667),
  yahoo("vendors", "4063-T-1d-bad-stock-split", "weekdays", 22),
  yahoo("vendors", "8TRA-DE-1d-missing-div-adjust", "XETR", 5),
  yahoo("vendors", "AET-L-1d-100x-error", "XLON", 23),
  yahoo("vendors", "CALM-1d-no-bad-divs", "XNYS", 662),
  yahoo("vendors", "CNE-L-1d-bad-stock-split", "XLON", 10),
  yahoo("vendors", "IBE-MC-1d-no-bad-divs", "XMAD", 677),
  ["vendors/yahoo/~^nvda", [], "XNYS", { NVDA: 4012 }],

  ["more-vendors/alphavantage", [], "XNYS", { AMZN: 5200, V: 3137, IBM: 6068 }],
  ["more-vendors/fmp/~bulk", [], "XNYS", 99 - 53, ["inconsistent-ohlc"]],
  ["more-vendors/fmp/~json", [], "XNYS", 5 + 10],
  ["more-vendors/google-finance", [], "XNYS", { ORCL: 252 }],
  ["more-vendors/investing/~^Amazon", [], "XNYS", { "Amazon.com": 2517 }],
  ["more-vendors/investing/~^IBEX", [], "XMAD", { IBEX35: 3864 - 5 }, ["closed-day"]],
  ["more-vendors/lean/daily", [], "XNYS", { AIG: 5849 - 1, UW: 135, WM: 5399 - 1, WMI: 2780 }, ["price-spike"]],
  ["more-vendors/lean/map_files", [], "", { AIG: 1, UW: 1, WM: 1, WMI: 1 }],
  ["more-vendors/lean/~^(minute|tick)", NEW_YORK, "XNYS", { AIG: 433 + 25351 }],
  ["more-vendors/nasdaq", [], "XNYS", { AMZN: 2518, "BRK-A": 2518, V: 2518 }],
  ["more-vendors/ninjatrader", [...UTC, "--label", "end"], "XNYS", { SPY: 17577 }],
  ["more-vendors/polygon", [], "", 10 + 10],
  ["more-vendors/quandl-wiki", [], "XNYS", { ORCL: 252 }],
  ["more-vendors/sec", [], "", { SNOW: 483 }],
  ["more-vendors/stooq/5min", ["--timezone", "Europe/Warsaw"], "XNYS", { "BKNG.US": 100 * 78 }, ["missing-bars"]],
  ["more-vendors/stooq/~_us_d", [], "XNYS", { AMZN: 7203, ORCL: 9536 - 464 }, ["thin-session"]],
  yahoo("more-vendors", "ALPHA-PA-1d-bad-stock-split", "XPAR", 29 - 1, ["price-spike"]),
  yahoo("more-vendors", "ASAI-L-1h-bad-unit-fixed", "XLON", 20),
  yahoo("more-vendors", "SCR-TO-1d-bad-div", "XTSE", 722),
  yahoo("more-vendors", "SSW-JO-1d-100x-error", "weekdays", 29 - 4, ["inconsistent-ohlc"]),
  yahoo("more-vendors", "TEP-PA-1d-bad-div", "XPAR", 677 - 1, ["inconsistent-ohlc"]),
  // Its last session stops at midday.
  ["more-vendors/yahoo/~^EA", ["--label", "start"], "XNYS", { EA: 319 - 30 }, ["missing-bars"]],

  ["markets/binance/~^ADA", [], "24/7", { ADABTC: 10 + 11 }],
  // This month and HistData's end with the evening of the next month's first session.
  ["markets/cme", [], "CME_FX", { "6EH4": 29996 - 59 }],
  ["markets/databento/GLBX.MDP3", [], "CME_EQUITY,24/7", { ESH1: 1 + 4 + 4 + 3 * 4 + 5 }],
  ["markets/databento/XNAS.ITCH", [], "XNYS", { NVDA: 1 + 4 + 4 + 3 * 4 + 4 }],
  ["markets/databento/versions/~\\.(ohlcv|trades)", [], "CME_EQUITY", { ESH1: 2 + 2 + 2 + 2 }],
  ["markets/databento/es-2024-07", [], "CME_EQUITY", { ESU4: 30 + 120 + 2288, NQU4: 30 }],
  ["markets/databento/csv/~zst$", [], "24/7", 25612],
  ["markets/histdata/~^DAT", ["--timezone", "Etc/GMT+5"], "FX", { EURUSD: 32066 - 419 }],
  ["markets/lean/future/~daily/.*trade", [], "24/7", 203 + 54],
  ["markets/lean/future/comex/~^(minute|tick)", [...UTC, "--parts"], "CME_ENERGY_METALS", 1537 + 52322],
  ["markets/metatrader", ["--timezone", "America/New_York+7"], "FX", { EURUSD: 7728 }],
  ["markets/parquet", [], "XNYS,24/7", { AAPL: 1350, BTCUSDT: 2001, "BTC/USDT": 451 }],
  ["markets/pysystemtrade/contracts/price", [], expect.any(String), 8 * 180],
  ["markets/tardis", [], "24/7", { BTCUSDT: 2 * 9999 + 2 * 10, XBTUSD: 10, "BTC-USD": 10, "BTC-PERPETUAL": 1 + 15 }],
  ["markets/binance/~depth", [], "24/7", { BTCUSDT: 1 + 2 * 100 }],
  ["markets/databento/csv/~^ARL", [], "XNYS", { ARL: 5886 + 3928 }],
  ["markets/databento/es-other/~mbo", ["--parts"], "CME_EQUITY", { ESH4: 8725 + 68792 + 2 }],
  ["markets/databento/es-other/~bbo", [], "CME_EQUITY", 20],
  ["markets/histdata/~^EUR", ["--timezone", "Etc/GMT+5", "--parts"], "FX", { EURUSD: 9500 }],
  ["markets/lean/equity", NEW_YORK, "XNYS", { IBM: 109067 }],
  ["markets/lobster", NEW_YORK, "XNYS", { AAPL: 20000 }],
  ["markets/truefx", [], "FX", { USDJPY: 1000 }],
  ["markets/xlsx/~long", [], "XNYS", { AAPL: 1258 }],
  ["markets/xlsx/~short", [], "XNYS", { AAPL: 104 }],
];

const total = (rows) => Object.values(rows).reduce((a, b) => a + b, 0);

test.each(FILES.map((row) => [...row, []].slice(0, 5)))(
  "%s loads after %j",
  async (path, options, calendar, rows, errors) => {
    const found = await load(path, options);
    const asked = options.filter((option) => option.startsWith("--")).sort();
    expect({ ...found, rows: typeof rows === "number" ? total(found.rows) : found.rows }).toEqual({
      asked,
      calendar,
      rows,
      errors,
    });
  },
);

test.each([
  ["markets/databento/nq-1m/~-2024", [], "NQM4", { "2024-03-08": 1338, "2024-03-11": 1380, "2024-03-12": 1380 }],
  [
    "markets/lean/future/cme/minute/es/~^201310.*trade",
    UTC,
    "201312",
    { "2013-10-07": 118 + 1230, "2013-10-08": 114 + 1252 },
  ],
])("%s is cut by day, and gives whole sessions", async (path, options, symbol, sessions) => {
  // The other days of each folder are months away.
  const dir = temporaryFolder();
  fs.mkdirSync(join(dir, "es"));
  for (const file of pathsOf(path)) fs.copyFileSync(file, join(dir, "es", file.split("/").at(-1)));
  const config = join(dir, "barlake.yaml");
  await barlake(["init", join(dir, "es"), ...options], { config });
  expect(fs.readFileSync(config, "utf8")).toContain("{date}");
  expect((await barlake(["run"], { config })).status).toBe(0);
  const query =
    "select session::text as session, count(*)::int as n from read_parquet(?) where symbol = ? group by all";
  const found = await sql(query, [join(dir, "lake/lago/bars_1m/*/*.parquet"), symbol]);
  expect(Object.fromEntries(found.map(({ session, n }) => [session, n]))).toEqual(sessions);
});

test("--kind trades takes the executions out of LOBSTER's messages", async () => {
  const { dir, config } = await init("markets/lobster/~message", ["--kind", "trades", ...NEW_YORK]);
  expect((await barlake(["run"], { config })).status).toBe(0);
  const query = "select symbol, sum(size) as shares, round(avg(price), -2) as price from read_parquet(?) group by all";
  expect(await sql(query, [join(dir, "lake/lago/trades/*/*.parquet")])).toEqual([
    { symbol: "AAPL", shares: 163915, price: 600 },
  ]);
});

test.each([
  ["markets/databento/es-other/~definition", "definitions"],
  ["markets/lobster/~orderbook", "states of a book"],
  ["markets/lean/~(minute|second|daily)/.*(quote|eurusd)", "bars of quotes"],
  ["markets/lean/future/~daily/.*openinterest", "open interest"],
  ["vendors/lean/factor_files", "cumulative adjustment factors"],
])("%s is refused as %s", async (path, what) => {
  const { status, stderr, config } = await init(path);
  const reasons = stderr.trim().split("\n").slice(1);
  expect([status, fs.existsSync(config), reasons]).toEqual([2, false, [expect.stringContaining(`holds ${what}`)]]);
});
