/** A silence that is out of character has no levels, unless something shows that nothing was lost. */

import { describe, expect, test } from "vitest";
import { cliOf } from "../../support/cli.ts";
import { at, csv } from "../ticks/support.ts";
import { lakeOf } from "./depth-support.ts";

const CLOSE = 23_400;
/** The seconds from `from` up to `to`, counted from the open. */
const every = (step, from, to) => Array.from({ length: Math.ceil((to - from) / step) }, (_, i) => from + i * step);
const outside = (seconds, ...holes) => seconds.filter((own) => !holes.some(([from, to]) => own > from && own < to));
const BUSY = every(10, 0, CLOSE);

/** Each row is `[second, symbol, action, size, order]`, of the bid at 10. */
function fileOf(rows, isNumbered = false) {
  const hasOrders = rows[0].length > 4;
  const lines = rows
    .toSorted(([a], [b]) => a - b)
    .map(([second, ...rest], i) => [at(second), "bid,10", ...rest, ...(isNumbered ? [i + 1] : [])]);
  return csv(
    `time,side,price,symbol,action,size${hasOrders ? ",order_id" : ""}${isNumbered ? ",sequence" : ""}`,
    lines,
  );
}
const updates = (seconds, symbol = "A") => seconds.map((own) => [own, symbol, own ? "set" : "snapshot", 1]);
const adds = (seconds) => seconds.map((own) => [own, "A", own ? "add" : "snapshot", 1, own + 1]);

/** By symbol, the runs of minutes that have levels. */
async function minutesOf(lake) {
  const runs = {};
  for (const { symbol, ts, session } of await lake.rows("depth")) {
    if (session !== "2025-06-16") continue;
    const minute = (Date.parse(ts) - Date.parse(at(0))) / 60_000;
    runs[symbol] ??= [];
    if (runs[symbol].at(-1)?.[1] === minute - 1) runs[symbol].at(-1)[1] = minute;
    else runs[symbol].push([minute, minute]);
  }
  return Object.entries(runs)
    .map(([symbol, own]) => `${symbol} ${own.map((run) => run.join("-"))}`)
    .join("; ");
}

async function shown(rows, { isNumbered = false, ...depth } = {}) {
  const { lake, first } = lakeOf({ x: fileOf(rows, isNumbered) }, {}, { interval: "1m", ...depth });
  const { rules } = await first;
  return [await minutesOf(lake), rules.filter((rule) => rule !== "silent-symbol").join()];
}

describe("a hole of six minutes in a busy book", () => {
  const HOLED = outside(BUSY, [6000, 6360]);
  const resumed = (...row) => updates(HOLED).map((own) => (own[0] === 6360 ? [6360, "A", ...row] : own));

  test.each([
    ["an update", resumed("set", 1), "A 0-100", "broken-book"],
    ["a snapshot that differs", resumed("snapshot", 2), "A 0-100,106-389", "broken-book"],
    ["a reset", resumed("clear", 1), "A 0-100,107-389", "broken-book"],
    ["a snapshot that agrees", resumed("snapshot", 1), "A 0-389", ""],
    [
      "an update, and then a snapshot",
      [...updates(HOLED), [9000, "A", "snapshot", 1]],
      "A 0-100,150-389",
      "broken-book",
    ],
    ["an update, while trades go on", [...updates(HOLED), [6120, "A", "trade", 1]], "A 0-100", "broken-book"],
  ])("that ends with %s", async (_, rows, minutes, rules) => {
    expect(await shown(rows)).toEqual([minutes, rules]);
  });

  test("is a halt where the numbers go on, from a trade too", async () => {
    const rows = [...updates(HOLED), [6001, "A", "trade", 1], ...updates([0], "B")];
    expect(await shown(rows, { isNumbered: true })).toEqual(["A 0-389; B 0-389", ""]);
  });

  test("breaks a partial book", async () => {
    const rows = HOLED.map((own) => [own, "A", "add", 1, own + 1]);
    expect((await shown(rows, { withoutSnapshot: "partial" }))[0]).toBe("A 0-100");
  });

  test("has no levels in a feed of snapshots", async () => {
    expect((await shown(HOLED.map((own) => [own, "A", "snapshot", own + 1])))[0]).toBe("A 0-100,106-389");
  });

  test("is not excused by others like it", async () => {
    const holes = every(3000, 6000, CLOSE).map((from) => [from, from + 360]);
    expect((await shown(updates(outside(BUSY, ...holes))))[0]).toBe("A 0-100");
  });

  test("breaks the quiet books of its feed", async () => {
    const rows = [...updates(HOLED), ...updates([0, 9000], "B"), ...updates([0], "C")];
    expect((await shown(rows))[0]).toBe("A 0-100; B 0-100; C 0-100");
  });

  test("but not where one of them goes on", async () => {
    const rows = [...updates(outside(BUSY, [6000, 7200])), ...updates([0, 6600], "B")];
    expect((await shown(rows))[0]).toBe("A 0-100; B 0-389");
  });
});

describe("an unusual silence of two minutes", () => {
  const PAUSED = outside(BUSY, [6000, 6120]);

  test("stands with no sign of a loss", async () => {
    expect(await shown(adds(PAUSED))).toEqual(["A 0-389", ""]);
  });

  test("is where an order that does not fit was lost", async () => {
    const rows = [...adds(outside(PAUSED, [3000, 3070], [9000, 9060])), [12_000, "A", "cancel", 1, 6011]];
    expect((await shown(rows))[0]).toBe("A 0-50");
    expect((await shown([...adds(PAUSED), [12_000, "A", "cancel", 1, 6011]]))[0]).toBe("A 0-100");
  });

  test.each([
    [6125, "A 0-100,103-389; B 0-100,103-389"],
    [9005, "A 0-389; B 0-389"],
  ])("of the whole feed, where each book's snapshot differs at second %i", async (second, minutes) => {
    const snapshots = ["A", "B"].map((symbol) => [second, symbol, "snapshot", 2]);
    expect((await shown([...updates(PAUSED), ...updates([0, 600], "B"), ...snapshots]))[0]).toBe(minutes);
  });
});

describe("a book with long pauses of its own", () => {
  /** It is busy, but for ten minutes of each half hour. */
  const BURSTS = BUSY.filter((own) => (own + 600) % 1800 >= 600 || own >= 22_800);

  test("stands through them", async () => {
    expect(await shown(updates(BURSTS))).toEqual(["A 0-389", ""]);
  });

  test("is not extended over the hours that an extract lacks", async () => {
    expect(await shown(updates(BURSTS.filter((own) => own <= 18_600)))).toEqual(["A 0-310", "stopped-feed"]);
  });
});

test("to accept a part that has not come does not fill it, though it is too short for a hole", async () => {
  const part = (from, to) =>
    fileOf(updates(every(60, from, to).flatMap((own) => [own, own + 0.25, own + 0.5, own + 0.75])));
  const files = { "2025-06-16_01": part(0, 3660), "2025-06-16_03": part(4740, CLOSE) };
  const { lake, first, deliver } = lakeOf(files, {}, { interval: "1m" });
  const [cli, rulesAfter] = [cliOf(lake), async (more) => (await deliver(more)).rules];
  expect((await first).rules).toEqual(["incomplete-session", "broken-book"]);
  await cli("accept", "book", "2025-06-16", "--reason", "there is no more");
  expect([await rulesAfter({}), await minutesOf(lake)]).toEqual([["broken-book"], "A 0-60"]);
  expect((await cli("rebuild", "depth")).status).toBe(0);
  expect([await rulesAfter({ "2025-06-16_02": part(3660, 4740) }), await minutesOf(lake)]).toEqual([[], "A 0-389"]);
});

test("a book that is said to start empty has no levels if an event names an earlier order", async () => {
  const rows = [
    [0, "A", "add", 1, 1],
    [600, "A", "cancel", 1, 99],
  ];
  const { lake, first } = lakeOf({ x: fileOf(rows) }, {}, { withoutSnapshot: "empty" });
  expect((await first).levels).toBe("");
  expect((await lake.run()).depth.problems).toMatchObject([
    { rule: "no-snapshot", severity: "error", remedy: expect.stringContaining("did not start empty") },
  ]);
});
