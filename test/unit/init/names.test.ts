import fs from "node:fs";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { weekdays } from "../../support/bars.ts";
import { zip } from "../../support/formats.ts";
import { DATES, history, init, symbolsOf } from "./support.ts";

test.each([
  ["6EH4.XCME_1min_bars_20250616_20250711.csv", "6EH4"],
  ["gbpusd-d1-bid-2025.csv", "GBPUSD"],
  ["DAT_ASCII_EURUSD_D1_2025.csv", "EURUSD"],
  ["XNAS_MSFT_D.csv", "MSFT"],
  ["WIKI-ORCL-2025.csv", "ORCL"],
  ["oanda_EUR_USD_2025-06.csv", "EUR_USD"],
  ["binance-btcusdt-klines.csv", "BTCUSDT"],
  ["8TRA-DE-1d.csv", "8TRA-DE"],
  ["AUD_20250900.csv", "AUD_20250900"],
  ["CL_202512.csv", "CL_202512"],
  ["ES 09-25.Last.txt", "ES 09-25"],
  ["daily_adjusted_V.csv", "V"],
  ["EURUSD1440.csv", "EURUSD"],
  ["BID.csv", "BID"],
  ["2002.TW.csv", "2002.TW"],
  ["S&P 500 Historical Data.csv", "S&P 500"],
])("%s is of %s", async (name, symbol) => {
  const { load } = await init({ [name]: history("X") }, ["--calendar", "XNYS"]);
  expect(symbolsOf(await load())).toEqual([symbol]);
});

test.each(["AAPL_vs_MSFT.csv", "my_notes.csv", "bid-2025.csv"])("%s does not tell its symbol", async (name) => {
  const { stdout, settings } = await init({ [name]: history("X") });
  expect(stdout).toContain("--symbol");
  expect(settings.source.path).not.toContain("{symbol}");
});

test.each([
  ["acme_202506.csv", "acme_202507.csv"],
  ["ACME-2025-06.csv", "ACME-2025-07.csv"],
  ["ACME_part1.csv", "ACME_part2.csv"],
  ["ACME/2025_jun.csv", "ACME/2025_jul.csv"],
])("%s and %s are one symbol's", async (june, july) => {
  const month = (prefix) =>
    history(
      "ACME",
      DATES.filter((date) => date.startsWith(prefix)),
    );
  const rows = await (await init({ [june]: month("2025-06"), [july]: month("2025-07") })).load();
  expect([symbolsOf(rows), rows.length]).toEqual([["ACME"], DATES.length]);
});

test("the bids and the asks of a pair are two datasets", async () => {
  const dates = weekdays("2025-06-16", "2025-07-11");
  const { datasets, load } = await init({
    "gbpusd-d1-ask.csv": history("A", dates),
    "gbpusd-d1-bid.csv": history("B", dates),
  });
  expect(Object.keys(datasets)).toEqual(["daily_ask", "daily_bid"]);
  expect(symbolsOf(await load("daily_bid"))).toEqual(["GBPUSD"]);
});

test("symbols of two exchanges are two datasets", async () => {
  const dates = DATES.slice(0, 3);
  const { datasets, load } = await init({ "BP.L.csv": history("A", dates), "SAP.DE.csv": history("B", dates) });
  expect(Object.values(datasets).map(({ calendar }) => calendar)).toEqual(["XLON", "XETR"]);
  expect(symbolsOf(await load())).toEqual(["BP.L"]);
});

test("symbols that are picked from a folder are each expected only where they have rows", async () => {
  const files = { "0700.csv": history("A"), "0005.csv": history("B", DATES.slice(5)), "0001.csv": history("C") };
  const { settings, load } = await init(files, [], ["0700.csv", "0005.csv"]);
  expect(settings.symbols).toEqual({ "0005": { from: DATES[5] }, "0700": {} });
  expect(symbolsOf(await load())).toEqual(["0005", "0700"]);
});

test("a file of quote bars that the pattern would fit is kept out of it", async () => {
  const { stdout, load } = await init({
    "ACME.csv": history("ACME"),
    "BOLT.csv": "time,bid_open,bid_close\n2025-06-16T14:00Z,1,2\n",
  });
  expect(stdout).toContain("BOLT.csv: the file holds bars of quotes");
  expect(symbolsOf(await load())).toEqual(["ACME"]);
});

test("names that differ on both sides of their date give a path that takes a later symbol's files", async () => {
  const trade = (symbol, half) =>
    `symbol,ts,price,size\n${symbol},${DATES[0]}T${half === "am" ? 14 : 18}:00:00Z,10,5\n`;
  const filesOf = (symbol) => ["am", "pm"].map((half) => [`${symbol}_${DATES[0]}_${half}.csv`, trade(symbol, half)]);
  const files = Object.fromEntries(["AAA", "BBB"].flatMap(filesOf));
  const { own, load } = await init(files, ["--calendar", "XNYS"]);
  for (const file of filesOf("CCC")) own.write(...file);
  expect(symbolsOf(await load())).toEqual(["AAA", "BBB", "CCC"]);
});

/** A file for each symbol, which a column gives too. */
const bySymbol = (symbols, low = 1, nameOf = (symbol) => `glbx.${symbol}.csv`) =>
  Object.fromEntries(
    symbols.map((symbol) => [
      nameOf(symbol),
      `date,symbol,open,high,low,close,volume\n${DATES[0]},${symbol},2,3,${symbol.includes("-") ? low : 1},2,9\n`,
    ]),
  );

test.each([
  [["NQU5"], 1, ["NQU5"]],
  [["NQU5", "NQZ5", "NQU5-NQZ5"], 1, ["NQU5", "NQU5-NQZ5", "NQZ5"]],
  [["NQU5", "NQZ5", "NQU5-NQZ5"], -1, ["NQU5", "NQZ5"]],
  [["NQU5", "NQZ5", "PLV5", "PLV5-PLF6"], 1, ["NQU5", "NQZ5"]],
])("after the files of %j, with a spread's low at %i, a later contract's loads", async (symbols, low, loaded) => {
  const { own, load } = await init(bySymbol(symbols, low));
  for (const file of Object.entries(bySymbol(["NQH6"]))) own.write(...file);
  expect(symbolsOf(await load())).toEqual(["NQH6", ...loaded]);
});

test("a later contract loads beside a spread where only the names give the symbols", async () => {
  const { own, load } = await init(
    Object.fromEntries(["NQU5", "NQZ5", "NQU5-NQZ5"].map((s) => [`${s}.csv`, history(s)])),
  );
  own.write("NQH6.csv", history("NQH6"));
  expect(symbolsOf(await load())).toEqual(["NQH6", "NQU5", "NQU5-NQZ5", "NQZ5"]);
});

test("a contract's file stands for its product's, and not for another's that was not shown", async () => {
  const files = bySymbol(["NQU5", "NQZ5", "PLV5"], 1, (symbol) => `${DATES[0]}.${symbol}.csv`);
  const { load } = await init(files, [], [`${DATES[0]}.NQU5.csv`]);
  expect(symbolsOf(await load())).toEqual(["NQU5", "NQZ5"]);
});

const byName = (symbols) => Object.fromEntries(symbols.map((symbol) => [`${symbol}.csv`, history(symbol, [DATES[0]])]));
const askedBy = async (cli) => {
  const { status, stdout } = await cli("run", "--json");
  const problems = Object.values<{ problems }>(JSON.parse(stdout).datasets).flatMap(({ problems }) => problems);
  return [status, ...problems.map(({ rule, file }) => `${rule} ${file}`)];
};

test.each([
  ["a column", bySymbol, ["AAPL", "BP.L"], "MSFT"],
  ["the names", byName, ["AAPL", "BP.L"], "BP"],
  ["a column", bySymbol, ["NQU5", "PLV5"], "ESU5"],
])(
  "where %s parts two datasets in a folder, a later file that neither loads asks",
  async (_, filesOf, symbols, later) => {
    const { own, cli } = await init(filesOf(symbols));
    for (const name of ["README.txt", "manifest.json", "glbx.AAPL.csv.sha256", "glbx.X.csv.part"])
      own.write(name, "text");
    expect(await askedBy(cli)).toEqual([0]);
    const [[name, text]] = Object.entries(filesOf([later]));
    own.write(name, text);
    expect(await askedBy(cli)).toEqual([1, `unclaimed-file ${name}`]);
    expect((await cli("status")).status).toBe(1);
    expect((await cli("report", "--out", `${own.file}.html`)).status).toBe(1);

    const config = parse(fs.readFileSync(own.file, "utf8"));
    const { symbols: listed, source, ...keys } = config.datasets.daily_1;
    config.datasets.later = { ...keys, ...(listed && { symbols: [later] }), source: { type: "files", path: name } };
    fs.writeFileSync(own.file, stringify(config));
    expect(await askedBy(cli)).toEqual([0]);
    expect(symbolsOf(await own.rows("later"))).toEqual([later]);
  },
);

test("a file that no dataset loads can be accepted, and loads once its symbol is listed", async () => {
  const { own, cli, config } = await init(byName(["AAPL", "BP.L"]));
  for (const file of Object.entries(byName(["IBM", "MSFT"]))) own.write(...file);
  await cli("run");
  await cli("accept", "daily_1", "--file", "IBM.csv", "--reason", "not wanted");
  own.write("IBM.csv", history("IBM"));
  expect(await askedBy(cli)).toEqual([1, "unclaimed-file MSFT.csv"]);
  config.datasets.daily_1.symbols.push("MSFT");
  fs.writeFileSync(own.file, stringify(config));
  expect(await askedBy(cli)).toEqual([0]);
  expect(symbolsOf(await own.rows("daily_1"))).toEqual(["AAPL", "MSFT"]);
});

test("beside a file that was left out, a later symbol asks, and beside one that was not shown it does not", async () => {
  const left = await init({ ...byName(["ACME"]), "BOLT.csv": "time,bid_open,bid_close\n2025-06-16T14:00Z,1,2\n" });
  const picked = await init(byName(["ACME", "BOLT"]), [], ["ACME.csv"]);
  for (const { own } of [left, picked]) own.write("COG.csv", history("COG"));
  expect([await askedBy(left.cli), await askedBy(picked.cli)]).toEqual([[1, "unclaimed-file COG.csv"], [0]]);
});

test("a later member of a zip that no dataset loads asks, until it is accepted or excepted", async () => {
  const members = { ...bySymbol(["AAPL", "BP.L"]), "glbx.notes.csv": "a,b\n1,2\n" };
  const { own, cli, config } = await init({ "all.zip": zip(members) });
  expect(await askedBy(cli)).toEqual([0]);
  own.write("all.zip", zip({ ...members, ...bySymbol(["IBM", "MSFT"]) }));
  const [ibm, msft] = Object.keys(bySymbol(["IBM", "MSFT"])).map((name) => `all.zip/${name}`);
  const asked = async () => [...new Set(await askedBy(cli))];
  expect(await asked()).toEqual([1, `unclaimed-file ${ibm}`, `unclaimed-file ${msft}`]);
  for (const name of Object.keys(config.datasets)) await cli("accept", name, "--file", ibm, "--reason", "not wanted");
  expect(await asked()).toEqual([1, `unclaimed-file ${msft}`]);
  config.datasets.daily_1.source.watch = ["*.zip", "!*.zip/*MSFT*", "!*.zip/*notes.csv"];
  fs.writeFileSync(own.file, stringify(config));
  own.write("more.zip", zip(members));
  expect(await asked()).toEqual([1, "unclaimed-file more.zip"]);
});

test.each([
  ["days", (root) => [`${root}_trade.zip`, `${root}_trade_202509.csv`, "20250616 00:00,10,12,9,11,100\n"]],
  [
    "minutes",
    (root) => [
      `${root}/20250616_trade.zip`,
      `20250616_${root}_minute_trade_202509.csv`,
      "3600000,10,12,9,11,100\n3660000,10,12,9,11,100\n",
    ],
  ],
])("a later root of Lean's futures asks, in %s", async (_, fileOf) => {
  const archive = ([name, member, rows]) => [name, zip({ [member]: rows })] as const;
  const { own, cli } = await init(Object.fromEntries([archive(fileOf("es"))]), ["--timezone", "UTC"]);
  own.write(...archive(fileOf("nq")));
  expect(await askedBy(cli)).toContain(`unclaimed-file ${fileOf("nq")[0]}`);
});
