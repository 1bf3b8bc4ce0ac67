import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { formatDay, parseDay } from "../../shared/base/day.ts";
import { zone } from "../../shared/base/zone.ts";
import { decode } from "../../shared/decode/decode.ts";
import { FAULT } from "../../shared/decode/types.ts";
import { barFields } from "../../shared/kinds/bars/fields.ts";
import { reference } from "../support/reference.ts";

const NEW_YORK = "America/New_York";
const BARS =
  /^(alphavantage|firstrate|investing|nasdaq|quandl-wiki|stooq|yahoo)\/|^(fmp\/(chart|eod)|lean\/(daily|minute)|polygon\/aggs)/;

const files = readFileSync(reference("vendors/SOURCES.md"), "utf8")
  .split("\n")
  .map((line) => line.split("|").map((cell) => cell.trim()))
  .filter((cells) => cells.length === 14)
  .map((cells) => ({
    file: cells[1].replaceAll("`", ""),
    daily: cells[8] === "session",
    rows: Number(cells[10]),
    range: cells[11],
    emptyVolumes: Number(/(\d+) empty volumes/.exec(cells[12])?.[1] ?? 0),
  }))
  .filter(({ file }) => BARS.test(file));

function settings(file, daily) {
  const lean = file.startsWith("lean/");
  const day = /(\d{4})(\d\d)(\d\d)_trade/.exec(file);
  return {
    fields: barFields({ daily, priceScale: lean ? 0.0001 : 1 }),
    exchangeZone: NEW_YORK,
    timezone: daily ? undefined : file.startsWith("stooq/") ? "Europe/Warsaw" : NEW_YORK,
    header: lean ? ["time", "open", "high", "low", "close", "volume"] : undefined,
    records: file.startsWith("polygon/") ? "results" : undefined,
    dateFormat: day ? "ms-of-day" : undefined,
    pathDay: day ? parseDay(day.slice(1).join("-")) : undefined,
  };
}

const read = (file, daily) => decode(readFileSync(reference("vendors", file)), settings(file, daily));

test("the list of sources names the bar files", () => {
  expect(files.length).toBeGreaterThan(55);
});

test.each(files)(
  "$file has its listed rows, dates and empty cells",
  async ({ file, daily, rows, range, emptyVolumes }) => {
    const decoded = await read(file, daily);
    const days = decoded.numbers.ts.map((ts) => (daily ? ts : zone(NEW_YORK).dayAt(ts))).sort();
    expect(decoded.rows).toBe(rows);
    expect(`${formatDay(days[0])} to ${formatDay(days.at(-1))}`).toBe(range);
    expect([...decoded.faults].filter(Boolean)).toEqual(new Array(emptyVolumes).fill(FAULT.missing));
  },
);

test.each([
  ["investing/NVIDIA Stock Price History.csv", true, [138.03, 138.07, 133.83, 134.29, 155_660_000]],
  ["nasdaq/HistoricalData_AAPL.csv", true, [166.595, 166.84, 165.11, 165.63, 46_278_300]],
  ["lean/daily/aapl.csv", true, [13.63, 16.25, 13.5, 16.25, 6_315_000]],
  ["polygon/aggs-day_AAPL_2023-01.json", true, [130.28, 130.9, 124.17, 125.07, 112_117_471]],
  ["quandl-wiki/WIKI_PRICES_2014.csv", true, [555.68, 557.03, 552.021, 553.13, 8_381_600]],
  ["stooq/5min/aapl.us.txt", false, [251.245, 251.645, 249.566, 250.95, 2195329.299734271]],
])("%s begins with the bar that it shows", async (file, daily, bar) => {
  const { numbers } = await read(file, daily);
  expect(["open", "high", "low", "close", "volume"].map((name) => numbers[name][0])).toEqual(bar);
});
