/** Finds, at far less cost than a replay, the books whose orders may not fit those that earlier sessions left. */

import type { Day } from "../../base/day.ts";
import { dateLiteral, dayNumber, literal, readObjects } from "../../table/duckdb.ts";
import type { Computation } from "../kind.ts";
import type { LossesSettings } from "./settings.ts";
import { sessionsBefore } from "./slices.ts";

type Place = [day: Day, seq: number];

const COLUMNS = "symbol, order_id, action, size, session, seq";

/** It looks at the orders that a session names before its first snapshot, from the last snapshot before it on. */
export async function mayNotFit(
  { settings, connection, view }: Computation<LossesSettings>,
  day: Day,
): Promise<string[]> {
  const [book, today] = [view(settings.from), dateLiteral(day)];
  const symbolsOf = async (query: string): Promise<string[]> =>
    (await readObjects<{ symbol: string }>(connection, query)).map(({ symbol }) => symbol);
  const carried = await symbolsOf(
    `select symbol from ${book} where session = ${today} and seq = 0 and action <> 'clear'`,
  );
  if (carried.length === 0) return [];
  const spans = await readObjects<{ symbol: string; start: Place; end: number | null }>(
    connection,
    `
    select symbol, max([${dayNumber("session")}, seq]::double[]) filter (session < ${today}) as start,
      (min(seq) filter (session = ${today}))::double as "end"
    from ${book}
    where action = 'clear' and symbol in (${carried.map(literal).join(", ")})
      and session between ${dateLiteral(sessionsBefore(settings, day).at(-1)?.day ?? day)} and ${today}
    group by symbol having start is not null`,
  );
  if (spans.length === 0) return [];
  const values = spans.map(
    ({ symbol, start, end }) =>
      `(${[literal(symbol), dateLiteral(start[0]), start[1], end ?? Number.MAX_SAFE_INTEGER]})`,
  );
  const earliest = spans.reduce((least, { start }) => Math.min(least, start[0]), day);
  // The bound lets DuckDB skip the rest of the session.
  const most = spans.reduce((last, { end }) => Math.max(last, end ?? Number.MAX_SAFE_INTEGER), 0);
  return symbolsOf(`
    with spans(symbol, _day, _from, _to) as (values ${values.join(", ")}),
    own as materialized (
      select ${COLUMNS} from ${book} join spans using (symbol) where session = ${today} and seq < _to and seq < ${most}
    ),
    earlier as materialized (
      select ${COLUMNS} from ${book} semi join own using (order_id)
      where session >= ${dateLiteral(earliest)} and session < ${today}
    )
    select distinct symbol from (
      from own union all
      select ${COLUMNS} from earlier join spans using (symbol) where session > _day or (session = _day and seq > _from)
    )
    group by symbol, order_id
    having bool_or(action in ('add', 'modify', 'cancel', 'execute') and session = ${today}) and (
      count_if(action = 'add') <> 1
      or sum(if(action in ('cancel', 'execute'), size, 0)) > (1 + 1e-12) * arg_max(
        if(action in ('add', 'modify'), size, null), ${dayNumber("session")}::bigint * (1::bigint << 40) + seq
      )
    )`);
}
