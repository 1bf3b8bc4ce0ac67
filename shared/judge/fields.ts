/** The columns that files of many kinds have, with the headers by which they are known. */
import type { Field } from "../decode/types.ts";

export const headerList = (names: string): string[] => names.split(/,\s*/);

const SYMBOL = headerList(
  "symbol, ticker, símbolo, sym, ticker symbol, stock symbol, act symbol, trading symbol, T, S",
);

const DATE = headerList("date, fecha, trade date, trading date, session, sesión, day, día, DTYYYYMMDD, business date");

const TIME = headerList(`ts, timestamp, datetime, fecha hora, fecha y hora, marca de tiempo, ts_event, hd.ts_event,
  window_start, open time, start time, bar time, timestamp utc, datetime utc, time utc, utc time, gmt time, time,
  hora, local time, t, unix, unix timestamp, epoch`);

export const SYMBOL_FIELD: Field = { type: "text", aliases: SYMBOL, optional: true };
export const DATE_FIELD: Field = { type: "date", aliases: [...DATE, ...TIME] };
export const TIME_FIELD: Field = { type: "instant", aliases: [...TIME, ...DATE], dateAliases: DATE };
