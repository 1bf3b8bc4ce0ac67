/** Rows that come again under a date more than four weeks later. */

import { describe, expect, test } from "vitest";
import { csv, daily, intraday, iso, LAYOUT, sessions } from "../../support/bars.ts";
import { lakeWith } from "./support.ts";

const DAYS = sessions("2025-05-01", "2025-06-16");
const [OLD, LAST] = [DAYS[2], DAYS.at(-1)];
const SYMBOLS = [..."ABCDEFGHIJKLMNOPQRST"];

const hourly = (symbols, day, source, minutes = 30) =>
  csv(
    symbols
      .flatMap((symbol) => intraday(symbol, source, { minutes }))
      .map((bar) => ({ ...bar, ts: iso(Date.parse(bar.ts) + Date.parse(day) - Date.parse(source)) })),
    LAYOUT.intradayMany,
  );
const undatedDays = (symbols, source) =>
  `symbol,open,high,low,close,volume\n${symbols
    .flatMap((symbol) => daily(symbol, [source]))
    .map(({ symbol, open, high, low, close, volume }) => `${[symbol, open, high, low, close, volume]}\n`)
    .join("")}`;
const datedDays = (symbols, day, source) =>
  undatedDays(symbols, source)
    .replace(/^(?=symbol)/, "date,")
    .replace(/\n(?=.)/g, `\n${day},`);

/** In a copy, the volume of one line gains a digit. */
const edited = (text, day, source, line) =>
  text
    .split("\n")
    .map((own, i) => (i === line && day !== source ? `${own}1` : own))
    .join("\n");

function lakeOf(keys, fileOf, sourceOf) {
  const source = { type: "files", path: "{session}.csv" };
  return lakeWith(
    { kind: "bars", calendar: "XNYS", start: DAYS[0], end: LAST, source, ...keys },
    Object.fromEntries(DAYS.map((day, i) => [`${day}.csv`, fileOf(day, sourceOf(day, i))])),
  );
}
const errors = async (lake) =>
  (await lake.load()).problems
    .filter(({ severity }) => severity === "error")
    .map(({ rule, session }) => [rule, session]);
const lastIsOld = (day) => (day === LAST ? OLD : day);

const INTRADAY = { interval: "30m", label: "start", timezone: "UTC" };
const ofOne = (day, source) => hourly(["A"], day, source);

describe.each([
  ["one symbol's dated bars", INTRADAY, ofOne],
  ["twenty symbols' dated bars", INTRADAY, (day, source) => hourly(SYMBOLS, day, source)],
  ["a file of times of day", INTRADAY, (day, source) => ofOne(day, source).replace(/[\d-]{10}T([\d:.]+)Z/g, "$1")],
  ["a file of daily bars with no date", { interval: "1d" }, (_, source) => undatedDays(SYMBOLS, source)],
  [
    "the same with one cell changed",
    { interval: "1d" },
    (day, source) => edited(undatedDays(SYMBOLS, source), day, source, 1),
  ],
  ["dated daily bars", { interval: "1d" }, (day, source) => datedDays(SYMBOLS, day, source)],
  ["one symbol's dated daily bars", { interval: "1d" }, (day, source) => datedDays(["A"], day, source)],
  [
    "twenty symbols' bars, one of them changed",
    INTRADAY,
    (day, source) => edited(hourly(SYMBOLS, day, source), day, source, 5),
  ],
  ...[2, 41, 77].map((line) => [
    `one symbol's bars with line ${line} changed`,
    { ...INTRADAY, interval: "5m" },
    (day, source) => edited(hourly(["A"], day, source, 5), day, source, line),
  ]),
])("%s", (_, keys, fileOf) => {
  test("ask until the right ones come", async () => {
    const lake = lakeOf(keys, fileOf, lastIsOld);
    const { problems, attention } = await lake.load();
    expect(attention).toBe(true);
    expect(problems.filter(({ severity }) => severity === "error")).toMatchObject([
      { rule: "repeated-file", session: LAST, message: expect.stringContaining(OLD) },
    ]);
    lake.write(`${LAST}.csv`, fileOf(LAST, LAST));
    expect(await errors(lake)).toEqual([]);
  });
});

test("one symbol's copy asks among a few symbols' own rows", async () => {
  const withoutHeader = (text) => text.slice(text.indexOf("\n") + 1);
  const fileOf = (day, source) => ofOne(day, source) + withoutHeader(hourly(["B", "C"], day, day));
  expect(await errors(lakeOf(INTRADAY, fileOf, lastIsOld))).toEqual([["repeated-file", LAST]]);
});

test.each([
  ["retract", (lake) => lake.retract(LAST), DAYS.length - 1],
  ["accept --keep", (lake) => lake.accept(LAST, { keep: true }), DAYS.length],
])("%s settles it", async (_, decide, loaded) => {
  const lake = lakeOf(INTRADAY, ofOne, lastIsOld);
  await lake.load();
  await decide(lake);
  expect(await errors(lake)).toEqual([]);
  expect(await lake.loaded()).toHaveLength(13 * loaded);
});

test("a resend that gives an old session the rows of a recent one asks", async () => {
  const lake = lakeOf(INTRADAY, ofOne, (day) => day);
  expect(await errors(lake)).toEqual([]);
  lake.write(`${OLD}.csv`, ofOne(OLD, LAST));
  expect(await errors(lake)).toEqual([["repeated-file", LAST]]);
});

test("one that is too far back to be refused is named, with a remedy that leaves only the right rows", async () => {
  const [lake, resent] = [lakeOf(INTRADAY, ofOne, (day) => day), DAYS.at(-12)];
  await lake.load();
  const right = (await lake.loaded()).filter(({ session }) => session !== resent);
  lake.write(`${resent}.csv`, ofOne(resent, LAST));
  expect((await lake.load()).problems).toMatchObject([
    { session: LAST, remedy: expect.stringContaining(`retract on ${resent}`) },
  ]);
  await lake.accept(LAST);
  await lake.retract(resent);
  expect(await errors(lake)).toEqual([]);
  expect(await lake.loaded()).toEqual(right);
});

test("a recent session's rows are refused though both their ends were changed", async () => {
  const fileOf = (day, source) => edited(edited(hourly(["A"], day, source, 5), day, source, 2), day, source, 77);
  const lake = lakeOf({ ...INTRADAY, interval: "5m" }, fileOf, (day) => (day === LAST ? DAYS.at(-2) : day));
  expect((await lake.load()).problems).toMatchObject([
    { rule: "repeated-file", session: LAST, message: expect.stringContaining("its middle rows repeat") },
  ]);
  expect(await lake.loaded()).toHaveLength(78 * (DAYS.length - 1));
});

test("a few coarse daily bars that come again pass", async () => {
  const fileOf = (_, source) => {
    const low = 10 + DAYS.indexOf(source) / 100;
    const bar = [low + 0.01, low + 0.03, low, low + 0.02].map((price) => price.toFixed(2));
    return `symbol,open,high,low,close,volume\nA,${bar},12300\nB,${bar},4500\n`;
  };
  expect(await errors(lakeOf({ interval: "1d" }, fileOf, lastIsOld))).toEqual([]);
});
