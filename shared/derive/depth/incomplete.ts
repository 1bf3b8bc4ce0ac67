/** A session of a book loads while one of its files has yet to come. No book may be carried over the hours of that file. */

import type { DuckDBConnection } from "@duckdb/node-api";
import { type Day, MINUTE } from "../../base/day.ts";
import type { Span } from "../../base/span.ts";
import type { Session } from "../../calendar/types.ts";
import { revisionLog } from "../../dataset/logs.ts";
import type { Ports } from "../../dataset/ports.ts";
import type { Messages } from "../../dataset/provenance.ts";
import { firstDayOf, readSummaries } from "../../partition/summary.ts";
import { readHeads } from "../../store/commit.ts";
import { dateLiteral } from "../../table/duckdb.ts";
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

/** The part that is lacking is the longest silence, unless that is too short to be one. Any long one may be another. */
const SILENCE = { least: MINUTE, long: 5 * MINUTE };

/** In order, when the silences of all symbols together start in which a part may lie. */
export async function silencesOn(connection: DuckDBConnection, view: string, session: Session): Promise<number[]> {
  const { day, open, close } = session;
  const found = await connection.runAndReadAll(`
    with times as (select ${EVENT_TIME} as time from ${view} where session = ${dateLiteral(day)}),
    seconds as (
      select min(time) as first, max(time) as last from times where time between ${open} and ${close} group by time // 1000
      union all values (${open - 1}, ${open - 1}), (${close}, ${close})
    ),
    silences as (select last, lead(first) over (order by first, last) - last as length from seconds)
    select last::double from silences
    qualify length >= greatest(${SILENCE.least}, least(${SILENCE.long}, max(length) over ()))
    order by last`);
  return found.getRowsJS().flat() as number[];
}
