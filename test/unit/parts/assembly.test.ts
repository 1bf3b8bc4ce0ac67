import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { parseDay } from "../../../shared/base/day.ts";
import { isLaterName } from "../../../shared/dataset/names.ts";
import { explain } from "../../../shared/history/explain.ts";
import { rebuildLake } from "../../../shared/history/rebuild.ts";
import { csv, daily, edited, intraday, LAYOUT, sessions } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { dailyDataset, intradayDataset } from "../../support/project.ts";
import { DAY, lakeWith, tape, tapeOf, tradesDataset, verdictsOf } from "./support.ts";

const named = (files) => Object.fromEntries(Object.entries(files).map(([name, text]) => [`${DAY}_${name}.csv`, text]));
const trades = (files, keys) => lakeWith(tradesDataset(keys), named(files));

describe("trades in several files", () => {
  test.each([
    ["follow each other", ["14:00 10", "15:00 11"], ["18:00 12"], ["14:00 10", "15:00 11", "18:00 12"]],
    [
      "overlap",
      ["14:00 10", "15:00 11", "16:00 12"],
      ["15:00 11", "16:00 12", "17:00 13"],
      ["14:00 10", "15:00 11", "16:00 12", "17:00 13"],
    ],
    [
      "repeat identical trades",
      ["14:00 9", "15:00 10", "15:00 10", "16:00 11"],
      ["15:00 10", "15:00 10", "16:00 11"],
      ["14:00 9", "15:00 10", "15:00 10", "16:00 11"],
    ],
    [
      "are cut within one time",
      ["14:00 10", "15:00 11"],
      ["15:00 12", "16:00 13"],
      ["14:00 10", "15:00 11", "15:00 12", "16:00 13"],
    ],
    [
      "overlap from the middle of one time",
      ["14:00 9", "14:00 10", "15:00 11"],
      ["14:00 10", "15:00 11", "15:00 12"],
      ["14:00 9", "14:00 10", "15:00 11", "15:00 12"],
    ],
  ])("that %s are one slice, whichever is named or comes first", async (_, first, second, expected) => {
    for (const [a, b] of [
      ["am", "pm"],
      ["pm", "am"],
    ]) {
      const lake = trades({ [b]: tape(...second) });
      await lake.load();
      lake.write(`${DAY}_${a}.csv`, tape(...first));
      expect(await lake.load()).toMatchObject({ problems: [], attention: false, rows: expected.length });
      expect(await tapeOf(lake)).toEqual(expected);
      expect((await lake.loaded()).map(({ seq }) => seq)).toEqual([...expected.keys()]);
    }
  });

  const [am, pm] = [
    ["14:00 10", "15:00 11"],
    ["15:00 11", "16:00 12"],
  ];

  test.each([
    ["all of that time's", am, pm],
    ["all that one file has", am, ["15:00 11"]],
    ["the first of the later file's", am, ["15:00 11", "15:00 13", "16:00 12"]],
    ["one of each file's two", ["14:00 10", "15:00 9", "15:00 11"], ["15:00 11", "15:00 13", "16:00 12"]],
  ])("that have the same trade at their boundary, as %s, ask, and boundary answers", async (_, first, second) => {
    const files = { am: tape(...first), pm: tape(...second) };
    const unsure = trades(files);
    expect(verdictsOf(await unsure.load())).toEqual(["error ambiguous-boundary"]);
    expect(await unsure.loaded()).toEqual([]);
    await expect(unsure.accept(DAY)).rejects.toThrow("--boundary cut if no row is repeated");
    const asOfVenues = trades(files, { rules: { "interleaved-files": "off" } });
    expect(verdictsOf(await asOfVenues.load())).toEqual(["error ambiguous-boundary"]);
    for (const [boundary, expected] of [
      ["cut", [...first, ...second]],
      ["overlap", [...first, ...second.slice(1)]],
    ]) {
      const told = trades(files);
      await told.load();
      await told.accept(DAY, { boundary });
      for (const lake of [told, trades(files, { boundary })]) {
        expect(await lake.load()).toMatchObject({ problems: [], attention: false });
        expect((await tapeOf(lake)).toSorted()).toEqual(expected.toSorted());
      }
    }
  });

  /** Each digit is the price of a trade at 15:00. */
  const atThree = (prices) => [...prices].map((price) => `15:00 1${price}`);
  const meeting = (first, second) => ({
    am: tape("14:00 10", ...atThree(first)),
    pm: tape(...atThree(second), "16:00 10"),
  });

  test.each([
    ["11", "11", "overlap", undefined],
    ["11", "11", 1, "111"],
    ["11", "11", "last-time", "11"],
    ["12", "21", "overlap", undefined],
    ["12", "231", "overlap", "1231"],
    ["121", "1345", "overlap", "121345"],
    ["11", "1", "overlap", "11"],
    ["12", "13", "overlap", undefined],
    ["12", "12", 1, undefined],
    ["12", "23", "last-time", undefined],
    ["111", "111", 2, "1111"],
    ["312", "124", 2, "3124"],
    ["12", "23", 2, undefined],
    ["1", "11", 2, undefined],
  ])("that end with %s and start with %s, under boundary: %s, give %s", async (first, second, boundary, expected) => {
    const lake = trades(meeting(first, second), { boundary });
    expect(verdictsOf(await lake.load())).toEqual(expected ? [] : ["error ambiguous-boundary"]);
    expect(await tapeOf(lake)).toEqual(expected ? ["14:00 10", ...atThree(expected), "16:00 10"] : []);
  });

  /** Pages that each repeat two rows. The first join spans two times, and the second is among identical trades. */
  const ROWS = ["14:00 10", "14:10 11", "14:20 12", ...atThree("33333"), "16:00 14"];
  const PAGES = { x: tape(...ROWS.slice(0, 3)), y: tape(...ROWS.slice(1, 6)), z: tape(...ROWS.slice(4)) };
  const offered = async (files, boundary) =>
    (await trades(files, { boundary }).load()).problems[0].remedy.match(/(?<=boundary: )[\w-]+/g);

  test("that repeat two rows are told the count that the other joins show, and load by it", async () => {
    expect(await offered(PAGES, undefined)).toEqual(["2", "cut"]);
    for (const wrong of ["overlap", "last-time", 4]) expect(await offered(PAGES, wrong)).toEqual(["2"]);
    const lake = trades(PAGES, { boundary: 2 });
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect(await tapeOf(lake)).toEqual(ROWS);
  });

  test("are told no count that their joins contradict, or that only one of their symbols shows", async () => {
    expect(await offered({ ...PAGES, w: tape("13:50 9", "14:00 10") }, "overlap")).toBeNull();
    const other = { y: tape(...ROWS.slice(1, 6), "14:30 5 BBB"), z: tape(...ROWS.slice(4), "16:00 5 BBB") };
    expect(await offered({ ...PAGES, ...other }, "overlap")).toBeNull();
    expect(await offered(meeting("11", "11"), "overlap")).toEqual(["1", "2", "last-time"]);
  });

  test("that repeat one row ask if it could be of either of two symbols", async () => {
    const both = ["15:00 5 BBB", "15:00 11"];
    const files = { am: tape("14:00 10", ...both), pm: tape(...both.toReversed(), "16:00 12", "16:00 6 BBB") };
    const lake = trades(files, { boundary: 1 });
    expect(verdictsOf(await lake.load())).toEqual(Array(2).fill("error ambiguous-boundary"));
    const accept = (symbol, boundary) =>
      cliOf(lake)("accept", "bars", DAY, "--symbol", symbol, "--boundary", boundary, "--reason", "a test");
    for (const wrong of ["2", "0", "all"]) expect((await accept("AAA", wrong)).status).toBe(2);
    await accept("AAA", "1");
    await accept("BBB", "cut");
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect(await tapeOf(lake)).toEqual([
      "14:00 10",
      "15:00 11",
      "16:00 12",
      "15:00 5 BBB",
      "15:00 5 BBB",
      "16:00 6 BBB",
    ]);
  });

  test.each([
    [undefined, 0],
    ["cut", 2],
    ["last-time", 1],
  ])("that meet at a symbol's only trade have it, under boundary: %s, %i times", async (boundary, times) => {
    const thin = "15:00 5 BBB";
    const lake = trades({ am: tape("14:00 10", thin), pm: tape(thin, "16:00 12") }, { boundary });
    expect(verdictsOf(await lake.load())).toEqual(boundary ? [] : ["error ambiguous-boundary"]);
    expect(await tapeOf(lake)).toEqual(["14:00 10", "16:00 12", ...Array(times).fill(thin)]);
  });

  test("that are copies have a symbol's only trade once, even under boundary: cut", async () => {
    const rows = ["14:00 10", "15:00 5 BBB"];
    const lake = trades({ a: tape(...rows), b: tape(...rows) }, { boundary: "cut" });
    expect([verdictsOf(await lake.load()), await tapeOf(lake)]).toEqual([[], rows]);
  });

  test.each([
    ["11", "11", 1, "111"],
    ["11", "11", 2, "11"],
    ["12", "3", "cut", "123"],
  ])("under one name that ends with %s and restarts with %s ask, and %s gives %s", async (old, now, boundary, all) => {
    const { am, pm } = meeting(old, now);
    const lake = trades({ all: am });
    await lake.load();
    lake.write(`${DAY}_all.csv`, pm);
    expect(verdictsOf(await lake.load())).toEqual(["error ambiguous-boundary"]);
    expect(await tapeOf(lake)).toEqual(["14:00 10", ...atThree(old)]);
    await lake.accept(DAY, { boundary });
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect(await tapeOf(lake)).toEqual(["14:00 10", ...atThree(all), "16:00 10"]);
  });

  test("under one name do not ask where another symbol shows the overlap", async () => {
    const shared = ["14:50 5 BBB", "15:10 6 BBB"];
    const lake = trades({ all: tape("14:00 10", ...atThree("11"), "14:00 4 BBB", ...shared) });
    await lake.load();
    lake.write(`${DAY}_all.csv`, tape(...atThree("11"), "16:00 10", ...shared, "16:00 7 BBB"));
    expect(await lake.load()).toMatchObject({ problems: [], rows: 8 });
  });

  test("under one name keep the trades of that time which the later does not repeat", async () => {
    const { am, pm } = meeting("12", "23");
    const lake = trades({ all: am });
    await lake.load();
    lake.write(`${DAY}_all.csv`, pm);
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect(await tapeOf(lake)).toEqual(["14:00 10", ...atThree("123"), "16:00 10"]);
  });

  test("that overlap in another symbol have a trade at their boundary once", async () => {
    const shared = ["14:50 5 BBB", "15:10 6 BBB"];
    const overlapping = trades({ am: tape(...am, ...shared), pm: tape(...pm, ...shared) });
    expect(verdictsOf(await overlapping.load())).toEqual([]);
    expect(await tapeOf(overlapping)).toEqual([...am, "16:00 12", ...shared]);
  });

  test.each([
    [undefined, ["14:00 10", "15:00 20", "16:00 11", "17:00 21"]],
    [`${DAY}_1.csv`, ["14:00 10", "16:00 11", "17:00 21"]],
  ])("that interleave ask, even under numbered names, and accept --file %s settles it", async (choice, expected) => {
    const lake = trades({ 1: tape("14:00 10", "16:00 11"), 2: tape("15:00 20", "17:00 21") });
    expect(verdictsOf(await lake.load())).toEqual(["error interleaved-files"]);
    expect(await lake.loaded()).toEqual([]);
    await lake.accept(DAY, { choice });
    expect(await lake.load()).toMatchObject({ problems: [], attention: false });
    expect(await tapeOf(lake)).toEqual(expected);
  });

  test.each([
    ["1", "2"],
    ["NYSE", "ARCA"],
  ])("of two venues, %s and %s, all load once they may, though some share a time or are alike", async (a, b) => {
    const minutes = (hour, price) => [1, 2, 3, 4, 5, 6].map((minute) => `${hour}:0${minute} ${price}`);
    const own = ["14:00 10", ...minutes(14, 10), "15:00 11", "16:00 12", ...minutes(17, 10), "19:00 10"];
    const other = ["14:00 20", "15:00 21", ...minutes(15, 20), "16:00 12", ...minutes(18, 20), "19:30 20"];
    const files = { [a]: tape(...own), [b]: tape(...other) };
    const asked = trades(files);
    expect(verdictsOf(await asked.load())).toEqual(["error interleaved-files"]);
    await asked.accept(DAY);
    for (const lake of [asked, trades(files, { rules: { "interleaved-files": "off" } })]) {
      expect(await lake.load()).toMatchObject({ problems: [], attention: false });
      expect((await tapeOf(lake)).toSorted()).toEqual([...own, ...other].toSorted());
    }
  });

  test("do not load while one part is refused, and keep the rows that were loaded when one breaks", async () => {
    const lake = trades({ am: tape("14:00 10"), pm: tape("18:00 -1") });
    expect(verdictsOf(await lake.load())).toEqual(["error non-positive-price"]);
    expect(await lake.loaded()).toEqual([]);
    lake.write(`${DAY}_pm.csv`, tape("18:00 12"));
    await lake.load();
    lake.write(`${DAY}_pm.csv`, tape("18:00 x"));
    expect(verdictsOf(await lake.load())).toEqual(["error bad-value", "warning kept-rows"]);
    expect(await tapeOf(lake)).toEqual(["14:00 10", "18:00 12"]);
  });

  test.each([
    ["a copy of it", tape("14:00 10", "15:00 11"), []],
    ["another venue's", tape("13:45 20", "16:00 21"), ["error non-positive-price"]],
  ])("a refused file, and one of a greater number that is %s", async (_, later, expected) => {
    expect(verdictsOf(await trades({ 1: tape("14:00 10", "15:00 -1"), 2: later }).load())).toEqual(expected);
  });

  test("an unreadable part is not excused by one of a greater number", async () => {
    expect(await trades({ 1: "<html>Bad gateway</html>", 2: tape("18:00 12") }).load()).toMatchObject({
      attention: true,
    });
  });

  test("a morning that was fetched at noon is finished by the afternoon", async () => {
    const lake = trades({ am: tape("14:00 10") });
    lake.setClock(`${DAY}T16:00Z`);
    await lake.load();
    lake.setClock("2025-06-17T12:00Z");
    expect(verdictsOf(await lake.load())).toEqual(["error unfinished-session"]);
    lake.write(`${DAY}_pm.csv`, tape("18:00 12"));
    expect(await lake.load()).toMatchObject({ problems: [], rows: 2 });
  });

  test("are retracted, restored, explained and rebuilt as one", async () => {
    const lake = trades({ am: tape("14:00 10", "15:00 11"), pm: tape("15:00 12", "18:00 13") });
    await lake.load();
    const whole = await tapeOf(lake);
    await lake.retract(DAY);
    expect(await lake.load()).toMatchObject({ rows: 0, attention: false });
    await lake.accept(DAY);
    expect(await tapeOf(lake)).toEqual(whole);

    const story = await lake.withLake(({ ports }) => explain(ports, "bars", parseDay(DAY), { address: String }));
    expect(story.deliveries.map(({ file, rowsInLake }) => [file, rowsInLake])).toEqual([
      [`${DAY}_am.csv`, 2],
      [`${DAY}_pm.csv`, 2],
    ]);
    const before = lake.bytes("historial");
    for (const folder of ["historial", "lago", "trabajo"])
      fs.rmSync(`${lake.lake}/${folder}`, { recursive: true, force: true });
    expect((await lake.withLake((opened) => rebuildLake(opened, [], {}))).bars.faults).toEqual([]);
    expect(lake.bytes("historial")).toEqual(before);
  });

  test("come back whole when one part is corrected after a retraction", async () => {
    const lake = trades({ am: tape("14:00 10"), pm: tape("18:00 99") });
    await lake.load();
    await lake.retract(DAY);
    lake.write(`${DAY}_pm.csv`, tape("18:00 12"));
    await lake.load();
    expect(await tapeOf(lake)).toEqual(["14:00 10", "18:00 12"]);
  });
});

describe("bars in several files", () => {
  const bars = intraday("AAA", DAY);
  const lakeOfBars = (files, keys) =>
    lakeWith(
      intradayDataset({ path: "{session}_*.csv", end: DAY, ...keys }),
      named(Object.fromEntries(Object.entries(files).map(([name, own]) => [name, csv(own, LAYOUT.intradayMany)]))),
    );

  test("are held against the calendar as a whole", async () => {
    const lake = lakeOfBars({ a: bars.slice(0, 30), c: bars.slice(31) });
    expect((await lake.load()).problems).toMatchObject([
      { rule: "missing-bars", message: "77 bars of 78: 16:00Z is missing" },
    ]);
    lake.write(`${DAY}_b.csv`, csv(bars.slice(29, 32), LAYOUT.intradayMany));
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect(await lake.loaded()).toEqual(bars);
    expect(await lake.checked()).toBe(true);
  });

  test("a later name mends one that lacks a bar", async () => {
    const lake = lakeOfBars({ v1: bars.toSpliced(5, 1), v2: bars });
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect(await lake.loaded()).toEqual(bars);
  });

  test("a file of corrections patches the bars that it has", async () => {
    const right = edited(edited(bars, 5, { volume: 1 }), 50, { volume: 2 });
    const lake = lakeOfBars({ original: bars, fix: [right[5], right[50]] }, { corrections: "*_fix.csv" });
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect(await lake.loaded()).toEqual(right);
  });
});

describe("daily bars that conflict", () => {
  const closing = (close) => `date,open,high,low,close,volume\n${DAY},10,12,9,${close},500\n`;
  const rivals = (files, keys) => lakeWith(dailyDataset({ path: "{symbol}_*.csv", end: DAY, ...keys }), files);
  const closes = async (lake) => (await lake.loaded()).map(({ close }) => close);

  test("go to the greater number, with a warning", async () => {
    const lake = rivals({ "A_v9.csv": closing(10), "A_v10.csv": closing(11) });
    expect(verdictsOf(await lake.load())).toEqual(["warning conflicting-files"]);
    expect(await closes(lake)).toEqual([11]);
    await lake.accept(DAY, { choice: "A_v9.csv" });
    expect(await closes(lake)).toEqual([10]);
  });

  test("ask under other names, and a choice holds only for the values that it was about", async () => {
    const lake = rivals({ "A_original.csv": closing(10) });
    await lake.load();
    lake.write("A_corrected.csv", closing(11));
    expect(verdictsOf(await lake.load())).toEqual(["error conflicting-files"]);
    expect(await closes(lake)).toEqual([10]);
    await expect(lake.accept(DAY)).rejects.toThrow("Choose a file with --file NAME");
    for (const [choice, close] of [
      ["A_corrected.csv", 11],
      ["A_original.csv", 10],
      ["A_corrected.csv", 11],
    ]) {
      await lake.accept(DAY, { choice });
      expect(await lake.load()).toMatchObject({ problems: [], attention: false });
      expect(await closes(lake)).toEqual([close]);
    }
    lake.write("A_original.csv", closing(12));
    expect(verdictsOf(await lake.load())).toEqual(["error conflicting-files"]);
    expect(await closes(lake)).toEqual([11]);
  });

  test("load neither if they come together, and accept --keep leaves it so", async () => {
    const lake = rivals({ "A_original.csv": closing(10), "A_corrected.csv": closing(11) });
    expect(await lake.load()).toMatchObject({ rows: 0, quarantined: 1 });
    await lake.accept(DAY, { keep: true });
    expect(await lake.load()).toMatchObject({ rows: 0, attention: false });
  });

  test("are settled by the setting corrections, or when the vendor takes the row out of one", async () => {
    const files = { "A_original.csv": closing(10), "A_corrected.csv": closing(11) };
    const told = rivals(files, { corrections: "*_corrected.csv" });
    expect(verdictsOf(await told.load())).toEqual([]);
    expect(await closes(told)).toEqual([11]);

    const lake = rivals(files, { start: "2025-06-13" });
    await lake.load();
    lake.write("A_original.csv", closing(9).replace(DAY, "2025-06-13"));
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect(await closes(lake)).toEqual([9, 11]);
  });

  test.each([
    "A_x.csv.part",
    "A_x.csv.crdownload",
    "A_x.csv.6eF5b5da",
    "A_x.tmp",
    "A_x.csv._COPYING_",
    "A_x.csv.uploading",
  ])("%s is no delivery", async (name) => {
    const lake = rivals({ "A_x.csv": closing(11), [name]: closing(10) }, { path: "{symbol}_*" });
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect(await closes(lake)).toEqual([11]);
    expect(lake.files("crudo")).toHaveLength(1);
  });

  test.each([
    ["A_v10.csv", "A_v9.csv", true],
    ["2025-06-17/A_v1.csv", "2025-06-16/A_v2.csv", true],
    ["A_01-01-2025.csv", "A_31-12-2024.csv", true],
    ["A_01012025.csv", "A_31122024.csv", true],
    ["A_20250101.csv", "A_20241231.csv", true],
    ["A_01022025.csv", "A_02012025.csv", false],
    ["A_v2.csv", "A.csv", false],
    ["A_feb.csv", "A_jan.csv", false],
    ["A_01.10.24.csv", "A_30.09.24.csv", false],
    ["2024/01-10-24.csv", "2024/12-09-24.csv", false],
    ["A_01-02-25.csv", "A_12-31-24.csv", false],
    ["A_02.09.24.csv", "A_01.09.24.csv", true],
    ["A_01-10.csv", "A_30-09.csv", false],
    ["A_01-2025.csv", "A_12-2024.csv", false],
    ["A_Q1-2025.csv", "A_Q4-2024.csv", false],
    ["A_Q2-2025.csv", "A_Q1-2025.csv", true],
    ["A_111500.csv", "A_103015.csv", false],
    ["A_0600_20240911.csv", "A_2330_20240910.csv", true],
    ["A_v1_20240911.csv", "A_v3_20240910.csv", true],
    ["A_2024-09-10_11-15-00.csv", "A_2024-09-10_10-30-15.csv", true],
    ["A_2025-01-01_v1.csv", "A_2024-12-31_v3.csv", true],
    ["A_v1_2024-09-11.csv", "A_v3_2024-09-10.csv", true],
    ["A_20230101_20250307.csv", "A_20240101_20250306.csv", false],
    ["A_20240101_20250307.csv", "A_20240101_20250306.csv", true],
    ["A_20250306_013000AM.csv", "A_20250306_120500AM.csv", false],
    ["A_20250306_01-30 PM.csv", "A_20250306_12-05 PM.csv", false],
    ["A_01-02.csv", "A_12-31.csv", false],
    ["A_20250306T0830+0000.csv", "A_20250306T0900+0100.csv", false],
    ["A_v2.1.csv", "A_v1.10.csv", true],
    ["A_01.csv", "A_1.csv", false],
  ])("%s is later than %s: %s", (name, other, expected) => {
    expect([isLaterName(name, other), isLaterName(other, name)]).toEqual([expected, false]);
  });
});

describe("a file that comes again", () => {
  const all = Array.from({ length: 36 }, (_, i) => `14:${10 + i} ${100 + i}`);
  const resend = async (first, second) => {
    const lake = trades({ all: tape(...first) });
    await lake.load();
    lake.write(`${DAY}_all.csv`, tape(...second));
    return { lake, found: verdictsOf(await lake.load()) };
  };

  test.each([
    ["its tail", all, all.slice(0, 21)],
    ["its last trade", all, all.slice(0, -1)],
    ["the last of the trades of one time", [...all, "14:45 1"].with(-1, "14:45 140"), all],
    ["its head", all, all.slice(5)],
    ["the morning, for a longer afternoon", all.slice(0, 5), all.slice(5)],
    ["its times, which are all a minute later", all.slice(0, 3), ["14:11 100", "14:12 101", "14:13 102"]],
  ])("without %s asks", async (_, first, second) => {
    const { lake, found } = await resend(first, second);
    expect(found).toEqual(["error shrunk-slice", "warning kept-rows"]);
    expect(await tapeOf(lake)).toEqual(first);
    await lake.accept(DAY);
    expect(await tapeOf(lake)).toEqual(second);
  });

  test.each([
    ["a busted trade", all, all.toSpliced(20, 1), all.toSpliced(20, 1)],
    ["a window that has rolled on", all.slice(0, 20), all.slice(10), all],
  ])("with %s is no problem", async (_, first, second, expected) => {
    const { lake, found } = await resend(first, second);
    expect(found).toEqual([]);
    expect(await tapeOf(lake)).toEqual(expected);
  });

  test("each night with the last five sessions leaves no warning, but for a slice that it skips", async () => {
    const dates = sessions("2025-06-16", "2025-07-11");
    const market = (days) => ["AAA", "BBB"].flatMap((symbol) => daily(symbol, days));
    const lake = lakeWith(dailyDataset({ path: "latest.csv" }));
    for (let end = 5; end <= dates.length; end++) {
      lake.setClock(`${dates[end - 1]}T23:00Z`);
      lake.write("latest.csv", csv(market(dates.slice(end - 5, end)), LAYOUT.dailyMany));
      expect(verdictsOf(await lake.load())).toEqual([]);
    }
    lake.write("latest.csv", csv(market(dates.slice(-5)).toSpliced(2, 1), LAYOUT.dailyMany));
    expect((await lake.load()).problems).toMatchObject([{ rule: "kept-rows", session: dates.at(-3), symbol: "AAA" }]);
    expect(await lake.loaded()).toHaveLength(2 * dates.length);
  });

  test("with a window that starts within a session keeps that session's start", async () => {
    const bars = sessions(DAY, "2025-06-18").flatMap((day) => intraday("AAA", day));
    const lake = lakeWith(intradayDataset({ path: "{symbol}.csv", end: "2025-06-18" }), {
      "AAA.csv": csv(bars.slice(0, 156)),
    });
    await lake.load();
    lake.write("AAA.csv", csv(edited(bars, 60, { volume: 7 }).slice(40)));
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect(await lake.loaded()).toEqual(edited(bars, 60, { volume: 7 }));
  });
});

describe("reference data", () => {
  const HEADER = "symbol,valid_from,valid_to\n";
  const [OLD, NEW] = ["AAA,2010-01-04,2012-06-29\n", "AAA,2020-01-02,\n"];
  const universe = (files) => lakeWith({ kind: "universe", source: { type: "files", path: "*.csv" } }, files);
  const intervals = async (lake) =>
    (await lake.loaded()).map(({ valid_from, valid_to }) => `${valid_from} ${valid_to}`);
  const BOTH = ["2010-01-04 2012-06-29", "2020-01-02 null"];

  test("a symbol's intervals may be in two files, and conflict only where they overlap", async () => {
    const lake = universe({ "former.csv": HEADER + OLD, "present.csv": HEADER + NEW });
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect(await intervals(lake)).toEqual(BOTH);
    lake.write("closed.csv", `${HEADER}AAA,2020-01-02,2024-03-15\n`);
    expect(verdictsOf(await lake.load())).toEqual(["error conflicting-files"]);
    expect(await intervals(lake)).toEqual(BOTH);
    await lake.accept(null, { choice: "closed.csv" });
    expect(await intervals(lake)).toEqual([BOTH[0], "2020-01-02 2024-03-15"]);
  });

  test("an interval that a resend lacks stays, until a person takes the file as it stands", async () => {
    const lake = universe({ "all.csv": HEADER + OLD + NEW });
    await lake.load();
    lake.write("all.csv", `${HEADER}AAA,2020-01-02,2024-03-15\n`);
    expect(verdictsOf(await lake.load())).toEqual(["warning kept-rows"]);
    expect(await intervals(lake)).toEqual([BOTH[0], "2020-01-02 2024-03-15"]);
    await lake.accept(null, { choice: "all.csv" });
    lake.write("all.csv", HEADER + NEW);
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect(await intervals(lake)).toEqual([BOTH[1]]);
  });

  test("a figure that a filing's resend lacks stays, and one that it corrects does not", async () => {
    const filing = (...figures) =>
      `symbol,period_end,filed_at,field,value\n${figures.map(([end, value]) => `AAA,${end},2025-05-01T21:00:00Z,eps,${value}\n`).join("")}`;
    const lake = lakeWith(
      { kind: "fundamentals", source: { type: "files", path: "*.csv" } },
      { "a.csv": filing(["2024-03-31", 1], ["2025-03-31", 2]) },
    );
    await lake.load();
    lake.write("a.csv", filing(["2025-03-31", 3]));
    expect(verdictsOf(await lake.load())).toEqual(["warning kept-rows"]);
    expect((await lake.loaded()).map(({ value }) => value)).toEqual([1, 3]);
  });
});
