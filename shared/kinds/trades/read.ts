import { remember } from "../../base/collections.ts";
import { fingerprintText } from "../../base/hash.ts";
import type { Judged } from "../../dataset/judged.ts";
import type { Arrival } from "../../dataset/kind.ts";
import type { Field } from "../../decode/types.ts";
import { decodeArrival } from "../../judge/decode.ts";
import { judgeSeries } from "../../judge/prices/slicing.ts";
import { barFields } from "../bars/fields.ts";

const made = new Map<number, Record<string, Field>>();

function tradeFields(scale: number): Record<string, Field> {
  const { symbol, ts } = barFields({ daily: false, priceScale: 1 });
  return {
    symbol: symbol!,
    ts: { ...ts!, aliases: ["sip_timestamp", "trade time", ...ts!.aliases, "participant_timestamp"] },
    price: { type: "number", aliases: ["price", "precio", "trade price", "last", "último", "p"], scale },
    size: {
      type: "number",
      aliases: ["size", "quantity", "qty", "cantidad", "shares", "volume", "volumen", "vol", "s"],
    },
    condition: { type: "text", aliases: [], optional: true, nullable: true },
  };
}

export async function readTrades(arrival: Arrival): Promise<Judged> {
  const scale = arrival.dataset.settings.priceScale ?? 1;
  const decoded = await decodeArrival(
    arrival,
    remember(made, scale, () => tradeFields(scale)),
  );
  const { condition } = decoded.texts;
  return judgeSeries(arrival, decoded, ({ numbers, rows, placed }) => {
    const [ts, price, size] = [numbers("ts"), numbers("price"), numbers("size")];
    // `seq` keeps the order that the finer digits of the times, and then the file, gave.
    const seq = new Float64Array(rows.length);
    for (let i = 1; i < rows.length; i++) {
      const [row, before] = [rows[i]!, rows[i - 1]!];
      if (placed.symbol[row] === placed.symbol[before] && placed.session[row] === placed.session[before])
        seq[i] = seq[i - 1]! + 1;
    }
    const codes = condition?.values.map(fingerprintText);
    return {
      // To the rules a trade is a bar with one price.
      bars: { ts, open: price, high: price, low: price, close: price, volume: size },
      values: {
        ts: ts.map(Math.floor),
        seq,
        price,
        size,
        ...(condition && { condition: Float64Array.from(rows, (row) => codes![condition.codes[row]!] ?? Number.NaN) }),
      },
      texts: condition?.values,
    };
  });
}
