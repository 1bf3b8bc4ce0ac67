/** Holds each symbol's first row of a session against its last of the sessions before. Import it lazily. */

import type { DuckDBConnection } from "@duckdb/node-api";
import type { Day } from "../../base/day.ts";
import { ACTION, ACTIONS } from "../../kinds/book/events.ts";
import { Chain, type Linked } from "../../kinds/book/links.ts";
import { dateLiteral } from "../../table/duckdb.ts";
import { selectRows } from "../actions/table.ts";
import type { Computation, Computed } from "../kind.ts";
import { bridgeOver, coverageReader } from "./bridge.ts";
import { EVENT_TIME } from "./events.ts";
import { LOSSES, type LossesSettings } from "./settings.ts";
import { sessionReader, sessionsBefore } from "./slices.ts";

/** A row that the chain goes by. */
type Link = Record<keyof Linked, number>;

export async function findLosses({
  settings,
  partitions,
  connection,
  view,
}: Computation<LossesSettings>): Promise<Computed> {
  const book = view(settings.from);
  const eventsOn = sessionReader(connection, book);
  const coverageOn = coverageReader(connection, book, eventsOn);
  const rows: [symbol: string, session: Day, earlier: Day, time: number][] = [];
  for (const { span } of partitions) {
    const firsts = await linksOn(connection, book, span.from, "seq = 0 and (message is not null or action = 'gap')");
    const days = [span.from];
    for (const { day } of sessionsBefore(settings, span.from)) {
      if (firsts.size === 0) break;
      days.unshift(day);
      const lasts = await linksOn(connection, book, day, "message is not null or action = 'clear'");
      const isShared = [...firsts.values(), ...lasts.values()].some(({ shared }) => shared);
      const bridge = isShared ? await bridgeOver(days, coverageOn) : () => false;
      for (const symbol of (await eventsOn(day))?.slices.keys() ?? []) {
        const first = firsts.get(symbol);
        if (first && isLostBetween(lasts.get(symbol), first, new Chain(bridge)))
          rows.push([symbol, span.from, day, first.time]);
        firsts.delete(symbol);
      }
    }
  }
  return { query: await selectRows(connection, LOSSES, rows) };
}

/** Numbers that start again too high show a loss at the start of the later session, and none before it. */
function isLostBetween(last: Link | undefined, first: Link, chain: Chain): boolean {
  if (first.action === ACTION.gap) return true;
  if (!last || !(first.message > last.message)) return false;
  const both = (name: keyof Linked): Float64Array => Float64Array.of(last[name], first[name]);
  const [time, action, message, previous] = [both("time"), both("action"), both("message"), both("previous")];
  const rows = { time, action, message, previous, shared: both("shared") };
  return chain.breaks(rows, 0) || chain.breaks(rows, 1);
}

/** Each symbol's last row of those that fit a condition. */
async function linksOn(connection: DuckDBConnection, view: string, day: Day, fits: string): Promise<Map<string, Link>> {
  const found = await connection.runAndReadAll(`
    select symbol, unnest(arg_max({
      time: (${EVENT_TIME})::double, action: list_position(['${ACTIONS.join("', '")}'], action) - 1,
      message: coalesce(message, 'nan'), previous: coalesce(previous, 'nan'), shared: coalesce(shared, false)::integer
    }, seq))
    from ${view} where session = ${dateLiteral(day)} and (${fits}) group by symbol`);
  const links = found.getRowObjectsJS() as unknown as (Link & { symbol: string })[];
  return new Map(links.map((link) => [link.symbol, link]));
}
