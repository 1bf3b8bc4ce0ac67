/** The times at which a session's books are shown. */

import { edgesOf } from "../../calendar/breaks.ts";
import type { Session } from "../../calendar/types.ts";
import type { DepthSettings } from "./settings.ts";
import type { Feed } from "./silence.ts";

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
  return Float64Array.from(times);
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
