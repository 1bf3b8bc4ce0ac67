/** Builds the levels of some sessions. Import it lazily. */

import { type Day, formatDay } from "../../base/day.ts";
import { LIMITS } from "../../base/limits.ts";
import { grouped } from "../../base/text.ts";
import { keptCalendar } from "../../calendar/calendar.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { Session } from "../../calendar/types.ts";
import { dateLiteral, dayNumber } from "../../table/duckdb.ts";
import { columnsOf } from "../../table/table.ts";
import { selectRows } from "../actions/table.ts";
import { BuildStopped, type Computation, type Computed, type DerivedProblem } from "../kind.ts";
import { Bridges, type CoverageOn, coverageReader } from "./bridge.ts";
import { type Run, readEvents } from "./events.ts";
import { gridOf } from "./grid.ts";
import { LEVELS, Levels } from "./levels.ts";
import { problemsOf, type Replayed } from "./problems.ts";
import { type Ending, Replay } from "./replay.ts";
import type { DepthSettings, Sequel } from "./settings.ts";
import { endsInDoubt, patienceOf } from "./silence.ts";
import { type BookSlice, type EventsOn, type Origin, originOf, sessionReader, sessionsBefore } from "./slices.ts";

const SLICES = columnsOf({ slice: "double", symbol: "text", session: "date" });
const VOIDS = columnsOf({ slice: "double", first: "double", last: "double" });

interface Work extends Computation<DepthSettings> {
  eventsOn: EventsOn;
  coverageOn: CoverageOn;
  levels: Levels;
  /** The rows of `SLICES` so far. */
  slices: [slice: number, symbol: string, session: Day][];
  /** Those of `VOIDS`: times that were written, and then proved wrong. */
  voids: [slice: number, first: number, last: number][];
}

export async function buildDepth(batch: Computation<DepthSettings>): Promise<Computed> {
  const { settings, partitions, connection } = batch;
  const eventsOn = sessionReader(batch);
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

/** One symbol's book is held at a time. */
async function replaySession(work: Work, session: Session): Promise<Replayed[]> {
  const { settings, connection, view, eventsOn, levels, slices } = work;
  const { day } = session;
  const own = (await eventsOn(day))!;
  const grid = gridOf(settings, session, own.feed);
  const earlier = sessionsBefore(settings, day);
  const sequels = await sequelsOf(work, earlier.at(-1)?.day ?? day, day);
  const runs: (Run & { slice: BookSlice; origin: Origin })[] = [];
  for (const slice of own.slices.values()) {
    const isWhole = (on: Day): boolean => sequels.get(`${on} ${slice.symbol}`)?.shows === "whole";
    const origin = await originOf(slice, day, earlier, eventsOn, isWhole);
    runs.push(...origin.runs.map((run) => ({ ...run, slice, origin })));
  }

  const replayed: Replayed[] = [];
  let rows = 0;
  let current: { replay: Replay; bridges: Bridges; played: number } | undefined;
  for await (const { run, events, start, end } of readEvents(connection, view(settings.from), runs)) {
    const { slice, origin, symbol } = run;
    if (!current) {
      const days = origin.runs.map((one) => one.day);
      const bridges = new Bridges(days, work.coverageOn);
      const held = await Promise.all(days.map(eventsOn));
      const replay = new Replay({
        grid,
        since: slice.first,
        levels: settings.levels,
        hole: origin.hole,
        silences: held.flatMap((one) => one!.slices.get(symbol)!.silences()),
        bridge: bridges.bridge,
        patience: patienceOf(slice),
        withoutSnapshot: settings.withoutSnapshot,
        show(time, book) {
          rows += levels.write(slices.length, time, book, settings.levels);
          if (rows > LIMITS.whole.rows) throw tooManyLevels(day);
        },
      });
      current = { replay, bridges, played: 0 };
    }
    const { replay, bridges } = current;
    await bridges.expect(events, start, end);
    replay.play(events, start, end, run.day === day);
    if (run.day === day) current.played += end - start;
    if (current.played < slice.events) continue;
    replay.finish(await endingOf(work, session, slice, sequels.get(`${day} ${symbol}`)));
    const { times, outages, assumed, isStopped, voids } = replay;
    replayed.push({ symbol, times, outages, assumed, isStopped });
    for (const times of voids) work.voids.push([slices.length, ...times]);
    slices.push([slices.length, symbol, day]);
    current = undefined;
  }
  return replayed;
}

async function endingOf(work: Work, session: Session, slice: BookSlice, sequel: Sequel | undefined): Promise<Ending> {
  const { feed } = (await work.eventsOn(session.day))!;
  // A symbol that has no more rows has no `gap` either, so the others' rows must show a loss.
  if (slice.lastShared !== null && (await work.coverageOn(session.day))!.coverage.lacksAfter(slice.lastShared))
    return { sequel: { time: feed.last, shows: "lost", top: null } };
  const isInDoubt = sequel !== undefined && endsInDoubt(slice, session, sequel.time);
  return { sequel, isInDoubt, stop: slice.stop };
}

/** Of the sessions between two days, by day and symbol. Where there are two, a loss counts. */
async function sequelsOf({ settings, connection, view }: Work, from: Day, to: Day): Promise<Map<string, Sequel>> {
  const found = await connection.runAndReadAll(`
    select ${dayNumber("earlier")} || ' ' || symbol as key, time, shows, top from ${view(settings.losses)}
    where earlier between ${dateLiteral(from)} and ${dateLiteral(to)} order by shows = 'lost', time desc`);
  const sequels = found.getRowObjectsJS() as unknown as (Sequel & { key: string })[];
  return new Map(sequels.map((sequel) => [sequel.key, sequel]));
}

function tooManyLevels(day: Day): BuildStopped {
  const message = `${formatDay(day)} would have more than ${grouped(LIMITS.whole.rows)} rows, which is the most that a partition may`;
  const remedy = "Choose a longer interval or fewer levels, or load fewer symbols into the book.";
  return new BuildStopped([{ session: null, symbol: null, rule: "too-many-rows", severity: "error", message, remedy }]);
}
