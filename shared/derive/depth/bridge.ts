/** Tells a file in which a symbol has no row from one that has not come, where numbers count whole files' messages. */

import type { DuckDBConnection } from "@duckdb/node-api";
import { remember } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import { Coverage } from "../../kinds/book/coverage.ts";
import type { Bridge } from "../../kinds/book/links.ts";
import { readEvents } from "./events.ts";
import type { Feed } from "./grid.ts";
import type { EventsOn } from "./slices.ts";

/** Undefined for a session with no events. Each is read once, and only if it is asked for. */
export type CoverageOn = (day: Day) => Promise<{ feed: Feed; coverage: Coverage } | undefined>;

export function coverageReader(connection: DuckDBConnection, view: string, eventsOn: EventsOn): CoverageOn {
  const known = new Map<Day, ReturnType<CoverageOn>>();
  async function read(day: Day): ReturnType<CoverageOn> {
    const held = await eventsOn(day);
    if (!held) return undefined;
    const numbered = [...held.slices.values()].filter(({ isNumbered }) => isNumbered);
    const runs = numbered.map(({ symbol, events }) => ({ symbol, day, from: 0, to: events, isNumbered: true }));
    const coverage = new Coverage();
    for await (const { run, events, start, end } of readEvents(connection, view, runs))
      coverage.add(run.symbol, events, start, end);
    return { feed: held.feed, coverage };
  }
  return (day) => remember(known, day, () => read(day));
}

/** For skips within some sessions, which are in order. */
export async function bridgeOver(days: Day[], coverageOn: CoverageOn): Promise<Bridge> {
  const sessions: NonNullable<Awaited<ReturnType<CoverageOn>>>[] = [];
  for (const day of days) {
    const own = await coverageOn(day);
    if (own) sessions.push(own);
  }
  return (skip) =>
    Coverage.bridge(
      sessions.flatMap(({ feed, coverage }) => (feed.last >= skip.since && feed.first <= skip.until ? coverage : [])),
      skip,
    );
}
