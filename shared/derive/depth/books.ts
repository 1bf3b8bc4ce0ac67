/** Replays some books of one session, each from where it starts. One is held at a time. Import it lazily. */

import type { Session } from "../../calendar/types.ts";
import type { Computation } from "../kind.ts";
import { Bridges, type CoverageOn } from "./bridge.ts";
import { readEvents } from "./events.ts";
import { Replay, type ReplayOptions } from "./replay.ts";
import type { DepthSettings } from "./settings.ts";
import { patienceOf, type Silence } from "./silence.ts";
import type { BookSlice, EventsOn, Origin } from "./slices.ts";

export interface Reading<S> extends Computation<S> {
  eventsOn: EventsOn;
  coverageOn: CoverageOn;
}

export interface Founded {
  slice: BookSlice;
  origin: Origin;
}

interface Showing extends Pick<ReplayOptions, "grid" | "show"> {
  /** What becomes of a silence that lasts to a session's close. */
  atClose(silence: Silence, session: Session): Silence[];
}

/** `books` are in the order of their symbols. Each is given once its events are played, for the caller to finish. */
export async function* replayBooks(
  {
    settings,
    connection,
    view,
    eventsOn,
    coverageOn,
  }: Reading<Pick<DepthSettings, "from" | "levels" | "withoutSnapshot">>,
  books: Founded[],
  { grid, show, atClose }: Showing,
): AsyncIterable<Founded & { replay: Replay }> {
  const runs = books.flatMap((book) =>
    book.origin.runs.map((run, i, all) => ({ ...run, ...book, isOwn: i === all.length - 1 })),
  );
  let current: { replay: Replay; bridges: Bridges; played: number } | undefined;
  for await (const { run, events, start, end } of readEvents(connection, view(settings.from), runs)) {
    const { slice, origin, symbol, isOwn } = run;
    if (!current) {
      const days = origin.runs.map((one) => one.day);
      const bridges = new Bridges(days, coverageOn);
      const silences = (await Promise.all(days.map(eventsOn))).flatMap((held) =>
        held!.slices
          .get(symbol)!
          .silences()
          .flatMap((own) => (own.end < Infinity ? own : atClose(own, held!.session))),
      );
      const replay = new Replay({
        grid,
        show,
        since: slice.first,
        levels: settings.levels,
        hole: origin.hole,
        silences,
        bridge: bridges.bridge,
        patience: patienceOf(slice),
        withoutSnapshot: settings.withoutSnapshot,
      });
      current = { replay, bridges, played: 0 };
    }
    const { replay, bridges } = current;
    await bridges.expect(events, start, end);
    replay.play(events, start, end, isOwn);
    if (isOwn) current.played += end - start;
    if (current.played < slice.events) continue;
    yield { slice, origin, replay };
    current = undefined;
  }
}
