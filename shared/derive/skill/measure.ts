/** How well some scores rank the labels of a panel. Floats are added in order, so that threads change nothing. */

import type { DuckDBConnection } from "@duckdb/node-api";
import { groupBy } from "../../base/collections.ts";
import { type Day, formatDay } from "../../base/day.ts";
import type { Span } from "../../base/span.ts";
import { dayNumber, identifier, readObjects } from "../../table/duckdb.ts";
import { centredRank, rankIcSql } from "./ic.ts";
import { type Estimate, meanWithError } from "./mean.ts";

export const QUANTILES = 5;

export interface Question {
  /** SQL, as scores.ts gives. */
  scores: string;
  label: string;
  horizon: number;
  span: Span;
  /** A text feature of the panel. */
  by?: string | undefined;
  /** In steps of the panel. */
  lags: number[];
}

export interface Quantile {
  /** 1 has the lowest scores. */
  quantile: number;
  /** The mean over time of its members' mean label, and of that less the mean of all who were scored. */
  mean: number | null;
  excess: number | null;
  turnover: number | null;
  rows: number;
}

export interface Skill {
  /** The first and last session with a score. */
  from: string;
  to: string;
  /** The rows with a score, and their share of the members' rows in those sessions. */
  rows: number;
  coverage: number;
  /** The share of the scored rows that lack a label although its window has closed. */
  missingLabels: number;
  ic: Estimate;
  /** Null but for predictions. */
  live: Estimate | null;
  backfilled: Estimate | null;
  decay: ({ lag: number } & Estimate)[];
  quantiles: Quantile[];
  /** That of the highest quantile that has members at each time. */
  turnover: number | null;
  byYear: ({ year: number } & Estimate)[];
  byGroup: ({ group: string | null } & Estimate)[];
}

/** The IC at one time, among the rows that share a `key`. */
export interface Point<Key = null> {
  key: Key;
  day: Day;
  ic: number;
}

/** Reads the table `_panel`. Undefined if nothing was scored. `record` is each IC, by whether its rows were live. */
export async function measure(
  connection: DuckDBConnection,
  question: Question,
): Promise<{ skill: Skill; record: Point<boolean>[] } | undefined> {
  const { horizon, by, lags } = question;
  await createScored(connection, question);
  const totals = await readTotals(connection);
  if (!totals) return undefined;
  const { isPredicted, first, last, ...counts } = totals;
  const estimate = (points: Point<unknown>[]): Estimate =>
    meanWithError(
      points.map(({ ic }) => ic),
      horizon,
    );

  const all = await readIcs(connection, "from _scored");
  const record = isPredicted ? await readIcs<boolean>(connection, "from _scored", "live") : [];
  const groups = by ? await readIcs<string | null>(connection, "from _scored", "grouped") : [];
  const apart = (live: boolean): Estimate | null =>
    isPredicted ? estimate(record.filter(({ key }) => key === live)) : null;
  const decay: Skill["decay"] = [];
  for (const lag of lags) {
    const later = `select s.step, score, l.label from _scored s join _labels l on l.id = s.id and l.step = s.step + ${lag}`;
    decay.push({ lag, ...estimate(lag === 0 ? all : await readIcs(connection, later)) });
  }
  const years = groupBy(all, ({ day }) => Number(formatDay(day).slice(0, 4)));
  const skill = {
    from: formatDay(first),
    to: formatDay(last),
    ...counts,
    ic: estimate(all),
    live: apart(true),
    backfilled: apart(false),
    decay,
    ...(await readQuantiles(connection)),
    byYear: [...years].map(([year, own]) => ({ year, ...estimate(own) })),
    byGroup: [...groupBy(groups, ({ key }) => key)].map(([group, own]) => ({ group, ...estimate(own) })),
  };
  return { skill, record };
}

/** Makes `_times`, `_labels` and `_scored`, with numbers for times and securities. */
async function createScored(connection: DuckDBConnection, { scores, label, span, by }: Question): Promise<void> {
  const day = dayNumber("session");
  const end = identifier(`${label}_end`);
  await connection.run(`
    create table _given as from (${scores}) where not isnan(score) and ${day} between '${span.from}'::double and '${span.to}'::double;
    create table _ids as
    select security_id, row_number() over (order by security_id)::integer as id from (select distinct security_id from _given);
    create table _times as
    select *, row_number() over (order by ts_event)::integer as step from (
      select ts_event, min(day) as day, count_if(in_universe) as members, min(ends) as ends from (
        select ts_event, ${day} as day, in_universe, ${end} as ends from _panel
        union all select distinct ts_event, ${day}, false, null from _given
      ) group by 1
    );
    create table _labels as
    select id, step, label, p.ends, grouped from (
      select security_id, ts_event, ${identifier(label)} as label, ${end} as ends, ${by ? identifier(by) : "null::text"} as grouped from _panel
    ) p join _ids using (security_id) join _times using (ts_event);
    create table _scored as
    select id, step, score, live, grouped, label,
      label is null and coalesce(l.ends, t.ends) < (select max(ts_event) from _times where ends is not null or members > 0) as is_missing
    from _given join _ids using (security_id) join _times t using (ts_event) left join _labels l using (id, step);
    drop table _given`);
}

type Totals = Pick<Skill, "rows" | "coverage" | "missingLabels"> & { first: Day; last: Day; isPredicted: boolean };

async function readTotals(connection: DuckDBConnection): Promise<Totals | undefined> {
  const [totals] = await readObjects<Totals>(
    connection,
    `select *, least(1, "rows" / (select sum(members) from _times where day between "first" and "last")) as coverage from (
      select min(day) as "first", max(day) as "last", count(live) > 0 as "isPredicted", count(*)::double as "rows",
        count(*) filter (is_missing) / greatest(1, count(*) filter (is_missing or label is not null)) as "missingLabels"
      from _scored join _times using (step)
    ) where "rows" > 0`,
  );
  return totals;
}

/** `rows` has `step, score, label` and the column `key`. In order of key, and then of time. */
function readIcs<Key = null>(connection: DuckDBConnection, rows: string, key?: string): Promise<Point<Key>[]> {
  const ics = rankIcSql(`select ${key ? `{step: step, key: ${key}}` : "step"} as time, score, label from (${rows})`);
  return readObjects(
    connection,
    `select ${key ? "time.key" : "null"} as key, day, ic from (${ics}) join _times on step = ${key ? "time.step" : "time"} order by 1, step`,
  );
}

/** A row's quantile follows from the middle of its rank among all who were scored, since labels were not yet known. */
async function readQuantiles(connection: DuckDBConnection): Promise<Pick<Skill, "quantiles" | "turnover">> {
  await connection.run(`
    create table _placed as
    select id, turn, label, q, q = max(q) over (partition by turn) as is_top from (
      select id, time as turn, label,
        (1 + ${QUANTILES} * (${centredRank("score")} + count(*) over (partition by time)) // (2 * count(*) over (partition by time)))::integer as q
      from _scored join (select step, row_number() over (order by step)::integer as time from (select distinct step from _scored)) using (step)
    );
    create table _cells as
    select n.turn, n.q, any_value(n.is_top) as is_top, count(*) as members, count(n.label) as labelled, avg(n.label order by n.id) as mean,
      if(n.turn > 1, count(*) filter (b.q is distinct from n.q) / count(*), null) as entered,
      if(n.turn > 1, count(*) filter (b.is_top is not true) / count(*), null) as entered_top
    from _placed n left join _placed b on b.id = n.id and b.turn = n.turn - 1 group by n.turn, n.q`);
  const quantiles = await readObjects<Quantile>(
    connection,
    `select q::integer as "quantile", avg(mean order by turn) as mean, avg(mean - overall order by turn) as excess,
      avg(entered order by turn) as turnover, coalesce(sum(members), 0)::double as "rows"
    from range(1, ${QUANTILES + 1}) r(q) left join (
      from _cells join (select turn, sum(mean * labelled order by q) / sum(labelled) as overall from _cells group by 1) using (turn)
    ) using (q) group by q order by q`,
  );
  const [top] = await readObjects<Pick<Skill, "turnover">>(
    connection,
    "select avg(entered_top order by turn) as turnover from _cells where is_top",
  );
  return { quantiles, ...top! };
}
