import { remember } from "../base/collections.ts";
import { DAY, type Day, formatDay, parseDay } from "../base/day.ts";
import { ALL_TIME, type Span } from "../base/span.ts";

export const WHOLE = "part=all";

/** `all` is for small tables with no sessions: their one partition is `part=all`. */
export type Unit = "day" | "month" | "all";

export interface Partitioning {
  unit: Unit;
  /** The partition that holds a date: `day=2025-06-16` or `month=2025-06`. It is also the folder's name. */
  of(day: Day): string;
}

export function partitioning(unit: Unit): Partitioning {
  if (unit === "all") return { unit, of: () => WHOLE };
  const byDay = new Map<Day, string>();
  const name = (day: Day): string => `${unit}=${formatDay(day).slice(0, unit === "day" ? 10 : 7)}`;
  return { unit, of: (day) => byDay.get(day) ?? remember(byDay, day, () => name(day)) };
}

const spans = new Map<string, Span>([[WHOLE, ALL_TIME]]);

export function spanOf(partition: string): Span {
  return remember(spans, partition, () => {
    const [unit, date] = partition.split("=") as [string, string];
    const from = parseDay(unit === "day" ? date : `${date}-01`);
    if (unit === "day") return { from, to: from };
    const next = new Date(from * DAY);
    return { from, to: next.setUTCMonth(next.getUTCMonth() + 1) / DAY - 1 };
  });
}
