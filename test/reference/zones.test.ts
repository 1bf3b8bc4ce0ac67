/** `shifted-session` on real trading: under a wrong `timezone`, and under the right one in files of a part of a day. */

import fs from "node:fs";
import { expect, test } from "vitest";
import { groupBy } from "../../shared/base/collections.ts";
import { reference } from "../support/reference.ts";
import { datasetOf, folder, lakeOf, only, runOf } from "./support.ts";

const shiftedOf = ({ problems }) => problems.filter(({ rule }) => rule === "shifted-session");

test.each([
  ["keep", "Europe/London", "1 hour after"],
  ["drop", "Europe/Helsinki", "1 hour before"],
  ["drop", "Asia/Dhaka", "5 hours before"],
])("Stooq's February under %s, read in %s, is %s each session", async (extendedHours, timezone, shift) => {
  const keys = { symbols: ["MSFT"], start: "2026-02-02", end: "2026-02-25", label: "start", missingBars: "allow" };
  const run = await folder("vendors").misload("stooq_5min", { ...keys, extendedHours, timezone });
  expect(shiftedOf(run)).toMatchObject(Array(17).fill({ message: expect.stringContaining(shift) }));
  expect(run.rows).toBe(0);
});

test("Lean's ticks read in Chicago's time are refused", async () => {
  const run = await folder("vendors").misload("lean_ticks", { timezone: "America/Chicago" });
  expect([run.rows, shiftedOf(run)]).toMatchObject([0, [{ message: expect.stringContaining("1 hour after") }]]);
});

test("futures show a wrong zone by their daily pause, and the right one raises nothing", async () => {
  const week = { start: "2024-01-08", end: "2024-01-12", extendedHours: "drop" };
  const { misload } = folder("markets");
  const wrong = await misload("nautilus_1min", { ...week, timezone: "America/Chicago" });
  expect(shiftedOf(wrong)).toMatchObject(Array(5).fill({ message: expect.stringContaining("6 hours after") }));
  expect(shiftedOf(await misload("nautilus_1min", { extendedHours: "drop" }))).toEqual([]);
});

test("a future's Friday, which has no pause to go by, is refused with the rest of its week", async () => {
  const week = { start: "2024-01-08", end: "2024-01-12", extendedHours: "drop", timezone: "Europe/Helsinki" };
  const wrong = await folder("markets").misload("nautilus_1min", week);
  expect(shiftedOf(wrong)).toMatchObject(Array(5).fill({ message: expect.stringContaining("2 hours before") }));
  expect(wrong.rows).toBe(0);
});

test.each([
  ["America/Chicago", "1 hour after"],
  ["Etc/GMT+4", "1 hour before"],
  ["UTC", "5 hours before"],
])("HistData's currencies read in %s show it at the ends of the week", async (timezone, shift) => {
  const weeks = { timezone };
  const wrong = await folder("markets").misload("histdata_1min", weeks);
  expect(new Set(shiftedOf(wrong).map(({ message }) => message))).toEqual(
    new Set([`the file's trading in this week runs ${shift} the sessions`]),
  );
  expect(wrong.rows).toBe(0);
});

test.each(["histdata_1min", "metatrader_1hour", "databento_1min", "lean_futures_minute", "lean_futures_ticks"])(
  "%s in its own zone is not shifted",
  async (snippet) => {
    const keys = { extendedHours: "drop", ...(snippet === "metatrader_1hour" && { label: "start" }) };
    expect(shiftedOf(await folder("markets").misload(snippet, keys))).toEqual([]);
  },
);

test.each([undefined, "keep", "drop"])(
  "one session of futures shows a wrong zone by the pause before it, under extendedHours: %s",
  async (extendedHours) => {
    const friday = { start: "2024-01-12", end: "2024-01-12", timezone: "Asia/Karachi", extendedHours };
    const wrong = await folder("markets").misload("nautilus_1min", friday);
    expect([wrong.rows, shiftedOf(wrong)]).toMatchObject([0, [{ message: expect.stringContaining("5 hours before") }]]);
  },
);

test.each(["08:00", "09:30", "10:30", "12:00", "13:30", "16:00"])(
  "FirstRate's days, each cut in two at %s, load whole",
  async (cut) => {
    const text = fs.readFileSync(reference("vendors/firstrate/AAPL_1min_sample.csv"), "utf8");
    const [header, ...lines] = text.trim().split(/\r?\n/);
    const lake = lakeOf(datasetOf("firstrate_1min", { path: "{symbol}_{session}_*.csv" }));
    const parts = groupBy(lines, (line) => `${line.slice(0, 10)}_${line.slice(11, 16) < cut ? "am" : "pm"}`);
    for (const [name, own] of parts) lake.write(`AAPL_${name}.csv`, `${[header, ...own].join("\n")}\n`);
    expect((await runOf(lake)).found).toEqual(only({ AAPL: 8899 }));
  },
);

test.each(["12:30", "13:30", "14:00"])("the pre-market of a half day, up to %sZ, is no session", async (cut) => {
  const day = { start: "2020-11-27", end: "2020-11-27", extendedHours: "keep", missingBars: "allow" };
  const text = fs.readFileSync(reference("vendors/alphavantage/MSFT_1min_2020-11-23_2020-12-18.csv"), "utf8");
  const [header, ...lines] = text.trim().split(/\r?\n/);
  const end = Date.parse(`${day.start}T${cut}Z`);
  const early = lines.filter((line) => line.startsWith(day.start) && Date.parse(`${line.slice(0, 19)}-05:00`) <= end);
  const lake = lakeOf(datasetOf("alphavantage_1min", { ...day, path: "{symbol}.csv" }));
  lake.write("MSFT.csv", `${[header, ...early].join("\n")}\n`);
  const run = await runOf(lake);
  expect([shiftedOf(run), run.rows]).toEqual([[], early.length]);
});
