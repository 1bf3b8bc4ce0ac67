import type { DerivedSettings } from "../kind.ts";

export interface DepthSettings extends DerivedSettings {
  kind: "depth";
  from: string;
  /** The grid's step, in milliseconds. */
  step: number;
  levels: number;
  hours: "regular" | "extended";
  /** How many sessions before its own a book's snapshot may lie. */
  lookback: number;
  /** What a book with no snapshot is. If it is not said, the events must fit one that started empty. */
  withoutSnapshot?: "empty" | "partial" | undefined;
}
