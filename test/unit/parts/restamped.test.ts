/** An earlier session's rows under a new date are refused, and rows that may rightly come again are not. */

import { describe, expect, test } from "vitest";
import { groupBy } from "../../../shared/base/collections.ts";
import { csv, daily, intraday, iso, LAYOUT } from "../../support/bars.ts";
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

  test("pass where one does, where none has volume, and where all days are alike", async () => {
    expect(await repeats(lakeOfBars(stuck(["A"])))).toEqual([]);
    expect(await repeats(lakeOfBars(stuck(SYMBOLS), { volume: 0 }))).toEqual([]);
    expect(await repeats(lakeOfBars(() => MONDAY))).toEqual([]);
  });
});
