/** Which of the input's times go into which bars. */

import { DAY, type Day } from "../../base/day.ts";
import { parseInterval } from "../../base/interval.ts";
import type { Span } from "../../base/span.ts";
import { edgesOf } from "../../calendar/breaks.ts";
import { keptCalendar } from "../../calendar/calendar.ts";
import { sessionOn, sessionsWithin } from "../../calendar/grid.ts";
import type { Session } from "../../calendar/types.ts";
import { withoutView } from "../../calendar/views.ts";
import type { ResampleSettings } from "./settings.ts";

/** The rows of the input's session `day` from `since` up to `till` go into bars of `session` that count from `anchor`. */
export interface Part {
  day: Day;
  since: number;
  till: number;
  session: Day;
  anchor: number;
  /** Whether it is within regular hours. */
  regular: boolean;
  /** Whether it ends at the close of `session`. */
  closes: boolean;
}

/** The first date whose rows the bars of `span` are made from. */
export function firstRead({ shape }: ResampleSettings, span: Span): Day {
  const spec = shape.calendar!;
  const heldOver = spec.tradeDates && sessionOn(keptCalendar(spec), span.from)?.heldOver;
  return heldOver ? keptCalendar(withoutView(spec)).dayAt(heldOver.open) : span.from;
}

export function sessionsMade({ shape }: ResampleSettings, spans: Span[]): Session[] {
  const calendar = keptCalendar(shape.calendar!);
  return spans.flatMap((span) => sessionsWithin(calendar, span));
}

/** Every time of the input's sessions is in one part, whether or not its hours are wanted. */
export function partsOf(settings: ResampleSettings, sessions: Session[]): Part[] {
  const { shape, inputClock } = settings;
  const daily = parseInterval(shape.interval!) === DAY;
  const input = keptCalendar({ ...withoutView(shape.calendar!), ...(inputClock && { clock: inputClock }) });
  return sessions.flatMap((made) => {
    const from = firstRead(settings, { from: made.day, to: made.day });
    return input.sessions(from, made.day).flatMap((given) => {
      const edges = [-Number.MAX_SAFE_INTEGER, ...edgesOf(given), Number.MAX_SAFE_INTEGER];
      // The count of bars starts afresh at each edge, so that no bar straddles one. Hours before the open count back.
      const anchorOf = (i: number): number => (daily || made.byClock ? made.open : edges[Math.max(i, 1)]!);
      return edges.slice(1).map((till, i) => ({
        day: given.day,
        since: edges[i]!,
        till,
        session: made.day,
        anchor: anchorOf(i),
        regular: i % 2 === 1,
        closes: given.day === made.day && till === given.close,
      }));
    });
  });
}
