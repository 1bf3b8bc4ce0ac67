import { DAY } from "../../base/day.ts";
import { startOfBarEnding } from "../../calendar/grid.ts";
import type { Arrival, Joiner, Judged } from "../../dataset/kind.ts";
import { normalize } from "../../decode/columns.ts";
import { quote } from "../../decode/messages.ts";
import type { Field, Layout } from "../../decode/types.ts";
import { UnreadableFile } from "../../decode/types.ts";
import { priceJoiner } from "../../judge/prices/joiner.ts";
import type { Traits } from "../../judge/prices/place.ts";
import { judgePrices } from "../../judge/prices/slicing.ts";
import { ADJUSTED_VOLUME, barFields, TICK_VOLUME } from "./fields.ts";
import { barJudge } from "./rules.ts";
import { type BarDataset, intervalOf } from "./settings.ts";

export function readBars(arrival: Arrival<BarDataset>): Promise<Judged> {
  const { priceScale, label } = arrival.dataset.settings;
  const interval = intervalOf(arrival.dataset);
  const dated = interval === DAY;
  const fields = barFields({ daily: dated, priceScale });
  const startOf: Traits["startOf"] = (session, end) =>
    session ? startOfBarEnding(session, interval, end) : end - interval;
  const checkColumns: Traits["checkColumns"] = (layout, hasVolume) => {
    refuseAdjusted(arrival, fields, layout);
    if (!hasVolume) refuseZeroVolumes(arrival.dataset, layout);
  };
  return judgePrices(
    arrival,
    fields,
    { dated, startOf: label === "end" ? startOf : undefined, volume: "volume", checkColumns },
    barJudge,
  );
}

export function barJoiner(dataset: BarDataset): Joiner {
  return priceJoiner(dataset, barJudge, { hasTies: false });
}

function refuseAdjusted(
  { dataset: { settings }, delivery }: Arrival<BarDataset>,
  { close }: Record<string, Field>,
  { columns }: Layout,
): void {
  if (settings.prices !== "raw") return;
  // FMP calls its columns adjusted even where it serves prices as traded.
  if (settings.source.type === "fmp" || /non-split-adjusted/i.test(delivery.name)) return;
  const isAmong = (aliases: readonly string[], header = ""): boolean =>
    aliases.some((alias) => normalize(header).startsWith(normalize(alias)));
  // Whoever vouches for adjusted prices has looked at the file.
  const [name, what] = isAmong(close!.adjustedAliases!, columns.close![0])
    ? ["close", "prices"]
    : ["volume", "volumes"];
  const header = columns[name]?.[0];
  if (settings.columns?.[name] || (name === "volume" && !isAmong(ADJUSTED_VOLUME, header))) return;
  throw new UnreadableFile(
    "columns",
    `the file has only adjusted ${what}, such as column ${quote(header!)}, and the dataset has prices: raw`,
    `Set prices: adjusted or split-adjusted. If they are as traded, say so with columns: { ${name}: ${quote(header!)} }.`,
  );
}

/** Brokers that see no traded volume give a count of ticks beside a column of zeros. */
function refuseZeroVolumes({ settings }: BarDataset, { columns, headers }: Layout): void {
  const zeros = columns.volume?.[0];
  const ticks = headers.find(
    (header) => header !== zeros && TICK_VOLUME.some((alias) => normalize(alias) === normalize(header)),
  );
  if (zeros === undefined || ticks === undefined || settings.columns?.volume) return;
  throw new UnreadableFile(
    "columns",
    `column ${quote(zeros)} is 0 in every row, and column ${quote(ticks)} could be the volume`,
    `Name the one to load, as in columns: { volume: ${quote(ticks)} }.`,
  );
}
