/** The times at which a session's books are shown. */

import { MINUTE } from "../../base/day.ts";
import { edgesOf } from "../../calendar/breaks.ts";
import type { Session } from "../../calendar/types.ts";
import type { DepthSettings } from "./settings.ts";

/** The events of one session, for one symbol or for all. Times are milliseconds, rounded up. */
export interface Feed {
  events: number;
  first: number;
  last: number;
}

/** A feed has stopped if it was busy, and then silent until the close for so many times its mean gap, and so long. */
const SILENCE = { gaps: 1000, least: 5 * MINUTE };

/** Whether the events end well before the session does, as those of a cut download do. */
export function stopsEarly({ events, first, last }: Feed, { close }: Session): boolean {
  return events >= SILENCE.gaps && close - last > Math.max(SILENCE.least, (SILENCE.gaps * (last - first)) / events);
}

/** When bars of that length would start. Extended hours reach as far as the events do. */
export function gridOf({ step, hours }: DepthSettings, session: Session, feed: Feed): Float64Array {
  const edges = edgesOf(session);
  const times: number[] = [];
  const count = (from: number, till: number): void => {
    for (let time = from; time < till; time += step) times.push(time);
  };
  const extended = hours === "extended";
  if (extended) count(session.open - Math.floor((session.open - feed.first) / step) * step, session.open);
  for (let i = 0; i < edges.length - 1; i += extended ? 1 : 2) count(edges[i]!, edges[i + 1]!);
  if (extended) count(session.close, feed.last + 1);
  return whileRunning(Float64Array.from(times), feed, session);
}

/** The grid without the times after a feed has stopped, at which its book would stand frozen. */
export function whileRunning(grid: Float64Array, feed: Feed, session: Session): Float64Array {
  return stopsEarly(feed, session) ? grid.subarray(0, placeOf(grid, feed.last + 1)) : grid;
}

/** The place of the first time that is not earlier. */
export function placeOf(grid: Float64Array, time: number): number {
  let [low, high] = [0, grid.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (grid[middle]! < time) low = middle + 1;
    else high = middle;
  }
  return low;
}
