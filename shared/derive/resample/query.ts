/** Bars from trades, or from finer bars. */

import { DAY } from "../../base/day.ts";
import { parseInterval } from "../../base/interval.ts";
import type { Kept } from "../../dataset/kept.ts";
import { identifier } from "../../table/duckdb.ts";
import type { Part } from "./parts.ts";
import { BAR_KEYS, ofKept, placed, total } from "./placing.ts";
import { inputHas, type ResampleSettings } from "./settings.ts";
import { withConventions } from "./tape.ts";

/** A bar whose trades all count for volume alone has null prices. `_auction` says whether an auction gave the close. */
export function resampleQuery(settings: ResampleSettings, view: string, parts: Part[]): string {
  const values = [
    ...valuesOf(settings),
    ...(settings.shape.kept ?? []).map((kept) => (isVwap(kept) ? weighted(kept) : ofKept(kept))),
  ];
  return `
    select ${BAR_KEYS}, ${values.join(", ")}
    from (${placed(settings, withConventions(settings, view, parts), parts)})
    where _wanted
    group by symbol, _session, _start`;
}

/** Only bars can keep one, since those from trades have their own. */
function isVwap({ name, type }: Kept): boolean {
  return name.toLowerCase() === "vwap" && type !== "text" && type !== "volume";
}

/** It is unknown if that of any bar with volume is. */
function weighted({ name }: Kept): string {
  const column = identifier(name);
  return `${total(`if(volume = 0, 0, ${column} * volume)`)} / nullif(${total("volume")}, 0) as ${column}`;
}

function valuesOf(settings: ResampleSettings): string[] {
  if (inputHas(settings, "size")) return [pricesOf(settings, ["price", "price", "price", "price"], "size"), OF_TRADES];
  const prices = pricesOf(settings, ["open", "high", "low", "close"], "volume");
  return [prices, `${total("volume")} as volume`, ...(inputHas(settings, "trade_count") ? [OF_COUNTED_BARS] : [])];
}

function pricesOf({ shape, closeAuction }: ResampleSettings, [open, high, low, close]: string[], size: string): string {
  // An auction before a break closes its own bar, but not the day. Of several, the largest is the listing exchange's.
  const closing = parseInterval(shape.interval!) === DAY ? "_is_auction and _closes" : "_is_auction";
  const auction = closeAuction
    ? `arg_max(${open}, (coalesce(${size}, 0), _place)) filter (${closing})`
    : "null::double";
  return `
    coalesce(arg_min(${open}, _place) filter (_is_priced), ${auction}) as open,
    greatest(max(${high}) filter (_is_priced), ${auction}) as high,
    least(min(${low}) filter (_is_priced), ${auction}) as low,
    coalesce(${auction}, arg_max(${close}, _place) filter (_is_priced)) as close,
    ${auction} is not null as _auction`;
}

const OF_TRADES = `
  sum(size order by _place) as volume,
  sum(price * size order by _place) / nullif(sum(size order by _place), 0) as vwap, count(*) as trade_count`;

const OF_COUNTED_BARS = `
  sum(vwap * volume order by _place) / nullif(sum(volume order by _place), 0) as vwap, sum(trade_count) as trade_count`;
