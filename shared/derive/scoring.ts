/** What `explain` asks of the kinds that fit and score, and what they answer. */

import type { Day } from "../base/day.ts";
import type { Pinned } from "../ingest/revisions.ts";
import type { Frame } from "../table/frame.ts";

export interface ScoringQuestion {
  dataset: string;
  day: Day;
  symbol: string | undefined;
  limit: number;
  address(key: string): string;
  /** The partitions of a recorded version. */
  partitionsOf(dataset: string, version: string): Promise<Pinned[]>;
  frameOf(dataset: string, partition: string, sha256: string): Promise<Frame>;
}

export interface FitStory {
  /** The dataset that made it, and its hash. */
  dataset: string;
  model: string;
  file: string;
  trainedThrough: string;
  rows: number;
  /** The first and last session of its training rows. */
  sessions: [string, string];
  /** As `PANEL@HASH`. */
  panel: string;
  features: string[];
  label: string;
  trainer: "ridge" | string[];
}

export interface ScoreStory {
  securityId: string;
  symbol: string;
  available: string;
  score: number;
  live: boolean;
  model: string;
  scoredAt: string;
  /** The panel's row, as it was when it was scored. */
  features: Record<string, number | null>;
}

export interface Scoring {
  fits: FitStory[];
  scores?: ScoreStory[];
}
