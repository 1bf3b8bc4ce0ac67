/** A file under `corrections` that takes its original's place is held to what that had. */

import { describe, expect, test } from "vitest";
import { csv, edited, intraday, LAYOUT } from "../../support/bars.ts";
import { intradayDataset } from "../../support/project.ts";
import { DAY, lakeWith, tape, tapeOf, tradesDataset, verdictsOf } from "./support.ts";

const [ORIGINAL, FIX] = [`daily/${DAY}.csv`, `late/${DAY}.csv`];
const KEYS = { source: { type: "files", path: ["daily/*.csv", "late/*.csv"] }, corrections: "late/*" };
const ALL = Array.from({ length: 60 }, (_, i) => `14:${String(i).padStart(2, "0")} ${100 + i}`);
const MENDED = ALL.with(30, "14:30 130.5");

async function corrected(original, fix, keys) {
  const lake = lakeWith(tradesDataset({ ...KEYS, ...keys }), { [ORIGINAL]: tape(...original) });
  await lake.load();
  lake.write(FIX, tape(...fix));
  return lake;
}

describe("a correction of trades", () => {
  test.each([
    ["half of its original's rows", ALL, MENDED.filter((_, i) => i % 2 === 0 || i === 59)],
    ["six rows", ALL, MENDED.toSpliced(10, 6)],
    ["the last rows", ALL, MENDED.slice(0, -4)],
    ["the first row", ALL, MENDED.slice(1)],
    ["the first of three", ALL.slice(0, 3), ["14:01 101.5", "14:02 102"]],
  ])("that lacks %s asks, and either file can be chosen", async (_, original, fix) => {
    const lake = await corrected(original, fix);
    expect((await lake.load()).problems).toMatchObject([{ rule: "shrunk-slice", severity: "error", file: FIX }]);
    expect(await tapeOf(lake)).toEqual(original);
    await expect(lake.accept(DAY)).rejects.toThrow("--file NAME");
    for (const [choice, rows] of [
      [FIX, fix],
      [ORIGINAL, original],
    ]) {
      await lake.accept(DAY, { choice });
      expect(verdictsOf(await lake.load())).toEqual([]);
      expect(await tapeOf(lake)).toEqual(rows);
    }
  });

  test.each([
    ["lacks five rows from the middle", MENDED.toSpliced(10, 5), undefined],
    ["adds a row", [...MENDED, "15:00 160"], undefined],
    ["lacks six, where the rule allows ten", MENDED.toSpliced(10, 6), { "shrunk-slice": { rows: 10, ratio: 0.8 } }],
  ])("that %s replaces its original", async (_, fix, rules) => {
    const lake = await corrected(ALL, fix, { rules });
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect(await tapeOf(lake)).toEqual(fix);
  });

  test("of one stretch leaves the rows before and after", async () => {
    const lake = await corrected(ALL, MENDED.slice(10, 50));
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect(await tapeOf(lake)).toEqual(MENDED);
  });

  test("asks when its original grows past it, until it comes whole", async () => {
    const lake = await corrected(ALL.slice(0, -3), MENDED.slice(0, -3));
    expect(verdictsOf(await lake.load())).toEqual([]);
    lake.write(ORIGINAL, tape(...ALL));
    expect(verdictsOf(await lake.load())).toEqual(["error shrunk-slice"]);
    expect(await tapeOf(lake)).toEqual(MENDED.slice(0, -3));
    lake.write(FIX, tape(...MENDED));
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect(await tapeOf(lake)).toEqual(MENDED);
  });

  test("of a rolling file's last delivery leaves the rows of the one before", async () => {
    const lake = lakeWith(tradesDataset(KEYS), { [ORIGINAL]: tape(...ALL.slice(0, 25)) });
    await lake.load();
    lake.write(ORIGINAL, tape(...ALL.slice(20)));
    await lake.load();
    lake.write(FIX, tape(...MENDED.slice(20)));
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect(await tapeOf(lake)).toEqual(MENDED);
  });

  test.each([
    ["moves a trade", ["14:10 110", "14:12 111", "14:12 112", "14:13 113"]],
    ["has other prices", ["14:10 110.5", "14:11 111.5"]],
  ])("that %s is no further venue", async (_, fix) => {
    const lake = await corrected(ALL, fix, { rules: { "interleaved-files": "off" } });
    expect(verdictsOf(await lake.load())).toEqual(["error interleaved-files"]);
    expect(await tapeOf(lake)).toEqual(ALL);
  });
});

test("a correction that has every other bar asks, though bars may be missing", async () => {
  const bars = (trades) =>
    `symbol,ts,open,high,low,close,volume\n${trades
      .map((trade) => trade.split(" "))
      .map(([time, price]) => `AAA,${DAY}T${time}:00Z,${Array(4).fill(price)},100\n`)
      .join("")}`;
  const dataset = tradesDataset({ ...KEYS, kind: "bars", interval: "1m", label: "start", missingBars: "allow" });
  const lake = lakeWith(dataset, { [ORIGINAL]: bars(ALL) });
  await lake.load();
  lake.write(FIX, bars(MENDED.filter((_, i) => i % 2 === 0 || i === 59)));
  expect(verdictsOf(await lake.load())).toEqual(["error shrunk-slice"]);
  expect(await lake.loaded()).toHaveLength(60);
});

test("a patch of a refused bar asks, and accept then loads the slice with the patch", async () => {
  const bars = intraday("AAA", DAY);
  const files = { [ORIGINAL]: edited(bars, 20, { high: 1 }), [FIX]: [bars[20]] };
  const lake = lakeWith(
    intradayDataset({ ...KEYS, start: DAY, end: DAY }),
    Object.fromEntries(Object.entries(files).map(([name, own]) => [name, csv(own, LAYOUT.intradayMany)])),
  );
  expect(await lake.load()).toMatchObject({ rows: 0, attention: true });
  await lake.accept(DAY);
  expect(await lake.loaded()).toEqual(bars);
});
