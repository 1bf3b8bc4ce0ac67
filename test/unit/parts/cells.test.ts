/** Files whose rows read well enough, and would load wrongly. */

import { describe, expect, test } from "vitest";
import { dailyDataset } from "../../support/project.ts";
import { DAY, lakeWith, tradesDataset, verdictsOf } from "./support.ts";

const DATES = [DAY, "2025-06-17", "2025-06-18", "2025-06-20"];
const eod = (text, keys, others) =>
  lakeWith(dailyDataset({ end: DATES.at(-1), ...keys }), { "A.csv": text, ...others });
const rows = (header, tails) => `${header}\n${tails.map((tail, i) => `${DATES[i]},100,110,90,${tail}`).join("\n")}`;
const column = async (lake, name) => (await lake.loaded()).map((row) => row[name]);

test("a volume that is always zero beside a tick volume asks which is meant", async () => {
  const text = (volume) =>
    rows(
      "<DATE>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<TICKVOL>,<VOL>",
      DATES.map(() => `105,644,${volume}`),
    );
  const lake = eod(text(0));
  expect((await lake.load()).problems).toMatchObject([
    { rule: "columns", remedy: expect.stringContaining('volume: "<TICKVOL>"') },
  ]);
  lake.set({ columns: { volume: "<TICKVOL>" } });
  await lake.load();
  expect(await column(lake, "volume")).toEqual([644, 644, 644, 644]);
  expect(await eod(text(7)).load()).toMatchObject({ rows: 4, problems: [] });
});

test("only adjusted prices are not taken for raw ones, unless they are named", async () => {
  const text = rows(
    "date,adj_open,adj_high,adj_low,adj_close,adj_volume",
    DATES.map(() => "105,1"),
  );
  expect((await eod(text, { prices: "raw" }).load()).problems).toMatchObject([
    { rule: "columns", remedy: expect.stringContaining("prices: adjusted") },
  ]);
  for (const keys of [{ prices: "adjusted" }, { prices: "raw", columns: { close: "adj_close" } }])
    expect(await eod(text, keys).load()).toMatchObject({ rows: 4, problems: [] });
});

test("nor is an adjusted volume beside raw prices", async () => {
  const text = rows(
    "date,open,high,low,close,adj_volume",
    DATES.map(() => "105,1"),
  );
  expect((await eod(text, { prices: "raw" }).load()).problems).toMatchObject([
    { rule: "columns", remedy: expect.stringContaining('volume: "adj_volume"') },
  ]);
  const named = { prices: "raw", columns: { volume: "adj_volume" } };
  expect(await eod(text, named).load()).toMatchObject({ rows: 4, problems: [] });
});

test("two stray quotes cost one row, and a note of several lines none", async () => {
  const text = (notes) =>
    `${rows(
      "date,open,high,low,close,volume,note",
      notes.map((note) => `105,1,${note}`),
    )}\n`;
  const stray = eod(text(['"5 inch', "x", 'disk"', "y"]));
  expect((await stray.load()).problems).toMatchObject([
    { rule: "bad-value", session: DAY, message: expect.stringContaining("quote") },
  ]);
  expect(await column(stray, "session")).toEqual(DATES.slice(1));
  expect(await eod(text(['"one,\ntwo, three"', "x", "y", "z"])).load()).toMatchObject({ rows: 4, problems: [] });
});

test.each([
  [["105.5", "105.25", "104", "105."], false],
  [["105.50", "105.25", "104.00", "105.2"], false],
  [["105.50", "105.25", "104.00", "105"], false],
  [["105.5", "105.25", "104", "105"], true],
  [["105.25", "105.75", "104.25", "105.5"], true],
  [["105.", "104.", "103.", "105."], true],
])("with no final line break, the last of the closes %j is whole: %s", async (closes, isWhole) => {
  const lake = eod(
    rows(
      "date,open,high,low,volume,close",
      closes.map((close) => `1,${close}`),
    ),
  );
  expect(verdictsOf(await lake.load())).toEqual(isWhole ? [] : ["error truncated-file"]);
  expect(await column(lake, "close")).toEqual(closes.slice(0, isWhole ? 4 : 3).map(Number));
});

test.each([
  ["close", ["105,50", "105,25", "104,00", "105,2"], false],
  ["close", ["105,25", "105,75", "104,25", "105,5"], true],
  ["volume", ["1,250", "2,000", "3,100", "950"], true],
])("with commas and no final line break, the last %s of %j is whole: %s", async (name, cells, isWhole) => {
  const [other, decimal] = name === "close" ? ["volume", ","] : ["close", "."];
  const lines = cells.map((cell, i) => `${DATES[i]};100;110;90;105;${cell}`);
  const lake = eod([`date;open;high;low;${other};${name}`, ...lines].join("\n"), { decimal });
  expect(verdictsOf(await lake.load())).toEqual(isWhole ? [] : ["error truncated-file"]);
});

describe.each(["LE", "BE"])("in UTF-16%s", (order) => {
  const encoded = (text) => Buffer.from(`\ufeff${text}`, "utf16le")[order === "BE" ? "swap16" : "valueOf"]();
  const history = (count) =>
    `${rows(
      "date,open,high,low,close,volume",
      Array.from({ length: count }, () => "105,1250"),
    )}\n`.replaceAll("\n", "\r\n");
  async function resent(text) {
    const lake = eod(encoded(history(4)));
    await lake.load();
    lake.write("A.csv", encoded(text));
    return verdictsOf(await lake.load());
  }

  test("a cut in the last cell shows against the other files", async () => {
    const lake = eod(encoded(history(4).slice(0, -3)), {}, { "B.csv": encoded(history(4)), "C.csv": history(4) });
    expect(verdictsOf(await lake.load())).toEqual(["error truncated-file"]);
  });

  test("and against the last delivery, unless whole rows or only the final break have gone", async () => {
    expect(await resent(history(4).slice(0, -3))).toContain("error truncated-file");
    expect(await resent(history(3))).toEqual(["warning kept-rows"]);
    expect(await resent(history(4).slice(0, -2))).toEqual([]);
  });
});

test.each([
  ["\n", ["error truncated-file"]],
  ["", []],
])("a split of 1 that may be of 10 is held against other files that end with %j", async (ending, expected) => {
  const split = (value) => `date,type,value\n${DAY},split,${value}`;
  const lake = lakeWith(
    { kind: "actions", source: { type: "files", path: "{symbol}.csv" } },
    { "A.csv": split(2) + ending, "B.csv": split(3) + ending },
  );
  await lake.load();
  lake.write("C.csv", split(1));
  expect(verdictsOf(await lake.load())).toEqual(expected);
  lake.write("C.csv", `${split(10)}\n`);
  expect(await lake.load()).toMatchObject({ rows: 3, problems: [] });
});

test("an interval with no end may end a file that has no final line break", async () => {
  const text = "security_id,symbol,valid_from,valid_to\n1,FB,2012-05-18,2022-06-08\n1,META,2022-06-09,";
  expect(
    await lakeWith({ kind: "securities", source: { type: "files", path: "a.csv" } }, { "a.csv": text }).load(),
  ).toMatchObject({ rows: 2, problems: [] });
});

test("epoch times may change their unit within a file", async () => {
  const start = Date.parse(`${DAY}T14:00Z`);
  const times = [start / 1000, start + 1, start + 2, `${start + 3}500`, `${start + 4}500`, `${start + 5}000001`];
  const lake = lakeWith(tradesDataset(), {
    [`${DAY}_a.csv`]: `symbol,ts,price,size\n${times.map((ts) => `A,${ts},10,1\n`).join("")}`,
  });
  expect(verdictsOf(await lake.load())).toEqual([]);
  expect((await column(lake, "ts")).map((ts) => Date.parse(ts) - start)).toEqual([0, 1, 2, 3, 4, 5]);
});
