/** Actions and jumps are judged on the latest bars. This judges them again for the nights that had other bars beside them. */

import { groupBy } from "../../../base/collections.ts";
import type { Day } from "../../../base/day.ts";
import { DAY } from "../../../base/day.ts";
import type { Span } from "../../../base/span.ts";
import { inSpan } from "../../../base/span.ts";
import { sessionsWithin } from "../../../calendar/grid.ts";
import { dateLiteral, dayNumber, identifier, literal } from "../../../table/duckdb.ts";
import type { KeySession, Step } from "../../actions/history.ts";
import { LONGEST_PAUSE } from "../../actions/history.ts";
import { isSilence } from "../../actions/sessions.ts";
import { between, calendarOf, hop, sessionsOf } from "../grid.ts";
import type { Era } from "../past/eras.ts";
import { erasOf } from "../past/eras.ts";
import { FOREVER } from "../past/past.ts";
import type { Judged } from "../past/verdicts.ts";
import { verdictsOf } from "../past/verdicts.ts";
import type { FrameBounds, NightVerdict, Site } from "./site.ts";
import { readChanges } from "./views.ts";

/** No smaller move is taken for a split. */
const LEAST_JUMP = 1.4;

type OwnEra = Era & { id: string };
type Bar = Pick<KeySession, "symbol" | "day" | "open" | "close" | "volume"> & { factor: number };
type Pair = { era: number; isNight: boolean; before: Bar; after: Bar };

/** Needs `_rows` and `_versions`. Adds to `_doubted` the nights whose rows may not be those that were published. */
export async function rejudge(site: Site, bounds: FrameBounds): Promise<NightVerdict[]> {
  const { connection, settings, nights } = site;
  const { timing, back, actions, adjusted, rolled, master, joins } = settings;
  const changes = rolled || nights.length === 0 ? [] : await readChanges(site);
  if (changes.length === 0) return [];
  const days = sessionsOf(timing, bounds.kept).map(({ day }) => day);
  const cutoffs = new Map(nights.map(({ day, cutoff }) => [day, cutoff]));
  const eras = [...groupBy(changes, ({ id }) => id)]
    .flatMap(([id, own]) => erasOf(own, days, cutoffs).map((era) => ({ ...era, id })))
    .filter(({ cutoff }) => cutoff !== undefined);
  if (eras.length === 0) return [];

  const read = async <T>(query: string): Promise<T[]> =>
    (await connection.runAndReadAll(query)).getRowObjectsJS() as unknown as T[];
  const judged = `(
    from ${identifier(actions)} where ${between(bounds.span)}
      and type in ('jump', 'silence' ${adjusted ? "" : ", 'split', 'dividend', 'spinoff'"}))`;
  const pairs = await read<Pair>(changedSteps(site, bounds, eras, judged));
  if (pairs.length === 0) return [];
  const rows = await read<Judged & { id: string }>(
    `select security_id as id, ${dayNumber("session")} as day, type, value, stated from ${judged} order by all`,
  );
  const rowsOf = groupBy(rows, ({ id }) => id);
  // What is joined in a row's own shares goes by the latest verdicts.
  const joinsShares = joins.some((join) => join.type === "figures" || ("scale" in join && join.scale));

  const verdicts: NightVerdict[] = [];
  const doubted = new Set<Day>();
  for (const [index, own] of groupBy(pairs, ({ era }) => era)) {
    const { id, from, to } = eras[index]!;
    const all = rowsOf.get(id) ?? [];
    const isParted = (step: Step): boolean =>
      (master && isSilence(step)) || all.some(({ day, type }) => type === "silence" && day === step.after.day);
    const [night, latest] = [true, false].map((wanted) =>
      own.flatMap((pair) => (pair.isNight === wanted ? [stepOf(site, pair)] : [])).filter((step) => !isParted(step)),
    );
    const over = (day: Day): Step[] =>
      [...night!, ...latest!].filter(({ before, after }) => before.day < day && day <= after.day);
    const crossed = all.filter(({ day, type }) => type !== "silence" && over(day).length > 0);
    for (const verdict of verdictsOf(night!, latest!, crossed, site.ruling)) {
      const { day, type, isSure } = verdict;
      verdicts.push({ ...verdict, id, nights: { from, to } });
      if (isSure && !(joinsShares && (type === "split" || type === "jump"))) continue;
      const eve = Math.max(...over(day).map(({ before }) => before.day));
      for (const night of days)
        if (night >= day && inSpan(night, { from, to }) && hop(timing, night, -1, back) <= eve) doubted.add(night);
    }
  }
  if (doubted.size > 0)
    await connection.run(
      `insert into _doubted values ${[...doubted].map((day) => `(${dateLiteral(day)})`).join(", ")}`,
    );
  return verdicts;
}

/** A split that the vendor has applied is put back, since the checks go by its own prices. */
function stepOf({ settings }: Site, { before, after }: Pair): Step {
  const applied = before.factor / after.factor;
  const through = applied === 1 ? -Infinity : after.day;
  const session = (bar: Bar, shares: number): KeySession => {
    const prices = { open: bar.open / shares, close: bar.close / shares, volume: bar.volume && bar.volume * shares };
    const swings = { moves: 0, swing: 0 };
    const { symbol, day } = bar;
    return { id: "", symbol, day, ...prices, traded: null, follows: true, through, ...swings, around: swings };
  };
  const missing = sessionsWithin(calendarOf(settings.timing), { from: before.day + 1, to: after.day - 1 }).length;
  return { before: session(before, applied), after: session(after, 1), missing };
}

/** SQL for the `Pair`s of sessions, as traded, that an era and the latest bars do not share, and that may bear on a verdict. */
function changedSteps({ settings }: Site, { span }: FrameBounds, eras: OwnEra[], judged: string): string {
  const { timing, back, splits } = settings;
  const daily = timing.interval === DAY;
  const listed = eras.map(({ id, from, to, cutoff }, i) => {
    const dates = [Math.max(span.from, hop(timing, from, -1, back)), from, to].map(dateLiteral);
    return `(${i}, ${literal(id)}, ${cutoff}::double, ${dates.join(", ")})`;
  });
  const sameBar = (table: string): string =>
    `${table}.symbol = r.symbol and ${daily ? `${table}.session = r.session` : `${table}.ts = g.ts`}`;
  const traded = (name: string, factor: string): string => {
    const later = splits ? `if(o._until < ${FOREVER} and s.symbol is not null, s.${factor}, 1)` : "1";
    return `if(is_night and c.symbol is not null, o.${name} * (r._${factor} / ${later}), r.${name} * r._${factor}) as ${name}`;
  };
  const size = (price: string): string => `greatest(after.${price} / before.close, before.close / after.${price})`;
  return `
    with eras as (from (values ${listed.join(", ")}) e(era, security_id, cutoff, reaches, begins, ends)),
    bars as (
      select era, is_night, r.security_id, r.symbol, r.session, r._step, r._price_factor as factor,
        ${traded("open", "price_factor")}, ${traded("close", "price_factor")}, ${traded("volume", "volume_factor")}
      from _rows r join eras e on e.security_id = r.security_id and r.session between reaches and ends
      cross join (values (true), (false)) sides(is_night)
      join _grid g on g._step = r._step ${daily ? "" : inRegularHours(settings, span)}
      left join (select distinct symbol, session, ts from _versions) c on ${sameBar("c")}
      left join _versions o on ${sameBar("o")} and o._since <= e.cutoff and e.cutoff < o._until
      ${splits ? `asof left join ${identifier(splits)} s on s.symbol = r.symbol and greatest(begins, r.session) < s.ex_date` : ""}
    ),
    sessions as (
      select era, is_night, security_id, session, {
        symbol: min(symbol), day: ${dayNumber("session")}, open: arg_min(open, _step), close: arg_max(close, _step),
        volume: sum(round(volume)), factor: min(factor)
      } as after
      from bars where close is not null group by era, is_night, security_id, session
    ),
    steps as (select *, lag(after) over (partition by era, is_night order by session) as before from sessions),
    changed as (from steps where before is not null qualify count(*) over (partition by era, before, after) = 1)
    select era, is_night as "isNight", before, after from changed c
    where greatest(${size("open")}, ${size("close")}) >= ${LEAST_JUMP} or after.day - before.day > ${LONGEST_PAUSE}
      or exists (from ${judged} a where a.security_id = c.security_id and ${dayNumber("a.session")} > c.before.day and a.session <= c.session)
    order by era, session`;
}

function inRegularHours({ timing }: Site["settings"], span: Span): string {
  const hours = sessionsWithin(calendarOf(timing), span).map(
    ({ day, open, close }) => `(${dateLiteral(day)}, ${open}, ${close})`,
  );
  return `
    join (values ${hours.join(", ")}) h(day, opens, closes)
      on h.day = r.session and epoch_ms(g.ts) >= opens and epoch_ms(g.ts) < closes`;
}
