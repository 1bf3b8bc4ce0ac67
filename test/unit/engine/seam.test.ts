/** A history that only gained rows is judged from its last month on. Nothing may show that it was. */

import { expect, test } from "vitest";
import { csv, daily, edited, LAYOUT, sessions } from "../../support/bars.ts";
import { TINY, under } from "../../support/limits.ts";
import { dailyDataset } from "../../support/project.ts";
import { memoryLakeOf, rulesOf } from "../core/support.ts";
import { rowsOf, shown } from "./support.ts";

// From April to 2 July, and then two more sessions.
const ALL = daily("A", sessions("2025-04-14", "2025-07-07"));
const [PAST, NEXT, LAST] = [ALL.slice(0, -2), ...ALL.slice(-2)];

const text = (bars) => csv(bars, LAYOUT.daily);
const lines = (...bars) => text(bars).replace(/^.*\n/, "");

async function nights(files, keys) {
  const lake = memoryLakeOf(dailyDataset({ start: ALL[0].session, end: LAST.session, ...keys }));
  const [seen, seams] = [[], []];
  for (const file of files) {
    lake.write("A.csv", file);
    seen.push({ outcome: await lake.load(), ...(await shown(lake)) });
    seams.push((await lake.ports.manifest.list("settled/bars/1"))[0].body.seam !== undefined);
  }
  return { seen, seams, rows: rowsOf(lake) };
}

/** A file that is read in several blocks has no seam. */
async function bothWays(files, keys = {}) {
  const found = await nights(files, keys);
  const whole = await under({ ...TINY, held: { runRows: 16 } }, () => nights(files, keys));
  expect([found.seams[0], whole.seams.includes(true)]).toEqual([true, false]);
  expect(found.seen).toEqual(whole.seen);
  return found;
}

const closes = (bars) => bars.map(({ close }) => close);

test.each([
  ["plain", text, {}],
  ["under a title, with a byte-order mark and CRLF", (bars) => `\ufeffA\n\n${text(bars)}`.replaceAll("\n", "\r\n"), {}],
  ["with no line break at its end", (bars) => text(bars).trimEnd(), {}],
  ["with no header", (bars) => lines(...bars), { header: LAYOUT.daily }],
  ["with the day first", (bars) => text(bars).replace(/(\d{4})-(\d\d)-(\d\d)/g, "$3/$2/$1"), {}],
  ["with decimal commas", (bars) => text(bars).replaceAll(",", ";").replaceAll(".", ","), {}],
  ["that starts before the dataset", text, { start: ALL[5].session }],
])("a history %s grows past a month's end", async (_, fileOf, keys) => {
  const { seen, rows } = await bothWays(
    [-6, -5, -4, -3, undefined].map((end) => fileOf(ALL.slice(0, end))),
    keys,
  );
  const wanted = ALL.filter(({ session }) => session >= (keys.start ?? ""));
  expect(closes(rows)).toEqual(closes(wanted));
  expect(seen.at(-1)).toMatchObject({
    outcome: { problems: [] },
    files: [["A.csv", { rowsIn: ALL.length, loaded: wanted.length }]],
  });
});

const times100 = (bar) => ({
  ...bar,
  ...Object.fromEntries(["open", "high", "low", "close"].map((name) => [name, bar[name] * 100])),
});

test.each([
  ["is inconsistent", lines({ ...NEXT, high: 1 }), "inconsistent-ohlc"],
  ["lacks a value", lines({ ...NEXT, close: "" }), "missing-values"],
  ["is a spike", lines(times100(NEXT)), "price-spike"],
  ["is on a holiday", lines({ ...NEXT, session: "2025-07-04" }), "closed-day"],
  ["is in the future", lines({ ...NEXT, session: "2027-07-06" }), undefined],
  ["repeats the last", lines(PAST.at(-1)), "repeated-ts"],
  ["repeats the month's first", lines(PAST.at(-2)), "repeated-ts"],
  ["repeats one of an earlier month", lines({ ...PAST[3], volume: 9999 }), "repeated-ts"],
  ["comes too early", lines(LAST, NEXT), "disordered-ts"],
  ["is before the start", lines({ ...NEXT, session: "2025-04-01" }), undefined],
  ["has no date", lines({ ...NEXT, session: "soon" }), "bad-value"],
  ["is cut off", lines(NEXT).slice(0, 20), "truncated-file"],
  ["has decimal commas", `${NEXT.session},"100,5","101,5","99,5","100,25",10000\n`, "bad-value"],
  ["is under another header", csv([NEXT], LAYOUT.daily.toReversed()), "columns"],
])("a new row that %s is judged as in the whole file, as are the next", async (_, added, rule) => {
  const files = [text(PAST), text(PAST) + added, text(PAST) + added + lines(LAST), text(ALL)];
  const { seen, rows } = await bothWays(files);
  if (rule) expect(rulesOf(seen[1].outcome)).toContain(rule);
  else expect(seen[1].lago).toEqual(seen[0].lago);
  expect([closes(rows), seen.at(-1).outcome.problems]).toEqual([closes(ALL), []]);
});

test("an earlier row that changes as one is added is seen", async () => {
  const corrected = edited(ALL, 3, { volume: ALL[3].volume + 1 });
  const { rows } = await bothWays([text(PAST), text(corrected.slice(0, -1)), text(corrected)]);
  expect(rows.map(({ volume }) => volume)).toEqual(corrected.map(({ volume }) => volume));
});

test("bytes that lengthen the last number change it", async () => {
  const { rows } = await bothWays([text(PAST).trimEnd().slice(0, -1), text([...PAST, NEXT])]);
  expect(rows.at(-2).volume).toBe(PAST.at(-1).volume);
});

test("a row of another symbol is not taken for the file's", async () => {
  const [other] = daily("B", [NEXT.session]);
  const { rows } = await bothWays(
    [PAST, [...PAST, other], [...PAST, other, NEXT]].map((bars) => csv(bars, LAYOUT.dailyMany)),
    { source: { type: "files", path: "A.csv" } },
  );
  expect(rows.slice(-2)).toMatchObject([NEXT, other].map(({ symbol, close }) => ({ symbol, close })));
});
