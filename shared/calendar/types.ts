import type { Day } from "../base/day.ts";

/** One trading day. Times are milliseconds since 1970 in UTC. */
export interface Session {
  day: Day;
  open: number;
  close: number;
  lunch?: { start: number; end: number };
  /** Where the calendar knows them: the first and last time at which a bar outside regular hours may start. */
  extended?: { start: number; end: number };
}

export interface Calendar {
  name: string;
  timezone: string;
  /** The dates that it covers, both included. `session` and `sessions` throw a UsageError beyond them. */
  first: Day;
  last: Day;
  /** Undefined on a closed day. */
  session(day: Day): Session | undefined;
  sessions(from: Day, to: Day): Session[];
  /** The date of the session whose regular hours hold `time`, else its local date. Never throws. */
  dayAt(time: number): Day;
  /** The usual close on and around `day`, half days aside, in milliseconds after local midnight (up to 24 hours). */
  regularClose(day: Day): number;
}

/** What a calendar's rules or file say, before the user's corrections. */
export interface Schedule {
  /** Asked only about days in the calendar's range. */
  session(day: Day): Session | undefined;
  regularClose(day: Day): number;
  /** The extended hours that a session on `day` would have. */
  extended?(day: Day): NonNullable<Session["extended"]>;
}
