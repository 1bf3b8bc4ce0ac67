/** Adds to the frame the quote that stood at each row, if that is of the session in which the row's bar ended. */

import type { DuckDBConnection } from "@duckdb/node-api";
import { groupBy } from "../../../base/collections.ts";
import { monthOfContract, productOf } from "../../../base/contracts.ts";
import { DAY, type Day } from "../../../base/day.ts";
import type { Span } from "../../../base/span.ts";
import { keptCalendar } from "../../../calendar/calendar.ts";
import { sessionsWithin } from "../../../calendar/grid.ts";
import { dateLiteral, dayNumber, identifier, literal, readObjects } from "../../../table/duckdb.ts";
import { between } from "../grid.ts";
import { priceVersions } from "../past/known.ts";
import { ROW_KEYS } from "../past/past.ts";
import type { Join, ResearchSettings } from "../settings.ts";
import type { FrameBounds, Site } from "./site.ts";

type OfQuotes = Join & { type: "quotes" };

/** The sessions of a frame whose features count. Those after the wanted rows are there for their labels, as a rule. */
export function featuredDays({ ahead }: ResearchSettings, frame: Span, wanted: Span): Span {
  return ahead.some(Boolean) ? frame : { from: frame.from, to: wanted.to };
}

/** The sessions of the quotes that the rows of `span` may take. Another market's dates can differ from the panel's. */
export function quoteReach({ calendar }: OfQuotes, span: Span): Span {
  return calendar ? { from: span.from - 2, to: span.to + 2 } : span;
}

/** Features that differ only in what they take of a quote share their tables. */
function tablesOf({ dataset, lag }: OfQuotes): { steps: string; quotes: string } {
  return { steps: identifier(`_steps of ${dataset} ${lag}`), quotes: identifier(`_quotes of ${dataset} ${lag}`) };
}

/**
 * Reads the quotes once for a build and all its tests, and keeps the last that came in time for each step. Their `_era` is
 * 0 for the latest, and 1 for those that the step's night knew.
 */
export async function createQuotes({ connection, settings, nights }: Site, bounds: FrameBounds): Promise<void> {
  const span = featuredDays(settings, bounds.span, bounds.kept);
  const joins = settings.joins.filter((join) => join.type === "quotes");
  for (const join of new Map(joins.map((own) => [tablesOf(own).quotes, own])).values()) {
    const { dataset, past } = join;
    const { steps, quotes } = tablesOf(join);
    const reach = quoteReach(join, span);
    await connection.run(`create or replace table ${steps} as ${stepsQuery(join, span)}`);
    const bucket = await bucketOf(connection, steps);
    const names = [...settings.inputs[dataset]!.columns.map(({ name }) => identifier(name)), "_known"];
    const last = `unnest(arg_max(struct_pack(${names.map((name) => `${name} := q.${name}`).join(", ")}), q.seq))`;
    // A quote is not known until the end of its millisecond, unless it came at the very start.
    const thinned = (rows: string, times = ""): string => `(
      select ${last} ${times} from (select *, (ts_ns + 999999) // 1000000 as _known from (${rows})) q
      group by q.symbol, q.session, ${bucket} ${times})`;
    const bySteps = (rows: string, era: number, condition: string): string => `
      select ${era} as _era, ${last} from ${rows} q asof join ${steps} s on s.quoted = q.session and q._known <= s.known_by
      where ${condition} group by q.symbol, s._step`;
    const eras = [bySteps(thinned(`from ${identifier(dataset)} where ${between(reach)}`), 0, "true")];
    if (past && nights.length > 0) {
      const versions = thinned(priceVersions(dataset, past, false, ROW_KEYS.trades!, reach), ", _since, _until");
      eras.push(bySteps(versions, 1, "q._since <= s.cutoff and s.cutoff < q._until"));
    }
    await connection.run(`create or replace table ${quotes} as ${eras.join(" union all ")}`);
  }
  for (const join of joins) if (typeof join.match !== "object") await createNames(connection, join);
}

function namesOf({ alias }: OfQuotes): string {
  return identifier(`_names for ${alias}`);
}

/** Makes a table of the contracts that a session's quotes have under just one name, where that is not the bars': ESH25 for ESH5. */
async function createNames(connection: DuckDBConnection, join: OfQuotes): Promise<void> {
  const named = await readObjects<{ symbol: string; days: Day[] }>(
    connection,
    `select symbol, list(distinct ${dayNumber("session")}) as days from ${tablesOf(join).quotes} group by 1`,
  );
  const wanted = await readObjects<{ symbol: string | null }>(
    connection,
    `select distinct ${join.byContract ? "contract as symbol from _contracts" : "symbol from _rows"}`,
  );
  const quoted = named.flatMap(({ symbol, days }) => (productOf(symbol) ? days.map((day) => ({ symbol, day })) : []));
  const keyOf = (symbol: string, day: Day): string => `${productOf(symbol)} ${monthOfContract(symbol, day)} ${day}`;
  const byContract = groupBy(quoted, ({ symbol, day }) => keyOf(symbol, day));
  const days = new Set(quoted.map(({ day }) => day));
  const names: string[] = [];
  for (const { symbol: own } of wanted) {
    if (!own || !productOf(own)) continue;
    for (const day of days) {
      const [theirs, rival]: { symbol: string }[] = byContract.get(keyOf(own, day)) ?? [];
      if (theirs && !rival && theirs.symbol !== own)
        names.push(`(${literal(own)}, ${dateLiteral(day)}, ${literal(theirs.symbol)})`);
    }
  }
  await connection.run(`
    create or replace table ${namesOf(join)} as
    from (values ${[...names, "(null::text, null::date, null::text)"].join(", ")}) n(own, day, theirs)`);
}

/**
 * SQL that cuts `_known` into the longest equal lengths at whose ends all steps fall. Grouping by it streams, where an as-of
 * join would hold and sort every quote.
 */
async function bucketOf(connection: DuckDBConnection, steps: string): Promise<string> {
  const found = await connection.runAndReadAll(`
    select any_value(origin), list_reduce(list(known_by - origin), lambda a, b: gcd(a, b))
    from (select known_by, min(known_by) over () as origin from ${steps})`);
  const [origin, length] = found.getRowsJS()[0] as (bigint | null)[];
  return `ceil((_known - ${origin ?? 0}) / ${length || DAY})`;
}

/** Each step at whose end the quotes' market was in a session, with that session as `quoted`. */
function stepsQuery(join: OfQuotes, span: Span): string {
  const { calendar, lag } = join;
  const hours = (calendar ? sessionsWithin(keptCalendar(calendar), quoteReach(join, span)) : []).map(
    ({ day, open, close, extended }) => `(${dateLiteral(day)}, ${extended?.start ?? open}, ${extended?.end ?? close})`,
  );
  const theirs = `
    join (values ${[...hours, "(null::date, 0, 0)"].join(", ")}) h(day, opens, closes)
      on epoch_ms(g.ts_event) > h.opens and epoch_ms(g.ts_event) <= h.closes`;
  return `
    select g._step, ${calendar ? "max(h.day)" : "g.session"} as quoted, epoch_ms(g.ts_available) - ${lag} as known_by, n.cutoff
    from (from _grid where ${between(span)}) g asof left join _nights n on g.session <= n.session ${calendar ? theirs : ""}
    group by all`;
}

/** SQL that joins the frame's row `f` to its quote `j`, which has a `value` and when it was `known`. */
export function quoteJoin(join: OfQuotes, { last }: FrameBounds): string {
  const { sql, match, byContract, past } = join;
  const { steps, quotes } = tablesOf(join);
  const symbol = typeof match === "object" ? literal(match.symbol) : byContract ? "f._contract" : "f.symbol";
  return `
    left join ${steps} s on s._step = f._step
    ${typeof match === "object" ? "" : `left join ${namesOf(join)} n on n.own = ${symbol} and n.day = s.quoted`}
    asof left join (
      select symbol, session, _era as era, _known as known, ${sql} as value from ${quotes}
      where _known <= ${last.available} ${typeof match === "object" ? `and symbol = ${symbol}` : ""} ${past ? "" : "and _era = 0"}
    ) j on ${typeof match === "object" ? "" : `j.symbol = coalesce(n.theirs, ${symbol}) and`} j.session = s.quoted
      ${past ? "and j.era = f._as_then::integer" : ""} and s.known_by >= j.known`;
}
