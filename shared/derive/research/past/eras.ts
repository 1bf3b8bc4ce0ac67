/** Cuts sessions into runs that knew the same. */

import type { Day } from "../../../base/day.ts";
import type { Span } from "../../../base/span.ts";

/** A run of sessions that know the same of some rows: what the lake held at `cutoff`, or with none what it holds now. */
export interface Era extends Span {
  cutoff: number | undefined;
}

/** A row that sessions see from `day` on changed at `time`, which is after the first night that saw it. */
export type Change = { day: Day; time: number };

/** `cutoffs` are those of the nights. With `apart`, no era holds both a night and a backfill. */
export function erasOf(changes: Change[], days: Day[], cutoffs: Map<Day, number>, apart = false): Era[] {
  const eras: (Era & { seen: number })[] = [];
  for (const day of days) {
    const cutoff = cutoffs.get(day) ?? Infinity;
    const isBehind = changes.some((own) => own.day <= day && own.time > cutoff);
    const seen = isBehind ? changes.filter(({ time }) => time <= cutoff).length : apart && cutoffs.has(day) ? -2 : -1;
    const from = eras.at(-1)?.seen === seen ? eras.pop()!.from : day;
    eras.push({ from, to: day, cutoff: isBehind ? cutoff : undefined, seen });
  }
  return eras;
}

/** A span in parts, of which each but the first begins on one of `days`. */
export function cutAt(span: Span, days: Day[]): Span[] {
  const starts = [...new Set([span.from, ...days.filter((day) => day > span.from && day <= span.to)])].sort(
    (a, b) => a - b,
  );
  return starts.map((from, i) => ({ from, to: (starts[i + 1] ?? span.to + 1) - 1 }));
}
