import { remember } from "../../base/collections.ts";
import type { Field } from "../../decode/types.ts";
import { DAILY_STAMP_FIELD, headerList, SYMBOL_FIELD, TIME_FIELD } from "../../judge/fields.ts";

const PRICES = {
  open: headerList("open, apertura, open price, opening price, precio de apertura, precio apertura, 1. open, o"),
  high: headerList("high, máximo, high price, precio máximo, máx, alto, 2. high, h"),
  low: headerList("low, mínimo, low price, precio mínimo, mín, bajo, 3. low, l"),
  close:
    headerList(`close, cierre, close price, closing price, precio de cierre, precio cierre, close/last, 4. close, c,
    last, último, last price, price, precio`),
};
const ADJUSTED_IN_SPANISH = {
  open: "apertura ajustada",
  high: "máximo ajustado",
  low: "mínimo ajustado",
  close: "cierre ajustado",
};
const VOLUME = headerList(`volume, volumen, vol, 5. volume, 6. volume, v, total volume, share volume, shares traded,
  real volume, base volume, títulos`);
export const TICK_VOLUME: string[] = ["tick volume", "tickvol"];
export const ADJUSTED_VOLUME: string[] = ["adj volume", "adjusted volume"];

const made = new Map<string, Record<string, Field>>();

/** The columns of a file of bars. Equal options give the same object, so that work on a header is done once. */
export function barFields({ daily, priceScale }: { daily: boolean; priceScale: number }): Record<string, Field> {
  return remember(made, `${daily} ${priceScale}`, () => makeFields(daily, priceScale));
}

function makeFields(daily: boolean, scale: number): Record<string, Field> {
  const price = (name: keyof typeof PRICES): Field => {
    const adjustedAliases = [`adj ${name}`, `adjusted ${name}`, ADJUSTED_IN_SPANISH[name]];
    return { type: "number", aliases: [...PRICES[name], ...adjustedAliases], adjustedAliases, scale };
  };
  return {
    symbol: SYMBOL_FIELD,
    ts: daily ? DAILY_STAMP_FIELD : TIME_FIELD,
    open: price("open"),
    high: price("high"),
    low: price("low"),
    close: price("close"),
    volume: { type: "number", aliases: [...VOLUME, ...TICK_VOLUME, ...ADJUSTED_VOLUME], quantity: true },
  };
}
