/** A book must not stand frozen while its feed is down. */

import { describe, expect, test } from "vitest";
import { cliOf } from "../../support/cli.ts";
import { shrink } from "../../support/limits.ts";
import { at, csv } from "../ticks/support.ts";
import { firstDay, HOUR, lakeOf, numbered, outcomeOf, sizes } from "./depth-support.ts";

const LOST = ["sequence-gap", "broken-book"];
const TWO_DAYS = { end: "2025-06-17" };

describe("numbers at a snapshot", () => {
  const X = ["0 1 snapshot 1", "1 2 set 2"];

  test.each([
    [9, LOST, sizes("A", 1, 2, 0, 0, 6, 6, 6)],
    [3, [], sizes("A", 1, 2, 2, 2, 6, 6, 6)],
    [2, [], sizes("A", 1, 2, 2, 2, 6, 6, 6)],
    [1, [], sizes("A", 1, 2, 2, 2, 6, 6, 6)],
  ])("that go from 2 to %i give %j", async (number, rules, levels) => {
    expect(await outcomeOf({ x: numbered(...X, `4 ${number} snapshot 6`) })).toEqual({ rules, levels });
  });

  test("that count the whole file show every symbol's loss, even of one that has no more rows", async () => {
    const before = ["0 1 snapshot 1 A", "0 2 snapshot 1 B", "0 3 snapshot 1 C", "1 4 set 2 A", "1 5 set 2 B"];
    const after = ["4 9 snapshot 6 A", "5 10 snapshot 6 B", "5 11 set 6 A"];
    const levels = [sizes("A", 1, 2, 0, 0, 6, 6, 6), sizes("B", 1, 2, 0, 0, 0, 6, 6), sizes("C", 1)].join(" ");
    expect(await outcomeOf({ x: numbered(...before, ...after) })).toEqual({ rules: LOST, levels });
    expect(await outcomeOf({ x: numbered(...before), z: numbered(...after) })).toEqual({ rules: LOST, levels });
    const later = numbered("24 9 snapshot 6 A", "24 10 snapshot 6 B");
    const outcome = await outcomeOf({ x: numbered(...before), z: later }, TWO_DAYS);
    expect(firstDay(outcome, "C")).toEqual([["broken-book"], sizes("C", 1)]);
  });

  test("show a loss within it", async () => {
    const outcome = await outcomeOf({ x: numbered(...X, "4 3 snapshot 6", "4 7 snapshot 6") });
    expect(outcome).toEqual({ rules: LOST, levels: sizes("A", 1, 2) });
  });

  test("may skip those of a file of updates", async () => {
    const snapshots = numbered(...[0, 1, 2, 3, 4, 5].map((hour) => `${hour} ${2 * hour + 1} snapshot ${hour + 1}`));
    const updates = [0, 1, 2, 3, 4].flatMap((hour) =>
      [2, 3].map((step) => `${hour + step / 4} ${2 * hour + step} set ${hour + 2}`),
    );
    const keys = { rules: { "interleaved-files": "off" } };
    expect(await outcomeOf({ snapshots, updates: numbered(...updates) }, keys)).toEqual({
      rules: [],
      levels: sizes("A", 1, 2, 3, 4, 5, 6, 6),
    });
  });

  test.each([
    [110, -1, [], sizes("A", 1, 2, 2, 2, 6, 7, 7)],
    [110, "", [], sizes("A", 1, 2, 2, 2, 6, 7, 7)],
    [190, -1, LOST, sizes("A", 1, 2, 0, 0, 6, 7, 7)],
  ])("are Binance's, whose next update follows %i, where the last was 110", async (pu, none, rules, levels) => {
    const rows = [
      [at(0), 100, "snap", 1, none],
      [at(HOUR), 110, "set", 2, 100],
      [at(4 * HOUR), 200, "snap", 6, none],
      [at(4 * HOUR + 1), 210, "set", 7, pu],
    ].map((row) => [...row, "A,b,10"]);
    const x = csv("timestamp,last_update_id,update_type,qty,pu,symbol,side,price", rows);
    expect(await outcomeOf({ x })).toEqual({ rules, levels });
  });

  test("that start again within a file must do so from the first", async () => {
    const x = numbered("0 70 snapshot 1", "24 9 set 3");
    expect(await outcomeOf({ x }, TWO_DAYS)).toEqual({
      rules: ["broken-book"],
      levels: sizes("A", 1, 1, 1, 1, 1, 1, 1),
    });
  });
});

/** A snapshot of size 1 at the open, and so many updates to size 2 over the first hour. */
const busy = (updates) => [
  "0 1 snapshot 1",
  ...Array.from({ length: updates }, (_, i) => `${(i + 1) / updates} ${i + 2} set 2`),
];
const UNNUMBERED = { columns: { sequence: null } };
const [CUT, WHOLE] = [sizes("A", 1, 2), sizes("A", 1, 2, 2, 2, 2, 2, 2)];

describe("a snapshot after a long silence", () => {
  test.each([
    ["differs", "4 1 snapshot 6", UNNUMBERED, ["broken-book"], sizes("A", 1, 2, 0, 0, 6, 6, 6)],
    ["differs, and starts the numbers again", "4 1 snapshot 6", {}, ["broken-book"], sizes("A", 1, 2, 0, 0, 6, 6, 6)],
    ["differs, but is the next message", "4 22 snapshot 6", {}, [], sizes("A", 1, 2, 2, 2, 6, 6, 6)],
    ["agrees", "4 1 snapshot 2", UNNUMBERED, [], WHOLE],
    ["is a bare reset", "4 1 clear 1", UNNUMBERED, [], sizes("A", 1, 2, 2, 2)],
  ])("that %s", async (_, row, keys, rules, levels) => {
    expect(await outcomeOf({ x: numbered(...busy(20), row) }, keys)).toEqual({ rules, levels });
  });

  test.each([2, 2 ** 20])("may be a clear and the rows of its instant, with %i rows held", async (runRows) => {
    shrink({ held: { runRows } });
    const levelsWith = async (size) =>
      (await outcomeOf({ x: numbered(...busy(20), "4 1 clear 1", "4 1 set 9", `4 1 set ${size}`) }, UNNUMBERED)).levels;
    expect([await levelsWith(2), await levelsWith(6)]).toEqual([WHOLE, sizes("A", 1, 2, 0, 0, 6, 6, 6)]);
  });

  test("is one of the book, though trades go on", async () => {
    const x = numbered(...busy(20), "2.5 1 trade 1", "3.99 1 trade 1", "4 1 snapshot 6");
    expect((await outcomeOf({ x }, UNNUMBERED)).levels).toBe(sizes("A", 1, 2, 0, 0, 6, 6, 6));
  });

  test("shows nothing after a usual pause, or where the feed is one of snapshots", async () => {
    const soon = await outcomeOf({ x: numbered(...busy(20).slice(0, -1), "1.05 1 snapshot 6") }, UNNUMBERED);
    expect(soon).toEqual({ rules: [], levels: sizes("A", 1, 2, 6, 6, 6, 6, 6) });
    const snapshots = [...busy(20), "4 1 set 6"].map((row) => row.replace("set", "snapshot"));
    expect((await outcomeOf({ x: numbered(...snapshots) }, UNNUMBERED)).rules).toEqual([]);
  });
});

describe("a long silence until the close", () => {
  test.each([
    [20, "differs", "24 1 snapshot 6", ["broken-book"], CUT],
    [20, "agrees", "24 1 snapshot 2", [], WHOLE],
    [20, "goes on with the numbers", "24 22 snapshot 6", [], WHOLE],
    [60, "differs", "24 1 snapshot 6", ["broken-book"], CUT],
    [60, "agrees", "24 1 snapshot 2", [], WHOLE],
    [60, "goes on with the numbers", "24 62 set 6", [], WHOLE],
    [60, "tells nothing", "24 1 set 6", ["stopped-feed", "broken-book"], CUT],
  ])("after %i updates, where the next session %s", async (updates, _, row, rules, levels) => {
    const { lake, first, deliver } = lakeOf({ x: numbered(...busy(updates)) }, TWO_DAYS);
    expect(firstDay(await first)[1]).toBe(updates < 50 ? WHOLE : CUT);
    expect(firstDay(await deliver({ y: numbered(row) }))).toEqual([rules, levels]);
    expect((await cliOf(lake)("rebuild", "depth")).status).toBe(0);
  });

  test("is not made by a book that changes overnight", async () => {
    const day = (open, size) =>
      numbered(...Array.from({ length: 26 }, (_, i) => `${open + i / 4} 1 ${i === 0 ? "snapshot 1" : `set ${size}`}`));
    const files = { x: day(0, 2), y: day(24, 6) };
    expect(firstDay(await outcomeOf(files, { ...TWO_DAYS, ...UNNUMBERED }))).toEqual([[], WHOLE]);
  });

  test("need not be long where trading goes on through midnight", async () => {
    const row = (time, isSnapshot, size) => [new Date(time).toISOString(), "A", isSnapshot, "bid", 10, size];
    const midnight = Date.parse("2025-06-17");
    const rows = Array.from({ length: 60 }, (_, i) => row(midnight - (89 - i) * 1000, i === 0, 1));
    const x = csv("timestamp,symbol,is_snapshot,side,price,amount", [...rows, row(midnight, true, 2)]);
    const { lake, first } = lakeOf({ x }, { ...TWO_DAYS, calendar: "24/7" }, { interval: "10s" });
    expect((await first).rules).toContain("broken-book");
    const times = (await lake.rows("depth")).filter(({ session }) => session === "2025-06-16");
    expect(times.at(-1).ts).toBe("2025-06-16T23:59:30Z");
  });
});

test.each([
  [1, ["assumed-empty"], sizes("A", 5, 5, 5, 5, 5, 5, 5)],
  [2, ["no-snapshot"], sizes("A", 0, 0, 0, 0, 10, 10, 10)],
])("a book that is taken to start empty is held against its first snapshot, of %i orders", async (n, rules, levels) => {
  const row = (hour, action, id) => [at(hour * HOUR), "A", action, "bid,10,5", id];
  const rows = [row(0, "add", 1), ...[1, 2].slice(0, n).map((id) => row(4, "snapshot", id))];
  expect(await outcomeOf({ x: csv("time,symbol,action,side,price,size,order_id", rows) })).toEqual({ rules, levels });
});

test("files of one symbol each may count their messages together", async () => {
  const [x, z] = [numbered("0 1 snapshot 1", "1 2 set 2"), numbered("3 5 set 4", "3 6 set 4")];
  const { first, deliver } = lakeOf({ x, z });
  expect(firstDay(await first)).toEqual([LOST, CUT]);
  const y = numbered("2 3 snapshot 3 B", "2.5 4 set 3 B");
  expect(firstDay(await deliver({ y }))).toEqual([[], sizes("A", 1, 2, 2, 4, 4, 4, 4)]);
});
