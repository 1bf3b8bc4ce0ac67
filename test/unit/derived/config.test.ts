import { expect, test } from "vitest";
import { stringify } from "yaml";
import { chooseDatasets, tablesOf } from "../../../shared/config/graph.ts";
import { parseConfig } from "../../../shared/config/load.ts";
import { dailyDataset, intradayDataset } from "../../support/project.ts";
import { query, resampled } from "./support.ts";

const splits = { kind: "actions", calendar: "XNYS", source: { type: "files", path: "splits.csv" } };
const read = (derived) =>
  parseConfig(
    stringify({ datasets: { ...derived, bars: intradayDataset(), eod: dailyDataset(), splits } }),
    "barlake.yaml",
  );

test("derived datasets come after what they read, however they are listed", async () => {
  const config = read({ c: query("from b"), b: resampled("a", "1d"), a: resampled("bars", "1h") });
  expect(chooseDatasets(config.datasets)).toEqual(["bars", "eod", "splits", "a", "b", "c"]);
  const tables = tablesOf(config.datasets);
  expect(["a", "b", "c"].map((name) => tables.get(name).unit)).toEqual(["day", "month", "all"]);
  expect(tables.get("c").columns).toEqual(tables.get("bars").columns);
});

test.each([
  [
    { a: resampled("barz", "1h") },
    'barlake.yaml:4: datasets.a.from names "barz", which is not a dataset. Did you mean "bars"?',
  ],
  [{ a: resampled("a", "1h") }, "makes a cycle: a reads a."],
  [{ a: resampled("b", "1h"), b: query("from c"), c: query("from a") }, "makes a cycle: a reads b reads c reads a."],
  [
    { a: resampled("splits", "1h") },
    "names splits, which is of kind actions. Name a dataset of trades or quotes or bars.",
  ],
  [{ a: resampled("eod", "1d") }, "whose bars are daily already"],
  [{ a: resampled("bars", "7m") }, "cannot be made from the 5m bars of bars"],
  [{ a: resampled("bars", "1h", { excludeConditions: ["I"] }) }, "needs a condition column, and bars has none"],
  [{ a: resampled("bars", "1h", { hour: "regular" }) }, 'is an unknown key. Did you mean "hours"?'],
  [{ Bars: resampled("bars", "1h") }, "would be the same table as Bars"],
])("%j is refused", (derived, message) => {
  expect(() => read(derived)).toThrow(message);
});

test("a mistake is reported once, and not again for each dataset below it", () => {
  expect(() => read({ b: resampled("a", "1d"), a: resampled("nowhere", "1h") })).toThrow(/^[^\n]*nowhere[^\n]*$/);
});

test.each([
  ["with eod as (from bars) from eod", ["bars"]],
  ["with eod as (from eod) from eod", ["eod"]],
  ["with a as (from eod), eod as (from bars) from a, eod select a.symbol", ["bars", "eod"]],
  ["select * from (with eod as (select 1 as n) from eod), eod", ["eod"]],
  ["with recursive eod(n) as (select 1 union all select n + 1 from eod where n < 3) from eod", []],
  ["select 'from eod' as text from BARS -- join splits", ["bars"]],
  ["select (select max(value) from splits) as n from range(3);", ["splits"]],
  ["pivot eod on symbol in ('A') using max(close) group by session", ["eod"]],
])("%s reads %j", (text, inputs) => {
  expect(Object.keys(read({ q: query(text) }).datasets.get("q").inputs)).toEqual(inputs);
});

test.each([
  ["selec 1", "is not valid SQL"],
  ["select 1; select 2", "must be one SELECT statement"],
  ["copy bars to 'out.csv'", "must be one SELECT statement"],
  ["from read_csv('prices.csv')", "uses read_csv"],
  ["from 'prices.csv'", 'names "prices.csv", which is not a dataset'],
  ["from query('select 1')", "uses query"],
  ["from information_schema.tables", "with no schema"],
  ["summarize bars", "uses DESCRIBE, SHOW or SUMMARIZE"],
  ["select random() as r", "uses random"],
  ["select now() as t", "uses now"],
  ["from bars where session < CURRENT_DATE", "which can differ from one run to the next"],
  ["from bars where ts > ago(interval 1 day)", "uses ago"],
  ["select age(ts)::varchar as a from bars", "uses age"],
  ["select current_setting('threads') as n", "uses current_setting"],
  ["select getenv('HOME') as home", "getenv"],
  ["from bars using sample 5", "uses a random sample"],
  ["from bars tablesample 5%", "uses a random sample"],
  ["select clos from bars", /cannot be run.*"clos"/],
  ["select close, open as CLOSE from bars", "returns two columns called CLOSE"],
  ["select 1 as part", "a name that is taken"],
  [
    "select list(close) as all_closes from bars",
    "returns all_closes as DOUBLE[], which a dataset cannot hold. Cast it",
  ],
])("%s is refused", (text, message) => {
  expect(() => read({ q: query(text) })).toThrow(message);
});
