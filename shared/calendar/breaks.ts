import type { Day } from "../base/day.ts";
import type { Session, Stretch } from "./types.ts";

/** A session with no break has no `breaks`. */
export function sessionWith(day: Day, open: number, close: number, breaks: Stretch[]): Session {
  return breaks.length > 0 ? { day, open, close, breaks } : { day, open, close };
}

/**
 * A session with new hours, which keeps the breaks inside them. Hours that start or end in a break leave only the
 * trading on its other side: with a break from 12:00 to 13:00, a close at 12:30 becomes a close at 12:00.
 */
export function around(breaks: Stretch[] | undefined, day: Day, open: number, close: number): Session {
  if (!breaks) return { day, open, close };
  const opensIn = breaks.find(({ start, end }) => open >= start && open < end && close > end);
  const closesIn = breaks.find(({ start, end }) => close > start && close <= end && open < start);
  const inside = breaks.filter(({ start, end }) => open < start && close > end);
  return sessionWith(day, opensIn?.end ?? open, closesIn?.start ?? close, inside);
}

/** The trading between a session's breaks, in order. */
export function stretchesOf({ open, close, breaks = [] }: Session): Stretch[] {
  return [open, ...breaks.map(({ end }) => end)].map((start, i) => ({ start, end: breaks[i]?.start ?? close }));
}

/** The first break that is not a span inside the hours and after the break before it. */
export function misplacedBreak({ open, close, breaks = [] }: Session): Stretch | undefined {
  return breaks.find(({ start, end }, i) => !((breaks[i - 1]?.end ?? open) < start && start < end && end < close));
}

/** Breaks from their starts and ends in turn. */
export function breaksFrom(times: number[]): Stretch[] {
  return Array.from({ length: times.length / 2 }, (_, i) => ({ start: times[2 * i]!, end: times[2 * i + 1]! }));
}

/** The open, the start and end of each break, and the close. */
export function edgesOf(session: Session): number[] {
  return stretchesOf(session).flatMap(({ start, end }) => [start, end]);
}

/** How much of the time from `start` to `end` is in regular hours. */
export function regularTime({ open, close, breaks }: Session, start: number, end: number): number {
  const within = (from: number, to: number): number => Math.max(0, Math.min(end, to) - Math.max(start, from));
  return breaks?.reduce((time, own) => time - within(own.start, own.end), within(open, close)) ?? within(open, close);
}

/** What is left of some stretches once others are cut out of them. */
export function without(stretches: Stretch[], cuts: Stretch[]): Stretch[] {
  const cutFrom = ({ start, end }: Stretch, cut: Stretch): Stretch[] =>
    [
      { start, end: Math.min(end, cut.start) },
      { start: Math.max(start, cut.end), end },
    ].filter((rest) => rest.end > rest.start);
  return cuts.reduce((left, cut) => left.flatMap((own) => cutFrom(own, cut)), stretches);
}
