/** An earlier session's rows under a new date are refused, and rows that may rightly come again are not. */

import { describe, expect, test } from "vitest";
import { groupBy } from "../../../shared/base/collections.ts";
import { csv, daily, intraday, iso, LAYOUT, sessions } from "../../support/bars.ts";
import { lakeWith } from "./support.ts";

const WEEK = ["2025-06-09", "2025-06-10", "2025-06-11", "2025-06-12", "2025-06-13"];
const [MONDAY, TUESDAY, WEDNESDAY, THURSDAY, FRIDAY] = WEEK;
const FLAT = { open: 5, high: 5, low: 5, close: 5 };

const lakeFor = (keys, files) =>
  lakeWith(
    { kind: "bars", calendar: "XNYS", start: MONDAY, end: FRIDAY, source: { type: "files", path: "*.csv" }, ...keys },
    files,
  );
const repeats = async (lake) =>
  (await lake.load()).problems
    .filter(({ rule }) => rule === "repeated-file")
    .map(({ session, symbol }) => `${session} ${symbol}`);

describe("intraday", () => {
  /** The bars of `source`, moved to `day`. */
  const barsOf = (day, source = day, values = {}) =>
    intraday("AAA", source).map((bar) => ({
      ...bar,
      ...values,
      ts: iso(Date.parse(bar.ts) + Date.parse(day) - Date.parse(source)),
    }));
  const lakeOfDays = (sources, values = {}) =>
    lakeFor(
      { interval: "5m", label: "start" },
      Object.fromEntries(
        WEEK.map((day, i) => [`${day}.csv`, csv(barsOf(day, sources[i], values), LAYOUT.intradayMany)]),
      ),
    );

  test.each([
    ["the last session", [MONDAY, TUESDAY, WEDNESDAY, THURSDAY, THURSDAY], [FRIDAY]],
    ["an earlier one", [MONDAY, TUESDAY, WEDNESDAY, THURSDAY, TUESDAY], [FRIDAY]],
    ["the first", [MONDAY, MONDAY, WEDNESDAY, THURSDAY, FRIDAY], [TUESDAY]],
    ["one session twice", [MONDAY, TUESDAY, WEDNESDAY, WEDNESDAY, WEDNESDAY], [THURSDAY, FRIDAY]],
  ])("a repeat of %s is refused, with or without volume", async (_, sources, days) => {
    for (const values of [{}, { volume: 0 }])
      expect(await repeats(lakeOfDays(sources, values))).toEqual(days.map((day) => `${day} AAA`));
  });

  test("flat bars pass, as do files that are all alike", async () => {
    expect(await repeats(lakeOfDays(WEEK, FLAT))).toEqual([]);
    expect(await repeats(lakeOfDays(WEEK.map(() => MONDAY)))).toEqual([]);
  });

  test("a repeat that comes on a later night is refused, until either file is mended", async () => {
    const lake = lakeOfDays(WEEK);
    const send = (day, source) => lake.write(`${day}.csv`, csv(barsOf(day, source), LAYOUT.intradayMany));
    await lake.load();
    send(FRIDAY, THURSDAY);
    expect(await repeats(lake)).toEqual([`${FRIDAY} AAA`]);
    send(THURSDAY, "2025-06-06");
    expect(await repeats(lake)).toEqual([]);
  });

  test.each([
    ["its last row", (bars) => bars.slice(0, -1)],
    ["its first row", (bars) => bars.slice(1)],
    ["a late volume", (bars) => bars.with(-3, { ...bars.at(-3), volume: 5 })],
  ])("a copy that differs in %s is refused: on the second day if it has no dates", async (_, change) => {
    const keys = { interval: "5m", label: "start", missingBars: "allow", timezone: "UTC" };
    const textOf = (day, last) => csv(day === last ? change(barsOf(day, MONDAY)) : barsOf(day), LAYOUT.intradayMany);
    const dated = Object.fromEntries(WEEK.map((day) => [`${day}.csv`, textOf(day, FRIDAY)]));
    expect(await repeats(lakeFor(keys, dated))).toEqual([`${FRIDAY} AAA`]);
    const undated = [MONDAY, TUESDAY].map((day) => [
      `${day}.csv`,
      textOf(day, TUESDAY).replace(/[\d-]{10}T([\d:.]+)Z/g, "$1"),
    ]);
    const source = { type: "files", path: "{session}.csv" };
    expect(await repeats(lakeFor({ ...keys, source }, Object.fromEntries(undated)))).toEqual([`${TUESDAY} AAA`]);
  });

  test("half a session that comes again is refused", async () => {
    const halves = WEEK.flatMap((day) => [
      [`${day}_am.csv`, csv(barsOf(day).slice(0, 30), LAYOUT.intradayMany)],
      [`${day}_pm.csv`, csv(barsOf(day, day === FRIDAY ? THURSDAY : day).slice(30), LAYOUT.intradayMany)],
    ]);
    const lake = lakeFor({ interval: "5m", label: "start" }, Object.fromEntries(halves));
    expect(await repeats(lake)).toEqual([`${FRIDAY} AAA`]);
    expect(await lake.loaded()).toHaveLength(4 * 78);
  });
});

test.each([0, 5])(
  "a day from %d:00Z that comes again in a history of overnight sessions refuses both that it touches",
  async (cut) => {
    const [HOUR, DAY] = [3_600_000, 86_400_000];
    const bars = WEEK.flatMap((day) =>
      intraday("AAA", day, { hours: { open: Date.parse(day) - 2 * HOUR, close: Date.parse(day) + 21 * HOUR } }),
    );
    const byTime = new Map(bars.map((bar) => [Date.parse(bar.ts), bar]));
    const start = Date.parse(WEDNESDAY) + cut * HOUR;
    const stale = [...byTime].map(([time, bar]) =>
      time >= start && time < start + DAY ? { ...byTime.get(time - DAY), ts: bar.ts } : bar,
    );
    const lakeOfBars = (own) =>
      lakeFor({ interval: "5m", calendar: "CME_FX" }, { "AAA.csv": csv(own, LAYOUT.intradayMany) });
    expect((await lakeOfBars(bars).load()).problems).toEqual([]);
    expect(await repeats(lakeOfBars(stale))).toEqual([`${WEDNESDAY} AAA`, `${THURSDAY} AAA`]);
  },
);

describe.each(["session", "symbol"])("daily bars in a file for each %s", (key) => {
  const SYMBOLS = [..."ABCDEFGHIJ"];
  function lakeOfBars(sourceOf, values = {}) {
    const bars = SYMBOLS.flatMap((symbol) =>
      WEEK.map((session) => ({ ...daily(symbol, [sourceOf(symbol, session)])[0], ...values, session })),
    );
    const files = [...groupBy(bars, (bar) => bar[key])].map(([name, own]) => [
      `${name}.csv`,
      csv(own, LAYOUT.dailyMany),
    ]);
    return lakeFor({ interval: "1d" }, Object.fromEntries(files));
  }
  const stuck = (symbols) => (symbol, day) => (day === FRIDAY && symbols.includes(symbol) ? THURSDAY : day);

  test("are refused where most symbols repeat their last", async () => {
    const lake = lakeOfBars(stuck(SYMBOLS.slice(1)));
    expect(await repeats(lake)).toEqual(SYMBOLS.slice(1).map((symbol) => `${FRIDAY} ${symbol}`));
    expect(await lake.loaded()).toHaveLength(50 - 9);
  });

  test("are refused where one symbol repeats its whole bar, on each run", async () => {
    const lake = lakeOfBars(stuck(["A"]));
    expect(await repeats(lake)).toEqual([`${FRIDAY} A`]);
    lake.write("new.csv", csv(daily("K", WEEK), LAYOUT.dailyMany));
    expect(await repeats(lake)).toEqual([`${FRIDAY} A`]);
    expect(await lake.loaded()).toHaveLength(55 - 1);
  });

  test("pass where one repeats only its close and volume, or a few trades at two prices", async () => {
    const quiet = { open: 10, high: 10.01, low: 10, close: 10.01, volume: 200 };
    const busy = { open: 100, high: 102, low: 99, close: 101, volume: 20_000 };
    for (const last of [
      [quiet, quiet],
      [busy, { ...busy, high: 103 }],
    ]) {
      const bars = daily("A", WEEK, { price: last[0].open }).map((bar, i) => ({ ...bar, ...last[i - 3] }));
      expect(await repeats(lakeFor({ interval: "1d" }, { "A.csv": csv(bars, LAYOUT.dailyMany) }))).toEqual([]);
    }
  });

  test("pass where none has volume, and where all days are alike", async () => {
    expect(await repeats(lakeOfBars(stuck(SYMBOLS), { volume: 0 }))).toEqual([]);
    expect(await repeats(lakeOfBars(() => MONDAY))).toEqual([]);
  });
});

test("a month's first bar that repeats the last of the month before is refused on its night, until it is mended", async () => {
  const bars = daily("AAA", sessions("2025-06-16", "2025-07-01"));
  const lake = lakeFor({ interval: "1d", start: "2025-06-16", end: "2025-07-01" }, {});
  const night = (own) => lake.write("AAA.csv", csv(own, LAYOUT.dailyMany)) && repeats(lake);
  await night(bars.slice(0, -1));
  expect(await night(bars.with(-1, { ...bars.at(-2), session: "2025-07-01" }))).toEqual(["2025-07-01 AAA"]);
  expect(await night(bars)).toEqual([]);
});
