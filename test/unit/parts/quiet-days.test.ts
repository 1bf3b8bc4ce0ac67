/** Files that are rightly empty or absent, and sessions that are unlike those before. */

import { describe, expect, test } from "vitest";
import { csv, daily, LAYOUT, sessions } from "../../support/bars.ts";
import { parquetOf } from "../../support/formats.ts";
import { dailyDataset } from "../../support/project.ts";
import { lakeWith, tradesDataset, verdictsOf } from "./support.ts";

const DAYS = sessions("2025-06-09", "2025-06-13");
const LAST = DAYS.at(-1);
const HEADER = "symbol,ts,price,size\n";

/** So many trades, evenly through the session. */
function trades(symbol, day, rows) {
  const open = Date.parse(`${day}T13:30Z`);
  const timeOf = (i) => new Date(open + 137 + Math.floor((i * 390 * 60_000) / rows)).toISOString();
  return Array.from({ length: rows }, (_, i) => `${symbol},${timeOf(i)},10,${100 + i}\n`);
}
const file = (lines) => HEADER + lines.join("");
const lakeOf = (path, files) => lakeWith(tradesDataset({ path, start: DAYS[0], end: LAST }), Object.fromEntries(files));
const errorsOf = async (lake) => verdictsOf(await lake.load()).filter((own) => own.startsWith("error"));

describe("a file with a header and no rows", () => {
  test.each([
    ["2025-06-19", []],
    ["2025-06-21", []],
    ["2025-06-20", ["error empty-file"]],
  ])("for %s gives %j", async (day, expected) => {
    const open = sessions("2025-06-18", "2025-06-23");
    const text = (own) => csv(daily("A", [own]), LAYOUT.dailyMany);
    const files = Object.fromEntries(open.map((own) => [`${own}.csv`, text(own)]));
    files[`${day}.csv`] = text(open[0]).replace(/(?<=\n).*/s, "");
    const source = { type: "files", path: "{session}.csv" };
    expect(await errorsOf(lakeWith(dailyDataset({ start: open[0], end: open.at(-1), source }), files))).toEqual(
      expected,
    );
  });

  test("may be Parquet with no columns, as pandas writes an empty frame", async () => {
    const source = { type: "files", path: "{session}.*" };
    const files = { [`${LAST}.csv`]: csv(daily("A", [LAST]), LAYOUT.dailyMany), "2025-06-14.parquet": parquetOf({}) };
    expect(await errorsOf(lakeWith(dailyDataset({ start: LAST, end: "2025-06-15", source }), files))).toEqual([]);
  });

  const bySymbol = (usual, last) =>
    lakeOf(
      "{session}/{symbol}.csv",
      DAYS.flatMap((day) => [
        [`${day}/AAA.csv`, file(trades("AAA", day, 400))],
        [`${day}/BBB.csv`, file(trades("BBB", day, day === LAST ? last : usual))],
      ]),
    );

  test("is no fault of a symbol that has three trades a day, and is one of a symbol with thirty", async () => {
    expect(await errorsOf(bySymbol(3, 0))).toEqual([]);
    expect(await errorsOf(bySymbol(30, 0))).toEqual(["error empty-file"]);
  });

  test("is a fault where the same file had rows", async () => {
    const lake = bySymbol(3, 3);
    await lake.load();
    lake.write(`${LAST}/BBB.csv`, HEADER);
    expect(await errorsOf(lake)).toEqual(["error empty-file"]);
  });

  test.each([
    [[500, 500, 0], []],
    [[500, 499, 0], ["error empty-file"]],
    [[500, 0, 500], ["error empty-file"]],
  ])("among pages of %j rows gives %j", async (sizes, expected) => {
    const lines = trades("AAA", LAST, sizes[0] + sizes[1] + sizes[2]);
    const pages = sizes.map((rows, i) => [`${LAST}_page${i + 1}.csv`, file(lines.splice(0, rows))]);
    expect(await errorsOf(lakeWith(tradesDataset({ start: LAST, end: LAST }), Object.fromEntries(pages)))).toEqual(
      expected,
    );
  });
});

test.each([
  [3, []],
  [400, ["error incomplete-session"]],
])("among files that are named by ids, the absence of one with %i trades a day gives %j", async (rows, expected) => {
  const files = DAYS.flatMap((day) => [
    [`${day}_1.csv`, file(trades("AAA", day, 400))],
    ...(day === LAST ? [] : [[`${day}_2.csv`, file(trades("BBB", day, rows))]]),
    [`${day}_3.csv`, file(trades("CCC", day, 410))],
  ]);
  expect(await errorsOf(lakeOf("{session}_*.csv", files))).toEqual(expected);
});

test.each([
  [7, []],
  [20, ["error missing-part"]],
])("after days with two pages of up to 20 actions, one page of %i gives %j", async (rows, expected) => {
  const page = (day, number, length) => [
    `${day}_page${number}.csv`,
    `symbol,date,type,value\n${Array.from({ length }, (_, i) => `S${day.at(-1)}${number}${i},${day},dividend,1\n`).join("")}`,
  ];
  const files = DAYS.flatMap((day) => (day === LAST ? [page(day, 1, rows)] : [page(day, 1, 20), page(day, 2, 5)]));
  const lake = lakeWith({ kind: "actions", source: { type: "files", path: "*.csv" } }, Object.fromEntries(files));
  expect(await errorsOf(lake)).toEqual(expected);
});

test.each([
  ["the last session's", (day) => day === LAST, ["error shrunk-slice"], 4 * 600],
  ["every session's", () => true, [], 5 * 600],
])("where %s trades have lost their seconds, it gives what it should", async (_, isCut, expected, rows) => {
  const text = (day) =>
    file(trades("AAA", day, 900).filter((_, i) => i % 9 < 6)).replace(/:\d\d\.\d+Z/g, (own) =>
      isCut(day) ? ":00Z" : own,
    );
  const lake = lakeOf(
    "{session}.csv",
    DAYS.map((day) => [`${day}.csv`, text(day)]),
  );
  expect([await errorsOf(lake), (await lake.loaded()).length]).toEqual([expected, rows]);
});

test.each([
  ["are all respelt on the last day", (name, day) => (day === LAST ? `${name}.US` : name), [LAST]],
  ["are another market's for a day", (name, day) => (day === DAYS[2] ? `${name}.L` : name), [DAYS[2]]],
  ["are half new on the last day", (name, day) => (day === LAST && name > "F" ? `${name}2` : name), []],
  ["are others every day", (name, day) => name + day.slice(-2), []],
])("daily files whose symbols %s", async (_, spell, expected) => {
  const rowsOn = (day) => [..."ABCDEFGHIJKL"].flatMap((name) => daily(spell(name, day), [day]));
  const files = Object.fromEntries(DAYS.map((day) => [`${day}.csv`, csv(rowsOn(day), LAYOUT.dailyMany)]));
  const source = { type: "files", path: "{session}.csv" };
  const { problems } = await lakeWith(dailyDataset({ start: DAYS[0], end: LAST, source }), files).load();
  const errors = problems.filter(({ severity }) => severity === "error");
  expect(errors.map(({ rule, session }) => [rule, session])).toEqual(expected.map((day) => ["thin-session", day]));
});
