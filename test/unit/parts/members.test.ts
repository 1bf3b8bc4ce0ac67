/** The members of a zip are held to what the same files would be, loose. */

import { describe, expect, test } from "vitest";
import { zip } from "../../support/formats.ts";
import { shrink } from "../../support/limits.ts";
import { lakeWith, tradesDataset, verdictsOf } from "./support.ts";

const DAYS = ["2025-06-11", "2025-06-12", "2025-06-13"];
const DAY = DAYS.at(-1);
const OFF = { rules: { "interleaved-files": "off" } };
const PATH = ["{session}*.zip/*.csv", "{session}*.csv"];
const HEADER = "symbol,ts,price,size\n";

/** A trade a minute, of the minutes `from` up to `to` after New York's open. */
function trades(from, to, { day = DAY, second = 0, symbol = "AAA", price = 10 } = {}) {
  const open = Date.parse(`${day}T13:30Z`) + second * 1000;
  const line = (minute) => `${symbol},${new Date(open + minute * 60_000).toISOString()},${price},${100 + second}\n`;
  return HEADER + Array.from({ length: to - from }, (_, i) => line(from + i)).join("");
}

/** The second is too short to leave a silence. */
const [A, B, C] = [trades(0, 200), trades(200, 202), trades(202, 390)];
const lakeOver = (files, keys) => lakeWith(tradesDataset({ start: DAY, end: DAY, path: PATH, ...keys }), files);
const zipped = (members, keys) => lakeOver({ [`${DAY}.zip`]: zip(members) }, keys);
const lacks = async (lake) =>
  (await lake.load()).problems.map(
    ({ session, rule, message }) => `${session} ${rule} ${message.replace("the session is not complete: ", "")}`,
  );
const lack = (text, day = DAY) => [expect.stringContaining(`${day} incomplete-session ${text}`)];

describe("a zip", () => {
  test.each([
    [{ "1.csv": A, "3.csv": C }, "2.csv"],
    [{ "trades_01.csv": A, "trades_03.csv": C }, "trades_02.csv"],
    [{ "1.csv": trades(0, 390), "3.csv": trades(0, 390, { symbol: "ZZZ" }) }, "2.csv"],
    [{ "2.csv": trades(2, 200), "3.csv": trades(200, 390) }, "1.csv"],
    [{ "am.csv": A }, "pm.csv"],
    [{ "1.csv": trades(0, 100), "2.csv": trades(100, 200) }, "3.csv"],
  ])("lacks a member that the others call for, %#", async (members, name) => {
    expect(await lacks(zipped(members))).toEqual(lack(`${DAY}.zip/${name} has not come`));
  });

  const ofSymbols = (suffix, ...codes) =>
    Object.fromEntries(codes.map((code) => [`${code}.csv`, trades(0, 390, { symbol: code + suffix })]));

  test.each([
    ["every number", { "1.csv": A, "2.csv": B, "3.csv": C }],
    ["a member that has no rows", { "1.csv": A, "2.csv": HEADER, "3.csv": C }],
    ["a member that the path passes over", { "1.csv": A, "2.txt": B, "3.csv": C }],
    ["Tokyo's symbols", ofSymbols(".T", "7201", "7203", "7205")],
    ["Hong Kong's symbols", ofSymbols(".HK", "0001", "0002", "0005")],
    ["times of day", { "0930.csv": A, "1250.csv": B, "1252.csv": C }],
    ["hours", { "09.csv": trades(0, 30), "10.csv": trades(30, 150), "12.csv": trades(150, 390) }],
  ])("is whole with %s", async (_, members) => {
    expect(await lacks(zipped(members))).toEqual([]);
  });

  test.each([
    ["dates", ["2025-06-06", "2025-06-09"], (day) => day],
    [
      "days of the month",
      ["2025-06-02", "2025-06-03", "2025-06-04", "2025-06-05", "2025-06-06", "2025-06-09"],
      (day) => day.slice(8),
    ],
    ["months", ["2025-01-31", "2025-02-03"], (day) => day.slice(5, 7)],
  ])("is whole with members that are named for %s", async (_, days, nameOf) => {
    const members = Object.fromEntries(days.map((day) => [`${nameOf(day)}.csv`, trades(60, 390, { day })]));
    const keys = { path: "all.zip/*.csv", start: days[0], end: days.at(-1) };
    expect(await lacks(lakeOver({ "all.zip": zip(members) }, keys))).toEqual([]);
  });

  test("is whole with the hours of an overnight session, and lacks one that is left out", async () => {
    // 17:00 to 16:00 in Chicago, from 22:00Z on the day before.
    const hours = Array.from({ length: 23 }, (_, i) => [
      `${String((17 + i) % 24).padStart(2, "0")}.csv`,
      trades(60 * i - 930, 60 * i - 870),
    ]);
    const keys = { calendar: "CME_EQUITY" };
    expect(await lacks(zipped(Object.fromEntries(hours), keys))).toEqual([]);
    expect(await lacks(zipped(Object.fromEntries(hours.toSpliced(12, 1)), keys))).toEqual(lack(`${DAY}.zip/05.csv`));
  });

  test("may go on in another, whose first rows are of the next session", async () => {
    const files = {
      "a.zip": zip({ "1of2.csv": trades(0, 390, { day: DAYS[1] }) }),
      "b.zip": zip({ "2of2.csv": trades(0, 390) }),
    };
    expect(await lacks(lakeOver(files, { path: "*.zip/*.csv", start: DAYS[1] }))).toEqual([]);
  });

  test("is not made whole by the pages of another symbol's", async () => {
    const long = (day) => trades(0, 390, { day, symbol: "BBB" });
    const files = {
      "AAA.zip": zip({ "1.csv": A, "3.csv": C }),
      "BBB.zip": zip({ "1.csv": long(DAYS[1]), "2.csv": long(DAY) }),
    };
    expect(await lacks(lakeOver(files, { path: "*.zip/*.csv" }))).toEqual(lack("AAA.zip/2.csv has not come"));
  });

  test("of many symbols' members is whole, unless they are numbered and skip one", async () => {
    const of = (nameOf) =>
      Array.from({ length: 120 }, (_, i) => {
        const symbol = `S${String.fromCharCode(65 + (i % 26), 65 + Math.floor(i / 26))}`;
        return [`${nameOf(symbol, i)}.csv`, trades(0, 390, { symbol })];
      }).toSpliced(50, 1);
    expect(await lacks(zipped(Object.fromEntries(of((symbol) => `${symbol}_1min`))))).toEqual([]);
    expect(await lacks(zipped(Object.fromEntries(of((_, i) => i))))).toEqual(lack(`${DAY}.zip/50.csv has not come`));
  });

  test("lacks the venue that it had in the sessions before", async () => {
    const venues = (day, ...names) =>
      zip(Object.fromEntries(names.map((name, second) => [`${name}.csv`, trades(0, 390, { day, second })])));
    const files = Object.fromEntries(DAYS.map((day) => [`${day}.zip`, venues(day, "nyse", "arca")]));
    const lake = lakeOver({ ...files, [`${DAY}.zip`]: venues(DAY, "nyse") }, { ...OFF, start: DAYS[0] });
    expect(await lacks(lake)).toEqual(lack(`no file like ${DAYS[1]}.zip/arca.csv has come`));
    lake.write(`${DAY}.zip`, files[`${DAY}.zip`]);
    expect(await lake.load()).toMatchObject({ problems: [], rows: 3 * 2 * 390 });
  });
});

describe("a gap among numbered parts", () => {
  const GAP = { [`${DAY}_nyse.zip`]: zip({ "part1.csv": A, "part3.csv": C }) };
  const other = (from, to) => trades(from, to, { second: 1 });

  test.each([
    ["another venue's file", { [`${DAY}_arca.csv`]: other(0, 390) }, OFF],
    [
      "another venue's zip, which has that number",
      {
        [`${DAY}_arca.zip`]: zip({
          "part1.csv": other(0, 99),
          "part2.csv": other(99, 250),
          "part3.csv": other(250, 390),
        }),
      },
      OFF,
    ],
    ["a file of the evening", { [`${DAY}_late.csv`]: trades(400, 460) }, { extendedHours: "keep" }],
    ["a correction of one trade", { [`${DAY}_fix.csv`]: trades(9, 10, { price: 11 }) }, { corrections: "*_fix.csv" }],
  ])("is not filled by %s", async (_, files, keys) => {
    expect(await lacks(lakeOver({ ...GAP, ...files }, keys))).toEqual(lack(`${DAY}_nyse.zip/part2.csv has not come`));
  });

  test("of loose files is not filled by another venue's", async () => {
    const files = { [`${DAY}_nyse_1.csv`]: A, [`${DAY}_nyse_3.csv`]: C, [`${DAY}_arca.csv`]: other(0, 390) };
    expect(await lacks(lakeOver(files, OFF))).toEqual(lack(`${DAY}_nyse_2.csv has not come`));
  });

  test.each([
    ["the part, loose", { [`${DAY}_rest.csv`]: B }],
    ["the part, in another zip", { [`${DAY}_rest.zip`]: zip({ "part2.csv": B }) }],
    ["a file of the whole session", { [`${DAY}_all.csv`]: trades(0, 390) }],
    ["a new version of the zip", { [`${DAY}_nyse_v2.zip`]: zip({ "part1.csv": A, "part2.csv": B, "part3.csv": C }) }],
  ])("is filled by %s", async (_, files) => {
    const lake = lakeOver({ ...GAP, ...files });
    const { problems } = await lake.load();
    // The zip has no rows where the other file has, which is a question of its own.
    expect(problems.filter(({ rule }) => rule !== "interleaved-files")).toEqual([]);
    if (problems.length > 0) await lake.accept(DAY);
    expect(await lake.load()).toMatchObject({ problems: [], rows: 390 });
  });
});

describe("members that share their hours", () => {
  const VENUES = { "arca.csv": trades(0, 390, { second: 1 }), "nyse.csv": trades(0, 390) };
  const SORTS = { rules: { "disordered-ts": "warning" } };
  const inTurn = Array.from({ length: 2 * 390 }, (_, i) => 100 + (i % 2));
  const sizes = async (lake) => (await lake.loaded()).map(({ size }) => size);

  test("ask, and load in the order of their times once they are accepted", async () => {
    const lake = zipped(VENUES);
    expect((await lake.load()).problems).toMatchObject([
      { rule: "interleaved-files", message: expect.stringContaining("nyse.csv and arca.csv") },
    ]);
    await lake.accept(DAY);
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect(await sizes(lake)).toEqual(inTurn);
  });

  test("load where files may interleave", async () => {
    const lake = zipped(VENUES, OFF);
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect(await sizes(lake)).toEqual(inTurn);
  });

  test.each([
    ["a trade again at another price", { "a.csv": trades(0, 390), "b.csv": trades(9, 10, { price: 11 }) }, SORTS],
    ["a new version with other times", { "a.csv": trades(0, 390), "a_v2.csv": trades(0, 389, { second: 1 }) }, OFF],
    ["a new version in another zone", { "a.csv": trades(0, 50), "a_v2.csv": trades(60, 110) }, {}],
    ["a correction in another zone", { "original.csv": trades(0, 50), "corrected.csv": trades(60, 110) }, {}],
    [
      "a member under corrections",
      { "a.csv": trades(0, 390), "late.csv": trades(389, 390, { price: 11 }) },
      { ...OFF, corrections: "*.zip/late.csv" },
    ],
    ["a copy with other times", { "a.csv": trades(0, 390), "b.csv": trades(0, 390).replaceAll(".000Z", ".001Z") }, OFF],
  ])("do not load %s twice", async (_, members, keys) => {
    const lake = zipped(members, keys);
    expect(verdictsOf(await lake.load())).toEqual(["error interleaved-files"]);
    expect(await lake.loaded()).toEqual([]);
  });

  test("are no two venues if they have one name", async () => {
    const bytes = Buffer.from(zip(VENUES)).toString("latin1").replaceAll("arca.csv", "nyse.csv");
    const lake = lakeOver({ [`${DAY}.zip`]: Buffer.from(bytes, "latin1") }, OFF);
    expect(verdictsOf(await lake.load())).toEqual(["error interleaved-files"]);
  });

  test("with the same rows ask, and load once when they are unpacked", async () => {
    const members = { "1.csv": trades(0, 250), "2.csv": trades(200, 390) };
    const lake = zipped(members);
    expect(verdictsOf(await lake.load()).sort()).toEqual(["error ambiguous-boundary", "error interleaved-files"]);
    await expect(lake.accept(DAY)).rejects.toThrow("unpack");
    for (const [name, text] of Object.entries(members)) lake.write(`${DAY}_${name}`, text);
    lake.configure({ datasets: { bars: tradesDataset({ start: DAY, end: DAY }) } });
    expect(await lake.load()).toMatchObject({ problems: [], rows: 390 });
  });

  test("show a trade that both have among others of its millisecond", async () => {
    const at = (...micros) => HEADER + micros.map((micro) => `AAA,${DAY}T14:00:00.00000${micro}Z,10,100\n`).join("");
    expect(verdictsOf(await zipped({ "a.csv": at(1, 2, 3), "b.csv": at(2) }).load())).toEqual([
      "error ambiguous-boundary",
    ]);
  });
});

describe("the order of a zip's rows", () => {
  const newestFirst = (text) =>
    HEADER +
    text
      .slice(HEADER.length)
      .split(/(?<=\n)/)
      .reverse()
      .join("");

  test.each([
    ["whose names do not sort by time", { "afternoon.csv": trades(200, 390), "morning.csv": A }],
    ["that each have the newest first", { "1.csv": newestFirst(A), "2.csv": newestFirst(trades(200, 390)) }],
  ])("is no fault in members %s", async (_, members) => {
    const lake = zipped(members);
    expect(verdictsOf(await lake.load())).toEqual([]);
    const times = (await lake.loaded()).map(({ ts }) => Date.parse(ts));
    expect(times).toEqual(Array.from({ length: 390 }, (_, i) => Date.parse(`${DAY}T13:30Z`) + i * 60_000));
  });

  const TICKS = {
    quotes: (text) => text.replace("price,size", "bid,ask,bid_size,ask_size").replaceAll(",10,100", ",10,11,1,1"),
    book: (text) => text.replace("price,size", "action,side,price,size").replaceAll(",10,100", ",set,bid,10,100"),
  };

  test.each([
    ["quotes", { "afternoon.csv": trades(200, 390), "morning.csv": A }],
    ["book", { "afternoon.csv": trades(200, 390), "morning.csv": A }],
    ["book", { "close.csv": trades(300, 390), "midday.csv": trades(200, 300), "open.csv": A }],
    ["quotes", { "late.csv": newestFirst(trades(200, 390)), "soon.csv": newestFirst(A) }],
  ])("is no fault in members of %s whose names do not sort by time, %#", async (kind, texts) => {
    const members = Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, TICKS[kind](text)]));
    const lake = zipped(members, { kind });
    expect(verdictsOf(await lake.load()).filter((own) => own.startsWith("error"))).toEqual([]);
    const times = (await lake.loaded()).map(({ ts }) => Date.parse(ts));
    expect(times).toEqual(Array.from({ length: 390 }, (_, i) => Date.parse(`${DAY}T13:30Z`) + i * 60_000));
  });

  test("within one time is each member's own, the earlier member first", async () => {
    const of = (...rows) => HEADER + rows.map(([time, size]) => `AAA,${DAY}T${time}:00Z,10,${size}\n`).join("");
    const lake = zipped({
      "a.csv": of(["15:00", 3], ["15:00", 4], ["16:00", 5]),
      "b.csv": of(["14:00", 1], ["15:00", 2]),
    });
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect((await lake.loaded()).map(({ size }) => size)).toEqual([1, 2, 3, 4, 5]);
  });

  test("is the same where a symbol has more rows than are held at once", async () => {
    const over = (from, to) => HEADER + DAYS.map((day) => trades(from, to, { day }).slice(HEADER.length)).join("");
    const files = { "all.zip": zip({ "afternoon.csv": newestFirst(over(200, 390)), "morning.csv": over(0, 200) }) };
    const lake = lakeOver(files, { path: "all.zip/*.csv", start: DAYS[0] });
    shrink({ held: { runRows: 400 } });
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect((await lake.loaded()).map(({ ts }) => Date.parse(ts))).toEqual(
      DAYS.flatMap((day) => Array.from({ length: 390 }, (_, i) => Date.parse(`${day}T13:30Z`) + i * 60_000)),
    );
  });

  test("is a fault within a member", async () => {
    const members = { "a.csv": A, "b.csv": trades(300, 390) + trades(200, 300).slice(HEADER.length) };
    expect(verdictsOf(await zipped(members).load())).toEqual(["error disordered-ts"]);
  });
});
