import type { Judged } from "../../dataset/judged.ts";
import type { Arrival } from "../../dataset/kind.ts";
import { decodeArrival } from "../../judge/decode.ts";
import { judgeSeries } from "../../judge/prices/slicing.ts";
import { makeRows } from "../../table/rows.ts";
import type { Bars } from "./columns.ts";
import { barFields } from "./fields.ts";

export async function readBars(arrival: Arrival): Promise<Judged> {
  const { daily, settings, columns } = arrival.dataset;
  const decoded = await decodeArrival(arrival, barFields({ daily, priceScale: settings.priceScale ?? 1 }));
  return judgeSeries(arrival, decoded, (inOrder) => {
    const bars = makeRows(columns, inOrder.numbers) as Bars;
    return { bars, values: bars };
  });
}
