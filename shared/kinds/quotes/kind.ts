import type { Check } from "../../dataset/check.ts";
import type { Checked, SourcedKind } from "../../dataset/kind.ts";
import { valuesCheck } from "../../judge/checks.ts";
import { failRows, timeChecks } from "../../judge/prices/checks.ts";
import { PRICE_KIND } from "../../judge/prices/kind.ts";
import { TICK_COLUMNS, tickContract, withPreOpen } from "../../judge/ticks/contract.ts";
import { columnsOf } from "../../table/table.ts";
import { QUOTE_KEYS, QUOTE_RULES, type QuoteDataset, type Sides } from "./settings.ts";

export const quotes: SourcedKind<QuoteDataset> = {
  ...PRICE_KIND,
  keys: QUOTE_KEYS,
  rules: QUOTE_RULES,
  details: ["ts_ns"],
  table: () => ({
    columns: columnsOf({
      ...TICK_COLUMNS,
      bid: "double",
      ask: "double",
      bid_size: "double",
      ask_size: "double",
      session: "date",
    }).map((column) => (column.name.endsWith("_size") ? { ...column, repeats: true } : column)),
    unit: "day",
  }),
  key: ["symbol", "ts"],
  rowName: "quote",

  read: async (arrival) => (await import("./read.ts")).readQuotes(arrival),
  joiner: async (dataset) => (await import("./read.ts")).quoteJoiner(dataset),
  contract: (dataset, rows) =>
    tickContract(dataset, rows, withPreOpen(dataset.calendar), (from, to, strict) => {
      const [{ bid, ask, bid_size, ask_size }, least] = [rows as Sides, leastPrice(dataset, strict)];
      const isSound = areSides(bid, bid_size, from, to, least) && areSides(ask, ask_size, from, to, least);
      return isSound ? undefined : "has an impossible price or size";
    }),

  checks(checked, now) {
    const { calendar, settings } = checked.dataset;
    const outside = settings.extendedHours === "keep" ? "anywhere" : "never";
    return [quoteValues(checked), ...timeChecks({ calendar, outside, dayAt: withPreOpen(calendar) }, now)];
  },
};

function leastPrice({ rules }: QuoteDataset, strict: boolean): number {
  return strict && rules["non-positive-price"].severity === "error" ? 0 : -Infinity;
}

function isSide(price: number, size: number, least: number): boolean {
  return Number.isNaN(price) ? Number.isNaN(size) : price > least && price < Infinity && !(size < 0);
}

function areSides(price: Float64Array, size: Float64Array, from: number, to: number, least: number): boolean {
  for (let i = from; i < to; i++) if (!isSide(price[i]!, size[i]!, least)) return false;
  return true;
}

function isPossible({ bid, ask, bid_size, ask_size }: Sides, i: number, least: number): boolean {
  return isSide(bid[i]!, bid_size[i]!, least) && isSide(ask[i]!, ask_size[i]!, least);
}

function quoteValues({ dataset, overruled }: Checked<QuoteDataset>): Check {
  return valuesCheck({
    slice(slice, fail) {
      const sides = slice.rows as unknown as Sides;
      const { bid, ask, bid_size, ask_size } = sides;
      const least = leastPrice(dataset, !overruled(slice.session, slice.symbol));
      failRows(slice, fail, (i) =>
        isPossible(sides, i, least)
          ? undefined
          : `bids ${bid[i]} for ${bid_size[i]}, asks ${ask[i]} for ${ask_size[i]}`,
      );
    },
  });
}
