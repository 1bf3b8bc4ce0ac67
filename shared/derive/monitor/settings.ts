import type { Day } from "../../base/day.ts";
import type { DerivedSettings } from "../kind.ts";
import type { FeatureConfig } from "../research/schema.ts";
import type { Timing } from "../research/settings.ts";

/** The `feature` under which a monitor of predictions shows their scores. */
export const SCORE = "score";

/** A column that is watched, and what its definition says of how it behaves. Lengths are in sessions. */
export interface Watched {
  name: string;
  /** It is the score, and so a column of the predictions. */
  isScore?: true | undefined;
  /** Text or a time, of which only the coverage is taken. */
  isOpaque?: true | undefined;
  /** A loss of its IC is drift. */
  isSignal?: true | undefined;
  /** A return, a volatility or a beta, which a wild market moves further than it does other features. */
  isOfReturns?: true | undefined;
  /** It is made from fundamentals. */
  isFiled?: true | undefined;
  /** What it is made from. A fault spreads only among features that share one. */
  inputs?: string[] | undefined;
  /** It has the values of an input as they came. */
  isInput?: true | undefined;
  /** It is an input that is watched only for what is made of it, and has no rows in the monitor. */
  behind?: Behind | undefined;
  /** It is a logarithm to this base, so its size is that of what it is taken of. */
  base?: number | undefined;
  /** It is a mean of so many sessions, so a change of unit takes as long to fill it. */
  mean?: number | undefined;
  /** A fault of its inputs may first show so much later. */
  delays?: number[] | undefined;
  /** Such a fault may leave its windows again after so long. */
  windows?: number[] | undefined;
}

/** Where an input's values are. */
export type Behind =
  | { in: "panel" }
  /** `sql` sums up a session of a member's rows, or of `symbol`'s, in the panel's bars or in another `dataset` of the market. */
  | { in: "bars"; dataset: string; symbol?: string | undefined; sql: string; isSplitProof?: true }
  /** `column` of the panel's helper of listings, which has it from the master or from the universe. */
  | { in: "listings"; dataset: string; column: string; of: "master" | "universe" }
  | { in: "figures"; keys: FeatureConfig };

/** What a monitor and its helpers all know. */
export interface Watch {
  monitor: string;
  panel: string;
  predictions?: string | undefined;
  timing: Timing;
  watched: Watched[];
  /** `sessions` is its horizon, rounded up. */
  label?: { name: string; sessions: number } | undefined;
  /** How many sessions a reference has. */
  reference: number;
}

export interface ProfileSettings extends DerivedSettings, Watch {
  /** The panel's helper of actions. */
  actions: string;
}

/** The panel's helper of actions, and its master. */
export interface Splits {
  actions: string;
  master?: string | undefined;
}

export interface VerdictSettings extends DerivedSettings, Watch {
  profile: string;
  /** For those that are behind in figures, by their place in `watched`: the query of `figureRows`, and what splits change them. */
  figures: { feature: number; rows: string; splits?: Splits | undefined }[];
}

export interface BinsSettings extends DerivedSettings, Watch {
  verdict: string;
}

export interface MonitorSettings extends DerivedSettings, Watch {
  kind: "monitor";
  profile: string;
  bins: string;
  /** The sessions of the rolling IC. */
  window: number;
}

/** The sessions whose values of a feature, by its place in `watched`, are a reference from then on. */
export type Reference = [feature: number, from: Day, to: Day];
