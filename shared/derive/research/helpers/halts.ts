/** The helper that says what a share came to after a halt, however long: a build reads only weeks ahead. */

import { DAY } from "../../../base/day.ts";
import { identifier } from "../../../table/duckdb.ts";
import { columnsOf } from "../../../table/table.ts";
import { LONGEST_PAUSE } from "../../actions/history.ts";
import type { JudgedSettings } from "../../actions/judging.ts";
import type { Input } from "../../kind.ts";
import { tablesByName } from "../../kind.ts";
import { priceBefore } from "../build/lifts.ts";
import type { JudgedContext } from "../context.ts";
import { ending } from "../grid.ts";
import type { HelperSettings } from "./helper.ts";

/**
 * A halt's `session` is that of the last bar before it, and `paid_on` that of the first after. Its `value` is that open, for one
 * share as it traded before, and null if an action on the way is in doubt. `splits` undoes a vendor's adjustment, and
 * `adjusted` prices need no action.
 *
 * A vendor may fill a halt with bars at the last close and with no volume. Each month's run of those is a row of the type
 * `filled`, from `session` to `paid_on`. A halt that is filled up to a delisting ends with that, and is worth its proceeds.
 */
export function haltsHelper(context: JudgedContext, splits: Input | undefined, adjusted: boolean): Input {
  const { judged, master, timing } = context;
  const { marks, inputs } = judged.settings as JudgedSettings;
  const actions = identifier(judged.name);
  const traded = (price: string): string => `k.${price} ${splits ? "* if(s.symbol is null, 1, s.price_factor)" : ""}`;
  const sessions = `
    select ${master ? "m.security_id" : "k.symbol"} as security_id, k.symbol, k.session, k.follows, k.moves,
      k.volume, k.open = k.close as is_flat, k.close as stated,
      ${traded("open")} as open, ${traded("close")} as close
    from ${identifier(marks)} k
    ${master ? `join ${identifier(master.name)} m on m.symbol = k.symbol and k.session between m.valid_from and coalesce(m.valid_to, 'infinity')` : ""}
    ${splits ? `asof left join ${identifier(splits.name)} s on s.symbol = k.symbol and k.session < s.ex_date` : ""}`;
  const during = "a.security_id = h.security_id and a.ex_date > h.session and a.ex_date <= h.ends";
  const columns = columnsOf({ session: "date", security_id: "text", type: "text", paid_on: "date", value: "double" });
  const read = {
    ...tablesByName([judged, master, splits].filter((input) => input !== undefined)),
    [marks]: inputs[marks]!,
  };
  return context.resolver.helper<HelperSettings>("halts", {
    kind: "research-helper",
    shape: { rows: "research-helper", table: { columns, unit: "all" } },
    order: columns.map(({ name }) => name),
    inputs: read,
    whole: Object.keys(read),
    // As in lifts.ts, cash is reinvested at the previous close, less itself.
    query: `
      with sessions as materialized (${sessions}),
      runs as (
        select *, count(if(volume = 0, null, 1)) over own as run, lag(stated) over own as was
        from sessions semi join (from sessions where volume = 0) using (security_id)
        window own as (partition by security_id order by session, symbol)
      ),
      filled as (
        select *, first(session) over run as began, first(close) over run as last_close
        from runs window run as (partition by security_id, run order by session, symbol)
        qualify volume = 0 and bool_and(coalesce(volume > 0 or (is_flat and stated = was and moves = 0), false)) over run
      ),
      steps as (
        select security_id, session as paid_on, session as ends, open, follows, lag(session) over own as session, lag(close) over own as close
        from sessions anti join filled using (security_id, session) window own as (partition by security_id order by session, symbol)
      ),
      halts as (
        from (
          from steps where follows and paid_on - session > ${timing.interval === DAY ? LONGEST_PAUSE : ending(timing)}
          union all by name
          select security_id, d.ex_date as paid_on, d.last_bar as ends, d.proceeds as open, t.began as session, t.last_close as close
          from filled t join ${actions} d using (security_id) where d.last_bar = t.session
        ) h where not exists (from ${actions} a where ${during} and a.type = 'silence')
        qualify row_number() over (partition by security_id, session order by ends) = 1
      ),
      passed as (
        select *, ${priceBefore("close", "partition by security_id, session order by ex_date")} as price from (
          select h.security_id, h.session, h.close, a.type, a.ex_date, a.value,
            product(if(a.type = 'split', a.value, 1)) over (partition by h.security_id, h.session order by a.ex_date) as shares
          from halts h join ${actions} a on ${during} and ${adjusted ? "a.type = 'jump'" : "a.type <> 'delisting'"}
        )
      ),
      lifts as (
        select security_id, session, product(
          case when type = 'split' and value > 0 then value when value < price then 1 / (1 - value / price) else 'nan'::double end
          order by ex_date, type
        ) as lift
        from passed group by all
      )
      select session, security_id, 'halt' as type, paid_on, nullif(open * coalesce(lift, 1), 'nan') as value
      from halts left join lifts using (security_id, session)
      union all select min(session), security_id, 'filled', max(session), null
      from filled group by security_id, run, date_trunc('month', session)`,
  });
}
