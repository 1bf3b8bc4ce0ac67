import { DAY, type Day, HOUR, parseDay } from "../base/day.ts";
import { parseDuration, parseInterval } from "../base/interval.ts";
import { buildCalendar } from "../calendar/calendar.ts";
import type { CalendarSpec } from "../calendar/spec.ts";
import type { Calendar } from "../calendar/types.ts";
import type { SourcedConfig, SourcedKeys } from "../config/sourced-schema.ts";
import { kindOf } from "../kinds/kinds.ts";
import { type Partitioning, partitioning } from "../table/partitioning.ts";
import type { Table } from "../table/table.ts";
import type { Kind } from "./kind.ts";
import { compilePattern, type Pattern } from "./pattern.ts";
import type { RuleSettings } from "./rules.ts";
import type { SourceSettings } from "./source-schema.ts";

export interface Listing {
  symbol: string;
  vendor?: string | undefined;
  from?: string | undefined;
  to?: string | undefined;
}

/** The settings of a dataset that has a source, whole, as the manifest stores them. They name no path on this machine. */
export interface Settings extends Partial<Omit<SourcedKeys, "calendar" | "source" | "symbols" | "rules" | "actions">> {
  kind: SourcedConfig["kind"];
  start: string;
  columns?: Record<string, string | string[] | { constant: string } | null | undefined> | undefined;
  actions?: string[] | undefined;
  calendar: CalendarSpec;
  source: SourceSettings;
  symbols?: Listing[] | undefined;
  rules: RuleSettings;
}

/** An API answers anew each time it is asked. A file holds what it held, however often it is read or touched. */
export function isApi({ source }: Settings): boolean {
  return source.type !== "files" && source.type !== "s3";
}

/** Settings made ready for use. */
export interface Dataset {
  name: string;
  settings: Settings;
  calendar: Calendar;
  pattern: Pattern;
  partitions: Partitioning;
  kind: Kind;
  table: Table;
  /** The columns of its `Rows`. */
  columns: string[];
  /** In milliseconds; 0 for anything but bars. */
  interval: number;
  /** In milliseconds. */
  grace: number;
  daily: boolean;
  start: Day;
  /** Infinity when the dataset has no end. */
  end: Day;
}

export function openDataset(name: string, settings: Settings): Dataset {
  const interval = settings.interval ? parseInterval(settings.interval)! : 0;
  const kind = kindOf(settings);
  const table = kind.table(settings);
  return {
    name,
    settings,
    calendar: buildCalendar(settings.calendar),
    pattern: compilePattern(settings.source.path),
    partitions: partitioning(table.unit),
    kind,
    table,
    columns: table.columns
      .map((column) => column.name)
      .filter((column) => column !== "symbol" && column !== kind.sessionColumn),
    grace: settings.grace ? parseDuration(settings.grace)! : HOUR,
    interval,
    daily: interval === DAY,
    start: parseDay(settings.start),
    end: settings.end ? parseDay(settings.end) : Infinity,
  };
}
