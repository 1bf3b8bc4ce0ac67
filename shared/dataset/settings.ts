import type { CalendarSpec } from "../calendar/spec.ts";
import type { Kept } from "./kept.ts";
import type { SourcedConfig } from "./keys.ts";
import type { RuleSettings } from "./rules.ts";
import type { SourceSettings } from "./source-schema.ts";

export interface Listing {
  symbol: string;
  vendor?: string | undefined;
  from?: string | undefined;
  to?: string | undefined;
}

/**
 * The settings of a dataset that has a source, whole, as the manifest stores them. They name no path on this machine.
 * A kind adds its own keys.
 */
export interface Settings
  extends Omit<SourcedConfig, "calendar" | "source" | "symbols" | "rules" | "where" | "keep" | "corrections"> {
  start: string;
  columns?: Record<string, string | string[] | { constant: string } | null | undefined> | undefined;
  calendar: CalendarSpec;
  source: SourceSettings;
  symbols?: Listing[] | undefined;
  /** By the vendor's header, the values of the rows to load. */
  where?: Record<string, string[]> | undefined;
  keep?: Kept[] | undefined;
  corrections?: string[] | undefined;
  rules: RuleSettings;
  /** Which of its kind's ways of judging holds, if not the first. No person sets it. */
  judgingVersion?: number | undefined;
  /** How long a time one row covers, for kinds whose rows have a length. */
  interval?: string | undefined;
  /** For kinds with several rows at one time: whether a file repeats those of the time at which another ends. */
  boundary?: "cut" | "overlap" | "last-time" | number | undefined;
  /** Under `source.watch`: those of each dataset in the same folder, this one included. */
  claims?: Claim[];
  /** The share of a session's symbols that may be bad or missing. */
  tolerate?: number | undefined;
}

/** The files that one dataset loads, and those that it watches. */
export type Claim = Pick<Settings, "symbols" | "rename"> & { path: string[]; watch: string[] };

/** An API answers anew each time it is asked. A file holds what it held, however often it is read or touched. */
export function isApi({ source }: Settings): boolean {
  return source.type !== "files" && source.type !== "s3";
}
