import { remember } from "../../base/collections.ts";
import { inRegularHours } from "../../calendar/grid.ts";
import type { Arrival, Joiner, Judged } from "../../dataset/kind.ts";
import type { Field } from "../../decode/types.ts";
import { SYMBOL_FIELD, TIME_FIELD } from "../../judge/fields.ts";
import { priceJoiner } from "../../judge/prices/joiner.ts";
import { apartFrom, smallestFactor } from "../../judge/prices/levels.ts";
import { FLAG, flagHours, flagPrice, rowRules } from "../../judge/prices/row-rules.ts";
import type { PriceDataset } from "../../judge/prices/settings.ts";
import type { RowJudge } from "../../judge/prices/slice-rules.ts";
import { type InOrder, judgePrices } from "../../judge/prices/slicing.ts";
import { inTwoMembers, repeatFlagger, timesOfTicks } from "../../judge/ticks/rows.ts";

const made = new Map<number, Record<string, Field>>();

function tradeFields(scale: number): Record<string, Field> {
  return {
    symbol: SYMBOL_FIELD,
    ts: {
      ...TIME_FIELD,
      nanos: true,
      aliases: ["sip_timestamp", "trade time", ...TIME_FIELD.aliases, "participant_timestamp"],
    },
    price: { type: "number", aliases: ["price", "precio", "trade price", "last", "último", "p"], scale },
    size: {
      type: "number",
      aliases: ["size", "quantity", "qty", "cantidad", "shares", "volume", "volumen", "vol", "s"],
    },
    condition: { type: "text", aliases: [], optional: true, nullable: true },
  };
}

export function readTrades(arrival: Arrival<PriceDataset>): Promise<Judged> {
  const scale = arrival.dataset.settings.priceScale;
  const fields = remember(made, scale, () => tradeFields(scale));
  return judgePrices(arrival, fields, { volume: "size" }, tradeJudge);
}

export function tradeJoiner(dataset: PriceDataset): Joiner {
  return priceJoiner(dataset, tradeJudge, { hasTies: true });
}

function tradeJudge(chunk: InOrder<PriceDataset>): RowJudge {
  const { dataset, numbers, flags, ts } = chunk;
  const [price, size, condition] = [numbers("price"), numbers("size"), chunk.texts("condition")];
  const times = timesOfTicks(chunk);
  const flagRepeats = repeatFlagger(chunk, times.ts_ns, [price, size]);
  const jump = apartFrom(smallestFactor(dataset.rules));
  return {
    values: { ...times, price, size, ...(condition && { condition }) },
    price,
    volume: size,
    priceVerb: "is at",
    flag(session, from, to) {
      let any = 0;
      flagRepeats?.(from, to);
      for (let i = from; i < to; i++) {
        flags[i]! |= flagPrice(price[i]!, i > from ? price[i - 1]! : Number.NaN, size[i]!, jump);
        const isPlaced = session && !(flags[i]! & FLAG.wrongSession) && !Number.isNaN(ts[i]);
        if (isPlaced && !inRegularHours(session, ts[i]!)) flags[i]! |= flagHours(dataset, session, ts[i]!);
        any |= flags[i]!;
      }
      // Nothing says how many trades a session has.
      return { any, whole: false };
    },
    rowRules: [...Object.values(rowRules("trade", (i) => `is at ${price[i]}`, size)), inTwoMembers("trade")],
  };
}
