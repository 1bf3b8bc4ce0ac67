import type { Stretch } from "../calendar/types.ts";
import type { Numbers, Texts } from "../table/rows.ts";

/** How to read one vendor file. */
export interface DecodeOptions {
  /** The columns wanted, by their name in the lake. */
  fields: Record<string, Field>;
  /** The user's overrides, lake column to vendor header. Two headers join a date and a time; null says there is none. */
  columns?: Record<string, string | string[] | null> | undefined;
  /** The column names of a file that has none. */
  header?: string[] | undefined;
  /** Where a file keeps its rows: a dotted path in JSON, a workbook's sheet, or a schema in a DBN file of several. */
  records?: string | undefined;
  /** The zone of times written without one. */
  timezone?: string | undefined;
  /** The zone in which an epoch time is turned into a date when `timezone` is unset. */
  exchangeZone: string;
  dateFormat?: string | undefined;
  /** The date in the file's path, as days since 1970, for times of day written without one. */
  pathDay?: number | undefined;
  /** The hours of the session that the path names. A time of day takes the date on which it is within them, if any. */
  pathHours?: Stretch | undefined;
  /** The decimal sign, for files that cannot show which it is. */
  decimal?: "." | "," | undefined;
  /** The field separator, for files that cannot show which it is. */
  delimiter?: string | undefined;
  /** Set where the path goes on inside a zip: what a member's name says of its rows, or undefined if it is not to be read. */
  members?:
    | ((name: string) => (Pick<DecodeOptions, "pathDay" | "pathHours"> & { symbol?: string | undefined }) | undefined)
    | undefined;
  /** For rows that must be scanned in order: the field of their time, by which a zip's members are then taken. */
  membersBy?: string | undefined;
  /** The vendor ends its files with a line break, so one that lacks it was cut. */
  wantsLineBreak?: boolean | undefined;
  /** A key of JSON may first turn up in any record, as a split does among years of prices. */
  isSparse?: boolean;
}

export interface Field {
  /**
   * `instant`: milliseconds since 1970 in UTC, finer digits kept as a fraction.
   * `date`: days since 1970, of the date as written, whatever time or offset follows.
   * `integer`: 64 bits, exactly. `numbers` has its high half, or NaN, and `nanos` its low one.
   */
  type: "instant" | "date" | "number" | "integer" | "text";
  /** Headers that mean this column, best first: the first one that the file has is taken. */
  aliases: readonly string[];
  /** A header that a setting other than `columns` names, and that setting. Other fields may read the same column. */
  named?: { header: string; by: string };
  /** For an `instant`: headers of a date column, which is joined with the time column when the file has both. */
  dateAliases?: readonly string[];
  /** For a `date`: headers of a time of day, which is joined with a date that has one of the headers `after`. */
  clockAliases?: { after: readonly string[]; own: readonly string[] };
  /** Those of `aliases` that hold adjusted values. A file is read from such columns in all fields that list any, or in none. */
  adjustedAliases?: readonly string[];
  /** It counts shares, so a header that names a currency, as `Volume (USD)` does, is of something else. */
  quantity?: boolean;
  /** The file may lack it. */
  optional?: boolean;
  /** An empty cell is no fault. */
  nullable?: boolean;
  /** For an instant: a date alone, or at midnight with no zone, is the last moment of that day in this zone. */
  dayEndsIn?: string;
  /** For an instant: its nanoseconds are wanted exactly. */
  nanos?: boolean;
  /** For a date: the time of day that follows it is wanted too. */
  clocks?: boolean;
  /** For a date: it may also be a whole month, or a whole quarter, and is then that period's first day. */
  periods?: "month" | "quarter";
  /** What a number is multiplied by, in decimal arithmetic. */
  scale?: number;
}

/** Why a row could not be read whole. Its faulty cells hold NaN, or the code -1. */
export const FAULT = {
  none: 0,
  /** A cell is empty, or says so (`null`, `NaN`, `N/A`, `-`). */
  missing: 1,
  /** A cell is not of its column's type. */
  unreadable: 2,
  /** The row has more or fewer cells than the header. Its text and times are read where they can be; numbers never. */
  ragged: 3,
  /** A local time that clocks skip or repeat. */
  clockChange: 4,
  /** The file ends inside this row, its last. Only cells that are known to be whole are read. */
  cut: 5,
} as const;

/** Rows of a file, in the file's order, as typed columns of equal length. Blank rows are not rows. */
export interface Block {
  rows: number;
  /** Each row's line in the file, or its position where there are no lines, from 1. They run on through a zip's members. */
  lines: Uint32Array;
  /** Fields of type `instant`, `date`, `number` and `integer` that the file has. */
  numbers: Numbers;
  /** The code of a faulty cell is -1. A value keeps its code through the blocks of a file. */
  texts: Record<string, Texts>;
  /** For an instant that asks for them: the nanoseconds past its whole millisecond. For an integer, its low half. */
  nanos: Record<string, Int32Array>;
  /** For a date that asks for them: its time of day as `unpackClock` reads it, or 0. */
  clocks?: Record<string, Int32Array>;
  /** The runs of rows, `from` up to `to`, that took the date of a path for want of their own. */
  undated?: { day: number; from: number; to: number }[] | undefined;
  /** A `FAULT` per row. */
  faults: Uint8Array;
}

/** Takes a file's rows in its order. A block is overwritten by the next, so only one that `isLast` may be kept. */
export type BlockSink = (block: Block, isLast: boolean) => void | Promise<void>;

/** A file that was read in one piece. */
export interface Decoded extends Block, Pick<Scanned, "placeOf" | "memberOf" | "layout"> {
  /** These give a row's `Quote`. */
  describeFault(row: number): string;
  rowText(row: number): string;
}

export interface Quote {
  line: number;
  /** The row as the vendor wrote it, on one line and of bounded length. */
  text: string;
  /** What is wrong with a faulty row, in the file's own words: `column Vol. holds "n.a.x", which is not a number`. Ask at once. */
  fault(): string;
}

/** A file whose rows have all gone by. */
export interface Scanned {
  rows: number;
  /** A line as a person finds it: `line 12`, `record 12` or `line 12 of NAME`. */
  placeOf(line: number): string;
  /** Where the path goes on inside a zip: the members that gave rows, and the names of all. */
  members?: { read: { name: string; rows: number }[]; names: string[] } | undefined;
  /** Only for a zip of several members: which of those that were `read` holds a line. */
  memberOf?: ((line: number) => number) | undefined;
  layout: Layout;
  /** Reads the file again as far as `lastLine`, and visits the rows that are wanted. */
  quote(isWanted: (line: number) => boolean, lastLine: number, visit: (quote: Quote) => void): Promise<void>;
  /**
   * Set if the file can be cut before any row: what stands above its first row and the rest then make a file with the
   * same values, as long as that shows the same `style`.
   */
  seams: { style: string; offsetOf(row: number): number } | undefined;
}

/** What was inferred about the file, for people to read. */
export interface Layout {
  format: "csv" | "json" | "jsonl" | "parquet" | "dbn" | "xlsx";
  headers: string[];
  /** The header or headers that each field was read from. */
  columns: Record<string, string[]>;
  delimiter?: string;
  decimal?: "." | ",";
  /** Its rows have no date of their own, and took that of the path. */
  undated?: true;
}

export type FileRule =
  "empty-file" | "unreadable-file" | "truncated-file" | "columns" | "time-zone" | "ambiguous-format" | "too-large";

/** Nothing in the file can be trusted. The message gives the place and cause, but not the file's name. */
export class UnreadableFile extends Error {
  override name = "UnreadableFile";
  readonly rule: FileRule;
  readonly remedy: string;

  constructor(rule: FileRule, message: string, remedy: string) {
    super(message);
    this.rule = rule;
    this.remedy = remedy;
  }
}
