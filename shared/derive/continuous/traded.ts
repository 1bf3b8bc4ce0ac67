import type { Month } from "../../base/contracts.ts";
import type { Day } from "../../base/day.ts";

/** One contract in one session. */
export interface Traded {
  day: Day;
  contract: string;
  month: Month | null;
  activity: number | null;
  close: number;
  /** The time of its last bar. */
  at: number;
}
