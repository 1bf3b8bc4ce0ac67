/** Files with no header that are known by the look of their first row, and vendors that are known by their headers. */

import type { Kind, Reading } from "./draft.ts";
import { LEAN_CONTRACT } from "./names.ts";

/** What a vendor's layout says that its rows cannot. */
export interface Habits {
  vendor?: string;
  /** It stamps a bar with its start. */
  starts?: boolean;
  /** It writes no bar where nothing traded. */
  omits?: boolean;
  /** What its prices are multiplied by, if they are whole numbers. */
  scale?: number;
  calendar?: string;
  /** A row of quotes leaves out the side that has not changed. */
  oneSided?: boolean;
  /** Which of Databento's it is. */
  schema?: string | undefined;
}

export interface KnownLayout extends Habits {
  kind: Kind;
  reading: Reading;
}

const BAR = ["open", "high", "low", "close", "volume"];
const MS_OF_DAY = { dateFormat: "ms-of-day" };
const BINANCE = { vendor: "Binance", calendar: "24/7" };

/** Layouts that a file with this path and first line may have, the likeliest first. */
export function* layoutsOf(name: string, line: string): Iterable<KnownLayout> {
  // Lean writes equities in ten-thousandths, and futures as they are.
  const lean = {
    vendor: "Lean",
    starts: true,
    omits: true,
    ...(!LEAN_CONTRACT.test(name) && !/\/(future|forex|cfd|crypto)\//.test(name) && { scale: 0.0001 }),
  };
  if (/^\d{13,16}(,[\d.]+){5},\d{13,16}(,[\d.]+){5}$/.test(line)) {
    const more = ["close_time", "quote_volume", "trades", "taker_volume", "taker_quote_volume", "unused"];
    yield { ...BINANCE, starts: true, kind: "bars", reading: { header: ["ts", ...BAR, ...more] } };
  }
  if (/^\d+(,[\d.]+){3},\d{13,16}(,(true|false)){2}$/i.test(line)) {
    const header = ["id", "price", "qty", "quote_qty", "time", "is_buyer_maker", "is_best_match"];
    yield { ...BINANCE, kind: "trades", reading: { header } };
  }
  if (/^\d+(,[\d.]+){4},\d{13,16}(,(true|false)){2}$/i.test(line)) {
    const header = ["id", "price", "qty", "first_id", "last_id", "time", "is_buyer_maker", "is_best_match"];
    yield { ...BINANCE, kind: "trades", reading: { header } };
  }
  if (/^\d{1,8},[\d.]+,\d+,[A-Za-z]*,\w*,[01]$/.test(line)) {
    const header = ["time", "price", "size", "exchange", "condition", "suspicious"];
    yield { ...lean, kind: "trades", reading: { header, ...MS_OF_DAY } };
  }
  if (/_message_\d/.test(name) && /^\d{1,5}\.\d+,[1-7](,-?\d+){4}$/.test(line)) {
    const header = ["time", "type", "order", "size", "price", "direction"];
    const [lobster, reading] = [
      { vendor: "LOBSTER", scale: 0.0001, calendar: "XNYS" },
      { header, dateFormat: "s-of-day" },
    ];
    yield { ...lobster, kind: "book", reading };
    yield { ...lobster, kind: "trades", reading: { ...reading, where: { type: ["4", "5"] } } };
  }
  if (/_quote[._]/i.test(name) && /^\d{1,8}(\.\d+)?((,[\d.]+){2}|(,[\d.]*){4}(,\w*,\w*,[01])?)$/.test(line)) {
    const cells = line.split(",").length;
    const sided = ["time", "bid", "bid_size", "ask", "ask_size", "exchange", "condition", "suspicious"];
    const header = cells === 3 ? ["time", "bid", "ask"] : sided.slice(0, cells);
    yield { ...lean, oneSided: cells > 3, kind: "quotes", reading: { header, ...MS_OF_DAY } };
  }
  if (/^\d{8} \d{9},[\d.]+,[\d.]+,0$/.test(line))
    yield { vendor: "HistData", kind: "quotes", reading: { header: ["datetime", "bid", "ask", "volume"] } };
  if (/^[A-Z]{3}\/[A-Z]{3},\d{8} [\d:.]+(,[\d.]+){2}$/.test(line))
    yield { vendor: "TrueFX", kind: "quotes", reading: { header: ["symbol", "time", "bid", "ask"] } };
  if (/^\d{8},[a-z][a-z\d.]*(,[A-Z]+)?$/.test(line)) {
    const header = ["valid_to", "symbol", "exchange"].slice(0, line.split(",").length);
    yield { vendor: "Lean", kind: "securities", reading: { header } };
  }
  // Milliseconds since midnight end in 000 when they are whole seconds, and no date does.
  if (/^(0|\d{1,5}000),/.test(line)) yield { ...lean, kind: "bars", reading: { header: ["ts", ...BAR], ...MS_OF_DAY } };
  else if (/^"?\d/.test(line)) {
    yield { ...(/^\d{8} \d\d:\d\d,/.test(line) && lean), kind: "bars", reading: { header: ["ts", ...BAR] } };
    yield { kind: "bars", reading: { header: ["date", "time", ...BAR] } };
  }
}

/** What a file with no header holds, where its name or first line shows something that is not loaded. */
export function unloadedLayout(name: string, line: string): string | undefined {
  const own = name.split("/").slice(-2).join("/");
  if (/open_?interest/i.test(own)) return "open interest";
  if (/_orderbook_\d/.test(own)) return "states of a book with no times";
  // Lean's have both sides.
  const isOfQuotes = /_quote[._]/i.test(own) && line.split(",").length > 8;
  if (isOfQuotes || /^\d{8} \d\d:\d\d(,[\d.]*){10}$/.test(line)) return "bars of quotes";
  return /^\d{8}(,[\d.]+){2,3}$/.test(line) && /factor/i.test(own) ? "cumulative adjustment factors" : undefined;
}

export function habitsOf(headers: string[]): Habits {
  const has = (header: string): boolean => headers.some((own) => own.replace(/^hd\./, "") === header);
  if (has("ts_event") && has("rtype")) return { vendor: "Databento", starts: true, omits: true, scale: 1e-9 };
  return has("<TICKVOL>") ? { vendor: "MetaTrader", starts: true } : {};
}
