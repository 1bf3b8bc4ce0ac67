/** What the input holds of each symbol in each session, and from where each book must be replayed. */

import type { DuckDBConnection } from "@duckdb/node-api";
import { groupBy, remember } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import type { Span } from "../../base/span.ts";
import { stretchesOf } from "../../calendar/breaks.ts";
import { keptCalendar } from "../../calendar/calendar.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { Session } from "../../calendar/types.ts";
import { dateLiteral, readObjects } from "../../table/duckdb.ts";
import type { Computation, Reach } from "../kind.ts";
import { EVENT_TIME, IS_CHANGE, type Run } from "./events.ts";
import type { DepthSettings, Remark } from "./settings.ts";
import {
  type Feed,
  type Habit,
  HOLE,
  MOST_HOLES,
  type Silence,
  silencesOfBook,
  silencesOfFeed,
  UNUSUAL,
} from "./silence.ts";

export interface BookSlice extends Habit, Feed {
  symbol: string;
  /** The `seq` of its first and its last snapshot, if it has any. */
  firstClear: number | null;
  lastClear: number | null;
  isNumbered: boolean;
  /** The last of its numbers, if those count the messages of whole files. */
  lastShared: number | null;
  /** In order, its own and the whole feed's. One that lasts to the close ends at infinity. */
  silences(): Silence[];
  /** The start of a hole from which it does not come back in this session. */
  stop: number | undefined;
}

export interface SessionEvents {
  session: Session;
  feed: Feed;
  /** The silences of all books together. */
  shared: Silence[];
  unloaded: Remark["unloaded"];
  /** The events of all symbols end in a hole. */
  isStopped: boolean;
  /** In the order of the files. */
  slices: Map<string, BookSlice>;
}

/** Undefined for a session with no events. Each is read once, and only if it is asked for. */
export type EventsOn = (day: Day) => Promise<SessionEvents | undefined>;

/** The start of a silence of the whole feed in which a book lost events. That book shows so itself, and the others cannot. */
export interface Down {
  symbol: string;
  since: number;
}

export function sessionReader(batch: Computation<Reaching & { from: string }>, down: Down[] = []): EventsOn {
  const { settings, connection, view } = batch;
  const known = new Map<Day, ReturnType<EventsOn>>();
  const calendar = keptCalendar(settings.shape.calendar!);
  return (day) =>
    remember(known, day, async () => {
      const session = sessionOn(calendar, day);
      return session && readSession(connection, view(settings.from), session, remarkOn(batch, day), down);
    });
}

export function remarkOn({ partitions }: Computation<unknown>, day: Day): Remark {
  const remarks = partitions.flatMap(({ facts }) => (facts ?? []) as Remark[]);
  return remarks.find((remark) => remark.day === day) ?? { day, unloaded: [], faulted: [] };
}

type Summed = Omit<BookSlice, "silences" | "stop">;

async function readSession(
  connection: DuckDBConnection,
  view: string,
  session: Session,
  { lack: ofSession, partial = [], unloaded }: Remark,
  down: Down[],
): ReturnType<EventsOn> {
  const [feed, ...books] = await readObjects<Summed>(connection, selectHabits(view, session));
  if (!feed) return undefined;
  const isPartial = ({ symbol }: Summed): boolean => partial.includes(symbol);
  const lack = books.every(isPartial) ? "part" : ofSession;
  const byBook = books.map((book) => silencesOfBook(book, session, isPartial(book) ? "part" : lack));
  const shared = silencesOfFeed(feed, byBook.flat(), session, lack).map((own) => ({ ...own, isShared: true }));
  const witnesses = groupBy(down, ({ since }) => since);
  const sharedWith = ({ symbol }: Summed): Silence[] =>
    shared.map((own) =>
      witnesses.get(own.start)?.every((one) => one.symbol !== symbol) ? { ...own, isHole: true } : own,
    );
  const slices = books.map((book, i): [string, BookSlice] => {
    const own = byBook[i]!;
    const all = (): Silence[] => [...own, ...sharedWith(book)].sort((a, b) => a.start - b.start);
    // Numbers vouch for the time up to its last row, and those that count all symbols up to the feed's.
    const stops = ({ start, end, isHole }: Silence): boolean =>
      isHole &&
      (end === Infinity || (book.lastShared === null && start >= (book.isNumbered ? book.last : book.changed)));
    const starts = all()
      .filter(stops)
      .map(({ start }) => start);
    const stop = starts.length > 0 ? Math.max(Math.min(...starts), book.isNumbered ? book.last : 0) : undefined;
    return [book.symbol, { ...book, stop, silences: all }];
  });
  const isStopped = shared.some(({ end, isHole }) => isHole && end === Infinity);
  return { session, feed, shared, unloaded, isStopped, slices: new Map(slices) };
}

/** A row for the whole feed, whose symbol is null, and then one for each book. */
function selectHabits(view: string, session: Session): string {
  const regular = stretchesOf(session).map(
    ({ start, end }) => `greatest(0, least(first, ${end}) - greatest(before, ${start}))`,
  );
  return `
    with own as materialized (
      select symbol, count(*) as events, min(time) as first, max(time) as last,
        min(seq) filter (action = 'clear') as first_clear, max(seq) filter (action = 'clear') as last_clear,
        bool_or(${IS_CHANGE}) as changes, bool_or(action = 'halt') as halt,
        if(first_clear is not null and min(time) = max(time), 1, count(*)) as moves,
        count(message) as numbered, max(message) filter (shared) as last_shared
      from (select *, ${EVENT_TIME} as time from ${view} where session = ${dateLiteral(session.day)})
      group by symbol, time // 1000
    ),
    seconds as (
      select *, changes and first_clear is null as is_update from own union all by name
      select sum(events)::bigint as events, if(min(first) = max(last), max(moves), sum(moves))::bigint as moves,
        min(first) as first, max(last) as last, bool_or(changes) as changes, bool_or(halt) as halt,
        bool_or(changes and first_clear is null) as is_update
      from own group by own.first // 1000
    ),
    pauses as materialized (
      select *, if(changes, ${regular.join(" + ")}, 0)::double as length, if(length = first - before, length, null) as pause
      from (select *, lag(last) over (partition by symbol, changes order by first) as before from seconds)
    ),
    habits as materialized (
      select symbol, sum(events)::double as events, sum(moves)::double as moves,
        min(first)::double as first, max(last)::double as last,
        min(first_clear)::double as "firstClear", max(last_clear)::double as "lastClear",
        sum(numbered) > 0 as "isNumbered", arg_max(last_shared, first) as "lastShared",
        coalesce(max(last) filter (changes), max(last))::double as changed,
        coalesce(list(first::double) filter (halt), []) as halts,
        count(pause) filter (is_update)::double as updates, coalesce(quantile_disc(pause, 0.9) filter (is_update), 0) as usual,
        count(pause)::double as pauses, coalesce(max(pause, ${MOST_HOLES + 1}), []) as longest
      from pauses group by symbol
    ),
    longs as (
      select p.symbol, list({start: coalesce(before, ${session.open})::double, "end": p.first::double, length: length} order by p.first) as long
      from pauses p join habits h on p.symbol is not distinct from h.symbol
      where length > ${UNUSUAL.least} and (
        (updates >= ${UNUSUAL.after} and length > ${UNUSUAL.times} * usual)
        or (length >= ${HOLE.least} and (p.symbol is null or length > longest[-1]))
      )
      group by p.symbol
    )
    select h.*, coalesce(long, []) as long from habits h left join longs l on h.symbol is not distinct from l.symbol
    order by h.symbol nulls first`;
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
  for (const { day } of earlier) {
    const before = (await eventsOn(day))?.slices.get(symbol);
    if (!before || (before.stop !== undefined && !isWhole(day))) hole ??= day;
    if (!before) continue;
    runs.unshift({ symbol, day, from: before.lastClear ?? 0, to: before.events, isNumbered: before.isNumbered });
    if (before.lastClear !== null) return hole === undefined ? { runs } : { runs: [own], hole };
  }
  return { runs: [own] };
}
