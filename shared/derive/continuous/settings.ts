import type { Month } from "../../base/contracts.ts";
import type { Day } from "../../base/day.ts";
import type { Shape } from "../../dataset/shape.ts";
import type { DerivedSettings } from "../kind.ts";

/** From `day` on, no contract before that of `month` is held. */
export type Entry = [day: Day, month: Month];

/** Rolls by the calendar. `months` are month codes. */
export interface Cycle {
  months: string;
  daysBefore: number;
  of: "month" | "third-friday";
}

/** Whichever of these asks for the latest contract is followed. */
export interface Roll {
  by?: "volume" | "open-interest" | undefined;
  cycle?: Cycle | undefined;
  /** By root, in date order. */
  entries?: Record<string, Entry[]> | undefined;
  /** A universe, whose intervals begin such entries. */
  listed?: string | undefined;
}

/** The dates of a series: its first session, and by root the last, where one is stated. */
export interface Life {
  start: string;
  ends: Record<string, string>;
}

export interface ContinuousSettings extends DerivedSettings {
  kind: "continuous";
  from: string;
  /** Its helpers: see rolls.ts and held.ts. */
  rolls: string;
  held: string;
  adjust: NonNullable<Shape["rolled"]>;
  /** That of bars that were resampled, which decides when a daily one ends. */
  hours?: string | undefined;
}
