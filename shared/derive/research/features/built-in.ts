/** The features that barlake computes itself from the bars, as terms. */

import { identifier, literal } from "../../../table/duckdb.ts";
import { LIFT_UNIT } from "../build/lifts.ts";
import { NEEDED } from "../settings.ts";
import { isShort } from "./order.ts";
import type { Terms } from "./terms.ts";

/** One security's unbroken run of rows, so that so many rows away is so many steps away. */
const SPELL = "partition by _spell order by ts_event";

export function finite(value: string): string {
  return `if(isfinite(${value}), ${value}, null)`;
}

/** The return between two prices as they traded, given the lift at each: see lifts.ts. */
export function gain(from: string, to: string, liftFrom: string, liftTo: string): string {
  return finite(`${to} / ${from} * exp((${liftTo} - ${liftFrom})::double / ${LIFT_UNIT}) - 1`);
}

/** Every window that counts rows uses it. */
export function addSpell(terms: Terms): void {
  const sql = "_series * 4294967296 + _step - row_number() over (partition by _series order by _step)";
  terms.named({ name: "_spell", sql, uses: ["_series", "_step"], pass: "window" });
}

/** From the close `bars` ago to that `skip` ago. */
export function returnOver(terms: Terms, bars: number, skip = 0): string {
  const ago = (column: string, rows: number): string => (rows > 0 ? `lag(${column}, ${rows}) over (${SPELL})` : column);
  const sql = gain(ago("_close", bars), ago("_close", skip), ago("_lift", bars), ago("_lift", skip));
  return terms.add({ sql, uses: ["_close", "_lift", "_spell"], pass: "window" }, { back: bars });
}

/** An aggregate of the last `bars` rows, of which `least` must have all of `values`. */
export function moving(terms: Terms, aggregate: string, values: string[], bars: number, least = bars): string {
  const over = `over (${SPELL} rows ${isShort(bars) ? bars - 1 : `if(${NEEDED}, ${bars - 1}, 0)`} preceding)`;
  const counted = `count(${values.join(" + ")}) ${over}`;
  const sql = `if(${counted} >= ${least}, ${finite(`${aggregate}(${values.join(", ")}) ${over}`)}, null)`;
  return terms.add(
    { sql, uses: [...values, "_spell"], pass: isShort(bars) ? "window" : "in-order" },
    { back: bars - 1 },
  );
}

const PEERS = "partition by _world, _native, _step";

/** The one-bar return of one symbol, or else the mean of the members'. */
export function marketReturn(terms: Terms, symbol: string | undefined): string {
  const own = returnOver(terms, 1);
  const sql =
    symbol === undefined
      ? memberMean(own, PEERS)
      : `max(if(${literal(symbol)} in (symbol, security_id), ${own}, null)) over (${PEERS})`;
  return terms.add({ sql, uses: [own], pass: "window", across: true });
}

/** Integers add up to the same in any order. */
export function memberMean(value: string, peers: string): string {
  const own = `if(in_universe, ${value}, null)`;
  return `sum(try_cast(${own} * ${LIFT_UNIT} * 4096 as hugeint)) over (${peers}) / ${LIFT_UNIT} / 4096 / nullif(count(${own}) over (${peers}), 0)`;
}

/** The mean rank of ties, as a share of the members that have a value. */
export function memberRank(value: string, peers: string, group?: string): string {
  const ranked = `in_universe and ${value} is not null ${group ? `and ${group} is not null` : ""}`;
  const among = `${peers}, ${ranked}${group ? `, ${group}` : ""} order by ${value}`;
  const count = `count(*) over (${among} rows between unbounded preceding and unbounded following)`;
  return `if(${ranked}, (rank() over (${among}) / ${count} + cume_dist() over (${among})) / 2, null)`;
}

export function rankOf(terms: Terms, value: string, group: string | undefined): string {
  const sql = memberRank(identifier(value), PEERS, group && identifier(group));
  return terms.add({ sql, uses: group ? [value, group] : [value], pass: "window", across: true });
}
