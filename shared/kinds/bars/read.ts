import { barFields } from "../../decode/bar-fields.ts";
import { makeRows } from "../../partition/rows.ts";
import { decodeArrival } from "../../slices/decode.ts";
import type { Judged } from "../../slices/judged.ts";
import { judgeSeries } from "../../slices/series.ts";
import type { Arrival } from "../kind.ts";
import type { Bars } from "./columns.ts";

export async function readBars(arrival: Arrival): Promise<Judged> {
  const { daily, settings, columns } = arrival.dataset;
  const decoded = await decodeArrival(arrival, barFields({ daily, priceScale: settings.priceScale ?? 1 }));
  return judgeSeries(arrival, decoded, (inOrder) => {
    const bars = makeRows(columns, inOrder.numbers) as Bars;
    return { bars, values: bars };
  });
}
