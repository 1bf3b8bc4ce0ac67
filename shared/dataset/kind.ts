/** What a kind of dataset with a source must provide. The steps are the same for all; `kinds/trades/` is a short one. */

import type * as z from "zod";
import type { Content } from "../base/content.ts";
import type { Day } from "../base/day.ts";
import type { Calendar, Session } from "../calendar/types.ts";
import type { Entry } from "../store/ports.ts";
import type { Partitioning } from "../table/partitioning.ts";
import type { Rows, Slice } from "../table/rows.ts";
import type { ColumnSpec, Table } from "../table/table.ts";
import type { Archive } from "./archive.ts";
import type { Check } from "./check.ts";
import type { SourcedConfig } from "./keys.ts";
import type { Delivery, Newest, Seam, StepLog } from "./logs.ts";
import type { PathFacts, Pattern } from "./pattern.ts";
import type { StoredProblem } from "./problem.ts";
import type {
  Holding,
  JudgedPart,
  Messages,
  Overlap,
  Overlapping,
  Part,
  Provenance,
  SliceRange,
  SliceVersion,
} from "./provenance.ts";
import type { ActiveRules, Rules, Verdict } from "./rules.ts";
import type { Settings } from "./settings.ts";
import type { Shape } from "./shape.ts";
import type { Complain } from "./values.ts";

/** Settings made ready for use. */
export interface Dataset<S extends Settings = Settings, R extends Rules = Rules> {
  name: string;
  settings: S;
  kind: SourcedKind;
  rules: ActiveRules<R>;
  calendar: Calendar;
  pattern: Pattern;
  table: Table;
  partitions: Partitioning;
  /** The columns of its `Rows`. */
  columns: ColumnSpec[];
  /** Those of them that no rule judges and no decision is about: its kind's `details`, and the kept ones. */
  details: string[];
  /** The other datasets whose rows bear on its verdicts. */
  inputs: string[];
  /** In milliseconds. */
  grace: number;
  start: Day;
  /** Infinity when the dataset has no end. */
  end: Day;
  /** Where it was opened from a lake, as it is whenever a delivery is judged. */
  archive?: Archive;
}

export interface SourcedKind<D extends Dataset = Dataset> {
  /** Its keys in barlake.yaml. The literal `kind` among them is its name. */
  keys: z.ZodObject;
  /** What its own keys are stored as, where that differs from how they are written. */
  resolve?(config: SourcedConfig, complain: Complain): Partial<D["settings"]>;
  /** The key that lists the datasets which it reads, and the kind that those must be of. */
  reads?: { key: string; kind: string };
  rules: Rules;
  /** The severities that follow from its other keys, unless `rules` gives one. */
  defaultRules?(config: SourcedConfig): SourcedConfig["rules"];
  /**
   * For each earlier way of judging this kind, the last release that had it. Add one whenever a release would give
   * another verdict or value for the same bytes: the stored deliveries are then judged again.
   */
  earlierJudgings?: string[];

  /** Without the columns that a dataset keeps, which `sourcedTable` adds. */
  table(settings: D["settings"]): Table;
  /** The columns that no rule judges and no decision is about. */
  details?: string[];
  /** Where a slice may be one row: the columns that give its `level` and `volume`, and its `shape`. Such slices are then kept in ranges. */
  ranged?: { level: string; volume: string; shape(values: Rows, row: number): number | undefined };
  /** The columns by which a row is known when two revisions are compared. */
  key: string[];
  /** The column that holds a slice's session, if the table has one. */
  sessionColumn?: string;
  /** The names of the topics, where those of one symbol and session are so unrelated that a person retracts them apart. */
  types?: string[];
  /** What one row is called in a message. */
  rowName: string;

  /** Every session of the calendar should have rows, and a date in a file's path is that of its rows. */
  everySession: boolean;
  /** How many rows the calendar gives one symbol in a session, if it can tell. */
  rowsPerSession?(dataset: D, session: Session): number;
  /** Its vendor may rewrite a symbol's whole past on a new basis. */
  mayRebase?: boolean;

  /** Splits a file into slices and judges each on its own. Throws `UnreadableFile`. Load its code on first use. */
  read(arrival: Arrival<D>): Promise<Judged>;
  /** Puts a slice together from the parts that several deliveries hold. Undefined where a slice is one value, and has no parts. */
  joiner?(dataset: D): Promise<Joiner> | undefined;
  /** The rule that asks when files conflict, if a later date or greater number in a name is not to settle that. */
  conflictRule?: string;
  /** The rules that hold a slice or a session against its neighbours. */
  compare?(dataset: D, neighbours: Neighbours): Promise<Comparison>;
  /** The rules that hold a loaded slice against the versions of all partitions. Undefined if they could find nothing. */
  review?(
    dataset: D,
    remarks: object[],
  ): ((versions: SliceVersion[]) => (loaded: SliceVersion) => Verdict[]) | undefined;
  /** The rules about all the rows that a partition is about to hold. They apply to each of its sessions. */
  judgeLoaded?(dataset: D, unloaded: Messages[]): LoadedJudge | undefined;
  /** The output contract: what is wrong with a slice's rows, if anything. `strict` unless a person overruled a rule. */
  contract(dataset: D, rows: Rows): (session: Day, from: number, to: number, strict: boolean) => string | undefined;

  /** For a kind without sessions: whether one of the `newest` that its files have should have been followed by now. */
  overdue?(dataset: D, newest: Newest, now: number): Overdue | undefined;
  /** What `barlake check` tests beyond what it tests of every table. */
  checks(checked: Checked<D>, now: number): Check[];
  /** The checks of a derived table, if it holds this kind's rows. `sources` are the datasets that it comes from. */
  checksOfDerived?(shape: Shape, sources: Checked[], now: number): Check[] | undefined;
  /** What the report says under its chart of rows per session. */
  chartNotes?(settings: D["settings"]): string[];
}

export interface Overdue {
  /** The day on which the next value should have come, and the time at which its grace ran out. */
  due: Day;
  since: number;
  /** How many periods are lacking. */
  behind: number;
  message: string;
}

/** A delivery that is about to be judged. */
export interface Arrival<D extends Dataset = Dataset> {
  dataset: D;
  delivery: Entry<Delivery>;
  bytes: Content;
  path: PathFacts;
  /** The calendar days by which it was cut, if it was. Those of a zip's members are known once it has been read. */
  dates: Set<Day>;
  keep: Keep;
}

/**
 * Is given the slices of a large file, by partition, a few at a time. Their rows are about to be overwritten: it must
 * copy those that it wants and `locate` them anew. It is not called for a file whose rows all stay in memory.
 */
export type Keep = (holdings: Map<string, Holding[]>) => Promise<void>;

/** Is shown a partition's rows, a block at a time. */
export interface LoadedJudge {
  see(slices: Slice[], rows: Rows): void;
  verdicts(): Verdict[];
}

export interface Judged {
  /** By partition. Undefined when the file is unreadable and its path does not say what it should have held. */
  byPartition: Map<string, JudgedPart> | undefined;
  /** Problems that belong to no partition. */
  problems: StoredProblem[];
  steps: StepLog;
  /** The first and last session that it has rows of. */
  sessions?: Part["sessions"];
  /** The last date in the file, whether or not a setting drops its row. */
  lastDay?: Day | undefined;
  /** Of a zip: the members that the dataset does not load. */
  passedOver?: string[];
  /** For a kind that can be `overdue`. */
  newest?: Newest[];
  /** The names of its figures, where another file could spell one otherwise. */
  fields?: string[];
  /** Where judging could take up the same file again, once more rows have been added to it. */
  seam?: Seam | undefined;
  /** Visits the refused rows, as the vendor wrote them, in the file's order. */
  refusedRows(visit: (line: number | string, text: string) => void): Promise<void>;
  /** The rows that each of some problems of this delivery is about, for the report. */
  excerpts(problems: StoredProblem[]): Promise<(Excerpt | undefined)[]>;
}

/** Some rows of a file, as the vendor wrote them. */
export interface Excerpt {
  header: string | undefined;
  /** Those that are not `offending` are there for comparison. */
  rows: { line: number | string; text: string; offending: boolean }[];
}

/** What surrounds the partitions that are being written. */
export interface Neighbours {
  /** Of those partitions and of the ones near them, by name, in date order. The rows of their ranges are in memory. */
  provenances: Map<string, Provenance>;
  /** The names of the partitions near one, itself included. */
  near(partition: string): string[];
  /** The nearby partitions of `Dataset.inputs`. */
  readInputs(columns: ColumnSpec[]): Promise<Rows[]>;
  /** What the deliveries of `other`'s name, up to that one, held for some partitions at about the time when `own` came. */
  sentAround(own: Part, other: Part, partitions: string[]): Promise<Holding[][]>;
}

/** What came before a version of a slice. */
export interface SlicePast {
  /** Its file's earlier versions, newest first, back to the last that a person decided on. */
  older: SliceVersion[];
  /** The version that the lake holds, if it came whole. */
  loaded: SliceVersion | undefined;
  /** Those that the lake's rows come from. */
  ingredients: SliceVersion[];
}

/** The rules that see more than one version of one slice. */
export interface SliceRules {
  /** On what one file gave. */
  part?(version: SliceVersion, past: SlicePast): Verdict[];
  /** Says that some of a slice is in a file that has yet to come. */
  awaited?(whole: SliceVersion): Verdict[];
  /** On a whole slice that passed on its own. */
  whole?(whole: SliceVersion, isInLake: boolean): Verdict[];
  /** Whether the errors of a refused version still stand, now that its file no longer has it. */
  outlasts?(version: SliceVersion): boolean;
  /** Whether the problem of a file that gave no slice is none, in the light of the others. */
  excuses?(problem: StoredProblem): boolean;
  /** Plain JSON for the partition's summary: what derived datasets must know of a slice beyond its rows. */
  remark?(outcome: SliceOutcome): object | undefined;
}

export interface SliceOutcome {
  slice: Slice;
  winner: SliceVersion | undefined;
  /** A person had the winner loaded. */
  isAccepted: boolean;
  /** The errors that stand, and those that `accept --keep` has silenced. */
  open: StoredProblem[];
  kept: StoredProblem[];
}

export interface Comparison {
  slicesOf(partition: string): SliceRules;
  /** Whether `slicesOf` would have anything to say of a slice in this range. */
  doubts?(range: SliceRange): boolean;
  /** The verdicts on a session that has rows. */
  session?(day: Day): Verdict[];
  /** The hours that a session's rows cover, if they are only a part of it and too few sessions came before to tell why. */
  extract?(day: Day): string | undefined;
}

/** What one or more deliveries of one name hold of a slice. */
export interface Piece {
  name: string;
  rows: Rows;
  /** As `Ingredient.side`. */
  side?: number | undefined;
  /** Whether its rows stand in place of that later piece's, wherever both have a say. */
  replaces(other: Piece): boolean;
}

export interface Joined {
  rows: Rows;
  /** How many rows each piece gave. */
  taken: number[];
  overlaps: Overlap[];
}

export type WithRows = SliceVersion & { values: Rows };

/** A version of a slice, and an earlier one of its file, or of a name that it outranks, whose rows it would replace. */
export interface Resend<Version = SliceVersion> {
  now: Version;
  before: Version;
  /** The file has rolled on, so the rows before its first stay. */
  isCarried: boolean;
  /** It is a correction that takes the other's place, so it has to have that one's rows. */
  isCopy?: boolean;
}

export interface Joiner {
  /** The best piece comes first. */
  join(pieces: Piece[], overlapping: Overlapping): Joined;
  /** What the rules about a whole slice say of joined rows, and what those that need neighbours see of them. */
  judge(
    session: Day,
    rows: Rows,
  ): Pick<SliceVersion, "level" | "volume" | "opening" | "times"> & { verdicts: Verdict[] };
  /** Whether a version leaves standing those rows of its file's earlier one that it says nothing of. */
  carries(version: SliceVersion, older: SliceVersion): boolean;
  /** On the rows that a resend has lost, or moved in time. */
  judgeResend?(resend: Resend<WithRows>): Verdict[];
  /** No two rows of a slice have one time, so a row can be corrected by itself. */
  hasOneRowATime?: boolean;
}

/** A dataset whose files are being checked. */
export interface Checked<D extends Dataset = Dataset> {
  dataset: D;
  /** Whether a person had this slice loaded against a rule. */
  overruled(session: Day, symbol: string): boolean;
}
