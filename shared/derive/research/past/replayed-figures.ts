/** The figures of a sql dataset as each night had them. Its replay keeps only those that differ from the latest. */

import { identifier, literal } from "../../../table/duckdb.ts";
import type { ColumnSpec } from "../../../table/table.ts";
import type { Input } from "../../kind.ts";
import type { WantedFigure } from "../helpers/stream.ts";
import { FOREVER, ROW_KEYS } from "./past.ts";
import type { Taken } from "./replay.ts";
import { BASELINE, ERA } from "./replay.ts";

function columnsIn({ table }: Input): { columns: ColumnSpec[]; key: string[] } {
  const columns = table.columns.filter(({ name }) => name === "value" || ROW_KEYS.fundamentals!.includes(name));
  return { columns, key: columns.map(({ name }) => name).filter((name) => name !== "value") };
}

function sameKey(key: string[], a: string, b: string): string {
  return key.map((name) => `${a}.${name} is not distinct from ${b}.${name}`).join(" and ");
}

/** Each key that differs has the era's values, or a null one. `known` is SQL for when a figure is. */
export function figuresTaken(source: Input, wanted: WantedFigure[], known: string): Taken {
  const { columns, key } = columnsIn(source);
  const fields = wanted.map(({ field }) => literal(field!));
  const baseline = `select distinct ${key.join(", ")}, value from ${identifier(source.name)} where field in (${fields.join(", ")})`;
  const isKnown = `${known} <= (select max(ends) from ${ERA})`;
  const query = `
    with was as (from (${baseline}) where ${isKnown}), now as (from ${BASELINE} where ${isKnown})
    select c.*, was.value from (select distinct ${key.join(", ")} from ((from was except from now) union all (from now except from was))) c
    left join was on ${sameKey(key, "c", "was")}`;
  return { columns, query, baseline };
}

/**
 * SQL for every version of the figures, with the times of past.ts: the replay's during its eras, and else the latest.
 * None stands before it is filed. Needs `_nights`.
 */
export function replayedVersions(source: Input, replay: Input, known: string): string {
  const { key } = columnsIn(source);
  const [names, table] = [key.join(", "), identifier(replay.name)];
  return `
    with eras as (
      select r.session, min(cutoff) as _since, max(cutoff) + 1 as _until
      from ${table} r join _nights n on n.session = r.day where mark = 'night' group by all
    ),
    changed as (select ${names}, value, _since, _until from ${table} join eras using (session) where mark is null),
    holes as (select distinct ${names}, _since, _until from changed),
    spells as (
      select ${names}, lag(_until, 1, 0) over (partition by ${names} order by _since) as _since, holes._since as _until from holes
      union all select ${names}, max(_until), ${FOREVER} from holes group by ${names}
    ),
    versions as (
      select ${key.map((name) => `f.${name}`).join(", ")}, f.value, coalesce(s._since, 0) as _since, coalesce(s._until, ${FOREVER}) as _until
      from ${identifier(source.name)} f left join spells s on ${sameKey(key, "f", "s")}
      union all from changed
    )
    select v.*, false as _first from (select * replace (greatest(_since, ${known})::double as _since) from versions) v
    asof left join _nights n on v._since <= n.cutoff where v._until = ${FOREVER} or n.cutoff < v._until`;
}
