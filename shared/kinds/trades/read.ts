import { remember } from "../../base/collections.ts";
import { fingerprintText } from "../../base/hash.ts";
import { inRegularHours } from "../../calendar/grid.ts";
import type { Arrival, Judged } from "../../dataset/kind.ts";
import type { Field } from "../../decode/types.ts";
import { decodeArrival } from "../../judge/decode.ts";
import { SYMBOL_FIELD, TIME_FIELD } from "../../judge/fields.ts";
import { apartFrom, smallestFactor } from "../../judge/prices/levels.ts";
import { FLAG, flagHours, flagPrice, rowRules } from "../../judge/prices/row-rules.ts";
import type { PriceDataset } from "../../judge/prices/settings.ts";
import type { RowJudge } from "../../judge/prices/slice-rules.ts";
import { type InOrder, judgePrices } from "../../judge/prices/slicing.ts";

const made = new Map<number, Record<string, Field>>();

function tradeFields(scale: number): Record<string, Field> {
  return {
    symbol: SYMBOL_FIELD,
    ts: { ...TIME_FIELD, aliases: ["sip_timestamp", "trade time", ...TIME_FIELD.aliases, "participant_timestamp"] },
    price: { type: "number", aliases: ["price", "precio", "trade price", "last", "último", "p"], scale },
    size: {
      type: "number",
      aliases: ["size", "quantity", "qty", "cantidad", "shares", "volume", "volumen", "vol", "s"],
    },
    condition: { type: "text", aliases: [], optional: true, nullable: true },
  };
}

export async function readTrades(arrival: Arrival<PriceDataset>): Promise<Judged> {
  const scale = arrival.dataset.settings.priceScale;
  const fields = remember(made, scale, () => tradeFields(scale));
  return judgePrices(arrival, await decodeArrival(arrival, fields), {}, tradeJudge);
}

function tradeJudge({ dataset, decoded, numbers, rows, placed, flags, ts }: InOrder<PriceDataset>): RowJudge {
  const [price, size] = [numbers("price"), numbers("size")];
  // `seq` keeps the order that the finer digits of the times, and then the file, gave.
  const seq = new Float64Array(rows.length);
  for (let i = 1; i < rows.length; i++) {
    const [row, before] = [rows[i]!, rows[i - 1]!];
    if (placed.symbol[row] === placed.symbol[before] && placed.session[row] === placed.session[before])
      seq[i] = seq[i - 1]! + 1;
  }
  const { condition } = decoded.texts;
  const codes = condition?.values.map(fingerprintText);
  const jump = apartFrom(smallestFactor(dataset.rules));
  return {
    values: {
      ts: ts.map(Math.floor),
      seq,
      price,
      size,
      ...(condition && { condition: Float64Array.from(rows, (row) => codes![condition.codes[row]!] ?? Number.NaN) }),
    },
    texts: condition?.values,
    price,
    volume: size,
    priceVerb: "is at",
    flag(session, from, to) {
      let any = 0;
      for (let i = from; i < to; i++) {
        flags[i]! |= flagPrice(price[i]!, i > from ? price[i - 1]! : Number.NaN, size[i]!, jump);
        const isPlaced = session && !(flags[i]! & FLAG.wrongSession) && !Number.isNaN(ts[i]);
        if (isPlaced && !inRegularHours(session, ts[i]!)) flags[i]! |= flagHours(dataset, session, ts[i]!);
        any |= flags[i]!;
      }
      // Nothing says how many trades a session has.
      return { any, whole: false };
    },
    rowRules: Object.values(rowRules("trade", (i) => `is at ${price[i]}`, size)),
  };
}
