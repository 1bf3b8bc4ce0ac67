/** Times of day that start again in mid-file. They have only the path's date, so sorting them would hide a change of day. */

import { remember } from "../../base/collections.ts";
import { DAY, type Day, HOUR } from "../../base/day.ts";
import { zone } from "../../base/zone.ts";
import { sessionOn } from "../../calendar/grid.ts";
import { cutZone } from "../../dataset/cut-days.ts";
import type { Arrival } from "../../dataset/kind.ts";
import { type Block, type Scanned, UnreadableFile } from "../../decode/types.ts";
import { crossesMidnight } from "./overnight.ts";

/** From one row of a symbol to its next, on `line`. */
interface Step {
  from: number;
  to: number;
  line: number;
}

/** One symbol's rows that took one date, with their longest step each way. */
interface Track {
  day: Day;
  first: number;
  last: number;
  up: Step;
  down: Step;
}

/** A step back among one symbol's rows, told as if the file had its oldest first. */
export interface Wrap extends Step, Pick<Track, "day" | "first" | "last"> {
  /** The rows end no later than about where they began, so they would be in order with a day between the two sides. */
  isRound: boolean;
}

export class Wraps {
  private readonly tracks = new Map<Day, Map<number, Track>>();
  private ups = 0;
  private downs = 0;

  see(block: Block): void {
    for (const { day, from, to } of block.undated ?? []) this.follow(block, day, from, to);
  }

  private follow({ lines, numbers, texts }: Block, day: Day, start: number, end: number): void {
    const tracks = remember(this.tracks, day, () => new Map<number, Track>());
    for (let row = start; row < end; row++) {
      const [to, symbol] = [numbers.ts![row]!, texts.symbol?.codes[row] ?? 0];
      if (Number.isNaN(to) || symbol < 0) continue;
      const track = tracks.get(symbol);
      if (!track) {
        const none = { from: to, to, line: 0 };
        tracks.set(symbol, { day, first: to, last: to, up: none, down: none });
        continue;
      }
      const { last: from, up, down } = track;
      if (to > from) this.ups++;
      if (to < from) this.downs++;
      if (to - from > up.to - up.from) track.up = { from, to, line: lines[row]! };
      if (to - from < down.to - down.from) track.down = { from, to, line: lines[row]! };
      track.last = to;
    }
  }

  /** Those of over an hour, the longest first. A file with no direction has none: its order says nothing. */
  all(): Wrap[] {
    const { ups, downs } = this;
    if (Math.max(ups, downs) < 2 * Math.min(ups, downs)) return [];
    return [...this.tracks.values()]
      .flatMap((tracks) => [...tracks.values()])
      .map(({ day, first, last, up, down }) =>
        ups > downs
          ? { day, first, last, ...down }
          : { day, first: last, last: first, ...up, from: up.to, to: up.from },
      )
      .filter(({ from, to }) => from - to > HOUR)
      .map((wrap) => ({ ...wrap, isRound: wrap.last < wrap.first + HOUR }))
      .sort((a, b) => b.from - b.to - (a.from - a.to));
  }
}

/** Whether the way on, into the next day, is shorter than the way back. */
export function isLong({ from, to }: Wrap): boolean {
  return from - to > DAY / 2;
}

/** Throws `UnreadableFile` if some rows may be of another day than the path gave them. */
export function requireOneDay(wraps: Wraps, { dataset, dates }: Arrival, file: Scanned): void {
  const { calendar } = dataset;
  const byDate = dates.size > 0;
  const { dayAt } = byDate ? calendar : zone(cutZone(dataset));
  const wrap = wraps.all().find((own) => {
    if (own.isRound) return isLong(own) || dayAt(own.from) !== dayAt(own.to);
    // The file of a trade date after a holiday holds two sessions, one after the other.
    const session = sessionOn(calendar, own.day);
    return !byDate && isLong(own) && session !== undefined && crossesMidnight(calendar, session);
  });
  if (!wrap) return;
  const place = file.placeOf(wrap.line);
  const [what, remedy] = byDate
    ? ["pass midnight", "write {session} in place of {date} if each file holds one session"]
    : ["pass into another session", "write {date} in place of {session} if files are cut at midnight"];
  throw new UnreadableFile(
    "ambiguous-format",
    `the times have no date, and ${what} on ${place}, so the path cannot date them all`,
    `In path, ${remedy}. Otherwise check timezone and calendar, or ask the vendor for times with dates.`,
  );
}
