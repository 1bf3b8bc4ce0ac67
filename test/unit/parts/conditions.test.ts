/** Databento's own word on the days of a download. */

import { describe, expect, test } from "vitest";
import { csv, daily, LAYOUT } from "../../support/bars.ts";
import { zip } from "../../support/formats.ts";
import { dailyDataset } from "../../support/project.ts";
import { DAY, lakeWith, verdictsOf } from "./support.ts";

const ROWS = { "xnas-itch-20250616.ohlcv-1d.csv": csv(daily("A", [DAY]), LAYOUT.dailyMany) };
const saying = (condition, date = DAY) => JSON.stringify([{ date, condition, last_modified_date: "2025-06-20" }]);
const inFolder = (files) => Object.fromEntries(Object.entries(files).map(([name, text]) => [`job/${name}`, text]));

describe.each([
  ["a folder", "*/xnas-itch-{session}.ohlcv-1d.csv", inFolder, "job/condition.json"],
  ["a zip", "*.zip/*.ohlcv-1d.csv", (files) => ({ "job.zip": zip(files) }), "job.zip"],
])("in %s", (_, path, pack, file) => {
  const filesOf = (text) => pack({ ...ROWS, "condition.json": text });
  const lakeOf = (text) => lakeWith(dailyDataset({ path, end: DAY }), filesOf(text));

  test.each([
    ["the vendor has it as available", (lake) => lake.write(file, filesOf(saying("available"))[file])],
    ["it is accepted", (lake) => lake.accept(undefined, { choice: file })],
  ])("a degraded day asks until %s", async (_, settle) => {
    const lake = lakeOf(saying("degraded"));
    expect(await lake.load()).toMatchObject({
      rows: 1,
      attention: true,
      problems: [{ rule: "degraded-day", file, message: expect.stringContaining(DAY) }],
    });
    await settle(lake);
    expect(await lake.load()).toMatchObject({ rows: 1, attention: false, problems: [] });
  });

  test.each([
    [saying("available"), []],
    [saying("missing", "2025-06-15"), []],
    [saying("degraded", "2025-06-12"), []],
    ['[{"date":"2025-06-16","cond', ["error unreadable-file"]],
  ])("%s gives %j", async (text, expected) => {
    expect(verdictsOf(await lakeOf(text).load())).toEqual(expected);
  });
});

test("another vendor's dataset in that folder is not asked about", async () => {
  const files = { "A.csv": csv(daily("A", [DAY]), LAYOUT.daily), "condition.json": saying("degraded") };
  expect(verdictsOf(await lakeWith(dailyDataset({ end: DAY }), files).load())).toEqual([]);
});
