/** Builds the levels of some sessions. Import it lazily. */

import { type Day, formatDay } from "../../base/day.ts";
import { LIMITS } from "../../base/limits.ts";
import { grouped } from "../../base/text.ts";
import { keptCalendar } from "../../calendar/calendar.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { Session } from "../../calendar/types.ts";
import { columnsOf } from "../../table/table.ts";
import { selectRows } from "../actions/table.ts";
import { BuildStopped, type Computation, type Computed, type DerivedProblem } from "../kind.ts";
import { type Run, readEvents } from "./events.ts";
import { gridOf, whileRunning } from "./grid.ts";
import { LEVELS, Levels } from "./levels.ts";
import { problemsOf, type Replayed } from "./problems.ts";
import { Replay } from "./replay.ts";
import type { DepthSettings } from "./settings.ts";
import { type BookSlice, type EventsOn, originOf, sessionReader, sessionsBefore } from "./slices.ts";

const SLICES = columnsOf({ slice: "double", symbol: "text", session: "date", void_before: "double" });

interface Work extends Computation<DepthSettings> {
  eventsOn: EventsOn;
  levels: Levels;
  /** The rows of `SLICES` so far. */
  slices: [slice: number, symbol: string, session: Day, voidBefore: number][];
}

export async function buildDepth(batch: Computation<DepthSettings>): Promise<Computed> {
  const { settings, partitions, connection, view } = batch;
  const eventsOn = sessionReader(connection, view(settings.from));
  const work: Work = { ...batch, eventsOn, levels: await Levels.open(connection), slices: [] };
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
    where time >= void_before`;
  return { query, isMade: true, problems };
}

/** One symbol's book is held at a time. */
async function replaySession(work: Work, session: Session): Promise<Replayed[]> {
  const { settings, connection, view, eventsOn, levels, slices } = work;
  const { day } = session;
  const own = (await eventsOn(day))!;
  const grid = gridOf(settings, session, own.feed);
  const earlier = sessionsBefore(settings, day);
  const runs: (Run & { slice: BookSlice; hole: Day | undefined })[] = [];
  for (const slice of own.slices.values()) {
    const origin = await originOf(slice, day, earlier, eventsOn);
    runs.push(...origin.runs.map((run) => ({ ...run, slice, hole: origin.hole })));
  }

  const replayed: Replayed[] = [];
  let rows = 0;
  let replay: Replay | undefined;
  let played = 0;
  for await (const { run, events, start, end } of readEvents(connection, view(settings.from), runs)) {
    const { slice, hole, symbol } = run;
    replay ??= new Replay({
      grid: whileRunning(grid, slice, session),
      since: slice.first,
      hole,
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

function tooManyLevels(day: Day): BuildStopped {
  const message = `${formatDay(day)} would have more than ${grouped(LIMITS.whole.rows)} rows, which is the most that a partition may`;
  const remedy = "Choose a longer interval or fewer levels, or load fewer symbols into the book.";
  return new BuildStopped([{ session: null, symbol: null, rule: "too-many-rows", severity: "error", message, remedy }]);
}
