/** What the input holds of each symbol in each session, and from where each book must be replayed. */

import type { DuckDBConnection } from "@duckdb/node-api";
import { remember } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import type { Span } from "../../base/span.ts";
import { stretchesOf } from "../../calendar/breaks.ts";
import { keptCalendar } from "../../calendar/calendar.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { Session } from "../../calendar/types.ts";
import { dateLiteral } from "../../table/duckdb.ts";
import type { Computation, Reach } from "../kind.ts";
import { EVENT_TIME, type Run } from "./events.ts";
import type { DepthSettings } from "./settings.ts";
import { type Feed, type Habit, stopOf } from "./silence.ts";

export interface BookSlice extends Habit {
  symbol: string;
  /** The `seq` of its first and its last snapshot, if it has any. */
  firstClear: number | null;
  lastClear: number | null;
  isNumbered: boolean;
  /** The last of its numbers, if those count the messages of whole files. */
  lastShared: number | null;
}

export interface SessionEvents {
  feed: Feed;
  /** In the order of the files. */
  slices: Map<string, BookSlice>;
}

/** Undefined for a session with no events. Each is read once, and only if it is asked for. */
export type EventsOn = (day: Day) => Promise<SessionEvents | undefined>;

export function sessionReader({ settings, connection, view }: Computation<Reaching & { from: string }>): EventsOn {
  const known = new Map<Day, ReturnType<EventsOn>>();
  const calendar = keptCalendar(settings.shape.calendar!);
  return (day) =>
    remember(known, day, async () => {
      const session = sessionOn(calendar, day);
      return session && readSession(connection, view(settings.from), session);
    });
}

async function readSession(connection: DuckDBConnection, view: string, session: Session): ReturnType<EventsOn> {
  const isOpen = stretchesOf(session).map(({ start, end }) => `(before >= ${start} and first < ${end})`);
  const found = await connection.runAndReadAll(`
    with seconds as (
      select symbol, count(*) as events, min(time) as first, max(time) as last,
        min(seq) filter (action = 'clear') as first_clear, max(seq) filter (action = 'clear') as last_clear,
        bool_or(action not in ('trade', 'fill', 'none', 'gap')) as changes,
        count(message) as numbered, max(message) filter (shared) as last_shared
      from (select *, ${EVENT_TIME} as time from ${view} where session = ${dateLiteral(session.day)})
      group by symbol, time // 1000
    ),
    pauses as (
      select *, if(changes and first_clear is null and (${isOpen.join(" or ")}), first - before, null) as pause
      from (select *, lag(last) over (partition by symbol, changes order by first) as before from seconds)
    )
    select symbol, sum(events)::double as events, min(first)::double as first, max(last)::double as last,
      min(first_clear)::double as "firstClear", max(last_clear)::double as "lastClear",
      sum(numbered) > 0 as "isNumbered", arg_max(last_shared, first) as "lastShared", count(pause)::double as pauses,
      coalesce(quantile_disc(pause, 0.9), 0)::double as usual, coalesce(max(pause), 0)::double as longest
    from pauses group by symbol order by symbol`);
  const slices = found.getRowObjectsJS() as unknown as BookSlice[];
  if (slices.length === 0) return undefined;
  const feed = { events: 0, first: Infinity, last: -Infinity };
  for (const { events, first, last } of slices) {
    feed.events += events;
    feed.first = Math.min(feed.first, first);
    feed.last = Math.max(feed.last, last);
  }
  return { feed, slices: new Map(slices.map((slice) => [slice.symbol, slice])) };
}

type Reaching = Pick<DepthSettings, "shape" | "lookback">;

/** The sessions in which the snapshot for `day` may lie, the latest first. */
export function sessionsBefore(settings: Reaching, day: Day): Session[] {
  return sessionsFrom(settings, day, -1);
}

/** The events that some sessions' books may rest on. */
export function eventsReached(settings: Reaching & { from: string }, { from, to }: Span): Reach[] {
  return [{ dataset: settings.from, span: { from: sessionsBefore(settings, from).at(-1)?.day ?? from, to } }];
}

/** Those that may rest on a snapshot of `day`, the earliest first. */
export function sessionsAfter(settings: Reaching, day: Day): Session[] {
  return sessionsFrom(settings, day, 1);
}

function sessionsFrom({ shape, lookback }: Reaching, day: Day, step: 1 | -1): Session[] {
  const calendar = keptCalendar(shape.calendar!);
  const { first, last } = calendar;
  const sessions: Session[] = [];
  const start = step < 0 ? Math.min(day - 1, last) : Math.max(day + 1, first);
  for (let at = start; sessions.length < lookback && at >= first && at <= last; at += step) {
    const session = calendar.session(at);
    if (session) sessions.push(session);
  }
  return sessions;
}

/** How a slice's book comes to be. */
export interface Origin {
  /** The events to replay, in order. The last run is the slice itself. */
  runs: Run[];
  /** Where there is a snapshot, but not all events since: the session that lacks them. */
  hole?: Day;
}

/**
 * A session that does not open with a snapshot goes on from the last one, as CME's does from that of midnight UTC.
 * `isWhole` says whether the numbers show that the symbol lost nothing after a session's last event.
 */
export async function originOf(
  slice: BookSlice,
  on: Day,
  earlier: Session[],
  eventsOn: EventsOn,
  isWhole: (day: Day) => boolean,
): Promise<Origin> {
  const { symbol } = slice;
  const own = { symbol, day: on, from: 0, to: slice.events, isNumbered: slice.isNumbered };
  if (slice.firstClear === 0) return { runs: [own] };
  const runs = [own];
  let hole: Day | undefined;
  for (const session of earlier) {
    const { day } = session;
    const held = await eventsOn(day);
    const before = held?.slices.get(symbol);
    if (!before || (stopOf(before, held!.feed, session) !== undefined && !isWhole(day))) hole ??= day;
    if (!before) continue;
    runs.unshift({ symbol, day, from: before.lastClear ?? 0, to: before.events, isNumbered: before.isNumbered });
    if (before.lastClear !== null) return hole === undefined ? { runs } : { runs: [own], hole };
  }
  return { runs: [own] };
}
