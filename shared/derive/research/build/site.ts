/** What one build of a panel works with. Its hidden columns start with `_`, and so do its tables, since no dataset's name can. */

import type { Span } from "../../../base/span.ts";
import type { Computation } from "../../kind.ts";
import type { Step } from "../grid.ts";
import { calendarOf, stepsBefore } from "../grid.ts";
import type { Night } from "../past/known.ts";
import type { Verdict } from "../past/retrial.ts";
import type { ResearchSettings, Scale } from "../settings.ts";

/** A panel's settings, and the database that it is built in. */
export interface Site extends Pick<Computation<ResearchSettings>, "connection" | "settings"> {
  /** The sessions that were loaded on time. */
  nights: Night[];
  /** Where nights judged otherwise than the helper of actions does. */
  verdicts: Verdict[];
}

/** Which of its inputs one build may read. The truncation test narrows these bounds, and builds again. */
export interface FrameBounds {
  /** The sessions of the frame. */
  span: Span;
  /** Those whose rows are wanted. */
  kept: Span;
  /** The last step of the frame: every input that became known after it is removed. */
  last: Step & { index: number };
  /** The ids of the only securities that are wanted. */
  only?: string[] | undefined;
}

/** Makes `_grid` and `_days`. A step's `_entry` is how many steps later its labels enter. */
export async function createGrid({ connection, settings }: Site, steps: Step[]): Promise<void> {
  const calendar = calendarOf(settings.timing);
  await connection.run(`
    create or replace table _steps (step integer, day integer, known_on integer, entry integer, starts double, ends double, available double)`);
  const appender = await connection.createAppender("_steps");
  let entry = 0;
  for (const [index, { day, start, end, available }] of steps.entries()) {
    while (entry < steps.length && steps[entry]!.start <= available) entry++;
    for (const value of [index, day, calendar.dayAt(available), entry - index]) appender.appendInteger(value);
    for (const time of [start, end, available]) appender.appendDouble(time);
    appender.endRow();
  }
  appender.closeSync();
  const time = (column: string): string => `make_timestamp_ms(${column}::bigint)::timestamptz`;
  await connection.run(`
    create or replace table _grid as
    select step as _step, date '1970-01-01' + day as session, known_on as _known_on, entry as _entry,
      ${time("starts")} as ts, ${time("ends")} as ts_event, ${time("available")} as ts_available,
      step::bigint + ${stepsBefore(settings.timing, steps[0]!.day)} as _index, session in (select session from _nights) as _then
    from _steps;
    create or replace table _days as
    select session, min(_step) as _step, row_number() over (order by session)::integer as _day from _grid group by session`);
}

/** A roll changes what a price is of, and leaves a lot as it was. */
export function scaleInViews(rolled: true | undefined, scale: Scale): Scale {
  return rolled && scale === "volume" ? undefined : scale;
}

/** SQL for a value as it traded on a row, in the shares of that row's view. */
export function inViewShares(value: string, scale: Scale, shares = "_shares"): string {
  return scale ? `${value} ${scale === "price" ? "/" : "*"} ${shares}` : value;
}
