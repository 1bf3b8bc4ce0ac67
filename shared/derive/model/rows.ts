/** The rows that fits may train on, from one version of the panel. */

import { DAY } from "../../base/day.ts";
import type { Ports } from "../../dataset/ports.ts";
import { keysOf, type Pinned, revisionsOf } from "../../ingest/revisions.ts";
import { localPaths } from "../../store/local-files.ts";
import { createView, type Database, identifier } from "../../table/duckdb.ts";
import { spanOf } from "../../table/partitioning.ts";
import type { Table } from "../../table/table.ts";
import { between } from "../research/grid.ts";
import { hull } from "../research/helpers/helper.ts";
import type { Fold } from "./schedule.ts";
import type { ModelSettings } from "./settings.ts";

/** A view of the members' rows, with `_settled`: the time, in milliseconds, from which the label could no longer change. */
export const MEMBERS = "_members";

/** Without a master, no label waits for a bar that comes later than this many sessions after the last. */
const SILENCE = 21;

/**
 * Makes `MEMBERS`. A label with no bar to exit at stands at the last close, and is revised if trading resumes. Whether
 * it will is not known until it has, or the security is gone for good. So a fit leaves such a label out until then.
 */
export async function openMembers(
  ports: Ports,
  { connection, scratch }: Database,
  settings: ModelSettings,
  panel: Pinned[],
  folds: Fold[],
): Promise<void> {
  const { bars, master, label } = settings;
  const span = hull(folds);
  const last = Math.max(...folds.map(({ session }) => session));
  async function view(as: string, name: string, { columns }: Table, revisions: Pinned[]): Promise<void> {
    const wanted = revisions.filter(
      ({ partition }) => spanOf(partition).to >= span.from && spanOf(partition).from <= last,
    );
    await createView(connection, as, await localPaths(ports, keysOf(name, wanted), scratch), columns);
  }
  await view("_panel", settings.panel, settings.inputs[settings.panel]!, panel);
  await view("_bars", bars.name, bars.table, await revisionsOf(ports, bars.name));
  if (master) await view("_master", master.name, master.table, await revisionsOf(ports, master.name));

  const end = identifier(`${label.name}_end`);
  const once = settings.timing.interval === DAY ? "" : "distinct";
  const gone = master
    ? `left join (select security_id, max(coalesce(valid_to, date '9999-01-01')) + 2 as gone from _master group by 1) g
        on g.security_id = r.security_id`
    : `left join (select session, lead(session, ${SILENCE + 1}) over (order by session) as gone from (select distinct session from _panel)) g
        on g.session = greatest(filled.session, before.session)`;
  // A label in excess of the others', or ranked among them, is settled when all of theirs are.
  const key = label.excess || label.rank ? "ts_event" : "ts_event, security_id";
  await connection.run(`
    create table _held as
    select security_id, session, ts, volume > 0 as has_volume, volume = 0 and open = close as is_flat
    from (select ${once} security_id, symbol, session from _panel) join _bars using (symbol, session) where close is not null;
    -- A vendor may fill a halt with flat bars. Those of an index, which never had volume, are real.
    create table _filled as
    select security_id, session, ts from _held
    join (select security_id, min(ts) as since from _held where has_volume group by 1) using (security_id) where is_flat and ts > since;
    create view _traded as from _held anti join _filled using (security_id, ts);
    create table _unsettled as
    select ${key}, max(_late) as _late from (
      select r.ts_event, r.security_id, coalesce(least(epoch_ms(after.ts), epoch_ms(gone)), 'infinity'::double) as _late
      from (
        select r.security_id, ts_event, ts_available, ${end} as exits from _panel r
        anti join _traded t on t.security_id = r.security_id and t.ts = r.${end}
        where in_universe and ${between(span, "r.session")} and ${end} is not null
      ) r
      asof join _traded before on before.security_id = r.security_id and before.ts < r.exits
      asof left join _traded after on after.security_id = r.security_id and after.ts >= r.exits
      asof left join _filled filled on filled.security_id = r.security_id and filled.ts < coalesce(after.ts, 'infinity')
      ${gone}
      where before.ts > r.ts_available
    ) group by all;
    drop table _held;
    create view ${MEMBERS} as
    select p.*, greatest(epoch_ms(${end})::double, _late) as _settled
    from _panel p left join _unsettled using (${key}) where in_universe and ${between(span)}`);
}
