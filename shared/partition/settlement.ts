/** What settling a slice is given, and what it gives. */

import type { StoredProblem } from "../dataset/problem.ts";
import type { SliceVersion } from "../dataset/provenance.ts";
import type { Verdict } from "../dataset/rules.ts";
import type { Slice } from "../table/rows.ts";
import type { Assembler } from "./assemble.ts";
import type { Contest } from "./offers.ts";

/** What the slices of one partition share. */
export interface Bench extends Pick<Contest, "dataset" | "inForce" | "rules" | "resends" | "newest" | "meetings"> {
  assembler: Assembler;
  /** What the last revision holds of a slice. */
  before(slice: Slice): SliceVersion | undefined;
  /** What the rules said of a version when its file was read. */
  findingsOf(version: SliceVersion): StoredProblem[];
}

export interface Settlement {
  contest: Contest;
  winner: SliceVersion | undefined;

  /** The problems of the slice as a whole, and of the files that it comes from. Those of refused versions are apart. */
  problems: StoredProblem[];
  isOverruled: boolean;
  /** Why the offers were not taken, if they were not. */
  heldBy?: "problem" | "waiting";
  /** Whatever was put together on the way. */
  assembled: SliceVersion[];
}

export function about({ session, symbol, part, hash }: SliceVersion, verdict: Verdict): StoredProblem {
  return { session, symbol, file: part.name, ...verdict, hash };
}
