import { expect, test } from "vitest";
import { hoursOf, iso, random } from "../../support/bars.ts";
import { intradayDataset } from "../../support/project.ts";
import { lakeOf, rulesOf } from "../core/support.ts";

const DAY = "2025-06-16";
const FILE = `AAA_${DAY}.csv`;
const SORTED = { rules: { "disordered-ts": "warning" } };

/** 600 times, a third of which have several trades, most of them identical. */
const next = random("tape");
const tape = Array.from({ length: 600 }, (_, i) => {
  const ts = iso(hoursOf(DAY).open + i * 39_000);
  const trades = next.chance(1 / 3) ? 2 + next.below(3) : 1;
  return Array.from({ length: trades }, () => `${ts},10.0${i % 7},${next.chance(0.8) ? 100 : 200}`);
}).flat();
const times = (rows, fold) => rows.flatMap((row) => Array(fold).fill(row));
const text = (rows, header = "ts,price,size") => `${header}\n${rows.join("\n")}\n`;
const lakeWith = (content, keys = {}) =>
  lakeOf(intradayDataset({ kind: "trades", interval: undefined, start: DAY, end: DAY, ...keys }), { [FILE]: content });
/** A row that is the only one of its time, as are the two before it. */
const LONE = tape.findIndex(
  (_, i) => i > 400 && new Set(tape.slice(i - 3, i + 2).map((row) => row.slice(0, 20))).size === 5,
);
const pages = (overlap) => [tape.slice(0, LONE + 1), tape.slice(LONE + 1 - overlap)];

test.each([
  ["pages that overlap", pages(200).flat()],
  ["pages that overlap by two trades", pages(2).flat()],
  ["pages that run newest first", pages(5).flat().toReversed()],
  ["the last page first, sharing one trade", pages(1).toReversed().flat()],
  ["a few trades again, later on", tape.toSpliced(700, 0, ...tape.slice(100, 112))],
  ["pages that overlap, and were sorted", pages(200).flat().toSorted()],
  ["the file twice", [...tape, ...tape]],
  ["each trade twice", times(tape, 2)],
  ["each trade three times", times(tape, 3)],
  ["each trade twice in the afternoon", [...tape.slice(0, 500), ...times(tape.slice(500), 2)]],
  [
    "each trade of a thin symbol twice",
    times(
      tape.filter((_, i) => i % 70 === 0),
      2,
    ),
  ],
])("%s: asks, though disorder is allowed", async (_, rows) => {
  const lake = lakeWith(text(rows), SORTED);
  const { problems } = await lake.load();
  expect(problems.filter(({ severity }) => severity === "error")).toMatchObject([{ rule: "doubled-rows" }]);
  expect(await lake.loaded()).toEqual([]);
});

test("the message has the run's lines, and its remedy ends in the right rows", async () => {
  const lake = lakeWith(text(pages(200).flat()), { path: "{symbol}_{session}*.csv" });
  const { message } = (await lake.load()).problems.find(({ rule }) => rule === "doubled-rows");
  expect(message).toMatch(new RegExp(`^a run of 200 trades .*line ${LONE - 197}\\).*line ${LONE + 3}\\)`));
  lake.write(FILE, text(pages(200)[0]));
  lake.write(`AAA_${DAY}_page2.csv`, text(pages(200)[1]));
  expect((await lake.load()).attention).toBe(false);
  expect(await lake.loaded()).toHaveLength(tape.length);
});

const drawn = (draw) =>
  tape
    .map((row) => [draw(), row])
    .sort(([a], [b]) => a - b)
    .map(([, row]) => row);

test.each([
  ["in order", tape],
  ["shuffled", drawn(random(1))],
  ["venue by venue", drawn(() => next.below(3))],
  ["with a sweep of 500 identical trades", tape.toSpliced(LONE, 1, ...times([tape[LONE]], 500))],
])("real twins load: %s", async (_, rows) => {
  const lake = lakeWith(text(rows), SORTED);
  expect(rulesOf(await lake.load())).not.toContain("doubled-rows");
  expect(await lake.loaded()).toHaveLength(rows.length);
});

test("a kept column tells twins apart", async () => {
  const rows = times(tape, 2).map((row, id) => `${row},${id}`);
  const lake = lakeWith(text(rows, "ts,price,size,id"), { keep: ["id"] });
  expect(rulesOf(await lake.load())).toEqual([]);
});

test.each([
  ["many", tape],
  ["three", [tape[0], tape[LONE], tape.at(-1)]],
])("a doubled resend of %s trades replaces nothing", async (_, rows) => {
  const lake = lakeWith(text(rows));
  await lake.load();
  lake.write(FILE, text(times(rows, 2)));
  expect(rulesOf(await lake.load()).sort()).toEqual(["doubled-rows", "kept-rows"]);
  expect(await lake.loaded()).toHaveLength(rows.length);
});

test("quotes may each be stated twice, but their pages may not overlap", async () => {
  const rulesOn = async (rows) => {
    const quotes = rows.map((row) => `${row},10.1,100`);
    const lake = lakeWith(text(quotes, "ts,bid,bid_size,ask,ask_size"), { kind: "quotes", ...SORTED });
    return rulesOf(await lake.load());
  };
  expect(await rulesOn(times(tape, 2))).toEqual([]);
  expect(await rulesOn(pages(200).flat())).toContain("doubled-rows");
});

test("orders that differ only in their ids are no copies", async () => {
  const events = times(tape, 2).map((row, id) => `${row},add,bid,${id + 1}`);
  const lake = lakeWith(text(events, "ts,price,size,action,side,order_id"), { kind: "book" });
  expect(rulesOf(await lake.load())).toEqual([]);
});

test.each([
  ["every size times 100", tape, tape.map((row) => `${row}00`), ["changed-unit", "kept-rows"]],
  ["that, and late trades", tape.slice(0, -30), tape.map((row) => `${row}00`), ["changed-unit", "kept-rows"]],
  ["an odd lot, and then the day", [tape[0].replace(/\d+$/, "1")], [tape[0].replace(/\d+$/, "1"), ...tape], []],
])("a resend with %s", async (_, first, second, rules) => {
  const lake = lakeWith(text(first));
  await lake.load();
  lake.write(FILE, text(second));
  expect(rulesOf(await lake.load()).sort()).toEqual(rules);
  expect(await lake.loaded()).toHaveLength((rules.length > 0 ? first : second).length);
});

test("a book's events may not be doubled", async () => {
  const events = times(tape, 2).map((row) => `${row},set,bid`);
  const lake = lakeWith(text(events, "ts,price,size,action,side"), { kind: "book" });
  expect(rulesOf(await lake.load())).toEqual(["doubled-rows"]);
});
