import fs from "node:fs";
import { expect, test } from "vitest";
import { csv, iso, LAYOUT } from "../support/bars.ts";
import { cliOf } from "../support/cli.ts";
import { project, sql } from "../support/project.ts";
import { reference } from "../support/reference.ts";
import { datasetOf } from "./support.ts";

const DAY = 86_400_000;

async function seriesOf(bars, keys, others = {}) {
  const series = { kind: "continuous", from: "bars", ...keys };
  const lake = project({ inbox: reference("markets"), datasets: { bars, series, ...others } });
  lake.setClock("2026-12-01");
  const { problems } = (await lake.run()).series;
  return { lake, problems, rows: await lake.rows("series") };
}

const startsOf = (rows) =>
  rows.filter((row, i) => row.contract !== rows[i - 1]?.contract).map((row) => `${row.session} ${row.contract}`);

function records(path) {
  const [header, ...lines] = fs.readFileSync(reference("markets", path), "utf8").trim().split(/\r?\n/);
  const names = header.split(",");
  return lines.map((line) => Object.fromEntries(line.split(",").map((cell, i) => [names[i], cell])));
}

// Its rows are at no fixed interval, and some of its rolls are at midday. So each contract's run of rows is laid out as the
// seconds of one session, with the next contract's price beside each row that has one.
test.each([
  ["SP500", 20_319, 158],
  ["CORN", 16_689, 10],
])("pysystemtrade's %s: all %i back-adjusted prices, given its %i rolls", async (name, length, rolls) => {
  const schedule = {};
  const bars = [];
  let [day, second, held] = [Date.parse("2021-01-01"), 0, undefined];
  for (const row of records(`pysystemtrade/multiple_prices/${name}.csv`).filter(({ PRICE }) => PRICE)) {
    if (row.PRICE_CONTRACT !== held) {
      [day, second, held] = [day + DAY, 0, row.PRICE_CONTRACT];
      schedule[iso(day).slice(0, 10)] = Number(held);
    }
    const ts = iso(day + 1000 * second++);
    for (const side of ["PRICE", "FORWARD"].filter((own) => row[own])) {
      const [symbol, close] = [row[`${side}_CONTRACT`], row[side]];
      bars.push({ symbol, ts, open: close, high: close, low: close, close, volume: 1 });
    }
  }
  const off = {
    "thin-session": "off",
    "low-volume": "off",
    "price-spike": "off",
    "incomplete-session": "off",
    "silent-symbol": "off",
  };
  const source = { type: "files", path: "bars.csv" };
  const dates = { start: "2021-01-02", end: iso(day).slice(0, 10) };
  const lake = project({
    datasets: {
      bars: {
        kind: "bars",
        interval: "1s",
        calendar: "24/7",
        ...dates,
        source,
        missingBars: "allow",
        label: "start",
        rules: off,
      },
      series: {
        kind: "continuous",
        from: "bars",
        contracts: { [name]: "*" },
        roll: { schedule: { [name]: schedule } },
      },
    },
  });
  lake.write("bars.csv", csv(bars, LAYOUT.intradayMany));
  const outcomes = await lake.run();
  expect([outcomes.bars.problems, outcomes.series.problems]).toEqual([[], []]);

  const rows = await lake.rows("series");
  const theirs = records(`pysystemtrade/adjusted_prices/${name}.csv`).filter(({ price }) => price);
  expect([rows.length, theirs.length, startsOf(rows).length - 1]).toEqual([length, length, rolls]);
  expect(Math.max(...rows.map(({ close }, i) => Math.abs(close - theirs[i].price)))).toBeLessThan(1e-11);
});

test("NQ's volume moves on 2024-03-11, and its minutes and days roll on the 12th", async () => {
  const contracts = { NQ: "NQ??" };
  const daily = { kind: "resample", from: "bars", interval: "1d" };
  const others = { daily, days: { kind: "continuous", from: "daily", contracts } };
  const { lake, problems, rows } = await seriesOf(datasetOf("databento_1min"), { contracts }, others);
  const starts = ["2024-03-08 NQH4", "2024-03-12 NQM4"];
  expect([problems, startsOf(rows), startsOf(await lake.rows("days"))]).toEqual([[], starts, starts]);

  const last = records("databento/nq-1m/glbx-mdp3-20240311.ohlcv-1m.csv").filter((row) => /T20:59/.test(row.ts_event));
  const [march, june] = ["NQH4", "NQM4"].map((symbol) => Number(last.find((row) => row.symbol === symbol).close));
  expect(rows.findLast(({ contract }) => contract === "NQH4")).toMatchObject({ close: june, adjustment: june - march });
  expect((await cliOf(lake)("check", "series", "days")).status).toBe(0);
});

test("NQ's files of March 2024 and January 2025 cannot be joined", async () => {
  const { problems, rows } = await seriesOf(datasetOf("databento_1min", { end: "2025-01-21" }), {
    contracts: { NQ: "NQ*" },
  });
  expect([problems.map(({ rule }) => rule), rows.at(-1).session]).toEqual([["unpriced-roll"], "2024-03-12"]);
});

test("five years of gold and silver roll 25 times each from their busiest contract on, with no problem and no session left out", async () => {
  const { problems, rows } = await seriesOf(datasetOf("databento_daily"), { contracts: { GC: "GC??", SI: "SI??" } });
  expect(problems).toEqual([]);
  const busiest = await sql(
    `select left(symbol, 2) as root, left(ts_event, 10) as session, arg_max(symbol, volume::int) as contract
     from read_csv(?, all_varchar = true) where symbol not like '%-%' group by all order by all`,
    [reference("markets/databento/csv/glbx-mdp3-20201018-20251017.ohlcv-1d.csv.zst")],
  );
  for (const root of ["GC", "SI"]) {
    const [ours, days] = [rows.filter(({ symbol }) => symbol === root), busiest.filter((day) => day.root === root)];
    // Nothing is known before the first session, so it holds the nearest contract in the file.
    expect(ours[0].contract).toBe({ GC: "GCX0", SI: "SIZ0" }[root]);
    expect([ours.map(({ session }) => session), startsOf(ours.slice(1)).length - 1]).toEqual([
      days.map(({ session }) => session),
      25,
    ]);
    // Silver's September contract led on a Sunday, and July's once more on the Monday.
    const others = ours.filter(({ contract }, i) => i > 0 && contract !== days[i - 1].contract);
    expect(startsOf(others)).toEqual(root === "SI" ? ["2021-06-29 SIU1"] : []);
  }
});

test("pysystemtrade's files of single contracts roll by volume, and by the months of their cycle", async () => {
  const keys = { kind: "continuous", from: "bars", contracts: { AUD: "AUD_*" }, start: "2018-01-02" };
  const others = { whole: { ...keys, start: undefined }, cycle: { ...keys, roll: { months: "HMUZ", daysBefore: 5 } } };
  const { lake, problems, rows } = await seriesOf(datasetOf("pysystemtrade_daily"), keys, others);
  // Currency futures last trade on the Monday before the third Wednesday, and their volume moves on the Friday before.
  const mondays = "2018-03-19 2018-06-18 2018-09-17 2018-12-17 2019-03-18 2019-06-17 2019-09-16".split(" ");
  expect([problems, startsOf(rows).map((start) => start.slice(0, 10))]).toEqual([[], ["2018-01-02", ...mondays]]);
  expect(startsOf(await lake.rows("cycle")).slice(0, 3)).toEqual([
    "2018-01-02 AUD_20180300",
    "2018-02-26 AUD_20180600",
    "2018-05-29 AUD_20180900",
  ]);
  // The files lack the contracts of 2017, and on 2017-10-10 June's 86 lots beat March's 42.
  expect((await lake.run()).whole.problems).toMatchObject([{ rule: "early-roll", session: "2017-10-11" }]);
});

test("Lean's daily ES rolls after 2013-12-13, when its volume moved, to a contract with no bar that Sunday", async () => {
  const bars = datasetOf("lean_futures_daily", { end: "2013-12-26" });
  const { problems, rows } = await seriesOf(bars, { contracts: { ES: "*" } });
  expect(problems).toMatchObject([{ rule: "held-without-bars", session: "2013-12-15" }]);
  expect(startsOf(rows)).toEqual(["2013-10-06 201312", "2013-12-16 201403"]);
});

test("a panel of gold and silver has each day's return of the contract held, as the vendor's file gives it", async () => {
  const panel = { kind: "research", from: "series", features: { held: { sql: "contract" }, ret: { return: 1 } } };
  const contracts = { GC: "GC??", SI: "SI??" };
  const { lake } = await seriesOf(datasetOf("databento_daily"), { contracts }, { panel });
  expect((await lake.run()).panel.problems).toEqual([]);
  const [found] = await sql(
    `with vendor as (select symbol, left(ts_event, 10)::date as day, close::double as close from read_csv(?, all_varchar = true))
     select count(ret)::int as returns, count(now.close / was.close)::int as theirs, max(abs(now.close / was.close - 1 - ret)) as error
     from read_parquet(?) left join vendor now on now.symbol = held and now.day = session
     left join vendor was on was.symbol = held and was.day = session - 1`,
    [
      reference("markets/databento/csv/glbx-mdp3-20201018-20251017.ohlcv-1d.csv.zst"),
      `${lake.lake}/lago/panel/*/*.parquet`,
    ],
  );
  expect([found.returns, found.returns > 2500, found.error < 1e-14]).toEqual([found.theirs, true, true]);
});
