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
/** A plain date may be that of the evening on which a bar opens. A `trade date` is the session's, whatever the time. */
export const DAILY_STAMP_FIELD: Field = {
  ...DATE_FIELD,
  clocks: true,
  clockAliases: {
    after: headerList("date, fecha, day, día, DTYYYYMMDD"),
    own: headerList("time, hora, open time, start time, bar time, time utc, utc time, gmt time, local time"),
  },
};
export const TIME_FIELD: Field = { type: "instant", aliases: [...TIME, ...DATE], dateAliases: DATE };
