import { type ColumnSpec, columnsOf } from "../../table/table.ts";
import type { DerivedSettings } from "../kind.ts";
import type { ModelNote } from "../model/note.ts";
import type { Timing } from "../research/settings.ts";

export interface PredictionsSettings extends DerivedSettings {
  kind: "predictions";
  model: string;
  /** The model's own. */
  panel: string;
  timing: Timing;
  features: string[];
  label: string;
  horizon: number;
  embargo: number;
}

/** What a partition takes from its `model`. */
export type PredictionFacts = ModelNote & { model: string };

/** A row is of the panel's row with its `security_id` and `ts_event`. */
export const PREDICTION_COLUMNS = columnsOf({
  security_id: "text",
  symbol: "text",
  session: "date",
  ts_available: "timestamp",
  score: "double",
  model: "text",
  trained_through: "timestamp",
  live: "boolean",
  ts_event: "timestamp",
}).map((column): ColumnSpec => (column.name === "model" ? { ...column, repeats: true } : column));
