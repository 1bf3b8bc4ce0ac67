/** Adds to the frame what its rows take from other datasets. */

import type { Day } from "../../../base/day.ts";
import { DAY, formatDay, SECOND } from "../../../base/day.ts";
import type { Span } from "../../../base/span.ts";
import { dateLiteral, dayNumber, identifier, literal } from "../../../table/duckdb.ts";
import { UNLISTED } from "../../actions/securities.ts";
import { BuildStopped } from "../../kind.ts";
import { limitOf } from "../features/tolerance.ts";
import { between, daysOf, lastAvailable, sessionsOf, stepsOf } from "../grid.ts";
import { priceVersions } from "../past/known.ts";
import { ROW_KEYS } from "../past/past.ts";
import type { Join, ResearchSettings, Scale } from "../settings.ts";
import { ALIAS } from "../settings.ts";
import { quoteJoin } from "./quotes.ts";
import { withContracts } from "./rolls.ts";
import { holders } from "./roster.ts";
import type { FrameBounds, Site } from "./site.ts";
import { inViewShares } from "./site.ts";

/** `inViews` is that of `actionsInViews`. */
export function withJoins(
  settings: ResearchSettings,
  bounds: FrameBounds,
  frame: string,
  inViews: string | undefined,
): string {
  const { joins, attributes, listings } = settings;
  let rows = joins.some((join) => join.type !== "figures" && join.byContract) ? withContracts(frame) : frame;
  for (const { alias, of } of attributes) {
    rows = `
      select f.*, l.${alias} from (${rows}) f left join ${identifier(listings!)} l on ${isListed("l", "f", of)}`;
  }
  for (const join of joins) {
    if (join.type === "figures") rows = withFigure(rows, join, bounds);
    else if (join.type === "rows") rows = withLatest(rows, settings, join, bounds, inViews);
    else rows = `select f.*, ${fresh(join, "j.value", AGE, SECOND)} from (${rows}) f ${quoteJoin(join, bounds)}`;
  }
  return rows;
}

const AGE = "epoch_ms(f.ts_available) - j.known";

/** Whether a join looks up whose each row's ticker was. A quote is of the row's own day, and so of its ticker. */
export function isByTicker(join: Join): boolean {
  return join.type === "rows" && join.match === "own" && !join.byContract;
}

/** The value and its age, unless that is past `tolerance`. */
function fresh({ alias, scale, tolerance, limits }: Join, value: string, age: string, unit: number): string {
  const isFresh = `${value} is not null and ${age} <= ${limits ? limitOf(limits) : tolerance}`;
  return `if(${isFresh}, ${inViewShares(value, scale)}, null) as ${alias}, if(${isFresh}, (${age}) / ${unit}, null) as ${alias}_age`;
}

function withFigure(rows: string, join: Join & { type: "figures" }, { last }: FrameBounds): string {
  const feature = literal(join.alias.slice(ALIAS.length));
  const source = `(from ${identifier(join.dataset)} where feature = ${feature} and known <= ${last.available})`;
  const latest = (name: string, id: string): string =>
    `asof left join ${source} ${name} on ${name}.security_id = ${id} and ${name}.known_then = f._as_then and epoch_ms(f.ts_available)::double >= ${name}.known`;
  const of = (column: string): string =>
    join.shared ? `if(own.known is null, common.${column}, own.${column})` : `own.${column}`;
  const [age, unit] =
    join.age === "days"
      ? [`(f._known_on - ${of("filed_on")}) * ${DAY}`, DAY]
      : [`epoch_ms(f.ts_available) - ${of("filed")}`, SECOND];
  return `
    select f.*, ${fresh(join, of("value"), age, unit)} from (${rows}) f
    ${latest("own", "f.security_id")} ${join.shared ? latest("common", "left(f.security_id, 0)") : ""}`;
}

/** Adds the latest value that was known `lag` before each row. */
function withLatest(
  rows: string,
  settings: ResearchSettings,
  join: Join & { type: "rows" },
  bounds: FrameBounds,
  inViews: string | undefined,
): string {
  const { match, past, replay } = join;
  const eras = `
    left join (from ${identifier(replay ?? "")} where mark in ('night', 'backfill')) era on era.day = f.session`;
  const era = past ? "f._as_then::integer" : replay && `coalesce(if(f._as_then, ${dayNumber("era.session")}, null), 0)`;
  const own = `j.security_id = ${join.byContract ? "f._contract" : "f.security_id"}`;
  const same = [match === "own" && own, era && `j.era = ${era}`].filter(Boolean);
  const value = isByTicker(join) ? ownValue(settings, join.scale, inViews) : "j.value";
  return `
    select f.*, ${fresh(join, value, AGE, SECOND)} from (${rows}) f ${replay ? eras : ""}
    asof left join (from (${joinedRows(settings, join, bounds)}) where known <= ${bounds.last.available}) j
    on ${[...same, "epoch_ms(f.ts_available) >= j.reaches"].join(" and ")}`;
}

/** SQL for `j.value`, which is of `j.session`, in the shares of the row `f`. Nothing reaches across a silence. */
function ownValue({ actions, master }: ResearchSettings, scale: Scale, inViews: string | undefined): string {
  const own = inViews
    ? `${inViews} s where s.own = f._series`
    : `${identifier(actions)} s where s.security_id = f.security_id`;
  const since = `from ${own} and s.session > j.session and s.session <= f.session`;
  if (!scale) return master ? "j.value" : `if(exists (${since} and s.type = 'silence'), null, j.value)`;
  const shares = `(select coalesce(product(coalesce(s.value, 'nan') order by s.session), 1) ${since} and s.type in ('split', 'jump', 'silence'))`;
  return `nullif(${inViewShares("j.value", scale, shares)}, 'nan')`;
}

/** The days of the joined dataset that the rows of `span` read. */
export function joinReach({ timing }: ResearchSettings, join: Join, span: Span): Span {
  const known = join.type === "rows" && join.known;
  const from = span.from - daysOf(join.tolerance);
  const late = typeof known === "object" && Number.isFinite(from) ? lastAvailable(known, from) - from + 3 : 0;
  return { from: from - late, to: lastAvailable(timing, span.to) + 1 };
}

export function isDaily({ known }: Join & { type: "rows" }): boolean {
  return typeof known === "object" && known.interval === DAY;
}

/**
 * `security_id`, `known`, `session`, `value`, and when that `reaches` the panel, with one row for each security and such time. `era`
 * is 0 for the latest values, and else 1 for those of all nights, or the day that names an era of a replay.
 */
function joinedRows(settings: ResearchSettings, join: Join & { type: "rows" }, { span }: FrameBounds): string {
  const { dataset, column, known, match, lag, past, replay } = join;
  const reach = joinReach(settings, join, span);
  let due = "";
  let time = known === "known" ? "known" : "epoch_ms(ts)";
  if (typeof known === "object" && known.interval === DAY) {
    const times = sessionsOf(known, reach).map(
      (session) => `(${dateLiteral(session.day)}, ${stepsOf(known, session)[0]!.available})`,
    );
    due = `join (values ${[...times, "(null::date, 0)"].join(", ")}) as due(session, _due) using (session)`;
    time = "_due";
  } else if (typeof known === "object") {
    time += ` + ${known.interval}`;
  }
  const byMaster = isByTicker(join) && settings.master;
  const from = (source: string, more = ""): string => `
    select ${byMaster ? "m.security_id" : match === "own" ? "r.symbol" : "''"} as security_id, r.* from (
      select symbol, session, ${time} as known, ${identifier(column)} as value, ${known === "ts" ? "seq" : "session"} as place ${more}
      from ${source} ${due}
      where ${between(reach)} and ${identifier(column)} is not null ${typeof match === "object" ? `and symbol = ${literal(match.symbol)}` : ""}
    ) r ${byMaster ? holders(settings) : ""}`;
  const standing = (source: string, era: string): string => `
    select security_id, era, known + ${lag} as reaches, known, max(session) as session, arg_max(value, row(place, symbol)) as value
    from (${from(source, `, ${era} as era`)}) group by all`;
  const latest = standing(identifier(dataset), "0");
  if (replay) {
    const rows = `(select session as night, day as session, symbol, known, value from ${identifier(replay)} where mark is null)`;
    return `${latest} union all ${standing(rows, dayNumber("night"))}`;
  }
  if (!past) return latest;

  // On a night, a version counts from when the lake had it, and only if no newer row stands by then.
  const versions = priceVersions(dataset, past, isDaily(join), ROW_KEYS[known === "ts" ? "trades" : "bars"]!, reach);
  return `${latest} union all
    select security_id, 1, reaches, best.known, best.session, best.value from (
      select security_id, greatest(known + ${lag}, n.begins) as reaches, max({known: known, place: place, symbol: symbol, since: _since, session: r.session, value: value}) as best
      from (${from(`(from (${versions}) where exists (from _nights))`, ", _since")}) r asof join _nights n on _since <= n.cutoff
      group by all
    ) qualify best = max(best) over (partition by security_id order by reaches)`;
}

/** Stops the build if a window would read another symbol's prices across a split of that symbol. Needs `_rows`. */
export async function refuseBrokenWindows({ connection, settings }: Site, { span }: FrameBounds): Promise<void> {
  for (const join of settings.joins) {
    if (join.type === "figures" || !join.isFragile || typeof join.match !== "object") continue;
    const { symbol } = join.match;
    const found = await connection.runAndReadAll(`
      select ${dayNumber("min(session)")} from ${identifier(settings.actions)} where type = 'split' and ${between(span)} and security_id in (
        select security_id from _rows where symbol = ${literal(symbol)} union select unnest([${literal(symbol)}, ${literal(UNLISTED + symbol)}]))`);
    const day = found.getRowsJS()[0]![0] as Day | null;
    if (day === null) continue;
    const message = `a window reads ${join.alias.slice(ALIAS.length)}, which holds ${symbol} as it traded, across that symbol's split of ${formatDay(day)}`;
    const remedy = `Take its return instead, as with max(if(symbol = '${symbol}', ret, null)) over peers. Nothing was published.`;
    throw new BuildStopped([
      { session: null, symbol, rule: "window-across-split", severity: "error", message, remedy },
    ]);
  }
}

/** SQL for whether a row of the helper of listings is that of a panel's row. */
export function isListed(listing: string, row: string, of: "master" | "universe"): string {
  const whose = of === "master" ? `= ${row}.security_id` : "is null";
  return `${listing}.security_id ${whose} and ${listing}.symbol = ${row}.symbol
    and ${listing}.session = date_trunc('month', ${row}.session)::date
    and ${row}.session between ${listing}.valid_from and ${listing}.valid_to`;
}
