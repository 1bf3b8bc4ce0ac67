/** What a table holds, told from its headers. */

import { normalize } from "../../decode/columns.ts";
import { headerList, SYMBOL_FIELD, TIME_FIELD } from "../../judge/fields.ts";
import { barFields } from "../../kinds/bars/fields.ts";
import { HEADERS, mayHoldValues, vintageIn } from "../../kinds/series/headers.ts";
import type { Kind } from "./draft.ts";
import { FIELDS_OF } from "./feeds.ts";

const BAR = barFields({ daily: false, priceScale: 1 });

/** The headers by which each column is known to its kind, best first. */
export const SIGNS = {
  symbol: SYMBOL_FIELD.aliases,
  ts: ["sip_timestamp", "trade time", ...TIME_FIELD.aliases, "participant_timestamp"],
  open: BAR.open!.aliases,
  high: BAR.high!.aliases,
  low: BAR.low!.aliases,
  price: headerList("price, precio, trade price, last, último, p"),
  size: headerList("size, quantity, qty, cantidad, shares, volume, volumen, vol, s"),
  ex_date: headerList("ex date, ex dividend date, execution date, effective date"),
  type: headerList("type, action, action type, event, tipo"),
  value: headerList("value, amount, valor, importe"),
  numerator: headerList("numerator, split to"),
  split: headerList("split, stock splits, splits, split ratio, split coefficient, split factor"),
  dividend: headerList("dividend, dividends, dividend amount, ex-dividend, cash amount, div cash, dividendo"),
  valid_from: headerList("valid from, start date, from, start, date added, added, ipo date, desde"),
  valid_to: headerList("valid to, end date, to, end, date removed, removed, delisted date, hasta"),
  security_id: headerList("security id, permno, composite figi, figi, sid, isin, id"),
  filed_at: headerList("filed at, accepted date, acceptance datetime, filed, filing date, date filed, publish date"),
  period_end: headerList("period end, period end date, fiscal date ending, end date, end, date"),
  field: headerList("field, concept, metric, tag, item"),
} satisfies Record<string, readonly string[]>;

export type Column = keyof typeof SIGNS;

/** Headers of trades that the kind reads only if `columns` names them. */
export const TRADE_EXTRAS: Record<string, string[]> = {
  ts: ["transact time"],
  size: ["amount"],
  condition: ["condition", "conditions", "sale condition"],
};

export function headerAmong(headers: string[], aliases: readonly string[]): string | undefined {
  const keys = headers.map((header) => normalize(header.replace(/\s*[([].*[)\]]$/, "")));
  return headers[aliases.map((alias) => keys.indexOf(normalize(alias))).find((at) => at >= 0) ?? -1];
}

/** Tables of no kind that have times, prices and sizes, and so would pass for trades. */
const UNLOADED: [what: string, header: RegExp][] = [
  ["definitions of instruments", /^(instrumentclass|minpriceincrement|ticksize)$/],
  ["an exchange's statistics", /^stattype$/],
  ["orders with no action or side", /^(orderid|issnapshot|updatetype)$/],
  ["bars of quotes", /^(bid|ask)(open|close)$/],
  ["one side of quotes", /^(best)?(bid|ask)(px00|price)?$/],
];

/** `named` are the lake's columns that the user has given headers. Undefined if nothing shows what it holds. */
export function tellKind(headers: string[], named: string[]): { kind: Kind } | { unloaded: string } | undefined {
  const has = (column: Column): boolean => named.includes(column) || headerAmong(headers, SIGNS[column]) !== undefined;
  const hasExtra = (column: Column): boolean =>
    has(column) || headerAmong(headers, TRADE_EXTRAS[column]!) !== undefined;
  if (has("filed_at")) return { kind: "fundamentals" };
  if ((["open", "high", "low"] as const).filter(has).length >= 2) return { kind: "bars" };
  const hasField = (kind: keyof typeof FIELDS_OF, name: string): boolean =>
    named.includes(name) || headerAmong(headers, FIELDS_OF[kind][name]!.aliases) !== undefined;
  if (hasField("quotes", "bid") && hasField("quotes", "ask")) return { kind: "quotes" };
  const ofBook = (name: string): boolean => hasField("book", name);
  const isOfLevels = ofBook("snapshot") || headerAmong(headers, ["update_type"]);
  if (ofBook("side") && (isOfLevels || (ofBook("order_id") && ofBook("action")))) return { kind: "book" };
  const unloaded = UNLOADED.find(([, sign]) => headers.some((header) => sign.test(normalize(header))))?.[0];
  if (unloaded) return { unloaded };
  if (has("numerator") || has("split") || has("dividend")) return { kind: "actions" };
  if (has("price") && hasExtra("size") && hasExtra("ts")) return { kind: "trades" };
  if (named.includes("available_at") || headerAmong(headers, HEADERS.available_at)) return { kind: "series" };
  if (has("value") && (has("type") || has("ex_date"))) return { kind: "actions" };
  if (has("valid_from")) return { kind: has("security_id") ? "securities" : "universe" };
  return isSeries(headers) ? { kind: "series" } : undefined;
}

/** Without a time of release: FRED's own date, vintages, named values, or a date and one column that is called as FRED's are. */
function isSeries(headers: string[]): boolean {
  const others = headers.filter(mayHoldValues);
  if (!headerAmong(headers, HEADERS.period) || others.length === 0) return false;
  if (headerAmong(headers, ["observation date"]) || others.every(vintageIn)) return true;
  if (headerAmong(others, HEADERS.field) && headerAmong(others, HEADERS.value)) return true;
  const ofPrices = [...SIGNS.price, ...SIGNS.size, ...SIGNS.symbol, ...BAR.close!.aliases];
  return others.length === 1 && /^([A-Z][A-Z\d_]+|[Vv]alue)$/.test(others[0]!) && !headerAmong(others, ofPrices);
}
