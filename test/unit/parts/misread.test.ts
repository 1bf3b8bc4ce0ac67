/** Bars of another interval, running totals and another symbol's rows are refused, and their sound look-alikes are not. */

import { describe, expect, test } from "vitest";
import { csv, intraday, LAYOUT } from "../../support/bars.ts";
import { lakeWith } from "./support.ts";

const DAYS = ["2025-06-09", "2025-06-10", "2025-06-11"];
const [MONDAY, TUESDAY, WEDNESDAY] = DAYS;
const text = (bars) => csv(bars, LAYOUT.intradayMany);
const lakeFor = (keys, files) =>
  lakeWith(
    {
      kind: "bars",
      calendar: "XNYS",
      label: "start",
      start: MONDAY,
      source: { type: "files", path: "*.csv" },
      ...keys,
    },
    Object.fromEntries(Object.entries(files).map(([name, bars]) => [`${name}.csv`, text(bars)])),
  );
const errors = async (lake) =>
  (await lake.load()).problems
    .filter(({ severity }) => severity === "error")
    .map(({ rule, symbol }) => `${rule} ${symbol}`);
const firstDelivery = (bars) => lakeFor({ interval: "1m", missingBars: "allow", end: MONDAY }, { a: bars });
const barsOf = (minutes) => intraday("AAA", MONDAY, { minutes });

describe("longer bars", () => {
  test.each([2, 5, 60])("those of %i minutes are refused until they are accepted", async (minutes) => {
    const lake = firstDelivery(barsOf(minutes));
    expect(await errors(lake)).toEqual(["coarse-bars AAA"]);
    await lake.accept(MONDAY);
    expect(await lake.loaded()).toHaveLength(Math.ceil(390 / minutes));
  });

  test.each([
    ["a few at round times", barsOf(5).filter((_, i) => [0, 6, 7, 30, 42, 66, 77].includes(i))],
    ["periodic auctions", barsOf(5).map((bar) => ({ ...bar, open: bar.close, high: bar.close, low: bar.close }))],
  ])("%s pass", async (_, bars) => {
    expect(await errors(firstDelivery(bars))).toEqual([]);
  });
});

describe("running totals", () => {
  const bars = barsOf(1);
  const total = (from, i) => bars.slice(from, i + 1).reduce((sum, { volume }) => sum + volume, 0);
  test.each([
    ["a total", (i) => total(0, i), ["cumulative-volume AAA"]],
    ["a total that starts again", (i) => total(i < 100 ? 0 : 100, i), ["cumulative-volume AAA"]],
    ["100 + i", (i) => 100 + i, []],
    ["i squared", (i) => i * i, []],
    ["a constant", () => 100, []],
  ])("%s", async (_, volumeAt, expected) => {
    expect(await errors(firstDelivery(bars.map((bar, i) => ({ ...bar, volume: volumeAt(i) }))))).toEqual(expected);
  });
});

describe("the same rows under two symbols", () => {
  const as = (symbol, source, day) => intraday(source, day).map((bar) => ({ ...bar, symbol }));
  const pair = (day, suffix = "") => [...as(`AAA${suffix}`, "AAA", day), ...as(`BBB${suffix}`, "BBB", day)];
  const twins = (day) => [...as("AAA", "AAA", day), ...as("BBB", "AAA", day)];
  const lakeOfDays = (barsOn) =>
    lakeFor({ interval: "5m", end: WEDNESDAY }, Object.fromEntries(DAYS.map((day) => [day, barsOn(day)])));
  const RESPELT = ["repeated-file AAA.US", "repeated-file BBB.US"];

  test("symbols that usually differ are both refused, until the file is mended", async () => {
    const lake = lakeOfDays((day) => (day === WEDNESDAY ? twins(day) : pair(day)));
    expect(await errors(lake)).toEqual(["repeated-file AAA", "repeated-file BBB"]);
    lake.write(`${WEDNESDAY}.csv`, text(pair(WEDNESDAY)));
    expect(await errors(lake)).toEqual([]);
    expect(await lake.loaded()).toHaveLength(6 * 78);
  });

  test("a copy that comes later costs no loaded row", async () => {
    const lake = lakeOfDays(pair);
    await lake.load();
    const before = await lake.loaded();
    lake.write(`${TUESDAY}.csv`, text(twins(TUESDAY)));
    expect(await errors(lake)).toEqual(["repeated-file BBB"]);
    expect(await lake.loaded()).toEqual(before);
  });

  test("symbols that never differ pass", async () => {
    expect(await errors(lakeOfDays(twins))).toEqual([]);
  });

  test.each([WEDNESDAY, `${WEDNESDAY}_v2`])("a resend as %s that respells is refused, and stays out", async (name) => {
    const lake = lakeOfDays(pair);
    await lake.load();
    const before = await lake.loaded();
    lake.write(`${name}.csv`, text(pair(WEDNESDAY, ".US")));
    expect(await errors(lake)).toEqual(RESPELT);
    lake.write(`${name}.csv`, text(pair(WEDNESDAY)));
    expect(await errors(lake)).toEqual([]);
    expect(await lake.loaded()).toEqual(before);
  });

  test("a person can take the new spelling in place of the old", async () => {
    const lake = lakeFor({ interval: "5m", end: MONDAY }, { a: as("AAA", "AAA", MONDAY) });
    await lake.load();
    lake.write("a.csv", text(as("AAA.US", "AAA", MONDAY)));
    expect(await errors(lake)).toEqual(["repeated-file AAA.US"]);
    await lake.retract(MONDAY, { symbol: "AAA" });
    await lake.accept(MONDAY, { symbol: "AAA.US" });
    expect((await lake.loaded()).map(({ symbol }) => symbol)).toEqual(Array(78).fill("AAA.US"));
  });
});
