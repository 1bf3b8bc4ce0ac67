/** What a partition of a panel notes for the review of the whole. */

import type { Day } from "../../base/day.ts";
import type { Twins } from "./problems.ts";

/** A member's sessions in one partition before its first bar there, those in which nobody held its ticker, and the last. */
export type Absence = [symbol: string, sessions: number, unheld: number, last: Day];

export interface Note {
  /** For each label, the members' rows whose window has closed, and those of them that lack it. */
  labels?: [closed: number, missing: number][];
  /** Symbols with bars that the master gives to no security. */
  unlisted?: string[];
  /** Of the features that `joinedOf` names, those that have a value. */
  filled?: string[];
  /** The symbols that a joined dataset spells otherwise than the bars, each after its feature. */
  twins?: [feature: string, ...Twins][];
  /** The markets of `beta` features that have rows. */
  markets?: string[];
  /** Where a `tolerance` differs by symbol: the symbols that one names and that have rows, and the first few of all. */
  limited?: string[];
  symbols?: string[];
  /** Only with a universe or a master: the members' sessions, and the last session. */
  sessions?: number;
  last?: Day;
  /** Only with a master alone: the symbols of the securities whose listing ended. */
  ended?: string[];
  absent?: Absence[];
  /** Symbols that have bars, and had none in the partition's session before. */
  arrived?: string[];
}
