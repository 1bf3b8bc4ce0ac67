/** The helper that says what a share came to after a long halt, however long: a build reads only weeks ahead. */

import { DAY } from "../../../base/day.ts";
import { identifier } from "../../../table/duckdb.ts";
import { columnsOf } from "../../../table/table.ts";
import { LONGEST_PAUSE } from "../../actions/history.ts";
import type { JudgedSettings } from "../../actions/judging.ts";
import type { Input } from "../../kind.ts";
import { tablesByName } from "../../kind.ts";
import type { Context } from "../context.ts";
import { ending } from "../grid.ts";
import type { HelperSettings } from "./helper.ts";

/**
 * A halt's `session` is that of the last bar before it, and `paid_on` that of the first after. Its `value` is that open, for one
 * share as it traded before, and null if an action on the way is in doubt. `splits` undoes a vendor's adjustment, and
 * `adjusted` prices need no action.
 */
export function haltsHelper(context: Context, splits: Input | undefined, adjusted: boolean): Input {
  const { judged, master, timing } = context;
  const { marks, inputs } = judged.settings as JudgedSettings;
  const actions = identifier(judged.name);
  const traded = (price: string): string => `k.${price} ${splits ? "* if(s.symbol is null, 1, s.price_factor)" : ""}`;
  const sessions = `
    select ${master ? "m.security_id" : "k.symbol"} as security_id, k.symbol, k.session, k.follows,
      ${traded("open")} as open, ${traded("close")} as close
    from ${identifier(marks)} k
    ${master ? `join ${identifier(master.name)} m on m.symbol = k.symbol and k.session between m.valid_from and coalesce(m.valid_to, 'infinity')` : ""}
    ${splits ? `asof left join ${identifier(splits.name)} s on s.symbol = k.symbol and k.session < s.ex_date` : ""}`;
  const during = "a.security_id = h.security_id and a.ex_date > h.session and a.ex_date <= h.paid_on";
  const columns = columnsOf({ session: "date", security_id: "text", paid_on: "date", value: "double" });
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
      with steps as (
        select security_id, session as paid_on, open, follows, lag(session) over own as session, lag(close) over own as close
        from (${sessions}) window own as (partition by security_id order by session, symbol)
      ),
      halts as (
        from steps h where follows and paid_on - session > ${timing.interval === DAY ? LONGEST_PAUSE : ending(timing)}
          and not exists (from ${actions} a where ${during} and a.type = 'silence')
      ),
      passed as (
        select h.security_id, h.session, a.type, a.ex_date, a.value,
          h.close / product(if(a.type = 'split', a.value, 1)) over (partition by h.security_id, h.session order by a.ex_date) as price
        from halts h join ${actions} a on ${during} and a.type <> 'delisting' and ${!adjusted}
      ),
      lifts as (
        select security_id, session, product(
          case when type = 'split' and value > 0 then value when value < price then 1 / (1 - value / price) else 'nan'::double end
          order by ex_date, type
        ) as lift
        from passed group by all
      )
      select session, security_id, paid_on, nullif(open * coalesce(lift, 1), 'nan') as value
      from halts left join lifts using (security_id, session)`,
  });
}
