/** Builds the levels of some sessions. Import it lazily. */

import { type Day, formatDay } from "../../base/day.ts";
import { LIMITS } from "../../base/limits.ts";
import { grouped } from "../../base/text.ts";
import { keptCalendar } from "../../calendar/calendar.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { Session } from "../../calendar/types.ts";
import type { Bridge } from "../../kinds/book/links.ts";
import { dateLiteral } from "../../table/duckdb.ts";
import { columnsOf } from "../../table/table.ts";
import { selectRows } from "../actions/table.ts";
import { BuildStopped, type Computation, type Computed, type DerivedProblem } from "../kind.ts";
import { bridgeOver, type CoverageOn, coverageReader } from "./bridge.ts";
import { type Run, readEvents } from "./events.ts";
import { gridOf, whileRunning } from "./grid.ts";
import { silencesOn } from "./incomplete.ts";
import { LEVELS, Levels } from "./levels.ts";
import { problemsOf, type Replayed } from "./problems.ts";
import { Replay } from "./replay.ts";
import type { DepthSettings } from "./settings.ts";
import { type BookSlice, type EventsOn, originOf, sessionReader, sessionsBefore } from "./slices.ts";

const SLICES = columnsOf({ slice: "double", symbol: "text", session: "date", void_before: "double" });

interface Work extends Computation<DepthSettings> {
  eventsOn: EventsOn;
  coverageOn: CoverageOn;
  levels: Levels;
  /** The rows of `SLICES` so far. */
  slices: [slice: number, symbol: string, session: Day, voidBefore: number][];
}

export async function buildDepth(batch: Computation<DepthSettings>): Promise<Computed> {
  const { settings, partitions, connection, view } = batch;
  const eventsOn = sessionReader(connection, view(settings.from));
  const coverageOn = coverageReader(connection, view(settings.from), eventsOn);
  const work: Work = { ...batch, eventsOn, coverageOn, levels: await Levels.open(connection), slices: [] };
  const problems: DerivedProblem[] = [];
  try {
    for (const { span, facts } of partitions) {
      const session = sessionOn(keptCalendar(settings.shape.calendar!), span.from);
      const events = await eventsOn(span.from);
      if (session && events)
        problems.push(
          ...problemsOf(settings, session, events, await replaySession(work, session, (facts ?? []) as Day[])),
        );
    }
  } finally {
    work.levels.close();
  }
  const sides = ["bid", "bid_size", "ask", "ask_size"].map((name) => `nullif(${name}, 'nan'::double) as ${name}`);
  const query = `
    select symbol, make_timestamp_ms(time::bigint) as ts, level, ${sides.join(", ")}, session
    from ${LEVELS} join (${await selectRows(connection, SLICES, work.slices)}) using (slice)
    where time >= void_before`;
  return { query, isMade: true, problems };
}

/** One symbol's book is held at a time. */
async function replaySession(work: Work, session: Session, incomplete: Day[]): Promise<Replayed[]> {
  const { settings, connection, view, eventsOn, levels, slices } = work;
  const { day } = session;
  const own = (await eventsOn(day))!;
  const grid = gridOf(settings, session, own.feed);
  const earlier = sessionsBefore(settings, day);
  const silent = new Map<Day, number[]>();
  for (const one of [session, ...earlier].filter((one) => incomplete.includes(one.day)))
    silent.set(one.day, await silencesOn(connection, view(settings.from), one));
  const runs: (Run & { slice: BookSlice; hole: Day | undefined; silences: number[] })[] = [];
  for (const slice of own.slices.values()) {
    const origin = await originOf(slice, day, earlier, eventsOn);
    const silences = origin.runs.flatMap((run) => silent.get(run.day) ?? []);
    runs.push(...origin.runs.map((run) => ({ ...run, slice, hole: origin.hole, silences })));
  }
  const bridge = await bridgeFor(work, runs);
  const losses = await lossesAfter(work, day);

  const replayed: Replayed[] = [];
  let rows = 0;
  let replay: Replay | undefined;
  let played = 0;
  for await (const { run, events, start, end } of readEvents(connection, view(settings.from), runs)) {
    const { slice, hole, silences, symbol } = run;
    replay ??= new Replay({
      grid: whileRunning(grid, slice, session),
      since: slice.first,
      hole,
      silences,
      bridge,
      lostBefore: losses.get(symbol),
      withoutSnapshot: settings.withoutSnapshot,
      show(time, book) {
        rows += levels.write(slices.length, time, book, settings.levels);
        if (rows > LIMITS.whole.rows) throw tooManyLevels(day);
      },
    });
    replay.play(events, start, end, run.day === day);
    if (run.day === day) played += end - start;
    if (played < slice.events) continue;
    replay.finish();
    const { times, outages, assumed, voidBefore } = replay;
    replayed.push({ symbol, times, outages, assumed });
    slices.push([slices.length, symbol, day, voidBefore]);
    [replay, played] = [undefined, 0];
  }
  return replayed;
}

async function bridgeFor({ eventsOn, coverageOn }: Work, runs: Run[]): Promise<Bridge> {
  const days = [...new Set(runs.map(({ day }) => day))].sort((a, b) => a - b);
  for (const { day, symbol } of runs)
    if ((await eventsOn(day))!.slices.get(symbol)!.isShared) return bridgeOver(days, coverageOn);
  return () => false;
}

/** By symbol, when a later session shows that events were lost after its last of `day`. */
async function lossesAfter({ settings, connection, view }: Work, day: Day): Promise<Map<string, number>> {
  const query = `select symbol, time from ${view(settings.losses)} where earlier = ${dateLiteral(day)}`;
  return new Map((await connection.runAndReadAll(query)).getRowsJS() as [string, number][]);
}

function tooManyLevels(day: Day): BuildStopped {
  const message = `${formatDay(day)} would have more than ${grouped(LIMITS.whole.rows)} rows, which is the most that a partition may`;
  const remedy = "Choose a longer interval or fewer levels, or load fewer symbols into the book.";
  return new BuildStopped([{ session: null, symbol: null, rule: "too-many-rows", severity: "error", message, remedy }]);
}
