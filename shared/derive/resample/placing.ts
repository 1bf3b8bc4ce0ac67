/** SQL that gives each row of the input its bar, and what all queries of bars share. Its own columns start with `_`, which no kept column can. */

import { DAY } from "../../base/day.ts";
import { parseInterval } from "../../base/interval.ts";
import type { Kept } from "../../dataset/kept.ts";
import { dateLiteral, identifier } from "../../table/duckdb.ts";
import type { Part } from "./parts.ts";
import { inputHas, type ResampleSettings } from "./settings.ts";

/** More than any session's `seq`, which starts again in each. */
const SEQ_SPAN = 2 ** 40;

/**
 * `rows` have `_t`, the time by which they are placed. This adds their bar (`_session`, `_start`), their order in it
 * (`_place`), and of their part `_since`, `_closes` and whether its hours are `_wanted`.
 */
export function placed(settings: ResampleSettings, rows: string, parts: Part[]): string {
  const grid = parts.map(({ day, since, till, session, anchor, regular, closes }) => {
    const wanted = regular || settings.hours === "extended";
    return `(${[dateLiteral(day), since, till, dateLiteral(session), anchor, (day - session) * SEQ_SPAN, wanted, closes]})`;
  });
  const interval = parseInterval(settings.shape.interval!)!;
  const start = interval === DAY ? "_anchor" : `_t - ((_t - _anchor) % ${interval} + ${interval}) % ${interval}`;
  return `
    select *, ${start} as _start, ${inputHas(settings, "seq") ? "seq + _offset" : "epoch_ms(ts)"} as _place
    from (${rows})
    join (values ${grid.join(", ")}) as grid(session, _since, _till, _session, _anchor, _offset, _wanted, _closes) using (session)
    where _t >= _since and _t < _till`;
}

export const BAR_KEYS = "symbol, make_timestamp_ms(_start::bigint) as ts, _session as session";

/** A volume is unknown if that of any part is. Floats are added in time order: in any other, the last digit would depend on threads. */
export function total(column: string): string {
  return `case when count(${column}) = count(*) then sum(${column} order by _place) end`;
}

export function ofKept({ name, type, takes }: Kept): string {
  const column = identifier(name);
  if (type === "volume") return `${total(column)} as ${column}`;
  if (takes === "max" || takes === "min") return `${takes}(${column}) as ${column}`;
  return `${takes === "first" ? "arg_min" : "arg_max"}(${column}, _place) filter (${column} is not null) as ${column}`;
}
