/** What actions do to a holding between two rows. */

import { identifier } from "../../../table/duckdb.ts";
import { between } from "../grid.ts";
import type { ResearchSettings } from "../settings.ts";
import { rollsAsSplits } from "./rolls.ts";
import type { FrameBounds } from "./site.ts";

/**
 * A lift is what splits and dividends have multiplied a holding by: a 2-for-1 split is a lift of 2. It is kept as a
 * running sum of logarithms, in whole units of 2^-52. The difference of two such sums is exact, so a return does not
 * depend on where the frame begins.
 */
export const LIFT_UNIT = "4503599627370496::double";

/** The logarithm for an action that cannot be trusted. Whatever crosses it is infinite, and so ends up null. */
const UNTRUSTED = 10_000;

/**
 * SQL for what a share is worth just before each of the actions that follow one `close`: the earlier payments have been
 * taken out of it. The rows have the `shares` that one has become, and `along` orders them by date.
 */
export function priceBefore(close: string, along: string): string {
  const paid = `sum(if(type = 'split', 0, value * shares)) over (${along}, type rows between unbounded preceding and 1 preceding)`;
  return `(${close} - coalesce(${paid}, 0)) / shares`;
}

/**
 * SQL for `rows` with their `_lift`. They have `security_id`, `_step` and `_close`, and `key` tells their series apart.
 * Cash is reinvested at the previous close, less itself. `inViews` is that of `actionsInViews`.
 */
export function withLifts(
  { actions, adjusted, rolled }: ResearchSettings,
  bounds: FrameBounds,
  rows: string,
  key: string,
  inViews?: string,
): string {
  const { span, last } = bounds;
  const types = adjusted ? "type in ('silence', 'jump')" : "paid_on is null";
  return `
    with dated as (
      select a.*, d._step from (from ${inViews ?? identifier(actions)} where ${between(span)} and ${types}) a
      asof join _days d on a.session <= d.session where d._step <= ${last.index}
    ),
    priced as (select ${key} as own, security_id, _step, _close from ${rows} semi join dated using (security_id) where _close is not null),
    flanked as (
      select a.*, p._step as step_before, p._close as before
      from (from dated join (select distinct own, security_id from priced) using (${inViews ? "own, " : ""}security_id)) a
      asof join priced p on p.own = a.own and a._step > p._step
    ),
    counted as (
      select *, coalesce((
        select product(s.value order by s.session) from dated s
        where s.type = 'split' and s.security_id = a.security_id and s._step > a.step_before and s.session <= a.session
          ${inViews ? "and s.own = a.own" : ""}
      ), 1) as shares
      from flanked a
    ),
    rebased as (select *, ${priceBefore("before", "partition by own, step_before order by session")} as price from counted),
    lifts as (
      select distinct own, _step,
        sum((case
          when type = 'split' and value > 0 then ln(value)
          when value < price then -ln(1 - value / price)
          else ${UNTRUSTED}
        end * ${LIFT_UNIT})::hugeint) over (partition by own order by _step) as _lift
      from ${rolled ? `(from rebased union all by name ${rollsAsSplits(bounds, key)})` : "rebased"}
    )
    select r.*, coalesce(l._lift, 0) as _lift from ${rows} r asof left join lifts l on l.own = r.${key} and r._step >= l._step`;
}
