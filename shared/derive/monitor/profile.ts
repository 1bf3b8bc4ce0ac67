/** The helper that sums up each session of each feature in a few numbers, so that judging needs no panel. */

import { DAY } from "../../base/day.ts";
import type { Span } from "../../base/span.ts";
import { dateLiteral, identifier } from "../../table/duckdb.ts";
import { type ColumnSpec, columnsOf } from "../../table/table.ts";
import type { Builder, Computation } from "../kind.ts";
import { between, lifeOf, sessionsOf, stepsOf, within } from "../research/grid.ts";
import { hull } from "../research/helpers/helper.ts";
import { rankIcSql } from "../skill/ic.ts";
import { JUMPS, LEVEL_SESSIONS } from "./judge/history.ts";
import type { ProfileSettings, Watch } from "./settings.ts";
import { isFollowed, marketsBehind } from "./traits.ts";
import { batchRows, eachValue, MOVES, memberRows, readsOfValues, sessionsBack } from "./values.ts";

/**
 * A row with no `matured` has the fields of a `Sight` that are not of filings. Any other has the sum of the ICs at those `times` of its session
 * whose labels ended in the session `matured`.
 */
export const PROFILE_COLUMNS: ColumnSpec[] = columnsOf({
  session: "date",
  feature: "integer",
  members: "integer",
  valued: "integer",
  zeros: "integer",
  size: "double",
  middle: "double",
  varied: "double",
  moved: "integer",
  rose: "integer",
  fell: "integer",
  soared: "integer",
  sank: "integer",
  lost: "integer",
  gained: "integer",
  higher: "integer",
  lower: "integer",
  matured: "date",
  ic: "double",
  times: "integer",
});

/** Labels that end more than so many days after their session are given up. */
export function daysToMature({ label }: Watch): number {
  return 30 + 2 * (label?.sessions ?? 0);
}

const withPast = (watch: Watch, { from, to }: Span): Span => ({
  from: sessionsBack(watch, from, 3 * levelSessions(watch) - 1),
  to,
});

/** A member's level is the mean of so many sessions. Every night reads three times as many. */
const levelSessions = ({ timing }: Watch): number => (timing.interval === DAY ? LEVEL_SESSIONS : 2);

export const profile: Builder<ProfileSettings> = {
  reads: (settings, span) => [
    ...readsOfValues(settings, withPast(settings, span)),
    ...[settings.actions, ...marketsBehind(settings.watched)].map((dataset) => ({
      dataset,
      span: withPast(settings, span),
    })),
  ],
  covers: ({ panel }, held) => held(panel),
  batchRows,

  async compute(batch) {
    const { settings, connection, partitions } = batch;
    const span = hull(partitions.map((partition) => partition.span));
    const read = withPast(settings, span);
    await createDays(batch, { from: read.from, to: span.to + daysToMature(settings) });
    await connection.run(`create temp table _members as ${memberRows(settings, read)}`);
    await connection.run(`
      create temp table _splits as select security_id, number
      from (from ${identifier(settings.actions)} where type = 'split' and value is not null and ${between(read)}) a
      asof join _days d on a.session <= d.session where security_id is not null`);
    const sizes = settings.watched.map(({ base }, i) => (base ? `pow(${base}::double, xs[${i + 1}])` : `xs[${i + 1}]`));
    await connection.run(`create temp view _sizes as select * replace ([${sizes.join(", ")}] as xs) from _members`);
    const sights = `from (${levels(settings, span)}) left join (${moves(settings)}) using (session, feature)
      left join (${shifts(settings)}) using (session, feature)`;
    const skill = settings.label
      ? ics(settings, span)
      : "select null::date as matured, 0 as ic, 0 as times where false";
    return { query: `(${sights}) union all by name (${skill})` };
  },
};

/** Makes `_days`: each session, its number, and when its last bar ends. */
async function createDays(
  { connection, settings: { timing } }: Computation<ProfileSettings>,
  span: Span,
): Promise<void> {
  const days = sessionsOf(timing, within(span, lifeOf(timing))).map(
    (session, i) => `(${dateLiteral(session.day)}, ${i}, ${stepsOf(timing, session).at(-1)!.end})`,
  );
  await connection.run(`
    create temp table _days (session date, number integer, ends bigint);
    ${days.length > 0 ? `insert into _days values ${days.join(", ")}` : ""}`);
}

function levels(watch: Watch, span: Span): string {
  return `
    select session, feature, members, valued, zeros, size, middle,
      1 - len(list_filter(own, lambda x: x = middle)) / nullif(valued, 0) as varied
    from (
      select session, feature, count(*) as members, count(x) as valued, count(*) filter (x = 0) as zeros, list(x) as own,
        quantile_disc(nullif(abs(x), 0), 0.5) as size, quantile_disc(x, 0.5) as middle
      from (select session, ${eachValue(watch)} from _sizes where ${between(span)}) group by all
    )`;
}

/** Leaves out the lowest quarter: the logarithm of a value near zero is far out by chance, and would hide a shift. */
const levelOver = (window: string): string =>
  `list_avg(list_sort(list(level) over ${window})[count(*) over ${window} // 4 + 1:])`;

/** Each member's level against that of twice as many sessions before, less what the median member did. A split is no shift. */
function shifts(watch: Watch): string {
  const followed = watch.watched.flatMap((own, i) => (isFollowed(watch.watched, own) ? i : []));
  const length = levelSessions(watch);
  return `
    with logs as (
      select security_id, session, number, feature, avg(ln(abs(xs[feature + 1]))) as level
      from _sizes join _days using (session), unnest([${followed.join(", ")}]::integer[]) f(feature)
      where xs[feature + 1] <> 0 group by all
    ), own as (
      select session, feature, ${levelOver("recent")} - ${levelOver("earlier")} as shift,
        exists (from _splits s where s.security_id = logs.security_id and logs.number - s.number between 0 and ${3 * length - 2}) as has_split
      from logs
      window recent as (partition by feature, security_id order by number range ${length - 1} preceding),
        earlier as (partition by feature, security_id order by number range between ${3 * length - 1} preceding and ${length} preceding)
      qualify count(*) over recent = ${length} and count(*) over earlier >= ${length} and not has_split
    )
    select session, feature, count_if(shift - usual >= ln(${JUMPS.small})) as higher, count_if(usual - shift >= ln(${JUMPS.small})) as lower
    from own join (select session, feature, quantile_disc(shift, 0.5) as usual from own group by all) using (session, feature)
    group by all`;
}

/** Each member's last value of a session against that of the session before, unless it has split. */
function moves(watch: Watch): string {
  // A halt takes the values of a member's features, but says nothing of its filings.
  const close = watch.watched.findIndex(({ behind, inputs }) => behind && inputs!.includes("close"));
  return `
    with closing as (
      from _sizes join _days using (session)
      semi join (select max(ts_event) as ts_event from _members group by session) using (ts_event)
    ), pairs as (
      select n.session, ${eachValue(watch)}, unnest(earlier) as was, ${close < 0 ? "true" : `xs[${close + 1}] is not null`} as trades
      from closing n join (select security_id, number + 1 as number, xs as earlier from closing) using (security_id, number)
      anti join _splits using (security_id, number)
    )
    select session, feature, ${MOVES}, count_if(x is null and was is not null and trades) as lost,
      count_if(x is not null and was is null) as gained
    from pairs group by all`;
}

/** A time's IC is settled when its first labels end. To add a halted member's later would rewrite it. */
function ics(watch: Watch, span: Span): string {
  const values = `select ts_event, label, ${eachValue(watch)} from ended join times using (ts_event, matured)`;
  const features = watch.watched.filter(({ behind }) => !behind).length;
  return `
    with ended as (
      select m.*, d.session as matured from (from _members where label is not null and ${between(span)}) m
      asof join _days d on epoch_ms(m.label_end) < d.ends
    ), times as (select ts_event, session, min(matured) as matured from ended group by all)
    select session, i.time.feature, matured, sum(ic order by ts_event) as ic, count(*) as times
    from (${rankIcSql(`select {feature: feature, ts: ts_event} as time, x as score, label from (${values}) where feature < ${features}`)}) i
    join times on ts_event = i.time.ts
    where matured - session <= ${daysToMature(watch)} group by all`;
}
