/** Builds the levels of some sessions. Import it lazily. */

import { type Day, formatDay } from "../../base/day.ts";
import { LIMITS } from "../../base/limits.ts";
import { grouped } from "../../base/text.ts";
import { keptCalendar } from "../../calendar/calendar.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { Session } from "../../calendar/types.ts";
import { dateLiteral, dayNumber, readObjects } from "../../table/duckdb.ts";
import { columnsOf } from "../../table/table.ts";
import { selectRows } from "../actions/table.ts";
import { BuildStopped, type Computation, type Computed, type DerivedProblem } from "../kind.ts";
import type { Book } from "./book.ts";
import { type Founded, type Reading, replayBooks } from "./books.ts";
import { coverageReader } from "./bridge.ts";
import { gridOf } from "./grid.ts";
import { LEVELS, Levels } from "./levels.ts";
import { problemsOf, type Replayed } from "./problems.ts";
import type { Ending } from "./replay.ts";
import type { DepthSettings, Sequel } from "./settings.ts";
import { endsInDoubt } from "./silence.ts";
import { type BookSlice, type Down, originOf, sessionReader, sessionsBefore } from "./slices.ts";

const SLICES = columnsOf({ slice: "double", symbol: "text", session: "date" });
const VOIDS = columnsOf({ slice: "double", first: "double", last: "double" });

interface Work extends Reading<DepthSettings> {
  levels: Levels;
  /** The rows of `SLICES` so far. */
  slices: [slice: number, symbol: string, session: Day][];
  /** Those of `VOIDS`: times that were written, and then proved wrong. */
  voids: [slice: number, first: number, last: number][];
}

export async function buildDepth(batch: Computation<DepthSettings>): Promise<Computed> {
  const { settings, partitions, connection, view } = batch;
  const down = await readObjects<Down>(
    connection,
    `select symbol, since from ${view(settings.losses)} where shows = 'down'`,
  );
  const eventsOn = sessionReader(batch, down);
  const coverageOn = coverageReader(batch, eventsOn);
  const work: Work = { ...batch, eventsOn, coverageOn, levels: await Levels.open(connection), slices: [], voids: [] };
  const problems: DerivedProblem[] = [];
  try {
    for (const { span } of partitions) {
      const session = sessionOn(keptCalendar(settings.shape.calendar!), span.from);
      const events = await eventsOn(span.from);
      if (session && events)
        problems.push(...problemsOf(settings, session, events, await replaySession(work, session)));
    }
  } finally {
    work.levels.close();
  }
  const sides = ["bid", "bid_size", "ask", "ask_size"].map((name) => `nullif(${name}, 'nan'::double) as ${name}`);
  const query = `
    select symbol, make_timestamp_ms(time::bigint) as ts, level, ${sides.join(", ")}, session
    from ${LEVELS} join (${await selectRows(connection, SLICES, work.slices)}) using (slice)
    anti join (${await selectRows(connection, VOIDS, work.voids, "voids")}) voids
      on voids.slice = ${LEVELS}.slice and time between voids.first and voids.last`;
  return { query, isMade: true, problems };
}

async function replaySession(work: Work, session: Session): Promise<Replayed[]> {
  const { settings, eventsOn, levels, slices } = work;
  const { day } = session;
  const own = (await eventsOn(day))!;
  const grid = gridOf(settings, session, own.feed);
  const earlier = sessionsBefore(settings, day);
  const sequels = await sequelsOf(work, earlier.at(-1)?.day ?? day, day);
  const books: Founded[] = [];
  for (const slice of own.slices.values()) {
    const isWhole = (on: Day): boolean => sequels.get(`${on} ${slice.symbol}`)?.shows === "whole";
    books.push({ slice, origin: await originOf(slice, day, earlier, eventsOn, isWhole) });
  }

  const replayed: Replayed[] = [];
  let rows = 0;
  function show(time: number, book: Book): void {
    rows += levels.write(slices.length, time, book, settings.levels);
    if (rows > LIMITS.whole.rows) throw tooManyLevels(day);
  }
  // A hole up to the close is the slice's `stop`.
  for await (const { slice, replay } of replayBooks(work, books, { grid, show, atClose: () => [] })) {
    const { symbol } = slice;
    replay.finish(await endingOf(work, session, slice, sequels.get(`${day} ${symbol}`)));
    const { times, outages, assumed, isStopped, voids } = replay;
    replayed.push({ symbol, times, outages, assumed, isStopped });
    for (const times of voids) work.voids.push([slices.length, ...times]);
    slices.push([slices.length, symbol, day]);
  }
  return replayed;
}

async function endingOf(work: Work, session: Session, slice: BookSlice, sequel: Sequel | undefined): Promise<Ending> {
  const { feed } = (await work.eventsOn(session.day))!;
  // A symbol that has no more rows has no `gap` either, so the others' rows must show a loss.
  if (slice.lastShared !== null && (await work.coverageOn(session.day))!.coverage.lacksAfter(slice.lastShared))
    return { sequel: { time: feed.last, shows: "lost", top: null, since: null } };
  const isInDoubt = sequel !== undefined && endsInDoubt(slice, session, sequel.time);
  return { sequel, isInDoubt, stop: slice.stop };
}

/** Of the sessions between two days, by day and symbol. Of several, the earliest loss counts. */
async function sequelsOf({ settings, connection, view }: Work, from: Day, to: Day): Promise<Map<string, Sequel>> {
  const sequels = await readObjects<Sequel & { key: string }>(
    connection,
    `
    select ${dayNumber("earlier")} || ' ' || symbol as key, time, shows, top, since from ${view(settings.losses)}
    where shows <> 'down' and earlier between ${dateLiteral(from)} and ${dateLiteral(to)}
    order by since desc nulls first, shows = 'lost', time desc`,
  );
  return new Map(sequels.map((sequel) => [sequel.key, sequel]));
}

function tooManyLevels(day: Day): BuildStopped {
  const message = `${formatDay(day)} would have more than ${grouped(LIMITS.whole.rows)} rows, which is the most that a partition may`;
  const remedy = "Choose a longer interval or fewer levels, or load fewer symbols into the book.";
  return new BuildStopped([{ session: null, symbol: null, rule: "too-many-rows", severity: "error", message, remedy }]);
}
