import type { Field } from "../../decode/types.ts";

const list = (names: string): string[] => names.split(/,\s*/);

const SYMBOL = list("symbol, ticker, símbolo, sym, ticker symbol, stock symbol, act symbol, trading symbol, T, S");
const DATE = list("date, fecha, trade date, trading date, session, sesión, day, día, DTYYYYMMDD, business date");
const TIME = list(`ts, timestamp, datetime, fecha hora, fecha y hora, marca de tiempo, ts_event, hd.ts_event,
  window_start, open time, start time, bar time, timestamp utc, datetime utc, time utc, utc time, gmt time, time,
  hora, local time, t, unix, unix timestamp, epoch`);

const PRICES = {
  open: list("open, apertura, open price, opening price, precio de apertura, precio apertura, 1. open, o"),
  high: list("high, máximo, high price, precio máximo, máx, alto, 2. high, h"),
  low: list("low, mínimo, low price, precio mínimo, mín, bajo, 3. low, l"),
  close: list(`close, cierre, close price, closing price, precio de cierre, precio cierre, close/last, 4. close, c,
    last, último, last price, price, precio`),
};
const ADJUSTED_IN_SPANISH = {
  open: "apertura ajustada",
  high: "máximo ajustado",
  low: "mínimo ajustado",
  close: "cierre ajustado",
};
const VOLUME = list(`volume, volumen, vol, 5. volume, 6. volume, v, total volume, share volume, shares traded,
  real volume, base volume, títulos, tick volume`);

const made = new Map<string, Record<string, Field>>();

/** The columns of a file of bars. Equal options give the same object, so that work on a header is done once. */
export function barFields(options: { daily: boolean; priceScale: number }): Record<string, Field> {
  const key = `${options.daily} ${options.priceScale}`;
  if (!made.has(key)) made.set(key, makeFields(options.daily, options.priceScale));
  return made.get(key)!;
}

function makeFields(daily: boolean, scale: number): Record<string, Field> {
  const price = (name: keyof typeof PRICES): Field => {
    const adjustedAliases = [`adj ${name}`, `adjusted ${name}`, ADJUSTED_IN_SPANISH[name]];
    return { type: "number", aliases: [...PRICES[name], ...adjustedAliases], adjustedAliases, scale };
  };
  return {
    symbol: { type: "text", aliases: SYMBOL, optional: true },
    ts: daily
      ? { type: "date", aliases: [...DATE, ...TIME] }
      : { type: "instant", aliases: [...TIME, ...DATE], dateAliases: DATE },
    open: price("open"),
    high: price("high"),
    low: price("low"),
    close: price("close"),
    volume: { type: "number", aliases: [...VOLUME, "adj volume", "adjusted volume"], quantity: true },
  };
}
