import type { Day } from "../base/day.ts";
import type { Calendar } from "../calendar/types.ts";
import type { Frame } from "../table/frame.ts";
import type { Rows } from "../table/rows.ts";
import type { Table } from "../table/table.ts";

/** Where rows may lie outside regular hours. */
export type Outside = "never" | "extended" | "anywhere";

/** What the rows of a series must be like. */
export interface Terms {
  /** Undefined where the table has no calendar. Trades have an interval of 0. */
  grid?: { calendar: Calendar; interval: number; outside: Outside } | undefined;
  /** The rules that refuse, and so must hold of every slice that no person overruled. */
  enforced: { whole: boolean; consistent: boolean; positive: boolean; volume: boolean };
  overruled(session: Day, symbol: string): boolean;
}

/** A dataset of any kind, as a check sees it. */
export interface Subject {
  name: string;
  table: Table;
  /** Only for a series: a table of bars or trades. */
  terms?: Terms | undefined;
  /** What it gets beyond the checks of every table. */
  checks: Check[];
}

/** A readable file under `lago/DATASET`. */
export interface LakeFile {
  key: string;
  /** The folder it is in, if that is named as one of the table's partitions. */
  partition: string | undefined;
  frame: Frame;
}

/** Rows `from` to `to` of a series are those of one symbol in one session, from whatever files, in time order. */
export interface SeriesSlice {
  rows: Rows & { ts: Float64Array };
  symbol: string;
  session: Day;
  from: number;
  to: number;
}

export interface Failure {
  session?: Day | undefined;
  symbol?: string | undefined;
  file?: string | undefined;
  message: string;
}

/** Notes a failure that counts for `weight` of the check's units. It is put into words only if it will be shown. */
export type Fail = (describe: () => Failure, weight?: number) => void;

/** One check. It is shown each file, then each slice of a partition, and is asked to finish after the last. */
export interface Check {
  name: string;
  /** What it says when it passes. */
  passes: string;
  /** What it says when so many units fail. */
  fails(units: number): string;
  remedy: string;
  file?(file: LakeFile, fail: Fail): void;
  slice?(slice: SeriesSlice, fail: Fail): void;
  finish?(fail: Fail): void | Promise<void>;
}

export interface CheckOutcome {
  name: string;
  passed: boolean;
  message: string;
  /** How many sessions, files, slices or rows failed, as `message` says. */
  failures: number;
  /** The first few. */
  examples: { session: string | null; symbol: string | null; file: string | null; message: string }[];
  remedy: string | null;
}

export interface CheckResult {
  passed: boolean;
  files: number;
  rows: number;
  checks: CheckOutcome[];
}

export const MEND = "Run barlake run to put back the files that the manifest names, and move any others away.";
