/** Labels, which always go by the latest bars. */
import type { Day } from "../../../base/day.ts";
import { DAY } from "../../../base/day.ts";
import type { Span } from "../../../base/span.ts";
import { inSpan, overlap } from "../../../base/span.ts";
import { revisionLog } from "../../../dataset/logs.ts";
import type { Ports } from "../../../dataset/ports.ts";
import { listHeads } from "../../../store/commit.ts";
import { readDocs } from "../../../store/doc.ts";
import { dateLiteral, dayNumber, identifier, literal } from "../../../table/duckdb.ts";
import { spanOf } from "../../../table/partitioning.ts";
import { LONGEST_PAUSE } from "../../actions/history.ts";
import { gain, memberMean, memberRank } from "../features/built-in.ts";
import { between, ending, frameOf, lifeOf, sessionsOf, stepsOf, within } from "../grid.ts";
import { hull } from "../helpers/helper.ts";
import type { ResearchSettings } from "../settings.ts";
import { barsWithin } from "./frame.ts";
import { withLifts } from "./lifts.ts";
import type { FrameBounds, Site } from "./site.ts";

/** A bar that a rule keeps out of the lake. */
export type Held = [symbol: string, day: Day];

/** For each span, the refused bars on which its labels might have exited. */
export async function readHeld(
  ports: Ports,
  settings: ResearchSettings,
  spans: Span[],
): Promise<(Held[] | undefined)[]> {
  if (settings.labels.length === 0) return [];
  const life = lifeOf(settings.timing);
  const reaches = spans.map((span) =>
    overlap(span, life) ? { from: span.from, to: frameOf(settings, within(span, life)).to } : span,
  );
  const [all, held]: [Span, Held[]] = [hull(reaches), []];
  for (const vendor of settings.vendors) {
    const heads = [...(await listHeads(ports, revisionLog(vendor))).values()].filter(
      ({ name, body }) => body.summary && overlap(spanOf(name), all),
    );
    for (const { findings = [] } of await readDocs(
      ports.store,
      heads.map(({ body }) => body.summary!),
    )) {
      for (const { symbol, session, severity } of findings)
        if (severity === "error" && symbol && session !== null) held.push([symbol, session]);
    }
  }
  return reaches.map((reach) => {
    const own = held.filter(([, day]) => inSpan(day, reach));
    return own.length > 0 ? own : undefined;
  });
}

export async function createHeld({ connection }: Site, held: Held[]): Promise<void> {
  const rows = [...new Set(held.map(([symbol, day]) => `(${literal(symbol)}, ${dateLiteral(day)})`))];
  await connection.run(
    `create table _held (symbol text, session date); ${rows.length > 0 ? `insert into _held values ${rows.join(", ")}` : ""}`,
  );
}

/**
 * Makes `_labels` from `_rows`. For label N it has `_label_N`, the time `_end_N`, whether the market has got that far as
 * `_closed_N`, and as `_plain_N` the return between two opens that are both in the frame.
 */
export async function createLabels(site: Site, bounds: FrameBounds): Promise<void> {
  const { connection, settings } = site;
  const { labels } = settings;
  await createLateExits(site);
  await connection.run(`
    create or replace table _traded as
    select security_id, symbol, session, _step, _day, open * _price_factor as _open, close * _price_factor as _close
    from (${tradedRows(settings, bounds)}) join (select session, _day from _days) using (session)
    where session >= ${dateLiteral(bounds.kept.from)} and close is not null;
    create or replace table _priced as ${withLifts(settings, bounds, "_traded", "security_id")};
    create or replace table _gaps as ${gapsQuery(settings)};
    create or replace table _exits as
    with days as (select session, _day, session in (select distinct session from ${barsWithin(settings, bounds)}) as traded from _days)
    select g._step, g.ts, d._day, traded, goes_on from _grid g
    join (select *, lead(traded, 1, false) over (order by session) as goes_on from days) d using (session)`);

  let rows = `select security_id, in_universe, _step, _step + _entry as _enters from _rows join _grid using (_step, session) where ${between(bounds.kept)}`;
  rows = `select r.*, n._open, n._lift from (${rows}) r left join _priced n on n.security_id = r.security_id and n._step = r._enters`;
  for (const [i, { horizon }] of labels.entries()) {
    rows = `
      select r.*, g.ts as _planned_${i}, coalesce(g.traded, false) as _closed_${i}, x._step is null as _lacks_${i},
        ${gain("r._open", "x._open", "r._lift", "x._lift")} as _direct_${i}
      from (${rows}) r
      left join _exits g on g._step = r._enters + ${horizon}
      left join _priced x on x.security_id = r.security_id and x._step = r._enters + ${horizon}`;
  }
  await connection.run(`create or replace table _entered as ${rows}`);
  rows = "from _entered";
  for (const [i, { horizon }] of labels.entries()) {
    rows = `
      select r.*, coalesce(_direct_${i}, o.reopened) as _plain_${i}, coalesce(_plain_${i}, o.paid) as _raw_${i},
        coalesce(o.exits, _planned_${i}) as _exit_${i}
      from (${rows}) r left join (${otherExits(i, horizon)}) o on o.security_id = r.security_id and o._step = r._step`;
  }
  const peers = "partition by _step";
  const values = labels.map(({ excess, rank }, i) => {
    const [raw, exit] = [`_raw_${i}`, `_exit_${i}`];
    if (!rank && !excess) return `${raw} as _label_${i}, ${exit} as _end_${i}`;
    // Such a label is not known until every member's is.
    const last = `max(if(in_universe and ${raw} is not null, ${exit}, null)) over (${peers})`;
    return `${rank ? memberRank(raw, peers) : `${raw} - ${memberMean(raw, peers)}`} as _label_${i}, greatest(${exit}, ${last}) as _end_${i}`;
  });
  // Windows are not left to the statement that joins them, which may add in the slow way of stages.ts.
  const kind = labels.some(({ excess, rank }) => excess || rank) ? "table" : "view";
  await connection.run(`create or replace ${kind} _labels as select *, ${values.join(", ")} from (${rows})`);
}

/** SQL for `_rows` without the bars with which a vendor fills a halt, since nobody could trade at those. */
function tradedRows({ actions, bars, timing }: ResearchSettings, { span }: FrameBounds): string {
  const sessions = `
    select security_id, unnest(generate_series(session, paid_on, interval 1 day))::date as session
    from ${identifier(actions)} where type = 'filled'`;
  const rows = `from _rows anti join (${sessions}) using (security_id, session)`;
  if (timing.interval === DAY) return rows;
  // A session with no volume at all may be of an index.
  return `
    select r.* from (${rows}) r
    left join (select distinct symbol, session from ${identifier(bars)} where ${between(span)} and volume > 0) t using (symbol, session)
    where t.symbol is null or (r.volume = 0 and r.open = r.close) is not true`;
}

/** SQL for the few rows whose label `i` has no bar to exit at: its return at the next open or else at a payoff, and when. */
function otherExits(i: number, horizon: number): string {
  const until = (price: string, lift: string): string => gain("r._open", price, "r._lift", lift);
  // A refused bar may be the one to exit at.
  const reopens = `_lacks_${i} and e.is_pause and coalesce(e.last_held < g._day, true)`;
  // The session of the last bar may yet be incomplete, until the market has gone on.
  const isOver = "e._day < g._day or g.goes_on or e.paid_at is not null";
  const isPaid = `(_lacks_${i} or e.silenced) and not e.is_pause and (g.traded or e.delisted) and (${isOver})`;
  // What follows a silence may be another company, so the first one on the way ends the label.
  return `
    select r.security_id, r._step, if(${reopens}, ${until("e.next_open", "e.next_lift")}, null) as reopened,
      if(${isPaid}, ${until("e.payoff", "e._lift")}, null) as paid,
      case when ${reopens} then e.next_ts when ${isPaid} then greatest(g.ts, e.paid_at) end as exits
    from (from _entered where _direct_${i} is null and _open is not null) r
    join _exits g on g._step = r._enters + ${horizon}
    asof join _gaps own on own.security_id = r.security_id and g._step > own._step
    asof left join (from _gaps where silenced) s on s.security_id = r.security_id and r._enters <= s._step
    join _gaps e on e.security_id = r.security_id and e._step = least(own._step, s._step)
    where own._step >= r._enters`;
}

/**
 * Makes `_late`: the halts and delistings, with the time `paid_at`, which may lie far beyond the grid. The helper does not
 * say when within a session an intraday bar came, so that is the session's last step.
 */
async function createLateExits({ connection, settings }: Site): Promise<void> {
  const { timing, actions } = settings;
  const late = `(from ${identifier(actions)} where type in ('halt', 'delisting'))`;
  const found = await connection.runAndReadAll(`select distinct ${dayNumber("paid_on")} from ${late}`);
  const times = ((found.getColumnsJS()[0] ?? []) as Day[]).flatMap((day) => {
    const [session] = sessionsOf(timing, { from: day, to: day + 14 });
    return session ? [`(${dateLiteral(day)}, ${stepsOf(timing, session).at(-1)!.start})`] : [];
  });
  await connection.run(`
    create or replace table _late as
    select e.*, make_timestamp_ms(time::bigint)::timestamptz as paid_at from ${late} e
    left join (values ${[...times, "(null::date, 0)"].join(", ")}) times(paid_on, time) using (paid_on)`);
}

/** A delisting may be dated so many sessions before the last bar, which is then off the exchange. */
const EARLY = 3;

/**
 * Each bar after which a security lacks one. After a pause the next bar is near enough to be in every frame. After any
 * other gap, `payoff` is what a share came to: null while that is in doubt, and for futures, which may have rolled since.
 */
function gapsQuery({ timing, actions, rolled }: ResearchSettings): string {
  const sessions = ending(timing);
  const dated = (table: string): string =>
    `(select a.*, d._day, d._step from ${table} a asof join _days d on a.session <= d.session)`;
  const ofType = (table: string, type: string): string =>
    dated(`(from ${table} where type = '${type}' and session >= (select min(session) from _days))`);
  const isBrief = `next_day - e._day <= ${sessions}`;
  const isNear = timing.interval === DAY ? `next_session - e.session <= ${LONGEST_PAUSE}` : "false";
  const held = `from ${dated("_held")} h where h.symbol = e.symbol and h._day > e._day`;
  return `
    with gaps as (
      select e.*, n._day as next_day, n.session as next_session, n._open as next_open, n._lift as next_lift from (
        select *, lead(_step) over (partition by security_id order by _step) as resumes from _priced
        qualify resumes is distinct from _step + 1
      ) e left join _priced n on n.security_id = e.security_id and n._step = e.resumes
    )
    select e.security_id, e._step, e._day, e._lift, e.resumes, e.next_open, e.next_lift, n.ts as next_ts,
      d._day is not null as delisted,
      coalesce(${isBrief} or (${isNear} and not delisted), false) as is_pause,
      (select max(h._day) ${held} and h._day < e.next_day) as last_held,
      exists (from ${ofType(identifier(actions), "silence")} s where s.security_id = e.security_id and s._step > e._step and s._step <= e.resumes) as silenced,
      if(delisted, d.paid_at, r.paid_at) as paid_at,
      case
        when ${rolled ?? false} then null
        when delisted then d.value
        when exists (${held} and h._day - e._day <= ${sessions}) then null
        when r.type is not null then r.value
        else e._close
      end as payoff
    from gaps e
    left join _grid n on n._step = e.resumes
    left join ${ofType("_late", "delisting")} d on d.security_id = e.security_id and d._day - e._day between ${-EARLY} and 0
    left join _late r on r.type = 'halt' and r.security_id = e.security_id and r.session = e.session
    qualify row_number() over (partition by e.security_id, e._step order by d.session desc) = 1`;
}
