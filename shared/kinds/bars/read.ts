import { DAY } from "../../base/day.ts";
import { startOfBarEnding } from "../../calendar/grid.ts";
import type { Arrival, Judged } from "../../dataset/kind.ts";
import type { Stamps } from "../../judge/prices/place.ts";
import { judgePrices } from "../../judge/prices/slicing.ts";
import { barFields } from "./fields.ts";
import { barJudge } from "./rules.ts";
import { type BarDataset, intervalOf } from "./settings.ts";

export function readBars(arrival: Arrival<BarDataset>): Promise<Judged> {
  const { priceScale, label } = arrival.dataset.settings;
  const interval = intervalOf(arrival.dataset);
  const dated = interval === DAY;
  const fields = barFields({ daily: dated, priceScale });
  const startOf: Stamps["startOf"] = (session, end) =>
    session ? startOfBarEnding(session, interval, end) : end - interval;
  return judgePrices(arrival, fields, { dated, startOf: label === "end" ? startOf : undefined }, barJudge);
}
