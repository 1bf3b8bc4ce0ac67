import { DAY } from "../../base/day.ts";
import { parseInterval } from "../../base/interval.ts";
import type { Session } from "../../calendar/types.ts";
import { dateLiteral, literal, selectFiles } from "../../table/duckdb.ts";
import type { DerivedSettings } from "../kind.ts";

export interface ResampleSettings extends DerivedSettings {
  kind: "resample";
  from: string;
  hours: "regular" | "extended";
  excludeConditions: string[];
}

export function resampleQuery(settings: ResampleSettings, view: string, sessions: Session[]): string {
  const { shape, hours, excludeConditions } = settings;
  if (sessions.length === 0) return selectFiles([], shape.table.columns);
  const given = settings.inputs[settings.from]!.columns.map(({ name }) => name);
  const values = given.includes("size") ? OF_TRADES : given.includes("trade_count") ? OF_COUNTED_BARS : OF_BARS;
  // A session with no break gets one of no length at its close.
  const grid = sessions.map(
    ({ day, open, close, lunch }) =>
      `(${dateLiteral(day)}, ${open}, ${lunch?.start ?? close}, ${lunch?.end ?? close}, ${close})`,
  );
  const conditions = [
    hours === "regular" ? "(t >= opens and t < pauses or t >= resumes and t < closes)" : "true",
    excludeConditions.length > 0 ? lacksConditions(excludeConditions) : "true",
  ];
  return `
    select symbol, make_timestamp_ms(starts::bigint) as ts, session, ${values}
    from (
      select *, ${barStart(parseInterval(shape.interval!)!)} as starts
      from (select *, epoch_ms(ts) as t from ${view})
      join (values ${grid.join(", ")}) as grid(session, opens, pauses, resumes, closes) using (session)
      where ${conditions.join(" and ")}
    )
    group by symbol, session, starts`;
}

/**
 * SQL for the start of the bar that holds the time `t`. The count of bars starts afresh at the open, at each end of a
 * break and at the close, so no bar straddles one of those. With a 09:30 open, hourly bars start at 08:30, 09:30, 10:30.
 */
function barStart(interval: number): string {
  if (interval === DAY) return "opens";
  const anchor =
    "case when t >= closes then closes when t >= resumes then resumes when t >= pauses then pauses else opens end";
  return `t - ((t - ${anchor}) % ${interval} + ${interval}) % ${interval}`;
}

/** A trade may carry several codes, parted by spaces, commas, semicolons or `|`, or as a JSON list. */
function lacksConditions(codes: string[]): string {
  const own = "coalesce(condition, '')";
  const parts = `list_append(regexp_split_to_array(${own}, '[\\s,;|\\[\\]"]+'), ${own})`;
  return `not list_has_any(${parts}, [${codes.map(literal).join(", ")}])`;
}

// Floats are added in time order: in any other, the last digit would depend on threads.
const OF_TRADES = `
  arg_min(price, seq) as open, max(price) as high, min(price) as low,
  arg_max(price, seq) as close, sum(size order by seq) as volume,
  sum(price * size order by seq) / nullif(sum(size order by seq), 0) as vwap, count(*) as trade_count`;

// A bar's volume is unknown if that of any part is.
const OF_BARS = `
  arg_min(open, t) as open, max(high) as high, min(low) as low, arg_max(close, t) as close,
  case when count(volume) = count(*) then sum(volume order by t) end as volume`;

const OF_COUNTED_BARS = `${OF_BARS},
  sum(vwap * volume order by t) / nullif(sum(volume order by t), 0) as vwap, sum(trade_count) as trade_count`;
