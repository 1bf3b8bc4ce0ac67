/** A session of a book loads while some of its hours have yet to come. No book may be carried over those. */

import type { DuckDBConnection } from "@duckdb/node-api";
import { groupBy } from "../../base/collections.ts";
import { type Day, MINUTE } from "../../base/day.ts";
import type { Span } from "../../base/span.ts";
import type { Session } from "../../calendar/types.ts";
import { revisionLog } from "../../dataset/logs.ts";
import type { Ports } from "../../dataset/ports.ts";
import type { Messages } from "../../dataset/provenance.ts";
import { FAR_LONGER } from "../../judge/prices/lulls.ts";
import { firstDayOf, readSummaries } from "../../partition/summary.ts";
import { readHeads } from "../../store/commit.ts";
import { dateLiteral, readObjects } from "../../table/duckdb.ts";
import { partitioning } from "../../table/partitioning.ts";
import { EVENT_TIME } from "./events.ts";
import type { DepthSettings } from "./settings.ts";
import { sessionsBefore } from "./slices.ts";

/** What the manifest says of a session beyond its rows. */
export interface Remark {
  day: Day;
  /** `incomplete-session` stands. */
  isIncomplete: boolean;
  unloaded: Messages[];
}

/** For each span, the remarks on the sessions that it reads, if there are any. */
export async function remarksOn(
  ports: Ports,
  settings: Pick<DepthSettings, "shape" | "lookback" | "from">,
  spans: Span[],
): Promise<(Remark[] | undefined)[]> {
  const reached = spans.map(({ from }) => [from, ...sessionsBefore(settings, from).map(({ day }) => day)]);
  const names = [...new Set(reached.flat())].map((day) => partitioning("day").of(day));
  const heads = (await readHeads(ports, revisionLog(settings.from), names)).flatMap((head) => head ?? []);
  const remarks = (await readSummaries(ports.store, heads)).flatMap(({ findings, unloaded = [] }, i) => {
    const isIncomplete = findings.some(({ rule, symbol }) => rule === "incomplete-session" && !symbol);
    return isIncomplete || unloaded.length > 0 ? { day: firstDayOf(heads[i]!.name), isIncomplete, unloaded } : [];
  });
  return reached
    .map((days) => days.flatMap((day) => remarks.find((remark) => remark.day === day) ?? []))
    .map((own) => (own.length > 0 ? own : undefined));
}

/** Any long silence may be what is lacking. Failing those it is the longest, unless that is too short to be a part. */
const SILENCE = { least: MINUTE, long: 5 * MINUTE };

/** When the silences start in which a part may lie: those of all symbols together, and those of one. */
export type Silences = (symbol: string) => number[];

export async function silencesOn(connection: DuckDBConnection, view: string, session: Session): Promise<Silences> {
  const { day, open, close } = session;
  const found = await readObjects<{ symbol: string | null; last: number; length: number }>(
    connection,
    `with times as (select symbol, ${EVENT_TIME} as time from ${view} where session = ${dateLiteral(day)}),
    seconds as materialized (
      select symbol, min(time) as first, max(time) as last from times where time between ${open} and ${close}
      group by grouping sets ((symbol, time // 1000), (time // 1000))
    ),
    silences as (
      select symbol, last, lead(first) over (partition by symbol order by first, last) - last as length from (
        from seconds union all select symbol, edge, edge
        from (select symbol from seconds union select null), (values (${open - 1}), (${close})) edges(edge)
      )
    )
    select symbol, last::double as last, length::double as length from silences window own as (partition by symbol)
    qualify if(
      symbol is null,
      length >= greatest(${SILENCE.least}, least(${SILENCE.long}, max(length) over own)),
      length >= ${SILENCE.long} and length > ${FAR_LONGER} * quantile_disc(length, 0.9) over own
    )`,
  );
  const long = found.filter(({ length }) => length >= SILENCE.long);
  const bySymbol = groupBy(long.length > 0 ? long : found, ({ symbol }) => symbol);
  const of = (symbol: string | null): number[] => (bySymbol.get(symbol) ?? []).map(({ last }) => last);
  return (symbol) => [...new Set([...of(null), ...of(symbol)])].sort((a, b) => a - b);
}
