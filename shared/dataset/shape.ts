import type { CalendarSpec } from "../calendar/spec.ts";
import type { Table } from "../table/table.ts";
import type { Kept } from "./kept.ts";

/** What a dataset offers those that read it, whether it has a source or is derived. */
export interface Shape {
  /** The kind whose columns it has. A dataset that is derived from one of some kind may still hold rows of that kind. */
  rows: string;
  table: Table;
  /** Those of the table's columns that a vendor gave under `keep`. Absent if there are none, as the settings are hashed. */
  kept?: Kept[] | undefined;
  calendar?: CalendarSpec | undefined;
  interval?: string | undefined;
  start?: string | undefined;
  end?: string | undefined;
  due?: string | undefined;
  prices?: "raw" | "split-adjusted" | "adjusted" | undefined;
  adjustedAsOf?: string | undefined;
  /** Its history is restated as actions come, as an API's is, so it was adjusted when its rows last changed. */
  rolling?: true | undefined;
  /** Its rows are of a continuous series of futures, which was adjusted for its rolls in this way. */
  rolled?: "difference" | "ratio" | "none" | undefined;
}
