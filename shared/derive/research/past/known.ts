/** What the lake knew on the night of each session, from the helpers of past.ts. */

import type { DuckDBConnection } from "@duckdb/node-api";
import type { Day } from "../../../base/day.ts";
import { DAY, HOUR } from "../../../base/day.ts";
import type { Span } from "../../../base/span.ts";
import { dueAt } from "../../../calendar/due.ts";
import { dateLiteral, dayNumber, identifier } from "../../../table/duckdb.ts";
import { between, calendarOf, sessionsOf, stepsOf } from "../grid.ts";
import type { Timing } from "../settings.ts";
import { FOREVER } from "./past.ts";

/** What one run loads may be committed this far apart. */
export const ONE_RUN = HOUR;

/** A session that was loaded before the next one was due. */
export interface Night {
  day: Day;
  /** Its rows go by what the lake held at this time. */
  cutoff: number;
  /** From when rows go by it: just after the last row of the session before became available. */
  begins: number;
}

/** The first moment that belongs to the rows of `day` and later, by when rows become available. */
export function beginningOf(timing: Timing, day: Day): number {
  const before = sessionsOf(timing, { from: day - 14, to: day - 1 }).at(-1);
  return before ? stepsOf(timing, before).at(-1)!.available + 1 : day * DAY;
}

/** In date order. What came before the next session opened was in time to act on, and so belongs to the night. */
export async function readNights(connection: DuckDBConnection, timing: Timing, past: string): Promise<Night[]> {
  const marks = await connection.runAndReadAll(`
    select ${dayNumber("session")}, _since from ${identifier(past)} where _first is null order by 1`);
  return (marks.getRowsJS() as [Day, number][]).flatMap(([day, loaded]) => {
    const next = loaded < (day + 30) * DAY && sessionsOf(timing, { from: day + 1, to: day + 14 })[0];
    const due = next ? dueAt(calendarOf(timing), next, timing.due) : -Infinity;
    if (!next || loaded >= due) return [];
    return [{ day, cutoff: Math.min(due, Math.max(loaded + ONE_RUN, next.open)), begins: beginningOf(timing, day) }];
  });
}

/** The same, but that each night takes in the backfills before it: its windows must see those as it knew them. */
export function withBackfills(timing: Timing, nights: Night[]): Night[] {
  return nights.map((night, i) => ({
    ...night,
    begins: i > 0 ? beginningOf(timing, nights[i - 1]!.day + 1) : -FOREVER,
  }));
}

/** Makes `_nights`, in which cutoffs never fall. */
export async function createNights(connection: DuckDBConnection, nights: Night[]): Promise<void> {
  const rows = nights.map(({ day, cutoff, begins }) => `(${dateLiteral(day)}, ${cutoff}, ${begins})`);
  await connection.run(`
    create or replace table _nights (session date, cutoff double, begins bigint);
    ${rows.length > 0 ? `insert into _nights values ${rows.join(", ")}` : ""}`);
}

/** SQL for every version of `rows`, which have a `session`, with the times of past.ts. */
export function withTimes(rows: string, past: string, key: string[]): string {
  const changed = `(from ${identifier(past)} where _first is not null)`;
  const same = key.map((name) => `r.${name} is not distinct from c.${name}`).join(" and ");
  return `
    select r.*, coalesce(m._since, 0) as _since, ${FOREVER}::double as _until, true as _first
    from (${rows}) r anti join ${changed} c on ${same}
    left join (select session, _since from ${identifier(past)} where _first is null) m using (session)
    union all by name from ${changed}`;
}

/** For how many days an earlier row of a symbol shows that a late one was missed, and is no backfill. */
export function daysRemembered(daily: boolean): number {
  return daily ? 20 : 7;
}

/** SQL for whether rows came so long after their date that they were no late delivery of a night. */
export function isLongAfter(time: string, date: string): string {
  return `${time} > epoch_ms(${date} + 5)`;
}

/**
 * SQL for every version of the bars or trades within `span`. What came with its symbol's first rows was a backfill, and
 * counts as always known, unless those are of the last few days: that is a new listing which came late.
 */
export function priceVersions(dataset: string, past: string, daily: boolean, key: string[], span: Span): string {
  const days = daysRemembered(daily);
  const wider = between({ from: span.from - days, to: span.to });
  return `
    with versions as (from (${withTimes(`from ${identifier(dataset)} where ${wider}`, past, key)}) where ${wider}),
    arrivals as (
      select symbol, session,
        min(min(_since)) over before as _earliest, min(session) over before as _start
      from versions group by symbol, session
      window before as (partition by symbol order by session range interval ${days} days preceding)
    )
    select * exclude (_earliest, _start)
      replace (if(_first and _since <= _earliest + ${ONE_RUN} and ${isLongAfter("_since", "_start")}, 0, _since) as _since)
    from versions join arrivals using (symbol, session) where ${between(span)}`;
}

/** SQL for every version of the rows of a dataset of figures. `month` is SQL for the first day of a row's partition. */
export function figureVersions(dataset: string, past: string, key: string[], month: string): string {
  return withTimes(`select *, ${month} as session from ${identifier(dataset)}`, past, key);
}

/** SQL for the symbols whose bars were added with their history. `loads` is the past of the bars. */
export function backfilledSymbols(loads: string, condition = "true"): string {
  return `select symbol from ${identifier(loads)} where _first and ${isLongAfter("_since", "session")} and ${condition}`;
}
