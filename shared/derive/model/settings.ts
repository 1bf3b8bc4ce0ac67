import type { Table } from "../../table/table.ts";
import type { DerivedSettings } from "../kind.ts";
import type { Label, Timing } from "../research/settings.ts";

export type TrainerSettings = { alpha: number } | { command: string[]; timeout: number };

export interface ModelSettings extends DerivedSettings {
  kind: "model";
  name: string;
  panel: string;
  /** What the panel is made from. They tell when a label was settled. */
  bars: { name: string; table: Table };
  master?: { name: string; table: Table } | undefined;
  timing: Timing;
  features: string[];
  label: Label;
  minSessions: number;
  retrain: number;
  window?: number | undefined;
  embargo: number;
  trainer: TrainerSettings;
  /** A hash of all that a fit depends on but the data. Fits are made anew when it moves. */
  design: string;
  /** By column of the panel that can be a feature: a hash of how it is defined. */
  meanings: Record<string, string>;
  /** The helper of counts.ts. */
  counts: string;
}
