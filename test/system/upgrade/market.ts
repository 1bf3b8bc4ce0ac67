/** A vendor of trades and of daily histories. The old lakes hold its first files, so its output must not change. */

import { csv, daily, hoursOf, LAYOUT, weekdays } from "../../support/bars.ts";

export const DAYS = ["2025-06-23", "2025-06-24", "2025-06-25", "2025-06-26"];

/** Long enough for a resend to be kept as a delta. */
export const HISTORY = weekdays("2024-01-02", "2025-07-03");

const files = (path) => ({ type: "files", path });

export const MARKET = {
  lake: "lake",
  inbox: "vendor",
  datasets: {
    ticks: {
      kind: "trades",
      calendar: "XNYS",
      start: DAYS[0],
      end: DAYS.at(-1),
      columns: { condition: "cond" },
      source: files("ticks/{session}.csv"),
    },
    eod: {
      kind: "bars",
      interval: "1d",
      calendar: "weekdays",
      start: HISTORY[0],
      end: HISTORY.at(-5),
      source: files("eod/{symbol}.csv"),
    },
    hourly: { kind: "resample", from: "ticks", interval: "1h" },
    large: { kind: "sql", query: "select * from ticks where size > 500" },
  },
};

/** In nanoseconds. Trades come in pairs within one millisecond. */
export const timeOf = (session, i) =>
  BigInt(hoursOf(session).open + (i >> 1) * 1500 + 60_000 * Math.min(i >> 1, 100)) * 1_000_000n +
  BigInt(i % 2 ? 700_001 : 123);

/** `prices` replaces some, by symbol and then position. */
export function ticks(session, prices = {}, { symbols = ["AAA", "BBB"], trades = 100 } = {}) {
  const line = (symbol, i) =>
    [
      symbol,
      timeOf(session, i),
      prices[symbol]?.[i] ?? (100 + (i % 8) / 8).toFixed(6),
      100 * (1 + (i % 9)),
      i % 5 ? "" : "I",
      "XNYS",
    ].join();
  const lines = symbols.flatMap((symbol) => Array.from({ length: trades }, (_, i) => line(symbol, i)));
  return `symbol,ts,price,size,cond,venue\n${lines.join("\n")}\n`;
}

/** `prices` gives some dates another level. */
export function history(symbol, dates, prices = {}) {
  const bars = dates.flatMap((date) => daily(symbol, [date], { price: prices[date] ?? 100 }));
  return csv(bars, LAYOUT.daily);
}
