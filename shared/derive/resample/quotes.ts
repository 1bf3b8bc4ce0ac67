/** Bars of the mid, the bid and the ask. */

import type { Kept } from "../../dataset/kept.ts";
import { identifier } from "../../table/duckdb.ts";
import type { Part } from "./parts.ts";
import { BAR_KEYS, ofKept, placed } from "./placing.ts";
import type { ResampleSettings } from "./settings.ts";

function barOf(prefix: string, from: string): Kept[] {
  return [
    { name: `${prefix}open`, from, type: "price", takes: "first" },
    { name: `${prefix}high`, from, type: "price", takes: "max" },
    { name: `${prefix}low`, from, type: "price", takes: "min" },
    { name: `${prefix}close`, from, type: "price" },
  ];
}

/** They count as kept prices, so that whatever reads the bars carries and adjusts them. */
export const SIDE_PRICES: Kept[] = [...barOf("bid_", "bid"), ...barOf("ask_", "ask")];

const PRICES = [...barOf("", "_mid"), ...SIDE_PRICES];
const QUOTE = ["_mid", "bid", "ask"];

/**
 * Quotes are first gathered into cells: a bar's share of one part, wanted or not. The quote that stands when a cell
 * starts is the last of the cell before, so no window runs over the quotes themselves.
 */
export function quoteBarsQuery(settings: ResampleSettings, view: string, parts: Part[]): string {
  const kept = settings.shape.kept!.slice(SIDE_PRICES.length);
  const columns = [...PRICES, ...kept];
  const quotes = `
    select *, epoch_ms(ts) as _t, ${PRICES.map(({ name, from }) => `${from} as ${name}`).join(", ")}
    from (select *, ${settings.mid} as _mid from ${view})`;
  const cells = `
    select symbol, session, _session, _start, _wanted, min(_place) as _first, ${columns.map(ofKept).join(", ")},
      ${QUOTE.map((side) => `arg_max_null(${side}, _place) as _last_${side}`).join(", ")}
    from (${placed(settings, quotes, parts)})
    group by symbol, session, _session, _since, _start, _wanted`;
  const prices = PRICES.map((price) => (settings.quoteOpen === "standing" ? withStanding(price) : price.name));
  return `
    select ${BAR_KEYS}, null::double as volume, ${columns.map(ofKept).join(", ")}
    from (
      select symbol, _session, _start, _wanted, _first as _place,
        ${[...prices, ...kept.map(({ name }) => identifier(name))].join(", ")}
      from (${cells})
      window before as (partition by symbol, session order by _first)
    )
    where _wanted
    group by symbol, _session, _start
    having count(close) > 0`;
}

function withStanding({ name, from, takes }: Kept): string {
  const standing = `lag(_last_${from}) over before`;
  if (takes === "max" || takes === "min")
    return `${takes === "max" ? "greatest" : "least"}(${standing}, ${name}) as ${name}`;
  return `coalesce(${takes === "first" ? [standing, name] : [name, standing]}) as ${name}`;
}
