import type { Day } from "../base/day.ts";
import type { Revision } from "../dataset/logs.ts";
import type { StoredProblem } from "../dataset/problem.ts";
import type { Part, SliceVersion } from "../dataset/provenance.ts";
import type { ActiveRules } from "../dataset/rules.ts";
import type { Entry } from "../store/ports.ts";

/** What is being explained. */
export interface Focus {
  dataset: string;
  rules: ActiveRules;
  day: Day;
  limit: number;
  covers(spot: { session: Day | null; symbol: string | null }): boolean;
  address(key: string): string;
}

/** One entry of the session's partition, cut down to the focus. */
export interface Moment {
  entry: Entry<Revision>;
  parts: Part[];
  versions: SliceVersion[];
  loaded: SliceVersion[];
  problems: StoredProblem[];
}
