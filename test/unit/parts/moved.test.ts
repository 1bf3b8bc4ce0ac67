/** A resend that moves rows in time, or has another session's, asks and takes nothing out of the lake. */

import { describe, expect, test } from "vitest";
import { parseDay } from "../../../shared/base/day.ts";
import { csv, daily, intraday, iso, LAYOUT, sessions } from "../../support/bars.ts";
import { lakeWith } from "./support.ts";

const DAYS = ["2025-06-09", "2025-06-10", "2025-06-11", "2025-06-12", "2025-06-13", "2025-06-16"];
const [EARLY, LATE] = [DAYS[3], DAYS[5]];
const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];

const lakeFor = (keys, files) =>
  lakeWith(
    { kind: "bars", calendar: "XNYS", start: DAYS[0], end: LATE, source: { type: "files", path: "*.csv" }, ...keys },
    files,
  );
const moved = (bars, by) => bars.map((bar) => ({ ...bar, ts: iso(Date.parse(bar.ts) + by) }));
const file = (bars) => csv(bars, LAYOUT.intradayMany);
const errors = async (lake) =>
  (await lake.load()).problems
    .filter(({ severity }) => severity === "error")
    .map(({ rule, session }) => `${rule} ${session}`);

/** The lake asks, on this run and the next, and holds what it held. */
async function expectKept(lake, name, text, expected) {
  expect(await errors(lake)).toEqual([]);
  const before = await lake.loaded();
  lake.write(name, text);
  for (const _ of [1, 2]) {
    expect(await errors(lake)).toEqual(expected);
    expect(await lake.loaded()).toEqual(before);
  }
}

describe("bars at other times", () => {
  const KEYS = { interval: "5m", label: "start", extendedHours: "keep", missingBars: "allow", start: LATE };
  const BARS = intraday("AAA", LATE);

  test.each([
    ["v1.csv", 5],
    ["v1.csv", -20],
    ["v2.csv", 5],
  ])("in %s, by %d minutes, ask until they are accepted", async (name, minutes) => {
    const lake = lakeFor(KEYS, { "v1.csv": file(BARS) });
    const second = moved(BARS, minutes * MINUTE);
    await expectKept(lake, name, file(second), [`shrunk-slice ${LATE}`]);
    await lake.accept(LATE);
    expect(await errors(lake)).toEqual([]);
    expect((await lake.loaded()).map(({ ts }) => Date.parse(ts))).toEqual(second.map(({ ts }) => Date.parse(ts)));
  });

  test.each(["v1.csv", "v2.csv"])("in %s ask where every session stays full", async (name) => {
    const open = Date.parse(LATE) - DAY;
    const bars = intraday("AAA", LATE, { hours: { open, close: open + 3 * DAY } });
    const lake = lakeFor({ interval: "5m", label: "start", calendar: "24/7", start: LATE }, { "v1.csv": file(bars) });
    await expectKept(lake, name, file(moved(bars, -2 * HOUR)), [`shrunk-slice ${LATE}`]);
  });

  test("mend those that were refused", async () => {
    const lake = lakeFor({ interval: "5m", label: "start", start: LATE }, { "v1.csv": file(moved(BARS, HOUR)) });
    expect(await errors(lake)).not.toEqual([]);
    lake.write("v1.csv", file(BARS));
    expect(await errors(lake)).toEqual([]);
    expect(await lake.loaded()).toHaveLength(78);
  });
});

describe("daily bars", () => {
  const days = sessions("2025-05-19", LATE);
  const bars = daily("AAA", days);
  /** Each session has the bar of the one that `source` gives. */
  const history = (source) =>
    csv(
      bars.slice(0, -1).map((bar, i) => {
        const { open, high, low, close, volume } = bars[source(i)];
        return { ...bar, open, high, low, close, volume };
      }),
      LAYOUT.dailyMany,
    );
  const lakeOfDays = () =>
    lakeFor({ interval: "1d", prices: "raw", start: days[0], end: days.at(-2) }, { "h.csv": history((i) => i) });

  test("that are each a session earlier ask, until they are accepted", async () => {
    const lake = lakeOfDays();
    await expectKept(
      lake,
      "h.csv",
      history((i) => i + 1),
      days.slice(0, -1).map((day) => `repeated-file ${day}`),
    );
    await lake.accept(days[0], { about: { span: { from: parseDay(days[0]), to: parseDay(LATE) } } });
    expect(await errors(lake)).toEqual([]);
    expect((await lake.loaded()).map(({ close }) => close)).toEqual(bars.slice(1).map(({ close }) => close));
  });

  test.each([
    ["within a month", "2025-06-13", {}],
    ["into the next", "2025-05-30", {}],
    ["with only a close", "2025-06-13", { isFlat: true }],
  ])("that are each a session later give none to the session after, %s", async (_, last, { isFlat }) => {
    const own = bars
      .filter(({ session }) => session <= last)
      .map((bar) => (isFlat ? { ...bar, open: bar.close, high: bar.close, low: bar.close, volume: 0 } : bar));
    const later = own.map((bar, i) => ({ ...bar, session: days[i + 1] }));
    const keys = { interval: "1d", prices: "raw", start: days[0], end: later.at(-1).session };
    const lake = lakeFor(keys, { "h.csv": csv(own, LAYOUT.dailyMany) });
    await expectKept(
      lake,
      "h.csv",
      csv(later, LAYOUT.dailyMany),
      later.map(({ session }) => `repeated-file ${session}`),
    );

    const mended = bars.slice(own.length, own.length + 1);
    lake.write("h.csv", csv([...own, ...mended], LAYOUT.dailyMany));
    expect(await errors(lake)).toEqual([]);
    expect((await lake.loaded()).map(({ close }) => close)).toEqual([...own, ...mended].map(({ close }) => close));
  });

  test("with only a close, of which two are corrected to the prices of the days before, load", async () => {
    const closes = (source) =>
      csv(
        bars.map((bar, i) => {
          const { close } = bars[source(i)];
          return { ...bar, open: close, high: close, low: close, close, volume: 0 };
        }),
        LAYOUT.dailyMany,
      );
    const lake = lakeFor({ interval: "1d", prices: "raw", start: days[0] }, { "h.csv": closes((i) => i) });
    await lake.load();
    lake.write(
      "h.csv",
      closes((i) => (i === 12 || i === 13 ? i - 1 : i)),
    );
    expect(await errors(lake)).toEqual([]);
    expect((await lake.loaded())[13].close).toBe(bars[12].close);
  });

  test("of which one is given a later one's values keep both", () =>
    expectKept(
      lakeOfDays(),
      "h.csv",
      history((i) => (i === 14 ? 16 : i)),
      [`repeated-file ${days[14]}`],
    ));
});

describe.each([
  ["dated", {}, file],
  [
    "undated",
    { source: { type: "files", path: "{session}.csv" }, symbols: ["AAA"], timezone: "UTC" },
    (bars) => file(bars).replace(/\d{4}-\d\d-\d\dT([\d:.]+)Z/g, "$1"),
  ],
])("a session's %s rows", (_, keys, text) => {
  const rowsOf = (day, source = day) => text(moved(intraday("AAA", source), Date.parse(day) - Date.parse(source)));
  const lakeOfDays = (days) =>
    lakeFor(
      { interval: "5m", label: "start", ...keys },
      Object.fromEntries(days.map((day) => [`${day}.csv`, rowsOf(day)])),
    );

  test("stay when an earlier session is sent again with them", async () => {
    const lake = lakeOfDays(DAYS);
    await expectKept(lake, `${EARLY}.csv`, rowsOf(EARLY, LATE), [`repeated-file ${EARLY}`]);
    lake.write(`${EARLY}.csv`, rowsOf(EARLY));
    expect(await errors(lake)).toEqual([]);
  });

  test("that were corrected stay when a later session repeats them", async () => {
    const lake = lakeOfDays(DAYS.slice(0, -1));
    await lake.load();
    lake.write(`${EARLY}.csv`, rowsOf(EARLY, "2025-06-06"));
    await expectKept(lake, `${LATE}.csv`, rowsOf(LATE, "2025-06-06"), [`repeated-file ${LATE}`]);
  });
});
