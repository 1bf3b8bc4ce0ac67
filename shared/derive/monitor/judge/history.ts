/** What drift is judged from, and what the rules find. Each rule looks only back, so a new night moves no finding. */

import type { Day } from "../../../base/day.ts";

/** The factors by which a member's value must move in a session to have jumped. */
export const JUMPS = { small: 5, large: 30 } as const;

/** Is added to the `furthest` move of a figure that is repeated with its decimal point moved, which no business does. */
export const REPEATED = 1000;

/** The sessions of a daily panel whose mean is a member's level. */
export const LEVEL_SESSIONS = 8;

/** One feature in one session, among the members' rows. */
export interface Sight {
  members: number;
  /** Those with a finite value, and those whose value is 0. */
  valued: number;
  zeros: number;
  /** The median size of the values that are not zero, or 0 without any. */
  size: number;
  /** Their median, and the share of them that differ from it. */
  middle: number;
  varied: number;
  /** Members whose value is not that of the session before. */
  moved: number;
  /** Those of them that made at least a small jump, and a large one. */
  rose: number;
  fell: number;
  soared: number;
  sank: number;
  /** Members that had a value and have none, and the other way. */
  lost: number;
  gained: number;
  /** Members whose level has made a small jump that the median member's has not. */
  higher: number;
  lower: number;
  /** Of filings: the logarithm of the factor of the move that went furthest. */
  furthest: number;
  /** Of filings: the largest amount by which a size changed, and by which one that `rose` did. */
  stride: number;
  gain: number;
}

export const NO_SIGHT: Sight = {
  members: 0,
  valued: 0,
  zeros: 0,
  size: 0,
  middle: 0,
  varied: 0,
  moved: 0,
  rose: 0,
  fell: 0,
  soared: 0,
  sank: 0,
  lost: 0,
  gained: 0,
  higher: 0,
  lower: 0,
  furthest: 0,
  stride: 0,
  gain: 0,
};

/** Most members have one value, as of a macro series. */
export const isShared = ({ varied }: Sight): boolean => varied < 0.5;

export interface History {
  /** Every session from the first to the last. The rules count in places of this list. */
  days: Day[];
  /** `ics` has the mean IC of the labels that ended in each session, or NaN. */
  features: { sights: Sight[]; ics: number[] }[];
}

/** A change in one feature. */
export interface Break {
  type: "size" | "jumps" | "losses" | "coverage" | "constant" | "skill";
  /** The session in which it is found, and about that in which it began. */
  at: number;
  onset: number;
  /** Follows the feature's name in a sentence. */
  evidence: string;
  /** Of a change of unit: its way, and the session from which it has filled the feature. */
  isFall?: boolean | undefined;
  settled?: number;
  /** The session by which the feature was as before again. */
  back?: number;
  /** An earlier change of unit that went the other way. */
  undoes?: Break | undefined;
}

/** How many sessions of its own past a feature is held against. */
export const MEMORY = 260;

/** How many it must have had. */
export const LEAST_PAST = 15;

/** Every member files, and a series has a release, within so many sessions. */
export const QUARTER = 70;

/** To two or three digits. */
export function rounded(value: number, digits = 3): string {
  return String(Number(value.toPrecision(digits)));
}
