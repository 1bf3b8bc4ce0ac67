/** The manifest's logs of derived datasets. Part of the stored format. */

import type { Day } from "../base/day.ts";
import { type LastDays, type Published, partitionLog, type RevisionFile, type SettingsEntry } from "../dataset/logs.ts";
import type { Log } from "../store/commit.ts";
import type { Doc } from "../store/doc.ts";
import type { DerivedProblem, DerivedSettings, Read } from "./kind.ts";

/** A name per derived dataset or helper. */
export const derivedSettingsLog: Log<SettingsEntry<DerivedSettings>> = "derived-settings";

/** The rows of one session in a partition; `day` is null in a table with no sessions. */
export interface SessionCount {
  day: Day | null;
  symbols: number;
  rows: number;
  /** Tells whether its values changed. */
  hash: string;
}

/** What computing a partition gives. */
export interface Product {
  file: RevisionFile | null;
  sessions: SessionCount[];
  findings: DerivedProblem[];
  note?: unknown;
  until?: number | undefined;
}

/** A session that has or had rows, with the run that last changed them. */
export type MarkedSession = SessionCount & { changedBy: string };

export type DerivedSummary = Pick<Product, "findings" | "note"> & { sessions: MarkedSession[] };

export interface DerivedRevision extends Published {
  settings: { seq: number; sha256: string };
  /** A hash of `settings`, `reads`, `lastDays`, `facts` and `clock`. The partition is stale when it would now be another. */
  recipe: string;
  reads: Doc<Read[]>;
  clock?: unknown;
  facts?: Doc<unknown> | undefined;
  lastDays?: Doc<Record<string, LastDays>> | undefined;
  /** The hash of the file before, where its kind `carries` rows. It is no part of the recipe. */
  carried?: string | undefined;
  /** The clock may move up to here, this excluded, and leave the partition as it is. */
  until?: number | undefined;
  summary: Doc<DerivedSummary>;
  run: string;
}

/** The `partitionLog` of a derived dataset. */
export function derivedLog(dataset: string): Log<DerivedRevision> {
  return partitionLog(dataset) as string;
}

/** A name per dataset. Its last stop stands while the recipes of `partitions` still hash to `recipes`. */
export const stopLog: Log<{
  partitions: string[];
  recipes: string;
  findings: Doc<DerivedProblem[]>;
  run: string;
}> = "vetoes";
