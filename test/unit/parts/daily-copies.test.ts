/** Daily bars that belong to another symbol or day, or have lost their volumes, and their sound look-alikes. */

import { describe, expect, test } from "vitest";
import { csv, daily, intraday, LAYOUT, sessions } from "../../support/bars.ts";
import { lakeWith } from "./support.ts";

const DAYS = sessions("2025-06-23", "2025-07-02");
const LAST = DAYS.at(-1);
const [A, B, C] = ["A", "B", "C"].map((symbol) => daily(symbol, DAYS));
const as = (symbol, bars) => bars.map((bar) => ({ ...bar, symbol }));
const withLast = (bars, values) => bars.with(-1, { ...bars.at(-1), ...values, symbol: bars[0].symbol, session: LAST });

/** `send` delivers a file, and gives the errors of the run. */
function vendor(keys = { interval: "1d" }, layout = LAYOUT.dailyMany) {
  const source = { type: "files", path: "*.csv" };
  const lake = lakeWith({ kind: "bars", calendar: "XNYS", start: DAYS[0], end: LAST, source, ...keys }, {});
  async function send(bars, name = "all") {
    lake.write(`${name}.csv`, csv(bars.flat(), layout));
    return (await lake.load()).problems
      .filter(({ severity }) => severity === "error")
      .map(({ rule, session, symbol }) => `${rule} ${session} ${symbol}`)
      .sort();
  }
  return { lake, send };
}
const repeated = (days, ...symbols) => days.flatMap((day) => symbols.map((symbol) => `repeated-file ${day} ${symbol}`));

describe("a bar under two symbols", () => {
  test.each(["all", "all_v2"])("a resend as %s that respells is refused, and stays out", async (name) => {
    const { lake, send } = vendor();
    await send([A, B]);
    const before = await lake.loaded();
    expect(await send([as("A.US", A), as("B.US", B)], name)).toEqual(repeated(DAYS, "A.US", "B.US"));
    expect(await send([A, B], name)).toEqual([]);
    expect(await lake.loaded()).toEqual(before);
  });

  test("symbols that usually differ are both refused, until the file is mended", async () => {
    const { lake, send } = vendor();
    await send([A.slice(0, -1), B.slice(0, -1)]);
    expect(await send([A, withLast(B, A.at(-1))])).toEqual(repeated([LAST], "A", "B"));
    expect(await send([A, B])).toEqual([]);
    expect(await lake.loaded()).toHaveLength(2 * DAYS.length);
  });

  test("a copy that comes later costs no loaded row, and can be accepted", async () => {
    const { lake, send } = vendor();
    await send([A], "A");
    expect(await send([withLast(B, A.at(-1))], "B")).toEqual(repeated([LAST], "B"));
    await lake.accept(LAST, { symbol: "B" });
    expect(await send([C], "C")).toEqual([]);
    expect(await lake.loaded()).toHaveLength(3 * DAYS.length);
  });

  test.each([
    ["daily", A, B, undefined, undefined],
    [
      "intraday",
      ...["A", "B"].map((symbol) => DAYS.flatMap((day) => intraday(symbol, day))),
      { interval: "5m", label: "start" },
      LAYOUT.intradayMany,
    ],
  ])("a vendor's continuous series passes beside its %s contracts", async (_, old, next, keys, layout) => {
    const series = [...old.filter(({ session }) => session < LAST), ...next.filter(({ session }) => session === LAST)];
    expect(await vendor(keys, layout).send([old, next, as("FRONT", series)])).toEqual([]);
  });

  test("flat bars pass, as do symbols that never differ, and a few lots in a wide market", async () => {
    const flat = { open: 100, high: 100, low: 100, close: 100, volume: 9000 };
    expect(await vendor().send([withLast(A, flat), withLast(B, flat)])).toEqual([]);
    expect(await vendor().send([A, as("B", A)])).toEqual([]);
    const market = Array.from({ length: 101 }, (_, i) => daily(`S${i}`, DAYS, { volume: 2000 }));
    expect(await vendor().send(market.with(0, withLast(market[0], market[1].at(-1))))).toEqual([]);
  });
});

describe("a bar of some sessions back", () => {
  test.each([2, 5])("is refused at %i", async (back) => {
    expect(await vendor().send([withLast(A, A.at(-1 - back))])).toEqual(repeated([LAST], "A"));
  });

  test.each([2, 3, 5])("passes in a cycle of %i", async (length) => {
    expect(await vendor().send([DAYS.map((session, i) => ({ ...A[i % length], session }))])).toEqual([]);
  });
});

describe("a resend that swaps symbols", () => {
  test("is refused until it is accepted", async () => {
    const { lake, send } = vendor();
    await send([A, B, C]);
    const before = await lake.loaded();
    expect(await send([withLast(A, B.at(-1)), withLast(B, A.at(-1)), C])).toEqual(repeated([LAST], "A", "B"));
    expect(await lake.loaded()).toEqual(before);
    await lake.accept(LAST);
    expect((await lake.load()).problems).toEqual([]);
    expect((await lake.loaded()).findLast(({ symbol }) => symbol === "A").close).toBe(B.at(-1).close);
  });

  test("is refused where three go round", async () => {
    const { send } = vendor();
    await send([A, B, C]);
    expect(await send([as("A", B), as("B", C), as("C", A)])).toEqual(repeated(DAYS, "A", "B", "C"));
  });

  test("is refused of intraday rows too", async () => {
    const { send } = vendor({ interval: "5m", label: "start", start: LAST }, LAYOUT.intradayMany);
    const [a, b] = [intraday("A", LAST), intraday("B", LAST)];
    await send([a, b]);
    expect(await send([as("A", b), as("B", a)])).toEqual(repeated([LAST], "A", "B"));
    expect(await send([a, b])).toEqual([]);
  });

  test("is not one that corrects two symbols alike", async () => {
    const { send } = vendor();
    for (const bars of [A, B, A]) expect(await send([as("A", bars), as("B", bars)])).toEqual([]);
  });
});

describe("a session with no volume", () => {
  const none = (bars) => withLast(bars, { volume: 0 });

  test("is an error until it is mended", async () => {
    const { send } = vendor();
    expect(await send([none(A), none(B), none(C)])).toEqual([`thin-session ${LAST} null`]);
    expect(await send([A, B, C])).toEqual([]);
  });

  test("passes if one symbol has some, no price has moved, none ever had any, or there are only two", async () => {
    const still = (bars) => none(withLast(bars, bars.at(-2)));
    const never = (bars) => bars.map((bar) => ({ ...bar, volume: 0 }));
    for (const bars of [
      [...[A, B, C].map(none), daily("D", DAYS)],
      [A, B, C].map(still),
      [A, B, C].map(never),
      [A, B].map(none),
    ])
      expect(await vendor().send(bars)).toEqual([]);
  });
});
