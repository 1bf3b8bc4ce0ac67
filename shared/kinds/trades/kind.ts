import * as z from "zod";
import type { Check } from "../../dataset/check.ts";
import { columnsKey } from "../../dataset/keys.ts";
import type { Checked, SourcedKind } from "../../dataset/kind.ts";
import { oneOrMany, text } from "../../dataset/values.ts";
import { valuesCheck } from "../../judge/checks.ts";
import { failRows, hoursOf, timeChecks } from "../../judge/prices/checks.ts";
import { PRICE_KIND } from "../../judge/prices/kind.ts";
import { PRICE_KEYS, type PriceDataset, TIED_KEYS, TIED_RULES } from "../../judge/prices/settings.ts";
import { TICK_COLUMNS, tickContract } from "../../judge/ticks/contract.ts";
import { columnsOf } from "../../table/table.ts";

export const trades: SourcedKind<PriceDataset> = {
  ...PRICE_KIND,
  keys: z.strictObject({
    kind: z.literal("trades"),
    ...PRICE_KEYS,
    ...TIED_KEYS,
    columns: columnsKey({ ts: oneOrMany(text), price: text, size: text, condition: text }),
  }),
  rules: TIED_RULES,
  earlierJudgings: ["0.1.0"],
  details: ["ts_ns"],
  table: ({ columns, judgingVersion }) => ({
    columns: columnsOf({
      ...TICK_COLUMNS,
      price: "double",
      size: "double",
      session: "date",
      ...(columns?.condition && { condition: "text" }),
      // The first way of judging kept no nanoseconds.
    }).filter(({ name }) => judgingVersion || name !== "ts_ns"),
    unit: "day",
  }),
  // Not `seq`, which one inserted trade moves for all that follow. Trades of one time are matched in their order.
  key: ["symbol", "ts"],
  rowName: "trade",

  read: async (arrival) => (await import("./read.ts")).readTrades(arrival),

  joiner: async (dataset) => (await import("./read.ts")).tradeJoiner(dataset),
  contract(dataset, rows) {
    const { price, size } = rows as Record<"price" | "size", Float64Array>;
    const mustBePositive = dataset.rules["non-positive-price"].severity === "error";
    return tickContract(dataset, rows, dataset.calendar.dayAt, (from, to, strict) => {
      for (let i = from; i < to; i++) {
        if (!Number.isFinite(price[i]) || !(size[i]! >= 0)) return "has a missing price or size";
        if (strict && mustBePositive && price[i]! <= 0) return "has a price of zero or less";
      }
      return undefined;
    });
  },

  checks: (checked, now) => [tradeValues(checked), ...timeChecks(hoursOf(checked.dataset), now)],
};

function tradeValues({ dataset, overruled }: Checked<PriceDataset>): Check {
  const mustBePositive = dataset.rules["non-positive-price"].severity === "error";
  return valuesCheck({
    slice(slice, fail) {
      const { price, size } = slice.rows;
      const least = mustBePositive && !overruled(slice.session, slice.symbol) ? 0 : -Infinity;
      failRows(slice, fail, (i) =>
        price![i]! > least && size![i]! >= 0 ? undefined : `has price ${price![i]}, size ${size![i]}`,
      );
    },
  });
}
