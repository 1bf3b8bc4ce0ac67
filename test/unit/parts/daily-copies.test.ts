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

describe("a bar of some sessions back", () => {
  test.each([2, 5])("is refused at %i", async (back) => {
    expect(await vendor().send([withLast(A, A.at(-1 - back))])).toEqual(repeated([LAST], "A"));
  });

  test.each([2, 3, 5])("passes in a cycle of %i", async (length) => {
    expect(await vendor().send([DAYS.map((session, i) => ({ ...A[i % length], session }))])).toEqual([]);
  });
});
