import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { dailySlots, expectColumn, intradaySlots, market, split, walk } from "./market.ts";

// London is closed on 2025-08-25, and on other days closes at 15:30Z.
const [FROM, TO] = ["2025-08-21", "2025-08-27"];
const PANEL = { features: { ret: { return: 1 }, place: { sql: "bar_index" } }, labels: { fwd: { horizon: 1 } } };

test("an intraday grid has the bars that lie wholly in the shared hours, and windows and labels count only those", async () => {
  const plain = walk("A", intradaySlots(FROM, TO, 45));
  const lake = market({
    bars: split(plain, "2025-08-25", 2),
    keys: { interval: "45m" },
    actions: ["A,2025-08-25,split,2"],
    panel: { ...PANEL, calendars: ["XLON", "24/7"] },
  });
  const rows = await lake.build();
  const kept = plain.filter(({ ts, session }) => session !== "2025-08-25" && ts.slice(11) < "14:30");
  expect(rows.map(({ ts_event }) => Date.parse(ts_event))).toEqual(kept.map(({ ts }) => Date.parse(ts) + 45 * 60_000));
  expect(rows).toHaveLength(8);
  expectColumn(rows, "place", (i) => i);
  expectColumn(rows, "ret", (i) => kept[i].close / kept[i - 1]?.close - 1);
  // A day's second bar has begun by the time its first is known, so both enter on the next day.
  const entry = (i) => i + 2 - (i % 2);
  expectColumn(rows, "fwd", (i) => kept[entry(i) + 1]?.open / kept[entry(i)]?.open - 1);
});

test("a daily grid has the dates that are sessions of all", async () => {
  const bars = walk("A", dailySlots(FROM, TO));
  const rows = await market({ bars, panel: { ...PANEL, calendars: "XLON" } }).build();
  const kept = bars.toSpliced(2, 1);
  expect(rows.map(({ session }) => session)).toEqual(kept.map(({ session }) => session));
  expectColumn(rows, "ret", (i) => kept[i].close / kept[i - 1]?.close - 1);
});

test("a night keeps its features when a bar within the hours is corrected", async () => {
  const bars = walk("A", intradaySlots("2025-08-22", "2025-08-26", 60));
  const lake = market({
    bars,
    keys: { interval: "1h", end: undefined },
    panel: { features: PANEL.features, calendars: "XLON" },
  });
  lake.setClock("2025-08-22T23:30:00Z");
  lake.setBars(bars.slice(0, 7));
  const published = await lake.build();
  lake.setClock("2025-08-26T23:30:00Z");
  lake.setBars(bars.with(1, { ...bars[1], close: bars[1].low }));
  const rows = await lake.build();
  expect([rows.slice(0, 2), published[1].known_then]).toEqual([published, true]);
  expect(rows[2].ret).toBeCloseTo(bars[14].close / bars[1].low - 1, 12);
});

/** Hourly bars, and a calendar `OWN` that is open on some dates from 14:00Z, but for a break. */
function withOwn(dates, keys, hours = ["14:00", "19:30", "15:45", "17:30"]) {
  const config = { calendars: { OWN: { file: "own.csv", timezone: "UTC" } } };
  const bars = walk("A", intradaySlots(FROM, TO, 60));
  const lake = market({ bars, config, keys: { interval: "1h", ...keys }, panel: { calendars: "OWN" } });
  const lines = dates.map((date) => [date, ...hours.map((time) => time && `${date}T${time}:00Z`)].join());
  fs.writeFileSync(join(lake.dir, "own.csv"), `session,open,close,break_start,break_end\n${lines.join("\n")}\n`);
  return lake;
}

test("a break is left out, and a calendar that runs out under bars with no end is an error", async () => {
  const lake = withOwn([FROM, "2025-08-22"], { end: undefined });
  lake.setClock(`${TO}T23:30:00Z`);
  expect((await lake.run()).panel.problems).toMatchObject([{ rule: "calendar-ends", severity: "error" }]);
  const ends = (await lake.rows("panel")).map(({ ts_event }) => ts_event.slice(11, 16));
  expect(ends).toEqual(["15:30", "18:30", "19:30", "15:30", "18:30", "19:30"]);
});

test("calendars that do not cover the bars, or share no hours with them, are refused", async () => {
  await expect(withOwn([FROM, "2025-08-22"]).run()).rejects.toThrow("covers only 2025-08-21 to 2025-08-22");
  await expect(withOwn([FROM, TO], {}, ["01:00", "07:00", "", ""]).run()).rejects.toThrow("are never open together");
  const lake = withOwn([FROM, TO]);
  lake.setPanel({ calendars: "XLON", hours: "extended" });
  await expect(lake.run()).rejects.toThrow("keeps to regular hours");
  lake.setPanel({ calendars: "XLOM" });
  await expect(lake.run()).rejects.toThrow("XLON");
});
