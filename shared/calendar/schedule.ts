import type { Day } from "../base/day.ts";
import type { Session } from "./types.ts";

/** What a calendar's rules or file say, before the user's corrections. */
export interface Schedule {
  /** Asked only about days in the calendar's range. */
  session(day: Day): Session | undefined;
  regularClose(day: Day): number;
  /** The extended hours that a session on `day` would have. */
  extended?(day: Day): NonNullable<Session["extended"]>;
}
