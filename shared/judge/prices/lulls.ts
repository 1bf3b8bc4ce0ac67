/** The long waits between a session's rows, which are noted while those are at hand. */

import { remember } from "../../base/collections.ts";
import { DAY, type Day, MINUTE, SECOND } from "../../base/day.ts";
import { regularTime } from "../../calendar/breaks.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { Session, Stretch } from "../../calendar/types.ts";
import type { Lulls, Part } from "../../dataset/provenance.ts";
import type { PriceDataset } from "./settings.ts";

export const SHORTEST_SILENCE = 5 * MINUTE;
/** The longest of many waits varies little from day to day, and by far less than this factor. */
export const FAR_LONGER = 8;
const MOST_GAPS = 8;

/** Unless they are allowed, bars that are lacking have a rule of their own. */
export function mayLackRows({ kind, settings }: PriceDataset): boolean {
  return !kind.rowsPerSession || (settings as { missingBars?: string }).missingBars === "allow";
}

/** `usual` is the longest of the waits that it is held against. */
export function standsOut(length: number, usual: number): boolean {
  return length >= SHORTEST_SILENCE && length > FAR_LONGER * usual;
}

/** `ts` are in order. */
export function lullsIn(dataset: PriceDataset, day: Day, ts: Float64Array): Lulls {
  const session = mayLackRows(dataset) && sessionOn(dataset.calendar, day);
  if (!session) return { wait: 0 };
  const waits = longestWaits(session, ts, Math.min(MOST_GAPS, (ts.length - 1) >> 1) + 1);
  const ordinary = waits.findIndex(({ length }) => !standsOut(length, waits.at(-1)!.length));
  const wait = Math.ceil((waits[ordinary]?.length ?? 0) / SECOND);
  if (ordinary <= 0) return { wait };
  const since = (time: number): number => Math.floor(time) - day * DAY;
  const gaps = waits.slice(0, ordinary).map(({ start, end }) => ({ start: since(start), end: since(end) }));
  return { gaps: gaps.sort((a, b) => a.start - b.start), wait };
}

/** The longest first. */
function longestWaits(session: Session, ts: Float64Array, most: number): (Stretch & { length: number })[] {
  const waits: (Stretch & { length: number })[] = [];
  let least = 0;
  for (let i = 1; i < ts.length; i++) {
    const start = ts[i - 1]!;
    const end = ts[i]!;
    if (!(end - start > least)) continue;
    const length = regularTime(session, start, end);
    if (length <= least) continue;
    let at = Math.min(waits.length, most - 1);
    for (; at > 0 && waits[at - 1]!.length < length; at--) waits[at] = waits[at - 1]!;
    waits[at] = { start, end, length };
    if (waits.length === most) least = waits[most - 1]!.length;
  }
  return waits;
}

/** Is shown a file's slices. Symbols that are each too quiet to show an outage may show it together. */
export class SharedLulls {
  private readonly dataset: PriceDataset;
  /** `minutes` marks those with a row. Its first and last stand for the hours outside the session. */
  private readonly seen = new Map<Part, { session: Session; slices: number; minutes: Uint8Array }>();

  constructor(dataset: PriceDataset) {
    this.dataset = dataset;
  }

  see(part: Part, day: Day, ts: Float64Array): void {
    const session = mayLackRows(this.dataset) && sessionOn(this.dataset.calendar, day);
    if (!session) return;
    const length = Math.ceil((session.close - session.open) / MINUTE) + 2;
    const own = remember(this.seen, part, () => ({ session, slices: 0, minutes: new Uint8Array(length) }));
    own.slices++;
    for (let i = 0, next = -Infinity; i < ts.length; i++) {
      if (!(ts[i]! >= next)) continue;
      const minute = Math.floor((ts[i]! - session.open) / MINUTE);
      own.minutes[Math.max(0, Math.min(length - 1, minute + 1))] = 1;
      next = session.open + (minute + 1) * MINUTE;
    }
  }

  /** Sets `lulls` of each part that has several symbols. */
  note(): void {
    for (const [part, { session, slices, minutes }] of this.seen) {
      if (slices < 2) continue;
      const times = Float64Array.from(minutes.keys(), (i) => session.open + (i - 1) * MINUTE);
      part.lulls = lullsIn(
        this.dataset,
        session.day,
        times.filter((_, i) => minutes[i]),
      );
    }
  }
}
