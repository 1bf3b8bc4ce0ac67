/** SQL that ties actions to securities, and securities to their tickers. */

import { identifier, literal } from "../../table/duckdb.ts";
import { withOwners } from "../owners.ts";

/** Before a ticker, the id of what traded under it while the master gave it to no security. */
export const UNLISTED = "unlisted:";

/**
 * Adds `id`, `held` and `ended` to rows with `symbol`, `ex_date` and `type`. With no master the id is the symbol.
 * A delisting is about the ticker's last listing, however long ago that `ended`, and so is whatever comes between the
 * two. `all` is SQL for the rows among which delistings are sought.
 */
export function withIds(master: string | undefined, actions: string, all = actions): string {
  if (!master) return `select *, symbol as id, true as held, null::date as ended from (${actions})`;
  const withLast = (rows: string): string => `
    select a.*, m.security_id as holder, m.valid_to
    from (${rows}) a asof left join ${identifier(master)} m on m.symbol = a.symbol and a.ex_date > m.valid_from`;
  const dated = `
    select a.* exclude (holder, valid_to),
      if(a.ex_date > valid_to and (a.type = 'delisting' or a.ex_date <= paid_on and a.ex_date > last_listed), valid_to, null) as ended,
      coalesce(ended, a.ex_date) as session
    from (${withLast(actions)}) a
    left join (select holder, max(ex_date) as paid_on from (${withLast(all)}) where type = 'delisting' group by all) using (holder)
    left join (
      select security_id as holder, max(coalesce(valid_to, 'infinity'::date)) as last_listed from ${identifier(master)} group by all
    ) using (holder)`;
  return `
    select * exclude (session, security_id), coalesce(security_id, ${literal(UNLISTED)} || symbol) as id
    from (${withOwners(master, dated)})`;
}

/** The `symbol` and `ex_date` of rows with a `security_id`, under any one of its tickers. */
export function underTickers(master: string | undefined, rows: string): string {
  if (!master) return `select security_id as symbol, ex_date from ${rows}`;
  return `
    select coalesce(m.symbol, substr(security_id, ${UNLISTED.length + 1})) as symbol, ex_date
    from ${rows} left join ${identifier(master)} m using (security_id)`;
}

/**
 * The days, as `symbol` and `ex_date`, on which a ticker's bars may change in meaning: those of `actions` under any
 * ticker of the same security, and those on which one of its listings begins or ends.
 */
export function turningDays(master: string | undefined, actions: string): string {
  if (!master) return actions;
  const table = identifier(master);
  return `
    with stated as (${actions}), siblings as (
      select a.symbol, b.symbol as sibling, b.valid_from, b.valid_to from ${table} a join ${table} b using (security_id)
    )
    from stated
    union select sibling, ex_date from stated join siblings using (symbol)
    union select symbol, valid_from from siblings
    union select symbol, valid_to + 1 from siblings where valid_to is not null`;
}
