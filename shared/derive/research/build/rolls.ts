/**
 * The rolls of a continuous series. One does to earlier prices what a split does, and leaves volumes alone. They are read
 * from the bars themselves, so a night that knew other bars has the rolls that went with those.
 */

import { groupBy } from "../../../base/collections.ts";
import type { Day } from "../../../base/day.ts";
import { dayNumber, identifier, readObjects } from "../../../table/duckdb.ts";
import { ROLL } from "../../continuous/held.ts";
import { between } from "../grid.ts";
import { FOREVER } from "../past/past.ts";
import type { FrameBounds, Site } from "./site.ts";

/** A cutoff at which the latest versions stand. */
const NOW = FOREVER / 2;

/** Makes `_contracts`: every version of each security's contract and roll in each session. Needs `_rows` and `_versions`. */
export async function createContracts({ connection, settings }: Site): Promise<void> {
  const columns = `symbol, session, contract, ${ROLL} as ratio`;
  await connection.run(`
    create or replace table _contracts as
    select * exclude (symbol) from (
      select ${columns}, 0 as _since, ${FOREVER} as _until from ${identifier(settings.bars)} anti join _versions using (symbol, ts)
      union select ${columns}, _since, _until from _versions
    ) join (select distinct symbol, security_id from _rows) using (symbol) where contract is not null`);
}

/** SQL for a column of `_contracts` in each `session` that has it, for each `own`: a view's series, or else a security. */
function standing(column: "contract" | "ratio", key: string): string {
  const views = `
    join (select security_id, series, cutoff, min(first) as first, max(last) as last from _views group by all) v
      on v.security_id = c.security_id and ${dayNumber("session")} between v.first and v.last`;
  const [own, cutoff] = key === "_series" ? ["series", `coalesce(cutoff, ${NOW})`] : [key, NOW];
  return `
    select ${own} as own, session, max(${column}) as ${column} from _contracts c ${key === "_series" ? views : ""}
    where ${column} is not null and _since <= ${cutoff} and ${cutoff} < _until group by all`;
}

/** SQL for the rolls as the splits of lifts.ts. */
export function rollsAsSplits({ span, last }: FrameBounds, key: string): string {
  return `
    select own, d._step, 'split' as type, ratio as value from (from (${standing("ratio", key)}) where ${between(span)}) r
    asof join _days d on r.session <= d.session where d._step <= ${last.index}`;
}

/** SQL for the frame's `rows` with the `_contract` of their session, which they have even where they lack a bar. */
export function withContracts(rows: string): string {
  return `
    select f.*, c.contract as _contract from (${rows}) f
    left join (${standing("contract", "_series")}) c on c.own = f._series and c.session = f.session`;
}

interface Roll {
  id: string;
  day: Day;
  /** Null where a price was not above zero. */
  ratio: number | null;
  since: number;
  until: number;
}

/** Gives the rolls of a security within the frame, as they stood at a cutoff or else stand now. */
export async function readRolls(
  { connection }: Site,
  { span }: FrameBounds,
): Promise<(id: string, cutoff: number | undefined) => Roll[]> {
  const found = await readObjects<Roll>(
    connection,
    `
    select security_id as id, ${dayNumber("session")} as day, nullif(ratio, 0) as ratio, _since::double as since, _until::double as until
    from _contracts where ratio is not null and ${between({ from: span.from + 1, to: span.to })} order by id, day, ratio`,
  );
  const byId = groupBy(found, ({ id }) => id);
  return (id, cutoff = NOW) => {
    const standing = (byId.get(id) ?? []).filter(({ since, until }) => since <= cutoff && cutoff < until);
    return standing.filter(({ day }, i) => day !== standing[i + 1]?.day);
  };
}
