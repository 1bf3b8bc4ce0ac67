/** Reads a book's events as typed columns, a page at a time. */

import type { DuckDBConnection } from "@duckdb/node-api";
import { batches, groupBy, sum } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import { HELD } from "../../base/limits.ts";
import { ACTIONS } from "../../kinds/book/events.ts";
import { dateLiteral, literal } from "../../table/duckdb.ts";
import { halvesOf } from "../../table/rows.ts";
import { columnsOf } from "../../table/table.ts";

/** SQL for the first whole millisecond at which an event has happened. Rounding down would show it early. */
export const EVENT_TIME = "(ts_ns + 999999) // 1000000";

/** SQL for whether a row changes the book. */
export const IS_CHANGE = "action not in ('trade', 'fill', 'none', 'halt', 'gap')";

/** The events of one slice whose `seq` is from `from` up to `to`. */
export interface Run {
  symbol: string;
  day: Day;
  from: number;
  to: number;
  /** Some of them have a `message`. */
  isNumbered: boolean;
}

export interface Events {
  time: Float64Array;
  /** A place in `ACTIONS`. */
  action: Float64Array;
  /** 1 for a bid and -1 for an ask. */
  side: Float64Array;
  price: Float64Array;
  size: Float64Array;
  /** Two halves for each event. */
  ids: Int32Array;
  /** Only read if some run has them. */
  message?: Float64Array;
  previous?: Float64Array;
  shared?: Float64Array;
  unfinished: Float64Array;
}

const COLUMNS = columnsOf({
  time: "double",
  action: "double",
  side: "double",
  price: "double",
  size: "double",
  order_id: "integer",
  unfinished: "double",
});
const NUMBERED = [...COLUMNS, ...columnsOf({ message: "double", previous: "double", shared: "double" })];

/** Rows `start` up to `end` of `events` are some of `run`. */
export interface Piece<R> {
  run: R;
  events: Events;
  start: number;
  end: number;
}

/** Gives the runs' events in order. Each page is read whole, so the caller may use the connection between pieces. */
export async function* readEvents<R extends Run>(
  connection: DuckDBConnection,
  view: string,
  runs: R[],
): AsyncIterable<Piece<R>> {
  const { columnReader } = await import("../../table/vectors.ts");
  const most = HELD.runRows / 2;
  const cut = runs.flatMap((run) =>
    Array.from({ length: Math.ceil((run.to - run.from) / most) }, (_, i) => {
      const from = run.from + i * most;
      return { ...run, run, from, to: Math.min(run.to, from + most) };
    }),
  );
  for (const page of batches(cut, { items: 10_000, weight: most }, lengthOf)) {
    // Runs of different sessions lie in different files, so each session's are read apart, in the file's order.
    const pieces = new Map<Run, Piece<R>>();
    for (const own of groupBy(page, ({ day }) => day).values()) {
      const columns = own.some(({ isNumbered }) => isNumbered) ? NUMBERED : COLUMNS;
      const rows = await (await columnReader(connection, columns, selectRuns(view, own)))(sum(own, lengthOf));
      const events = { ...rows, ids: halvesOf(rows.order_id as BigInt64Array) } as unknown as Events;
      let start = 0;
      for (const part of own) {
        pieces.set(part, { run: part.run, events, start, end: start + lengthOf(part) });
        start += lengthOf(part);
      }
    }
    for (const part of page) yield pieces.get(part)!;
  }
}

function lengthOf({ from, to }: Run): number {
  return to - from;
}

/** The runs are of one session, and in the order of their symbols. */
function selectRuns(view: string, runs: Run[]): string {
  const actions = ACTIONS.map((name, code) => `when '${name}' then ${code}`);
  const wanted = runs.map(({ symbol, from, to }, i) => `(${i}, ${literal(symbol)}, ${from}, ${to})`);
  // The bounds let DuckDB skip the row groups of other pages.
  const [from, to] = [Math.min(...runs.map((run) => run.from)), Math.max(...runs.map((run) => run.to))];
  return `(
    select _run, seq, ${EVENT_TIME} as time, case action ${actions.join(" ")} end as action,
      case side when 'bid' then 1 when 'ask' then -1 else 0 end as side, price, size, order_id,
      message, previous, shared, unfinished
    from ${view} join (values ${wanted.join(", ")}) as runs(_run, symbol, _from, _to) using (symbol)
    where session = ${dateLiteral(runs[0]!.day)} and seq >= _from and seq < _to and seq >= ${from} and seq < ${to}
      and symbol between ${literal(runs[0]!.symbol)} and ${literal(runs.at(-1)!.symbol)}
  ) order by _run, seq`;
}
