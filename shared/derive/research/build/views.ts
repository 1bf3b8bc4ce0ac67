/**
 * A row's windows must see earlier bars in its own shares, and as the lake had them on its night. So a security's rows
 * are cut into views, wherever it splits or a correction of it arrives. Each view has its own copy of the bars before it.
 */

import { groupBy, remember } from "../../../base/collections.ts";
import type { Day } from "../../../base/day.ts";
import { DAY } from "../../../base/day.ts";
import type { Span } from "../../../base/span.ts";
import { inSpan, overlap } from "../../../base/span.ts";
import { dateLiteral, dayNumber, identifier, literal, readObjects } from "../../../table/duckdb.ts";
import { cutWhere } from "../../actions/sessions.ts";
import { between, hop, sessionsOf, within } from "../grid.ts";
import type { Change, Era } from "../past/eras.ts";
import { cutAt, erasOf } from "../past/eras.ts";
import { priceVersions } from "../past/known.ts";
import { FOREVER, ROW_KEYS } from "../past/past.ts";
import type { Verdict } from "../past/retrial.ts";
import { withVerdicts } from "../past/verdicts.ts";
import type { ResearchSettings } from "../settings.ts";
import { readRolls } from "./rolls.ts";
import type { FrameBounds, Site } from "./site.ts";

/** With no ratio, nothing is computed across it. */
type Split = { day: Day; ratio: number | null };

/** Some days of a view, whose bars are in shares of which each has become `shares` by then. */
export interface Stretch {
  series: number;
  /** Where windows read earlier values of other securities, all share their eras, and this tells those apart. */
  world: number;
  id: string;
  days: Span;
  shares: number;
  /** The rows that are in their own shares, and those of them that are published. */
  native: Span;
  shown: Span;
  cutoff: number | undefined;
  /** Its published rows are nights. It is told only where the panel `revisits`. */
  isNight: boolean;
  /** Those of its nights. */
  verdicts: Verdict[];
}

/** Needs `_rows` and `_versions`. */
export async function planViews(site: Site, bounds: FrameBounds): Promise<Stretch[]> {
  const { connection, settings, nights } = site;
  const { timing, back, ahead, rescales, recalls, revisits, actions } = settings;
  const { span, kept } = bounds;
  const read = <T>(query: string): Promise<(T & { id: string })[]> => readObjects(connection, query);
  const changes = await read<Change>(`
    select distinct security_id as id, ${dayNumber("session")} as day, time
    from _changes join (select distinct symbol, session, security_id from _rows) using (symbol, session)`);
  const breaking = rescales ? ["silence", "split", "jump"] : ["silence"];
  const splits = await read<Split & { type: string }>(`
    select security_id as id, ${dayNumber("session")} as day, value as ratio, type from ${identifier(actions)}
    where ${between({ from: span.from + 1, to: span.to })} and type in (${breaking.map(literal).join(", ")}) order by all`);
  const [changesOf, splitsOf] = [groupBy(changes, ({ id }) => id), groupBy(splits, ({ id }) => id)];
  const verdictsOf = groupBy(site.verdicts, ({ id }) => id);
  const rollsOf = settings.rolled && rescales ? await readRolls(site, bounds) : undefined;
  const days = sessionsOf(timing, kept).map(({ day }) => day);
  const cutoffs = new Map(nights.map(({ day, cutoff }) => [day, cutoff]));
  const [starts, ends] = [new Map<Day, Day>(), new Map<Day, Day>()];
  const widen = ({ from, to }: Span): Span =>
    within(
      {
        from: remember(starts, from, () => hop(timing, from, -1, back)),
        to: remember(ends, to, () => hop(timing, to, 1, ahead)),
      },
      span,
    );
  const distinct = [...new Map(changes.map((own) => [`${own.day}/${own.time}`, own])).values()];
  const erasWith = (own: Change[], verdicts: Verdict[]): Era[] =>
    erasOf(own, days, cutoffs, revisits).flatMap((era) => cutByVerdicts(era, verdicts, days, cutoffs));
  const shared = recalls ? erasWith(distinct, site.verdicts) : erasWith([], []);

  const stretches: Stretch[] = [];
  let series = 0;
  for (const { id } of await read("select distinct security_id as id from _rows order by 1")) {
    const [changed = [], judged = []] = [changesOf.get(id), verdictsOf.get(id)];
    const eras = !recalls && changed.length + judged.length > 0 ? erasWith(changed, judged) : shared;
    for (const [i, era] of eras.entries()) {
      const verdicts = judged.filter((own) => holdsOn(era.to, own, cutoffs));
      const inFrame = verdicts.filter(({ day, type }) => day > span.from && breaking.includes(type));
      const stated = withVerdicts(splitsOf.get(id) ?? [], inFrame, ({ day, type, value }) => ({
        day,
        type,
        ratio: value,
      }));
      const own: Split[] = rollsOf ? [...stated, ...rollsOf(id, era.cutoff)].sort((a, b) => a.day - b.day) : stated;
      const cuts = own.map(({ day }) => day);
      for (const native of cutAt(recalls ? widen(era) : era, cuts)) {
        const view = {
          series: series++,
          world: recalls ? i : 0,
          id,
          native,
          shown: within(native, era),
          cutoff: era.cutoff,
          isNight: cutoffs.has(era.to),
          verdicts,
        };
        const breaks = own.filter(({ ratio }) => ratio === null).map(({ day }) => day);
        const from = breaks.findLast((day) => day <= native.from) ?? -Infinity;
        const to = (breaks.find((day) => day > native.to) ?? Infinity) - 1;
        for (const days of cutAt(within(widen(native), { from, to }), cuts)) {
          const passed = own.filter(({ day }) => day > days.to && day <= native.from);
          stretches.push({ ...view, days, shares: passed.reduce((product, { ratio }) => product * ratio!, 1) });
        }
      }
    }
  }
  return stretches;
}

/** A backfill goes by the latest verdicts. */
function holdsOn(day: Day, verdict: Verdict, cutoffs: Map<Day, number>): boolean {
  return cutoffs.has(day) && inSpan(day, verdict);
}

/** An era in runs of sessions that judged alike. */
function cutByVerdicts(era: Era, verdicts: Verdict[], days: Day[], cutoffs: Map<Day, number>): Era[] {
  if (!verdicts.some((own) => overlap(own, era))) return [era];
  return cutWhere(
    days.filter((day) => inSpan(day, era)),
    (day, before) => verdicts.some((own) => holdsOn(day, own, cutoffs) !== holdsOn(before, own, cutoffs)),
  ).map((run) => ({ ...era, from: run[0]!, to: run.at(-1)! }));
}

/** SQL for the rows of the helper of actions as each view, which is their `own`, has them, if any has other verdicts. */
export function actionsInViews({ actions }: ResearchSettings, stretches: Stretch[]): string | undefined {
  const rows = stretches.flatMap(({ series, id, verdicts }) =>
    verdicts.map(
      ({ day, type, value, stands }) =>
        `(${series}, ${literal(id)}, ${dateLiteral(day)}, ${literal(type)}, ${value === null ? "null" : `'${value}'`}::double, ${stands})`,
    ),
  );
  if (rows.length === 0) return undefined;
  return `(
    with verdicts as (from (values ${[...new Set(rows)].join(", ")}) v(own, security_id, session, type, value, stands))
    from ${identifier(actions)} join (select distinct series as own, security_id from _views) using (security_id)
    anti join verdicts using (own, session, type)
    union all by name select * exclude (stands) from verdicts where stands)`;
}

export async function createViews({ connection }: Site, stretches: Stretch[]): Promise<void> {
  await connection.run(`
    create or replace table _views (
      security_id text, series bigint, world integer, first integer, last integer, native_from integer, native_to integer,
      shown_from integer, shown_to integer, shares double, cutoff double, is_night boolean)`);
  const appender = await connection.createAppender("_views");
  for (const { id, series, world, days, native, shown, shares, cutoff, isNight } of stretches) {
    appender.appendVarchar(id);
    appender.appendBigInt(BigInt(series));
    for (const value of [world, ...[days, native, shown].flatMap(({ from, to }) => [from, to])])
      appender.appendInteger(value);
    appender.appendDouble(shares);
    if (cutoff === undefined) appender.appendNull();
    else appender.appendDouble(cutoff);
    appender.appendBoolean(isNight);
    appender.endRow();
  }
  appender.closeSync();
}

/** Makes `_versions`, of the bars that some night knew otherwise than the lake does now, and `_changes`, of when. */
export async function createVersions(
  { connection, settings, nights }: Site,
  { span, kept }: FrameBounds,
): Promise<void> {
  const { bars, past, timing } = settings;
  const isWanted = past !== undefined && nights.some(({ day }) => inSpan(day, kept));
  const versions = isWanted
    ? priceVersions(bars, past, timing.interval === DAY, ROW_KEYS.bars!, { from: span.from, to: kept.to })
    : `select *, 0::double as _since, 0::double as _until from ${identifier(bars)} where false`;
  await connection.run(`
    create or replace table _versions as ${versions};
    create or replace table _changes as
    select symbol, v.session, ts, time from (select symbol, session, ts, unnest([_since, _until]) as time from _versions where _since > 0 or _until < ${FOREVER}) v
    asof join _nights n on v.session <= n.session where time > n.cutoff and time < ${FOREVER};
    delete from _versions v where not exists (from _changes c where c.symbol = v.symbol and c.ts = v.ts)`);
}
