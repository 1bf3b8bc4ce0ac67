import { describe, expect, test } from "vitest";
import { isLaterName } from "../../../shared/dataset/names.ts";
import { zip } from "../../support/formats.ts";
import { dailyDataset } from "../../support/project.ts";
import { DAY, lakeWith, tape, tapeOf, tradesDataset, verdictsOf } from "./support.ts";

const THREE = ["14:00 10", "15:00 11", "16:00 12"];
const minutes = (from, to, hour = 14) =>
  Array.from({ length: to - from }, (_, i) => `${hour}:${String(from + i).padStart(2, "0")} ${100 + from + i}`);

describe("a file of trades that comes again", () => {
  test.each([
    ["as many other trades", minutes(0, 3), minutes(3, 6)],
    ["more trades, all later", minutes(0, 20), minutes(20, 45)],
    ["a fifth fewer, from its middle", minutes(0, 30), [...minutes(0, 10), ...minutes(16, 30)]],
  ])("with %s asks", async (_, first, second) => {
    const lake = lakeWith(tradesDataset({ path: "latest.csv" }), { "latest.csv": tape(...first) });
    await lake.load();
    lake.write("latest.csv", tape(...second));
    expect(verdictsOf(await lake.load())).toContain("error shrunk-slice");
    expect(await tapeOf(lake)).toEqual(first);
  });

  test("an hour later asks, and is taken once it is accepted", async () => {
    const lake = lakeWith(tradesDataset({ path: "latest.csv" }), { "latest.csv": tape(...minutes(0, 9)) });
    await lake.load();
    lake.write("latest.csv", tape(...minutes(0, 9, 15)));
    expect(verdictsOf(await lake.load())).toContain("error shrunk-slice");
    expect(await tapeOf(lake)).toEqual(minutes(0, 9));
    await lake.accept(DAY);
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect(await tapeOf(lake)).toEqual(minutes(0, 9, 15));
  });

  test("with the next calendar day keeps the evening of its session", async () => {
    const keys = { path: "latest.csv", calendar: "CME_EQUITY", start: "2025-06-17", end: "2025-06-17" };
    const lake = lakeWith(tradesDataset(keys), { "latest.csv": tape("22:00 10", "23:00 11") });
    await lake.load();
    lake.write("latest.csv", tape("01:00 12", "20:00 13").replaceAll(DAY, "2025-06-17"));
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect(await tapeOf(lake)).toEqual(["22:00 10", "23:00 11", "01:00 12", "20:00 13"]);
  });
});

describe("a busy file of trades that comes again", () => {
  const OPEN = Date.parse(`${DAY}T13:30Z`);
  /** 300 trades of 100 shares, but for six of 5,000 and one of 50,000. */
  const BUSY = Array.from({ length: 300 }, (_, i) => ({
    time: OPEN + 250 + i * 7_001,
    size: i === 100 ? 50_000 : i % 50 === 25 ? 5_000 : 100,
  }));
  const cut = (trades, unit, round = Math.floor) =>
    trades.map((trade) => ({ ...trade, time: round(trade.time / unit) * unit }));
  const onTheMinute = (trades) => [{ time: OPEN, size: 100 }, ...trades, { time: OPEN + 35 * 60_000, size: 100 }];
  const [SECONDS, QUIET] = [cut(BUSY, 1000), BUSY.filter((_, i) => i % 70 === 1)];

  async function resent(...deliveries) {
    const lake = lakeWith(tradesDataset({ path: "latest.csv" }), {});
    let verdicts = [];
    for (const trades of deliveries) {
      const lines = trades.map(({ time, size }) => `AAA,${new Date(time).toISOString()},10,${size}\n`);
      lake.write("latest.csv", `symbol,ts,price,size\n${lines.join("")}`);
      verdicts = verdictsOf(await lake.load());
    }
    return { verdicts, trades: (await lake.loaded()).map(({ ts, size }) => ({ time: Date.parse(ts), size })) };
  }

  test.each([
    ["without its large trades", BUSY, BUSY.filter(({ size }) => size === 100)],
    ["cut to the minute", BUSY, cut(BUSY, 60_000)],
    ["cut to the second", BUSY, SECONDS],
    ["cut to a tenth of a second", BUSY, cut(BUSY, 100)],
    ["rounded up to the second", BUSY, cut(BUSY, 1000, Math.ceil)],
    ["cut to the minute, on which it starts and ends", onTheMinute(SECONDS), onTheMinute(cut(BUSY, 60_000))],
    ["longer, and cut to the minute", BUSY.slice(0, 150), cut(BUSY, 60_000)],
    ["cut to the minute, though it is quiet", QUIET, cut(QUIET, 60_000)],
  ])("%s asks", async (_, first, second) => {
    expect(await resent(first, second)).toEqual({
      verdicts: expect.arrayContaining(["error shrunk-slice"]),
      trades: first,
    });
  });

  test.each([
    ["without one trade that had half the volume", BUSY, BUSY.toSpliced(100, 1)],
    ["without five small trades", BUSY, BUSY.toSpliced(30, 5)],
    ["with finer times", cut(BUSY, 60_000), BUSY],
    ["with a closing trade on the minute", onTheMinute(BUSY).slice(0, -1), onTheMinute(BUSY)],
  ])("%s is a correction", async (_, first, second) => {
    expect(await resent(first, second)).toEqual({ verdicts: [], trades: second });
  });
});

describe("a correction of trades", () => {
  test.each([
    ["the last price", THREE, ["16:00 13"], ["14:00 10", "15:00 11", "16:00 13"]],
    ["the last time", THREE, ["14:00 10", "15:00 11", "15:59 12"], ["14:00 10", "15:00 11", "15:59 12"]],
    ["a busted trade", minutes(0, 10), minutes(0, 10).toSpliced(4, 1), minutes(0, 10).toSpliced(4, 1)],
    ["the time zone", minutes(0, 10), minutes(0, 10, 16), minutes(0, 10, 16)],
  ])("mends %s, or asks unless it is set to win", async (_, original, fix, right) => {
    const files = { [`${DAY}_original.csv`]: tape(...original), [`${DAY}_corrected.csv`]: tape(...fix) };
    const told = lakeWith(tradesDataset({ corrections: "*_corrected.csv" }), files);
    expect(verdictsOf(await told.load())).toEqual([]);
    expect(await tapeOf(told)).toEqual(right);

    const untold = lakeWith(tradesDataset(), files);
    expect(verdictsOf(await untold.load())).toEqual(["error interleaved-files"]);
    await untold.accept(DAY, { choice: `${DAY}_corrected.csv` });
    expect(verdictsOf(await untold.load())).toEqual([]);
    expect(await tapeOf(untold)).toEqual(right);
  });

  test("is told from a part by the v before its number", async () => {
    const both = (word) => ({ [`${DAY}_${word}1.csv`]: tape("14:00 10"), [`${DAY}_${word}2.csv`]: tape("15:00 10") });
    expect(verdictsOf(await lakeWith(tradesDataset(), both("v")).load())).toEqual(["error interleaved-files"]);
    expect(verdictsOf(await lakeWith(tradesDataset(), both("part")).load())).toEqual([]);
  });

  test("choosing a file settles a trade that both have at their boundary", async () => {
    const lake = lakeWith(tradesDataset(), {
      [`${DAY}_1.csv`]: tape(...THREE),
      [`${DAY}_2.csv`]: tape("16:00 12", "17:00 13", "18:00 14"),
    });
    expect(verdictsOf(await lake.load())).toEqual(["error ambiguous-boundary"]);
    await lake.accept(DAY, { choice: `${DAY}_2.csv` });
    expect(await tapeOf(lake)).toEqual([...THREE, "17:00 13", "18:00 14"]);
  });
});

test("a trade that two members of a zip have asks, and loads twice only once a person says that it is two", async () => {
  const zipped = (second) =>
    lakeWith(tradesDataset({ path: "{session}.zip/*.csv" }), {
      [`${DAY}.zip`]: zip({ "1.csv": tape(...THREE), "2.csv": tape(second, "17:00 13") }),
    });
  expect(verdictsOf(await zipped("16:00 12.5").load())).toEqual([]);
  const lake = zipped("16:00 12");
  expect(verdictsOf(await lake.load())).toEqual(["error ambiguous-boundary"]);
  for (const boundary of [undefined, 1]) await expect(lake.accept(DAY, { boundary })).rejects.toThrow("--boundary cut");
  await lake.accept(DAY, { boundary: "cut" });
  expect(await tapeOf(lake)).toEqual([...THREE, "16:00 12", "17:00 13"]);
});

test("a month and day at the turn of the year are neither later", () => {
  expect([isLaterName("A_1231", "A_0102"), isLaterName("A_0102", "A_1231")]).toEqual([false, false]);
});

test("under a * that stands for the symbol, each needs its own days", async () => {
  const keys = { path: "{date}_*.csv", calendar: "CME_EQUITY", start: "2025-06-17", end: "2025-06-17" };
  const lake = lakeWith(tradesDataset(keys), {
    [`${DAY}_ES.csv`]: tape("22:00 10 ES"),
    [`${DAY}_NQ.csv`]: tape("22:00 10 NQ"),
    "2025-06-17_ES.csv": tape("14:00 11 ES").replaceAll(DAY, "2025-06-17"),
  });
  expect((await lake.load()).problems).toMatchObject([{ rule: "incomplete-session", symbol: "NQ" }]);
  expect(await tapeOf(lake)).toEqual(["22:00 10 ES", "14:00 11 ES"]);
});

describe("daily bars", () => {
  const history = (closes, first = 2) =>
    `symbol,date,open,high,low,close,volume\n${closes.map((close, i) => `AAA,2025-06-0${first + i},${close},${close},${close},${close},1000\n`).join("")}`;
  const keys = { source: { type: "files", path: "latest.csv" }, start: "2025-06-02", end: "2025-06-05" };
  const closes = async (lake) => (await lake.loaded()).map(({ close }) => close);

  test.each([
    ["split-adjusted", 50, "partial-rebase"],
    [undefined, 50, "partial-rebase"],
    ["raw", 10_000, "changed-unit"],
  ])("under prices: %s, wait if the one repeated session has moved to %d", async (prices, close, rule) => {
    const lake = lakeWith(dailyDataset({ ...keys, prices }), { "latest.csv": history([100, 100, 100]) });
    await lake.load();
    lake.write("latest.csv", history([close, close], 4));
    expect(verdictsOf(await lake.load())).toContain(`error ${rule}`);
    expect(await closes(lake)).toEqual([100, 100, 100]);
    if (prices !== "split-adjusted") return;
    lake.write("latest.csv", history([50, 50, 50, 50]));
    expect(verdictsOf(await lake.load())).toEqual(["warning rebased-history"]);
    expect(await closes(lake)).toEqual([50, 50, 50, 50]);
  });

  test("take a correction that mends a break", async () => {
    const lake = lakeWith(dailyDataset({ ...keys, prices: "split-adjusted" }), {
      "latest.csv": history([100, 100, 50]),
    });
    await lake.load();
    lake.write("latest.csv", history([100, 100], 4));
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect(await closes(lake)).toEqual([100, 100, 100, 100]);
  });

  test("stamped at midnight further east go to the next day, where a Sunday shows it", async () => {
    const file = history([1, 2, 3, 4], 1).replace(/(2025-06-0\d)/g, "$1T22:00:00Z");
    const lake = lakeWith(dailyDataset(keys), { "latest.csv": file });
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect((await lake.loaded()).map(({ session }) => session.slice(8, 10))).toEqual(["02", "03", "04", "05"]);
  });
});

test("an ex-date that is midnight in the dataset's zone is that date", async () => {
  const dataset = { kind: "actions", timezone: "Asia/Tokyo", source: { type: "files", path: "a.csv" } };
  const lake = lakeWith(dataset, {
    "a.csv": "symbol,ex_date,type,value\nA,2025-06-03T15:00:00Z,split,2\nB,2025-06-03T13:30:00Z,split,2\n",
  });
  await lake.load();
  expect((await lake.loaded()).map(({ ex_date }) => ex_date)).toEqual(["2025-06-04", "2025-06-03"]);
});

test.each([
  ["2025-06-03T22:00Z", undefined, "time-zone"],
  [Date.parse("2025-06-03T22:00Z"), undefined, "time-zone"],
  ["2025-06-03T22:00Z", "UTC", "2025-06-03"],
  ["2025-06-03T23:00Z", "Australia/Sydney", "2025-06-04"],
  ["2025-06-03T23:59:59Z", undefined, "2025-06-03"],
])("an ex-date of %s in the zone %s gives %s", async (stamp, timezone, expected) => {
  const dataset = { kind: "actions", timezone, source: { type: "files", path: "{symbol}.csv" } };
  const lake = lakeWith(dataset, { "A.csv": `date,dividend\n${stamp},1\n` });
  const { problems } = await lake.load();
  expect(problems[0]?.rule ?? (await lake.loaded())[0].ex_date).toBe(expected);
});

test("a split whose key first turns up after hundreds of records of JSON loads", async () => {
  const dateOf = (day) => new Date(Date.UTC(2024, 0, day)).toISOString().slice(0, 10);
  const records = Array.from({ length: 300 }, (_, day) => ({ date: dateOf(day), dividend: Number(day === 2) }));
  const text = JSON.stringify([...records, { date: dateOf(300), split: 2 }]);
  const lake = lakeWith({ kind: "actions", source: { type: "files", path: "{symbol}.json" } }, { "A.json": text });
  await lake.load();
  expect((await lake.loaded()).map(({ type }) => type)).toEqual(["dividend", "split"]);
});
