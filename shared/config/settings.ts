import { buildCalendar } from "../calendar/calendar.ts";
import type { CalendarSpec } from "../calendar/spec.ts";
import type { Calendar } from "../calendar/types.ts";
import { type Partitioning, partitioning } from "../partition/partitioning.ts";
import type { RuleSettings } from "../rules/catalog.ts";
import { compilePattern, type Pattern } from "../sources/pattern.ts";
import { DAY, type Day, parseDay } from "../time/day.ts";
import { parseInterval } from "../time/interval.ts";
import type { BarsConfig } from "./schema.ts";
import type { SourceSettings } from "./source-schema.ts";

export interface Listing {
  symbol: string;
  vendor?: string | undefined;
  from?: string | undefined;
  to?: string | undefined;
}

/** One dataset's settings, whole, as the manifest stores them. They name no path on this machine. */
export interface Settings extends Omit<BarsConfig, "calendar" | "source" | "symbols" | "label" | "rules"> {
  calendar: CalendarSpec;
  source: SourceSettings;
  symbols?: Listing[] | undefined;
  label: "start" | "end";
  rules: RuleSettings;
}

/** Settings made ready for use. */
export interface Dataset {
  name: string;
  settings: Settings;
  calendar: Calendar;
  pattern: Pattern;
  partitions: Partitioning;
  /** In milliseconds. */
  interval: number;
  daily: boolean;
  start: Day;
  /** Infinity when the dataset has no end. */
  end: Day;
}

export function openDataset(name: string, settings: Settings): Dataset {
  const interval = parseInterval(settings.interval)!;
  return {
    name,
    settings,
    calendar: buildCalendar(settings.calendar),
    pattern: compilePattern(settings.source.path),
    partitions: partitioning(interval === DAY ? "month" : "day"),
    interval,
    daily: interval === DAY,
    start: parseDay(settings.start),
    end: settings.end ? parseDay(settings.end) : Infinity,
  };
}
