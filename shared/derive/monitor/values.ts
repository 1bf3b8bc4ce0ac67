/** The members' values that a monitor and its helpers read. */

import type { Day } from "../../base/day.ts";
import type { Span } from "../../base/span.ts";
import { identifier, literal } from "../../table/duckdb.ts";
import type { Reach } from "../kind.ts";
import { isListed } from "../research/build/joins.ts";
import { finite } from "../research/features/built-in.ts";
import { between, calendarOf } from "../research/grid.ts";
import { PREDICTED_SCORES } from "../skill/scores.ts";
import { JUMPS } from "./judge/history.ts";
import type { Watch } from "./settings.ts";

/** The values that one batch may hold, with a row for each. */
const MOST_VALUES = 4_000_000;

export function batchRows({ watched }: Watch): number {
  return Math.ceil(MOST_VALUES / watched.length);
}

export function readsOfValues({ panel, predictions }: Watch, span: Span): Reach[] {
  return [panel, ...(predictions ? [predictions] : [])].map((dataset) => ({ dataset, span }));
}

/** The session that lies `count` before `day`, or the calendar's first. */
export function sessionsBack({ timing }: Watch, day: Day, count: number): Day {
  const calendar = calendarOf(timing);
  let at = Math.min(day, calendar.last + 1);
  for (let left = count; left > 0 && at > calendar.first; ) if (calendar.session(--at)) left--;
  return at;
}

/**
 * SQL for `security_id, session, ts_event, xs` and any `label, label_end`. `xs` lists a number for each watched column,
 * which is null where it has no finite value.
 */
export function memberRows({ panel, predictions, watched, label }: Watch, span: Span): string {
  const values = watched.map(({ name, isScore, isOpaque, behind }, i) => {
    const column = behind && "dataset" in behind ? `b${i}.x` : `${isScore ? "s" : "p"}.${identifier(name)}`;
    return isOpaque ? `if(${column} is null, null, 0)` : finite(`${column}::double`);
  });
  const traded = watched.flatMap(({ behind }, i) => {
    if (behind?.in === "listings")
      return `left join (select security_id, symbol, session, valid_from, valid_to, ${behind.column} as x from ${identifier(behind.dataset)}) b${i}
        on ${isListed(`b${i}`, "p", behind.of)}`;
    if (behind?.in !== "bars") return [];
    return `left join (select symbol, session, ${behind.sql} as x from ${identifier(behind.dataset)} where ${between(span)} group by all) b${i}
      on b${i}.symbol = ${behind.symbol ? literal(behind.symbol) : "p.symbol"} and b${i}.session = p.session`;
  });
  const labels = label
    ? `, p.${identifier(label.name)} as label, p.${identifier(`${label.name}_end`)} as label_end`
    : "";
  const scores = predictions
    ? `left join (
        with _panel as (select security_id, symbol, ts_event from ${identifier(panel)} where ${between(span)}),
          _scores as (from ${identifier(predictions)} where ${between(span)})
        from (${PREDICTED_SCORES})
      ) s on s.security_id = p.security_id and s.ts_event = p.ts_event`
    : "";
  return `
    select p.security_id, p.session, p.ts_event, [${values.join(", ")}]::double[] as xs ${labels}
    from (from ${identifier(panel)} where in_universe and ${between(span)}) p ${scores} ${traded.join(" ")}`;
}

/** Columns that give each of `xs` a row: its place in `watched` as `feature`, and the value as `x`. */
export function eachValue({ watched }: Watch): string {
  return `unnest(range(${watched.length})) as feature, unnest(xs) as x`;
}

const RATIO = "abs(nullif(x, 0) / nullif(was, 0))";

/** Aggregates that count how members went from `was` to `x`, as a `Sight` does. */
export const MOVES = `count_if(x <> was and ${RATIO} is not null) as moved,
  count_if(${RATIO} >= ${JUMPS.small}) as rose, count_if(${RATIO} <= 1 / ${JUMPS.small}) as fell,
  count_if(${RATIO} >= ${JUMPS.large}) as soared, count_if(${RATIO} <= 1 / ${JUMPS.large}) as sank`;
