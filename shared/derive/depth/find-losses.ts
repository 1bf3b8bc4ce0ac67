/** Holds each symbol's first rows of a session against its last of the sessions before. Import it lazily. */

import type { DuckDBConnection } from "@duckdb/node-api";
import type { Day } from "../../base/day.ts";
import { ACTION, ACTIONS } from "../../kinds/book/events.ts";
import { Chain, type Linked } from "../../kinds/book/links.ts";
import { dateLiteral, literal, readObjects } from "../../table/duckdb.ts";
import { selectRows } from "../actions/table.ts";
import type { Computation, Computed } from "../kind.ts";
import { Bridges, coverageReader } from "./bridge.ts";
import { EVENT_TIME, type Run, readEvents } from "./events.ts";
import { Replay } from "./replay.ts";
import { LOSSES, type LossesSettings, type Sequel } from "./settings.ts";
import { type Loss, lossesAtClose, lossesShown } from "./signs.ts";
import { endsInDoubt } from "./silence.ts";
import { sessionReader, sessionsBefore } from "./slices.ts";

/** A row that the chain goes by. */
type Link = Record<keyof Linked, number>;

const TELLING = "message is not null or action in ('clear', 'gap')";

export async function findLosses(batch: Computation<LossesSettings>): Promise<Computed> {
  const { settings, partitions, connection, view } = batch;
  const book = view(settings.from);
  const eventsOn = sessionReader(batch);
  const coverageOn = coverageReader(batch, eventsOn);
  const reading = { ...batch, eventsOn, coverageOn };
  const rows: Loss[] = [];
  for (const { span } of partitions) {
    const firsts = await linksOn(connection, book, span.from, `seq = 0 and (${TELLING})`);
    // Where numbers count whole files, the session's first message also speaks for the symbols that have no row in it.
    const [opening] = [...firsts.values()].filter(({ shared }) => shared).sort((a, b) => a.message - b.message);
    const present = opening && (await eventsOn(span.from))?.slices;
    const doubted = new Map<string, [earlier: Day, time: number]>();
    const days = [span.from];
    for (const session of sessionsBefore(settings, span.from)) {
      // A snapshot speaks only of the session just before it, and numbers of any.
      const isNumbered = [...firsts.values()].some(({ action, message }) => action === ACTION.gap || message >= 0);
      if (firsts.size === 0 || (days.length > 1 && !isNumbered)) break;
      const isEve = days.length === 1;
      const { day } = session;
      days.unshift(day);
      const held = await eventsOn(day);
      if (!held) continue;
      const lasts = isNumbered
        ? await linksOn(connection, book, day, "message is not null or action = 'clear'")
        : undefined;
      for (const [symbol, slice] of held.slices) {
        const [own, last] = [firsts.get(symbol), lasts?.get(symbol)];
        const first = own ?? (isEve && last?.shared && !present?.has(symbol) ? opening : undefined);
        firsts.delete(symbol);
        if (!first) continue;
        const shows = await numbersShow(last, first, new Bridges(days, coverageOn));
        const isStopped = slice.stop !== undefined;
        if (shows === "lost" || (shows && own && isStopped))
          rows.push([symbol, span.from, day, first.time, shows, null, null]);
        else if (
          !shows &&
          isEve &&
          own?.action === ACTION.clear &&
          (isStopped || endsInDoubt(slice, session, own.time))
        )
          doubted.set(symbol, [day, own.time]);
      }
    }
    const snapshots = new Map<string, Sequel>();
    for await (const [symbol, top] of openingTops(batch, span.from, [...doubted.keys()])) {
      const [earlier, time] = doubted.get(symbol)!;
      snapshots.set(symbol, { time, shows: "snapshot", top, since: null });
      rows.push([symbol, span.from, earlier, time, "snapshot", top, null]);
    }
    rows.push(...(await lossesAtClose(reading, span.from, snapshots)), ...(await lossesShown(reading, span.from)));
  }
  return { query: await selectRows(connection, LOSSES, rows) };
}

/** Numbers that start again too high show a loss at the start of the later session, and none before it. */
async function numbersShow(
  last: Link | undefined,
  first: Link,
  bridges: Bridges,
): Promise<"lost" | "whole" | undefined> {
  if (first.action === ACTION.gap) return "lost";
  if (!last || !(first.message >= last.message)) return undefined;
  const both = (name: keyof Linked): Float64Array => Float64Array.of(last[name], first[name]);
  const [time, action, message, previous] = [both("time"), both("action"), both("message"), both("previous")];
  const rows = { time, action, message, previous, shared: both("shared") };
  await bridges.expect(rows, 0, 2);
  const chain = new Chain(bridges.bridge);
  if (chain.breaks(rows, 0) || chain.breaks(rows, 1)) return "lost";
  return chain.isLinked ? "whole" : undefined;
}

/** The best levels of the snapshots with which some symbols open a session, unless those are empty or broken. */
async function* openingTops(
  { settings: { from, levels }, connection, view }: Computation<LossesSettings>,
  day: Day,
  symbols: string[],
): AsyncIterable<[symbol: string, top: string]> {
  if (symbols.length === 0) return;
  const ends = await readObjects<Pick<Run, "symbol" | "to"> & { until: number }>(
    connection,
    `
    with events as (
      select symbol, unfinished, ${EVENT_TIME} as time from ${view(from)}
      where session = ${dateLiteral(day)} and symbol in (${symbols.map(literal).join(", ")})
    ),
    ends as (select symbol, min(time) as until from events where unfinished is not true group by symbol)
    select symbol, until::double as until, count(*)::double as "to"
    from events join ends using (symbol) where time <= until group by all order by symbol`,
  );
  const runs = ends.map((own) => ({ ...own, day, from: 0, isNumbered: false }));
  let [replay, top, played]: [Replay | undefined, string, number] = [undefined, "", 0];
  for await (const { run, events, start, end } of readEvents(connection, view(from), runs)) {
    replay ??= new Replay({
      grid: Float64Array.of(run.until),
      since: run.until,
      levels,
      show(_, own) {
        top = own.top(levels);
      },
    });
    replay.play(events, start, end, true);
    played += end - start;
    if (played < run.to) continue;
    replay.finish({});
    if (top) yield [run.symbol, top];
    [replay, top, played] = [undefined, "", 0];
  }
}

/** Each symbol's last row of those that fit a condition. */
async function linksOn(connection: DuckDBConnection, view: string, day: Day, fits: string): Promise<Map<string, Link>> {
  const links = await readObjects<Link & { symbol: string }>(
    connection,
    `
    select symbol, unnest(arg_max({
      time: (${EVENT_TIME})::double, action: list_position(['${ACTIONS.join("', '")}'], action) - 1,
      message: coalesce(message, 'nan'), previous: coalesce(previous, 'nan'), shared: coalesce(shared, false)::integer
    }, seq))
    from ${view} where session = ${dateLiteral(day)} and (${fits}) group by symbol`,
  );
  return new Map(links.map((link) => [link.symbol, link]));
}
