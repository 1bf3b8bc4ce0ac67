/** A silence that is out of character has no levels, unless something shows that nothing was lost. */

import { describe, expect, test } from "vitest";
import { groupBy } from "../../../shared/base/collections.ts";
import { cliOf } from "../../support/cli.ts";
import { at, csv } from "../ticks/support.ts";
import { lakeOf } from "./depth-support.ts";

const CLOSE = 23_400;
const NIGHT = 86_400;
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
const adds = (seconds, symbol = "A") => seconds.map((own) => [own, symbol, own ? "add" : "snapshot", 1, own + 1]);

/** By symbol, the runs of minutes that have levels. */
async function minutesOf(lake, day = 0) {
  const runs = {};
  for (const { symbol, ts, session } of await lake.rows("depth")) {
    if (session !== at(day * NIGHT).slice(0, 10)) continue;
    const minute = (Date.parse(ts) - Date.parse(at(day * NIGHT))) / 60_000;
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

  test("is a halt where the vendor marks both its ends", async () => {
    const [halt, resume] = [
      [6001, "A", "halt", 1],
      [6359, "A", "resume", 1],
    ];
    const rows = [...updates(HOLED), ...updates([0], "B")];
    expect(await shown([...rows, halt, resume])).toEqual(["A 0-389; B 0-389", ""]);
    expect((await shown([...rows, halt]))[0]).toBe("A 0-100; B 0-100");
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

describe("an order whose add alone was lost", () => {
  test("takes the levels from when its id shows that it came", async () => {
    const rows = [...adds(BUSY.filter((second) => second !== 3030)), [12_000, "A", "cancel", 1, 3031]];
    expect((await shown(rows))[0]).toBe("A 0-50");
  });

  test("or, where ids are in no order, from the first unusual silence, however short", async () => {
    const rows = adds(outside(BUSY, [3000, 3060], [6000, 6240])).map((row) => row.with(4, (row[4] * 7919) % 23_417));
    expect((await shown([...rows, [12_000, "A", "cancel", 1, 99_999]]))[0]).toBe("A 0-50");
  });
});

/** The minutes of two sessions. The second's rows, whose seconds count from its own open, come a night later. */
async function twoNights(rows, later) {
  const keys = { end: "2025-06-17", rules: { "incomplete-session": "off", "shifted-session": "off" } };
  const { lake, first, deliver } = lakeOf({ x: fileOf(rows) }, keys, { interval: "1m" });
  await first;
  await deliver({ y: fileOf(later.map(([second, ...rest]) => [NIGHT + second, ...rest])) });
  expect((await cliOf(lake)("rebuild", "depth")).status).toBe(0);
  return [await minutesOf(lake), await minutesOf(lake, 1)];
}

describe("an order of the next session that does not fit", () => {
  const PAUSED = adds(outside(BUSY, [6000, 6120]));
  const ADD = [0, "A", "add", 1, 99_999];

  test.each([
    ["is unknown", [60, "A", "cancel", 1, 6011], "A 0-100"],
    ["has less than is taken off", [60, "A", "execute", 2, 611], "A 0-10"],
    ["is there already", [60, "A", "add", 1, 9001], "A 0-100"],
  ])("because it %s counts from its placing, or an earlier silence", async (_, misfit, minutes) => {
    expect(await twoNights(PAUSED, [ADD, misfit])).toEqual([minutes, ""]);
  });

  test("counts from a quiet book's last event", async () => {
    expect(await twoNights(adds([0, 600, 7200]), [ADD, [60, "A", "cancel", 1, 9001]])).toEqual(["A 0-120", ""]);
  });

  test("is not one that rested overnight, nor one after a snapshot", async () => {
    expect(await twoNights(PAUSED, [ADD, [60, "A", "cancel", 1, 11]])).toEqual(["A 0-389", "A 0-389"]);
    const renewed = [ADD, [60, "A", "snapshot", 1, 5], [600, "A", "cancel", 1, 6011]];
    expect(await twoNights(PAUSED, renewed)).toEqual(["A 0-389", "A 0-1"]);
  });
});

describe("a short silence of the whole feed, in which one book lost events, breaks a quiet one", () => {
  const PAUSED = outside(BUSY, [6000, 6120]);
  const QUIET = adds([0, 600], "B");
  const LATER = [0, "B", "add", 1, 99_999];

  test("where a snapshot shows it, in the next session too", async () => {
    const rows = [...updates(PAUSED), ...updates([0, 600], "B"), [6125, "A", "snapshot", 2]];
    expect(await twoNights(rows, [[0, "B", "set", 1]])).toEqual(["A 0-100,103-389; B 0-100", ""]);
  });

  test("where an order shows it, in that session or the next", async () => {
    const rows = [...adds(PAUSED), ...QUIET];
    expect((await shown([...rows, [12_000, "A", "cancel", 1, 6011]]))[0]).toBe("A 0-100; B 0-100");
    expect(await twoNights(rows, [LATER, [0, "A", "cancel", 1, 6011]])).toEqual(["A 0-100; B 0-100", ""]);
  });

  test("where neither has a snapshot", async () => {
    const rows = [...adds(PAUSED), ...QUIET].map(([second, symbol, , ...rest]) => [second, symbol, "add", ...rest]);
    expect((await shown([...rows, [12_000, "A", "cancel", 1, 6011]]))[0]).toBe("B 0-100");
  });

  test("where it lasts to the close, and the next session's snapshot shows it", async () => {
    const rows = [...updates(every(10, 0, CLOSE - 230)), ...updates([0, 600], "B")];
    expect((await twoNights(rows, [[0, "A", "snapshot", 2]]))[0]).toBe("A 0-386; B 0-386");
  });

  test("but not where the snapshot agrees, or the silence is that book's alone", async () => {
    const agreeing = [...updates(PAUSED), ...updates([0, 600], "B"), [6125, "A", "snapshot", 1]];
    expect((await shown(agreeing))[0]).toBe("A 0-389; B 0-389");
    const alone = [...adds(PAUSED), ...adds(BUSY, "B"), [12_000, "A", "cancel", 1, 6011]];
    expect((await shown(alone))[0]).toBe("A 0-100; B 0-389");
  });
});

describe("an extract of a few events", () => {
  test.each([
    ["in a burst", every(0.25, 0, 30), "A 0-0"],
    [
      "with long pauses",
      every(1200, 0, 7300).flatMap((from) => every(1, from - 14, from + 1).filter((own) => own >= 0)),
      "A 0-120",
    ],
  ])("%s ends with them", async (_, seconds, minutes) => {
    expect(await shown(updates(seconds))).toEqual([minutes, "stopped-feed"]);
  });

  test("is not a quiet book with a large snapshot", async () => {
    const snapshot = every(1, 1, 200).map((order) => [0, "A", "snapshot", 1, order]);
    expect(await shown([...snapshot, ...adds([600, 7200])])).toEqual(["A 0-389", ""]);
  });
});

test.each([
  ["that has not come", [], "B 0-389"],
  ["that was halted", outside(every(60, 0, CLOSE), [6000, 12_000]), "A 0-100; B 0-389"],
])("a symbol %s takes no levels from a sparse book", async (_, seconds, minutes) => {
  const sparse = updates(outside(every(600, 0, CLOSE), [12_000, 18_000]), "B");
  const days = [-6, -5, -4, -3].map((day) => [
    at(day * NIGHT).slice(0, 10),
    fileOf([...updates(every(60 + day, 0, CLOSE)), ...sparse].map(([own, ...rest]) => [own + day * NIGHT, ...rest])),
  ]);
  const files = { ...Object.fromEntries(days), "2025-06-16": fileOf([...updates(seconds), ...sparse]) };
  const { lake, first, deliver } = lakeOf(files, { start: days[0][0] }, { interval: "1m" });
  expect((await first).rules).toContain("incomplete-session");
  await cliOf(lake)("accept", "book", "2025-06-16", "--reason", "A did not trade");
  expect((await deliver({})).rules).not.toContain("incomplete-session");
  expect(await minutesOf(lake)).toBe(minutes);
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

describe("a day's file that has not come", () => {
  // Each session runs from 22:00Z to 21:00Z, and its first two hours are in the file of the day before.
  const OPEN = -15.5 * 3600;
  const events = (symbol, step) =>
    [0, 1, 2].flatMap((day) =>
      every(step, 0, 23 * 3600).map((own) => [OPEN + day * NIGHT + own, symbol, own % 7200 ? "set" : "snapshot", 1]),
    );
  const filesOf = (symbol, step) => {
    const byDate = groupBy(events(symbol, step), ([second]) => at(second).slice(0, 10).replaceAll("-", ""));
    return Object.fromEntries([...byDate].map(([date, rows]) => [`${symbol}_${date}`, fileOf(rows)]));
  };
  const keys = { calendar: "CME_EQUITY", end: "2025-06-18", source: { type: "files", path: "{symbol}_{date}.csv" } };

  test.each([
    ["of the only book", {}, { A: 2 }],
    ["of one book", filesOf("B", 240), { A: 2, B: 23 }],
  ])("%s is asked about once, and stays a hole until it comes", async (_, others, hours) => {
    const { A_20250618: late, ...files } = filesOf("A", 240);
    const { lake, first, deliver } = lakeOf({ ...files, ...others }, keys);
    const hoursWithLevels = async () => {
      const rows = (await lake.rows("depth")).filter(({ session }) => session === "2025-06-18");
      return Object.fromEntries([...groupBy(rows, ({ symbol }) => symbol)].map(([name, own]) => [name, own.length]));
    };
    expect((await first).rules).toContain("incomplete-session");
    await cliOf(lake)("accept", "book", "2025-06-18", "--reason", "there is no more");
    expect((await deliver({})).rules).not.toContain("incomplete-session");
    expect(await hoursWithLevels()).toEqual(hours);
    expect((await deliver({ A_20250618: late })).rules).toEqual([]);
    expect(await hoursWithLevels()).toEqual({ ...hours, A: 23 });
  });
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
