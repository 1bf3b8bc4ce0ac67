/** A helper with a row for each contract and session. Rolls are decided from it, and not from the whole history of bars. */

import { identifier } from "../../table/duckdb.ts";
import { columnsOf } from "../../table/table.ts";
import { type Builder, type DerivedSettings, type Input, tablesByName } from "../kind.ts";
import { contractBars, isContractOf } from "./contracts.ts";
import type { Patterns } from "./names.ts";
import { belyingOf, WITNESSES } from "./outlier.ts";
import { notePresence, type Presence, reviewPresence } from "./presence.ts";
import type { Life } from "./settings.ts";

export interface SessionsSettings extends DerivedSettings, Life {
  kind: "contract-sessions";
  from: string;
  contracts: Patterns;
  /** The column of open interest, if that stands in for volume. */
  interest?: string | undefined;
}

/**
 * `activity` is the session's own volume or last open interest. Where two contracts share intraday bars, the earlier
 * has one more row, with the `later` one's month, both closes of the last such bar, and the gap that was usual in the
 * latest bars before it or in all, if it is `belying` theirs.
 */
const COLUMNS = columnsOf({
  root: "text",
  session: "date",
  contract: "text",
  contract_month: "double",
  activity: "double",
  close: "double",
  last_bar: "timestamp",
  later: "double",
  later_close: "double",
  belying: "double",
});

export function contractSessionsOf(
  bars: Input,
  keys: Pick<SessionsSettings, "contracts" | "interest" | keyof Life>,
): SessionsSettings {
  return {
    kind: "contract-sessions",
    shape: { rows: "contract-sessions", table: { columns: COLUMNS, unit: bars.table.unit } },
    order: ["root", "session", "contract", "later", "later_close"],
    inputs: tablesByName([bars]),
    from: bars.name,
    ...keys,
  };
}

export const contractSessions: Builder<SessionsSettings> = {
  reads: ({ from }, span) => [{ dataset: from, span }],
  isMadeFrom: isContractOf,

  async compute(computation) {
    const { interest } = computation.settings;
    // Decimals add up the same in any order.
    const [value, activity] = interest
      ? [identifier(interest), "arg_max(value, ts)"]
      : ["volume", "sum(try_cast(value as decimal(38, 12)))"];
    await computation.connection.run(`
      create temp table _bars as
      select _root as root, session, symbol as contract, _month as contract_month, ts, close, ${value} as value
      from (${await contractBars(computation)})`);
    const belying = [`gaps[:${WITNESSES.latest}]`, "gaps"].map((gaps) => belyingOf("close", "later_close", gaps));
    const query = `
      with intraday as (
        from _bars semi join (select root, session from _bars group by all having min(ts) < max(ts)) using (root, session)
      ),
      pairs as (
        select root, session, a.contract, a.contract_month, arg_max(a.close, ts) as close,
          b.contract_month as later, arg_max(b.close, ts) as later_close,
          list(b.close - a.close order by ts desc)[2:] as gaps
        from intraday a join intraday b using (root, session, ts)
        where a.contract_month < b.contract_month
        group by root, session, a.contract, a.contract_month, b.contract, b.contract_month
      )
      select root, session, contract, contract_month, ${activity} as activity, arg_max(close, ts) as close,
        max(ts) as last_bar
      from _bars group by all
      union all by name
      select * exclude (gaps), coalesce(${belying.join(", ")}) as belying from pairs`;

    return { query, notes: await notePresence(computation) };
  },

  review: (settings, notes) => reviewPresence(settings, notes as Presence[]),
};
