/** The two closes that price a roll. */

import type { DuckDBConnection } from "@duckdb/node-api";
import { dayNumber, literal, readObjects } from "../../table/duckdb.ts";
import { belyingOf, WITNESSES } from "./outlier.ts";
import type { Traded } from "./traded.ts";

/** The old contract and the new one, in the session before a roll. */
export type Eve = [old: Traded, next: Traded];

export interface Price {
  closes: [old: number, next: number];
  /** The usual gap, if that between `closes` is far from it. */
  belying?: number;
}

/** In milliseconds. Closes of different times put the market's move between them into the gap. */
const NEAR = 5 * 60_000;
/** In days. An older gap says nothing of today's. */
const LOOK_BACK = 21;

type Found = Record<"i" | "old" | "next", number> & { belying: number | null };

/**
 * For each eve, the closes of the last bar that both have, or else their last closes if those are near in time. They are
 * held against the shared bars before them, and against the sessions before.
 */
export async function pricesOf(
  connection: DuckDBConnection,
  sessions: string,
  root: string,
  eves: Eve[],
): Promise<(Price | undefined)[]> {
  if (eves.length === 0) return [];
  const keys = eves.map(([old, next], i) => `(${i}, ${old.day}, ${old.month}, ${next.month})`);
  const found = await readObjects<Found>(
    connection,
    `
    with own as (select *, ${dayNumber("session")} as day from ${sessions} where root = ${literal(root)}),
    closes as (
      select i, eve, a.day, coalesce(pair.close, a.close) as old, coalesce(pair.later_close, b.close) as next,
        pair.belying
      from (values ${keys.join(", ")}) as eves(i, eve, held, wanted)
      join own a on a.later is null and a.contract_month = held and a.day between eve - ${LOOK_BACK} and eve
      join own b on b.later is null and b.contract_month = wanted and b.day = a.day
      left join own pair on pair.later = wanted and pair.contract_month = held and pair.day = a.day
      where pair.later is not null or abs(epoch_ms(a.last_bar) - epoch_ms(b.last_bar)) <= ${NEAR}
    ),
    earlier as (select i, arg_max(next - old, day, ${WITNESSES.latest}) as gaps from closes where day < eve group by i)
    select i, old, next, coalesce(belying, ${belyingOf("old", "next", "gaps")}) as belying
    from closes left join earlier using (i) where day = eve`,
  );
  const prices = eves.map((): Price | undefined => undefined);
  for (const { i, old, next, belying } of found)
    prices[i] = { closes: [old, next], ...(belying !== null && { belying }) };
  return prices;
}
