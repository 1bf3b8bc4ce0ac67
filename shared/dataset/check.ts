import { type Day, dayOf } from "../base/day.ts";
import type { Span } from "../base/span.ts";
import type { Frame } from "../table/frame.ts";
import type { Numbers } from "../table/rows.ts";
import { type ColumnSpec, columnsOf } from "../table/table.ts";

/** A readable file under `lago/DATASET`. */
export interface LakeFile {
  key: string;
  /** The folder it is in, if that is named as one of the table's partitions. */
  partition: string | undefined;
  /** Its rows, or of a long file those from `firstRow` on. */
  frame: Frame;
  firstRow: number;
}

/** Rows `from` to `to` of a table with times are those of one symbol in one session, from whatever files, in time order. */
export interface CheckedSlice {
  rows: Numbers & { ts: Float64Array };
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
  /** By default, `MEND`. */
  remedy?: string;
  file?(file: LakeFile, fail: Fail): void;
  slice?(slice: CheckedSlice, fail: Fail): void;
  finish?(fail: Fail): void | Promise<void>;
}

export const MEND = "Run barlake run to put back the files that the manifest names, and move any others away.";

/** Whether a table has the columns by which its rows are shown to `Check.slice`. */
export function hasSlices(columns: { name: string; type: string }[]): boolean {
  return hasColumns(columns, columnsOf({ symbol: "text", ts: "timestamp", session: "date" }));
}

/** Dates that can be written down. */
export const DATES: Span = { from: dayOf(1000, 1, 1), to: dayOf(9999, 12, 31) };

export function hasColumns(columns: { name: string; type: string }[], wanted: ColumnSpec[]): boolean {
  return wanted.every(({ name, type }) => columns.some((own) => own.name === name && own.type === type));
}
