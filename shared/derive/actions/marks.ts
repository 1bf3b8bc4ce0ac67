/**
 * A helper that keeps the key sessions, the few on which actions are judged and factors depend: a symbol's first and
 * last, and those on either side of an action, a jump, a silence or a run of bars with no volume, with how much the
 * price moved in between. A night then reads these, and not the whole history of prices.
 * Its kind is stored as "marks".
 */

import { buildCalendar } from "../../calendar/calendar.ts";
import { sessionsWithin } from "../../calendar/grid.ts";
import { dateLiteral } from "../../table/duckdb.ts";
import { columnsOf } from "../../table/table.ts";
import { type Builder, type Computation, type DerivedSettings, type Input, tablesByName } from "../kind.ts";
import { todayAt } from "./basis.ts";
import { exDatesIn } from "./days.ts";
import { LONGEST_PAUSE } from "./history.ts";
import { asSpeltIn } from "./spelling.ts";

export interface MarksSettings extends DerivedSettings {
  kind: "marks";
  from: string;
  actions: string[];
  /** Given a master: the helper that stands in for `actions`. */
  days?: string | undefined;
  /** Whether to record in `revised` the day on which the input's partition last changed. */
  dated: boolean;
}

/**
 * `follows` says that the step from the symbol's row before this one is a single one, to be judged. If it is not,
 * `moves` counts the changes of the close on the way, and `moved` adds up their sizes, in `MOVE_UNIT`s.
 */
const COLUMNS = columnsOf({
  symbol: "text",
  session: "date",
  open: "double",
  close: "double",
  volume: "double",
  follows: "boolean",
  moves: "integer",
  moved: "integer",
  revised: "date",
});

/** Of a logarithm. Whole numbers add up the same in any order. */
export const MOVE_UNIT = 1e-6;

/** The sessions around a move this large are kept. It is below every move that jumps.ts takes for a split. */
export const JUMP = 1.4;

export function keySessionsOf(bars: Input, actions: Input[], days: Input | undefined, dated: boolean): MarksSettings {
  const { calendar, interval, table } = bars;
  return {
    kind: "marks",
    shape: { rows: "marks", table: { columns: COLUMNS, unit: table.unit }, calendar, interval },
    order: ["symbol", "session"],
    inputs: tablesByName([bars, ...(days ? [days] : actions)]),
    from: bars.name,
    actions: actions.map(({ name }) => name),
    days: days?.name,
    dated,
  };
}

export const marks: Builder<MarksSettings> = {
  reads: ({ inputs }, span) => Object.keys(inputs).map((dataset) => ({ dataset, span })),
  covers: ({ from }, held) => held(from),
  timed: ({ from, dated }) => (dated ? from : undefined),
  earlierMethods: ["0.1.0"],

  compute: async (computation) => ({ query: marksOf(computation, computation.view(computation.settings.from)) }),
};

/** SQL for the rows of the helper, from `bars`. The columns `keys` tell their series apart. */
export function marksOf(computation: Computation<MarksSettings>, bars: string, keys = "symbol"): string {
  const { settings, partitions, view, revisedAt } = computation;
  const { calendar, table } = settings.shape;
  const revised = partitions.map(({ name, span }) => {
    const time = revisedAt.get(name);
    return `(${dateLiteral(span.from)}, ${time === undefined ? "null::date" : dateLiteral(todayAt(calendar!, time))})`;
  });
  const sessions = `
    select *, true as follows, 0 as moves, 0 as moved from (${sessionsOf(computation, bars, keys)})
    join (values ${revised.join(", ")}) as parts(part, revised) on part = date_trunc('${table.unit}', session)`;
  const stated = settings.days
    ? `select symbol, session as ex_date from ${view(settings.days)}`
    : exDatesIn(settings.actions.map(view));
  const along = `over (partition by ${keys}, part order by session)`;
  const steps = withSteps(sessions, asSpeltIn(bars, stated), `${keys}, part`, "turns");
  const totals = `select * replace (sum(moves) ${along} as moves, sum(moved) ${along} as moved) from (${steps})`;
  const since = (total: string): string => `${total} - lag(${total}, 1, 0) ${along} as ${total}`;
  return `select * replace (${since("moves")}, ${since("moved")}) from (${onlyKeySessions(totals, `${keys}, part`)})`;
}

/** A row for each symbol and session, from regular hours alone. */
function sessionsOf({ settings, partitions }: Computation<MarksSettings>, bars: string, keys: string): string {
  const daily = `select ${keys}, session, open, close, volume from ${bars}`;
  if (settings.shape.interval === "1d") return daily;
  const calendar = buildCalendar(settings.shape.calendar!);
  const hours = partitions
    .flatMap(({ span }) => sessionsWithin(calendar, span))
    .map(({ day, open, close }) => `(${dateLiteral(day)}, ${open}, ${close})`);
  if (hours.length === 0) return `${daily} where false`;
  return `
    select ${keys}, session, arg_min(open, ts) as open, arg_max(close, ts) as close, sum(round(volume)) as volume
    from (select ${keys}, ts, session, open, close, volume from ${bars})
    join (values ${hours.join(", ")}) as hours(session, opens, closes) using (session)
    where epoch_ms(ts) >= opens and epoch_ms(ts) < closes group by all`;
}

/**
 * Adds to `sessions` whether the step to each `crosses` an ex-date, a jump or what may be a silence, and counts the
 * other steps in `moves` and `moved`. A close that stays as it was may be stale, so it says nothing of how far one moves.
 * Given `turns`, a step also crosses something if trading stops or resumes, or filler ends. Given `filler`, the rows have `traded`, and a
 * step from filler crosses every ex-date since that bar.
 */
export function withSteps(sessions: string, exDates: string, series: string, halts: "turns" | "filler"): string {
  const along = `over (partition by ${series} order by session)`;
  const [hadNone, was] = [`lag(volume) ${along} = 0`, `lag(close) ${along}`];
  const leavesFiller = `${hadNone} and ${was} = coalesce(lag(close, 2) ${along}, ${was}) and (open <> ${was} or close <> ${was})`;
  const turns = halts === "turns" ? `coalesce((volume = 0) <> (${hadNone}) or (${leavesFiller}), false)` : "false";
  const since = halts === "filler" ? `date '1970-01-01' + lag(traded.day) ${along}` : "null::date";
  const isOrdinary = "follows and not crosses and close <> was and close > 0 and was > 0";
  return `
    select * replace (
      if(${isOrdinary}, 1, moves) as moves,
      if(${isOrdinary}, round(abs(ln(close / was)) / ${MOVE_UNIT})::bigint, moved) as moved
    ) from (
      select s.*, coalesce(a.ex_date > coalesce(since, before), false) or coalesce(
        follows and (session - before > ${LONGEST_PAUSE} or greatest(close / was, was / close, open / was, was / open) >= ${JUMP}),
        false
      ) or turns as crosses
      from (select *, lag(session) ${along} as before, ${was} as was, ${turns} as turns, ${since} as since from (${sessions})) s
      asof left join (${exDates}) a on s.symbol = a.symbol and s.session >= a.ex_date
    )`;
}

/** Of the rows of `withSteps`, the first and last of each `series`, and both ends of each step that crosses something. */
export function onlyKeySessions(steps: string, series: string): string {
  return `
    select * replace (follows and (before is null or crosses) as follows) from (${steps})
    qualify before is null or crosses or lead(crosses, 1, true) over (partition by ${series} order by session)`;
}
