/** Books that come in several files, and events that take several rows. */

import { describe, expect, test } from "vitest";
import { partitionLog } from "../../../shared/dataset/logs.ts";
import { listHeads } from "../../../shared/store/commit.ts";
import { cliOf } from "../../support/cli.ts";
import { shrink } from "../../support/limits.ts";
import { at, csv, FEED, fed } from "../ticks/support.ts";
import { firstDay, HOUR, lakeOf, numbered, outcomeOf, sizes } from "./depth-support.ts";

describe("a loss between two files", () => {
  const FILES = {
    x: numbered("0 1 snapshot 1", "1 2 set 2"),
    y: numbered("1.5 3 set 3", "2.5 4 set 4"),
    z: numbered("3.5 5 set 5", "5 6 snapshot 6"),
  };

  test.each(["xz", "zx"])("breaks the book from the last event before it, until it is mended: %s", async (order) => {
    const { lake, first, deliver } = lakeOf({ [order[0]]: FILES[order[0]] });
    await first;
    expect(await deliver({ [order[1]]: FILES[order[1]] })).toEqual({
      rules: ["sequence-gap", "broken-book"],
      levels: sizes("A", 1, 2, 0, 0, 0, 6, 6),
    });
    expect(await deliver({ y: FILES.y })).toEqual({ rules: [], levels: sizes("A", 1, 2, 3, 4, 5, 6, 6) });
    expect((await cliOf(lake)("check")).status).toBe(0);
  });

  test("leaves no frozen book before a file that starts with a snapshot", async () => {
    expect(await outcomeOf({ x: FILES.x, z: numbered("5 6 snapshot 6") })).toEqual({
      rules: ["sequence-gap", "broken-book"],
      levels: sizes("A", 1, 2, 0, 0, 0, 6, 6),
    });
  });

  test.each([
    [100, [], sizes("A", 1, 2, 2, 2, 2, 2, 2)],
    [90, [], sizes("A", 1, 2, 2, 2, 2, 2, 2)],
    [105, ["sequence-gap", "broken-book"], sizes("A", 1)],
  ])("shows where Binance's first update follows message %i, and its snapshot is of 100", async (pu, rules, levels) => {
    const file = (row) => csv("timestamp,last_update_id,update_type,qty,pu,symbol,side,price", [[...row, "A,b,10"]]);
    const files = { snap: file([at(0), 100, "snap", 1, -1]), update: file([at(60), 110, "set", 2, pu]) };
    expect(await outcomeOf(files)).toEqual({ rules, levels });
  });

  test("is any symbol's where the file's messages are numbered", async () => {
    const x = numbered("0 1 snapshot 1 A", "0 2 snapshot 1 B", "1 3 set 2 A", "1 4 set 2 B");
    const y = (from) => numbered(`2 ${from} set 3 B`, `2 ${from + 1} set 3 A`, `3 ${from + 2} set 4 B`);
    expect((await outcomeOf({ x, y: y(5) })).rules).toEqual([]);
    expect((await outcomeOf({ x, y: y(6) })).levels).toBe(`${sizes("A", 1, 2)} ${sizes("B", 1, 2)}`);
  });

  test("is not made by rows that a setting drops, or by files that overlap", async () => {
    const x = numbered("-2 1 snapshot 1", "-1.9 2 trade 1", "-1.8 3 set 2", "-1.7 4 trade 1");
    const y = numbered("-1 5 trade 1", "1 6 set 3", "2 7 set 4", "3 8 set 5");
    const z = numbered("2 7 set 4", "3 8 set 5", "4 9 set 6");
    expect(await outcomeOf({ x, y, z }, { extendedHours: "drop" })).toEqual({
      rules: [],
      levels: sizes("A", 2, 3, 4, 5, 6, 6, 6),
    });
  });

  test.each([
    [3, 14],
    [1, 14],
    [4, 2],
  ])("shows when a session goes on from message 2 of the one before with %i", async (number, times) => {
    const { levels, rules } = await outcomeOf({ x: FILES.x, y: numbered(`24 ${number} set 3`) }, { end: "2025-06-17" });
    expect([levels.split(" ").length, rules]).toEqual([times, times === 14 ? [] : ["broken-book"]]);
  });

  test("shows when numbers start again, and not from the first", async () => {
    const files = { x: numbered("0 70 snapshot 1"), y: numbered("24 9 set 3") };
    expect(await outcomeOf(files, { end: "2025-06-17" })).toEqual({
      rules: ["broken-book"],
      levels: sizes("A", 1, 1, 1, 1, 1, 1, 1),
    });
  });
});

describe("a loss at the end of a session", () => {
  const X = ["0 1 snapshot 1", "1 2 set 2"];

  test.each([
    ["the next session", "24 4 snapshot 4", "2025-06-17"],
    ["the one after", "48 4 snapshot 4", "2025-06-18"],
  ])("ends its levels at its last event once %s shows it, until it is mended", async (_, row, end) => {
    const { lake, first, deliver } = lakeOf({ x: numbered(...X) }, { end });
    expect(firstDay(await first)[1]).toBe(sizes("A", 1, 2, 2, 2, 2, 2, 2));
    expect(firstDay(await deliver({ z: numbered(row) }))).toEqual([["broken-book"], sizes("A", 1, 2)]);
    expect(firstDay(await deliver({ y: numbered("3 3 set 3") }))).toEqual([[], sizes("A", 1, 2, 2, 3, 3, 3, 3)]);
    expect((await cliOf(lake)("rebuild", "depth")).status).toBe(0);
  });

  test("does so within one file too", async () => {
    const outcome = await outcomeOf({ x: numbered(...X, "24 4 set 4") }, { end: "2025-06-17" });
    expect(outcome).toEqual({ rules: ["sequence-gap", "broken-book"], levels: sizes("A", 1, 2) });
  });

  test("costs a sound night nothing: the session before is not built again", async () => {
    const { lake, first, deliver } = lakeOf({ x: numbered(...X) }, { end: "2025-06-17" });
    await first;
    await deliver({ y: numbered("24 3 set 3") });
    const heads = await lake.withLake(({ ports }) => listHeads(ports, partitionLog("depth")));
    expect([...heads.values()].map(({ seq }) => seq)).toEqual([1, 1]);
  });
});

describe("a symbol with no row in a file, where numbers count whole files", () => {
  const x = numbered("0 1 snapshot 1 A", "0 2 snapshot 1 B", "1 3 set 2 A", "1 4 set 2 B");
  const z = (hour) => numbered(`${hour} 8 set 4 B`, `${hour} 9 set 4 A`);
  const BROKEN = [["sequence-gap", "broken-book"], sizes("A", 1, 2)];

  test.each([
    ["one file", { y: numbered("2 5 set 3 B", "2 6 snapshot 3 C", "2.5 7 set 3 B") }],
    ["two of one symbol each", { y: numbered("2 5 set 3 B"), yy: numbered("2 6 snapshot 3 C", "2.5 7 set 3 C") }],
  ])("has lost nothing once the others' rows have come, in %s", async (_, middle) => {
    const { first, deliver } = lakeOf({ x, z: z(3) });
    expect(firstDay(await first)).toEqual(BROKEN);
    expect(firstDay(await deliver(middle))).toEqual([[], sizes("A", 1, 2, 2, 4, 4, 4, 4)]);
  });

  test.each([
    ["ends short", numbered("2 5 set 3 B", "2.5 6 set 3 B")],
    ["has a gap", numbered("2 5 set 3 B", "2.5 7 set 3 B")],
  ])("is broken if that file %s", async (_, y) => {
    expect(firstDay(await outcomeOf({ x, y, z: z(3) }))).toEqual(BROKEN);
  });

  test.each([
    [3, [5, 6, 7], false],
    [24, [5, 6, 7], false],
    [3, [5, 7], true],
    [3, [5, 6], true],
  ])("up to hour %i, where no row of that file is loaded and it has %j", async (hour, numbers, isLost) => {
    const keys = { where: { symbol: "A" }, end: hour < 24 ? "2025-06-16" : "2025-06-17" };
    const { first, deliver } = lakeOf({ x, z: z(hour) }, keys);
    expect(firstDay(await first)[1]).toBe(BROKEN[1]);
    const outcome = await deliver({ y: numbered(...numbers.map((number) => `2 ${number} set 3 B`)) });
    const later = hour < 24 ? 4 : 2;
    expect(firstDay(outcome)).toEqual(isLost ? BROKEN : [[], sizes("A", 1, 2, 2, later, later, later, later)]);
  });

  test("has lost nothing where that file ends the session", async () => {
    const y = numbered("2 5 set 3 B", "2 6 set 3 B", "2.5 7 set 3 B");
    const outcome = await outcomeOf({ x, y, z: z(24) }, { end: "2025-06-17" });
    expect(firstDay(outcome)).toEqual([[], sizes("A", 1, 2, 2, 2, 2, 2, 2)]);
    expect(outcome.levels).toContain("A24:10×4");
  });

  test("is not mended by another day's messages of the same numbers", async () => {
    const y = numbered(...[5, 6, 7, 8, 9, 10].map((number) => `2 ${number} set 3 B`));
    const { levels } = await outcomeOf({ x, y, z: z(24) }, { end: "2025-06-17" });
    expect(levels).not.toContain("A24:");
  });

  test("nor by another symbol's own numbers", async () => {
    const b = numbered("0 1 snapshot 1 B", "1 2 set 2 B", "2 3 set 2 B", "3 4 set 2 B");
    expect(
      firstDay(await outcomeOf({ a: numbered("0 1 snapshot 1", "1 2 set 2"), b, c: numbered("3 4 set 4") })),
    ).toEqual(BROKEN);
  });

  test("and is told of a gap before its first row of one", async () => {
    const y = numbered("2 5 set 3 B", "2 6 snapshot 3 C", "2.5 8 set 3 B", "3 9 set 4 A");
    expect(firstDay(await outcomeOf({ x, y }))).toEqual(BROKEN);
  });
});

test("no book is carried over a part that has not come, in its session or the next", async () => {
  /** A row each minute, whose size counts the hours. */
  const part = (from, to) =>
    csv(
      "time,symbol,action,side,price,size",
      Array.from({ length: 60 * (to - from) }, (_, i) => 60 * from + i).map((minute) => [
        at(60 * minute),
        `A,${minute === 0 ? "snapshot" : "set"},bid,10`,
        1 + Math.floor(minute / 60),
      ]),
    );
  const files = { "2025-06-16_01": part(0, 2), "2025-06-16_03": part(4, 6.5), "2025-06-17": part(24, 30.5) };
  const { first, deliver } = lakeOf(files, { end: "2025-06-17" });
  expect(await first).toEqual({ rules: ["incomplete-session", "broken-book"], levels: sizes("A", 1, 2) });
  const { rules, levels } = await deliver({ "2025-06-16_02": part(2, 4) });
  expect([rules, levels.split(" ").length]).toEqual([[], 14]);
});

test("nor over hours that its own rows lack, while another's go on", async () => {
  /** A row each minute for both, whose size counts the hours. */
  const session = (start, isLost = () => false) =>
    csv(
      "time,symbol,action,side,price,size",
      Array.from({ length: 390 }, (_, minute) => minute).flatMap((minute) =>
        ["A", "B"]
          .filter((symbol) => !isLost(symbol, minute))
          .map((symbol) => [
            at(start * HOUR + 60 * minute),
            symbol,
            minute ? "set" : "snapshot",
            "bid,10",
            1 + Math.floor(minute / 60),
          ]),
      ),
    );
  const lost = session(0, (symbol, minute) => symbol === "A" && minute >= 120 && minute < 240);
  const outcome = await outcomeOf({ "2025-06-16": lost, "2025-06-17": session(24) }, { end: "2025-06-17" });
  expect(firstDay(outcome)).toEqual([["incomplete-session", "broken-book"], sizes("A", 1, 2)]);
  expect(firstDay(outcome, "B")[1]).toBe(sizes("B", 1, 2, 3, 4, 5, 6, 7));
});

describe("half of something is never shown", () => {
  const flagged = (...rows) =>
    csv(
      "time,symbol,is_snapshot,side,price,size",
      rows.map(([time, isSnapshot, price]) => [at(time), "A", isSnapshot, "bid", price, 1]),
    );
  const OLD = [
    [0, true, 5],
    [9, false, 4],
  ];
  const NEW = [10, 9, 8].map((price, i) => [HOUR - 1 + i, true, price]);
  const start = ({ levels }) => levels.split(" ").slice(0, 3).join(" ");

  test.each([
    ["one file", { x: flagged(...OLD, ...NEW) }],
    ["two", { x: flagged(...OLD, ...NEW.slice(0, 2)), y: flagged(NEW[2], [3 * HOUR, false, 7]) }],
  ])("a snapshot whose rows have different times, in %s", async (_, files) => {
    expect(start(await outcomeOf(files))).toBe("A0:5×1 A1:5×1,4×1 A2:10×1,9×1,8×1");
  });

  test("but a list of prices that starts again is another snapshot", async () => {
    const files = { x: flagged(...OLD, ...NEW.slice(0, 2), [HOUR + 1, true, 9.5]) };
    expect(start(await outcomeOf(files))).toBe("A0:5×1 A1:10×1,9×1 A2:9.5×1");
  });

  const mbo = (...rows) =>
    csv(
      `${FEED},symbol,action,side,price,size,order_id`,
      rows.map(([time, flags, row]) => [...fed(160, at(time), { flags }), "A", row]),
    );
  const OPENING = [
    [0, 0, "R,N,,0,0"],
    [0, 128, "A,B,10.5,1,1"],
  ];
  const moved = (from, to) => [
    [from, 0, "C,B,10.5,1,1"],
    [to, 128, "A,B,11.5,1,2"],
  ];

  test.each([2, 2 ** 20])("an event that Databento has not ended, with %i rows held", async (runRows) => {
    shrink({ held: { runRows } });
    const outcome = await outcomeOf({ x: mbo(...OPENING, ...moved(HOUR - 1, HOUR + 1)) });
    expect([outcome.rules, start(outcome)]).toEqual([[], "A0:10.5×1 A1:10.5×1 A2:11.5×1"]);
  });

  test("nor the book from before an event that stays open", async () => {
    const late = await outcomeOf({ x: mbo(...OPENING, ...moved(60, HOUR + 1)) });
    expect([late.rules, start(late)]).toEqual([["broken-book"], "A0:10.5×1 A2:11.5×1 A3:11.5×1"]);
    const never = await outcomeOf({ x: mbo(...OPENING, moved(60, 0)[0]) });
    expect(never).toEqual({ rules: ["broken-book"], levels: "A0:10.5×1" });
  });

  test("a reset with no flag is whole", async () => {
    const outcome = await outcomeOf({ x: mbo([0, 8, "R,N,,0,0"], [2 * HOUR, 128, "A,B,10.5,1,1"]) });
    expect([outcome.rules, start(outcome)]).toEqual([[], "A2:10.5×1 A3:10.5×1 A4:10.5×1"]);
  });

  test("a file that never flags an event's end has none unfinished", async () => {
    const rows = [...OPENING, ...moved(60, 61)].map(([time, , row]) => [time, 0, row]);
    expect(start(await outcomeOf({ x: mbo(...rows) }))).toBe("A0:10.5×1 A1:11.5×1 A2:11.5×1");
  });
});
