/** Daily bars that belong to another symbol or day, or have lost their volumes, and their sound look-alikes. */

import { describe, expect, test } from "vitest";
import { csv, daily, edited, intraday, LAYOUT, sessions } from "../../support/bars.ts";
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

  test.each([
    ["BRK.B", "BRK-B"],
    ["AAPL", "AAPL.US"],
    ["NASDAQ:AAPL", "AAPL"],
    ["EUR/USD", "EURUSD=X"],
    ["ESU5", "ESU25"],
  ])("the file of %s alone is refused when it comes under a new name as %s", async (symbol, respelt) => {
    const { send } = vendor();
    await send([as(symbol, A)], "old");
    expect(await send([as(respelt, A)], "new")).toEqual(repeated(DAYS, respelt));
  });

  test("so is one of intraday rows, but not that of a renamed security", async () => {
    const { send } = vendor({ interval: "5m", label: "start", start: LAST }, LAYOUT.intradayMany);
    const bars = intraday("FB", LAST);
    await send([bars], "old");
    expect(await send([as("META", bars)], "renamed")).toEqual([]);
    expect(await send([as("FB.US", bars)], "new")).toEqual(repeated([LAST], "FB.US"));
  });

  test("flat bars pass, as do symbols that never differ", async () => {
    const flat = { open: 100, high: 100, low: 100, close: 100, volume: 9000 };
    expect(await vendor().send([withLast(A, flat), withLast(B, flat)])).toEqual([]);
    expect(await vendor().send([A, as("B", A)])).toEqual([]);
  });
});

describe.each([300, 2000, 50_000])("among over 100 symbols, a bar with a volume of %i", (volume) => {
  const [first, second, ...rest] = Array.from({ length: 101 }, (_, i) => daily(`S${i}`, DAYS, { volume: 2000 }));
  const FINE = { open: 100.13, high: 101.47, low: 99.58, close: 100.92, volume };
  const COARSE = { open: 100.01, high: 100.02, low: 100, close: 100.02, volume };
  const twice = (bar, back) => withLast(edited(first, -1 - back, bar), bar);

  test.each([1, 3])("is refused if it repeats that of %i sessions back", async (back) => {
    expect(await vendor().send([twice(FINE, back), second, ...rest])).toEqual(repeated([LAST], "S0"));
  });

  test("is refused though that is the symbol's volume on every day", async () => {
    const bars = twice(FINE, 1).map((bar) => ({ ...bar, volume }));
    expect(await vendor().send([bars, second, ...rest])).toEqual(repeated([LAST], "S0"));
  });

  test("is refused if another symbol has it", async () => {
    const errors = await vendor().send([withLast(first, FINE), withLast(second, FINE), ...rest]);
    expect(errors).toEqual(repeated([LAST], "S0", "S1"));
  });

  test("passes if it spans only a few ticks", async () => {
    expect(await vendor().send([twice(COARSE, 3), withLast(second, COARSE), ...rest])).toEqual([]);
  });
});

describe("a bar of some sessions back", () => {
  test.each([2, 6, 18])("is refused at %i", async (back) => {
    const bars = daily("A", sessions("2025-05-01", LAST));
    const { send } = vendor({ interval: "1d", start: "2025-05-01" });
    await send([bars.slice(0, -1)]);
    expect(await send([withLast(bars, bars.at(-1 - back))])).toEqual(repeated([LAST], "A"));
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

  test("is an error for one busy symbol among others, on each day that it lasts", async () => {
    const { send } = vendor();
    expect(await send([none(A), B, C])).toEqual([`thin-session ${LAST} null`]);
    expect(await vendor().send([none(edited(A, -2, { volume: 0 })), B])).toHaveLength(2);
    expect(await vendor({ interval: "1d", tolerate: 0.4 }).send([none(A), B, C])).toEqual([]);
  });

  test.each([
    ["in a history's first session", edited(A, 0, { volume: 0 }), DAYS[0]],
    ["for a small stock that trades every day", none(daily("A", DAYS, { volume: 300 })), LAST],
  ])("is an error %s", async (_, bars, day) => {
    expect(await vendor().send([bars, B])).toEqual([`thin-session ${day} null`]);
  });

  test("is an error in a symbol's intraday bars", async () => {
    const bars = DAYS.flatMap((day) => intraday("A", day, { volume: day === LAST ? 0 : 1000 }));
    const { send } = vendor({ interval: "5m", label: "start" }, LAYOUT.intradayMany);
    expect(await send([bars])).toEqual([`thin-session ${LAST} null`]);
  });

  test("passes for flat bars, for an index, and for a contract that is quoted more than traded", async () => {
    const halted = (bars) => none(withLast(bars, { open: 100, high: 100, low: 100, close: 100 }));
    const index = A.map((bar) => ({ ...bar, volume: 0 }));
    for (const bars of [halted(A), index, none(daily("A", DAYS, { volume: 10 }))])
      expect(await vendor().send([bars, B])).toEqual([]);
  });
});
