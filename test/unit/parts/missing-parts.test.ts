/** Daily bars and reference data that come in numbered parts, of which one is lacking. */

import { describe, expect, test } from "vitest";
import { csv, daily, LAYOUT, sessions } from "../../support/bars.ts";
import { zip } from "../../support/formats.ts";
import { dailyDataset } from "../../support/project.ts";
import { DAY, lakeWith, verdictsOf } from "./support.ts";

const bars = (symbol) => csv(daily(symbol, [DAY]), LAYOUT.dailyMany);
const split = (symbol) => `symbol,date,type,value\n${symbol},${DAY},split,2\n`;
const ASKS = ["error missing-part"];

describe.each([
  ["daily bars", dailyDataset({ end: DAY }), bars],
  ["actions", { kind: "actions" }, split],
])("%s", (_, dataset, textOf) => {
  const filesOf = (names) => Object.fromEntries(names.map((name, i) => [`${name}.csv`, textOf(`S${i}`)]));
  const lakeOf = (path, files) => lakeWith({ ...dataset, source: { type: "files", path } }, files);

  test.each([
    [["part1", "part3"], ASKS],
    [["all_1of2"], ASKS],
    [["page2", "page3"], ASKS],
    [["part1", "part2"], []],
    [["part-0", "part-1"], []],
    [["7203", "7205"], []],
    [["a_v1", "a_v3"], []],
  ])("in the files %j give %j, loose or in a zip", async (names, expected) => {
    expect(verdictsOf(await lakeOf("*.csv", filesOf(names)).load())).toEqual(expected);
    expect(verdictsOf(await lakeOf("a.zip/*.csv", { "a.zip": zip(filesOf(names)) }).load())).toEqual(expected);
  });

  test("that were split by a column may skip numbers", async () => {
    expect(verdictsOf(await lakeOf("*/*.csv", filesOf(["x=1/part.0", "x=1/part.2"])).load())).toEqual([]);
  });

  test.each([
    ["the part comes", (lake) => lake.write("part2.csv", textOf("B"))],
    ["a person accepts that there is none", (lake) => lake.accept(undefined, { choice: "part3.csv" })],
  ])("load, and ask until %s", async (_, settle) => {
    const lake = lakeOf("*.csv", filesOf(["part1", "part3"]));
    expect(await lake.load()).toMatchObject({ rows: 2, attention: true, problems: [{ file: "part3.csv" }] });
    await settle(lake);
    expect(await lake.load()).toMatchObject({ attention: false, problems: [] });
  });
});

test("a session's part is awaited until the session is due", async () => {
  const lake = lakeWith(dailyDataset({ path: "{session}_*.csv", end: DAY }), { [`${DAY}_1of2.csv`]: bars("A") });
  lake.setClock(`${DAY}T20:30Z`);
  expect(verdictsOf(await lake.load())).toEqual([]);
  lake.setClock("2025-06-18T12:00Z");
  expect(verdictsOf(await lake.load())).toEqual(ASKS);
});

test.each([
  [4, ASKS],
  [3, []],
])("a last part that the sessions before had is missed on session %d: %j", async (count, expected) => {
  const days = sessions("2025-06-09", "2025-06-12").slice(0, count);
  const files = days.flatMap((day, i) =>
    [1, 2, 3]
      .slice(0, i === count - 1 ? 2 : 3)
      .map((part) => [`${day}_part${part}.csv`, csv(daily(`S${part}`, [day], { volume: 100 }), LAYOUT.dailyMany)]),
  );
  const dataset = dailyDataset({ path: "{session}_*.csv", start: days[0], end: days.at(-1) });
  expect(verdictsOf(await lakeWith(dataset, Object.fromEntries(files)).load())).toEqual(expected);
});

test("a symbol is no part", async () => {
  const lake = lakeWith(dailyDataset({ end: DAY }), { "PT2.csv": csv(daily("PT2", [DAY]), LAYOUT.daily) });
  expect(await lake.load()).toMatchObject({ rows: 1, problems: [] });
});
