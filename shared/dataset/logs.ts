/** Every log in the manifest, and what its entries hold. Part of the stored format. */

import type { Day } from "../base/day.ts";
import type { Log } from "../store/commit.ts";
import type { Doc } from "../store/doc.ts";
import type { Entry } from "../store/ports.ts";
import type { Raw } from "../store/raw.ts";
import type { Ledger, PackedAssembled } from "./packed-provenance.ts";
import type { Spot, StoredProblem, Values } from "./problem.ts";
import type { Boundary, Messages, Shift } from "./provenance.ts";
import type { ProvenanceEdit } from "./provenance-edit.ts";
import type { Verdict } from "./rules.ts";
import type { Settings } from "./settings.ts";

export interface SettingsEntry<S> {
  sha256: string;
  /** The hash of the settings that can change a verdict or a value. Older entries of derived datasets lack it. */
  judging?: string;
  /** The `seq` at which those last changed. Deliveries are judged once in each epoch. Where absent, the entry's own. */
  epoch?: number;
  settings: Doc<S>;
}

/** A name per dataset that has a source. */
export const settingsLog: Log<SettingsEntry<Settings>> = "settings";

export interface Delivery {
  /** Null for a file past the size limit, which is not read. */
  sha256: string | null;
  size: number;
  /** Where its delta is, if it is not kept whole. */
  delta?: Raw["delta"];
  /** It is the delivery before it, with more bytes at the end. */
  appended?: true;
  /** How the source knows these bytes: see `Listed.version`. */
  version: string;
  /** It is the last whole delivery, broken off within a line. */
  cut?: true;
  /** Of plain text: whether it ends with a line break. It is `unusual` to lack one where all the vendor's others have it. */
  ending?: "break" | "none" | "unusual";
  /** When the file was written. Set on one that is recorded again because the clock was behind the first time. */
  writtenAt?: number;
}

/** A name per vendor file. */
export function deliveryLog(dataset: string): Log<Delivery> {
  return `deliveries/${dataset}`;
}

/** For each symbol, in byte order, the last date in the file that its rows come from. */
export type LastDays = [symbol: string, day: Day][];

/** A field's newest period, and the day on which that first came out. */
export type Newest = [field: string, period: Day, released: Day];

/** A name's settled mark: it says that a delivery has been judged and indexed, as have all before it. */
export interface Settled {
  delivery: number;
  version: string;
  sha256: string | null;
  /** A fingerprint of what the last readable delivery held for each partition, by the partition's first day. */
  parts: Doc<{ days: number[]; hashes: string }>;
  /** If set, `parts` holds only what differs from those of the mark with this `seq`. A partition that is gone has 0. */
  partsSince?: number;
  seam?: Seam | undefined;
  /** The earliest session that any delivery of the name has held. */
  firstDay?: Day | undefined;
  /** It moved most of its past prices together, as a new basis does. */
  restates?: true;
  /** On a mark with no rows: the format under whose limits it was read, if not the first. */
  format?: number;
  /** Problems that belong to no session. */
  findings: Doc<StoredProblem[]>;
  /** Some verdict depended on when the delivery came, so an equal reply may be judged otherwise later. */
  early: boolean;
  /** Among those verdicts is `future-rows`. */
  future?: true;
  /** Only for files that their vendor has adjusted. */
  lastDays?: Doc<LastDays>;
  /** Of a zip: the members that the dataset does not load. */
  passedOver?: Doc<string[]>;
  /** Only for a series: the furthest that any delivery of the name has taken each field. */
  newest?: Doc<Newest[]>;
  /** The `Judged.fields` of all its deliveries. */
  fields?: Doc<string[]>;
  steps: StepLog;
}

/** Where the rows of a history's last partition start. All rows before them are in order, and none was refused. */
export interface Seam {
  /** The bytes above the file's first row, and those before the seam. */
  head: number;
  offset: number;
  /** The first session after it. */
  day: Day;
  /** A fingerprint of the file's symbol, and of how it spells numbers and dates. */
  style: number;
  /** Of the rows before it. */
  steps: StepLog;
}

/** The heads of a `settledLog`, by name. */
export type Marks = Map<string, Entry<Settled>>;

/** A name per vendor file. */
export function settledLog(dataset: string, epoch: number): Log<Settled> {
  return `settled/${dataset}/${epoch}`;
}

/** A stretch of an object in the dataset's folder of `trabajo/`. */
export type WorkRange = [object: string, offset: number, length: number, crc: number];

/** Deliveries that differ from their predecessors within one partition. */
export interface Indexed {
  deliveries: Doc<[name: string, seq: number][]>;
  /** What they hold, as it was judged. Entries of format 1 have none that can be read. */
  work?: WorkRange;
  /** The rows of this and all earlier entries, by which plan sizes its batches. */
  totalRows: number;
}

/** A name per partition. */
export function indexLog(dataset: string, epoch: number): Log<Indexed> {
  return `index/${dataset}/${epoch}`;
}

/** What a person decided about some values. It holds while they hash the same. */
export interface SliceDecision extends Values {
  /** `load` the refused rows, `remove` the rows, `release` them from that, or `keep` the lake as it is. All stop reports. */
  action: "load" | "remove" | "release" | "keep";
  /** With `remove`: these are the rows that the lake held. */
  wasLoaded?: true;
  /** With `wasLoaded`: they were one part of those rows. */
  wasPart?: true;
  /** With `load`: this file was chosen over the versions that have these hashes. */
  chosen?: { file: string; over: number[] };
  /** With `load`: what the slice's files repeat of each other. */
  boundary?: Boundary | undefined;
}

export interface Decision {
  command: "accept" | "retract";
  reason: string;
  by: string;
  /** The one symbol that it was asked about. */
  symbol?: string;
  /** What it says of each slice or problem. */
  rulings: Doc<SliceDecision[]>;
}

/** A name per partition, and `NO_SESSION`. */
export function decisionLog(dataset: string): Log<Decision> {
  return `decisions/${dataset}`;
}

/** Where decisions about problems with no session are kept. */
export const NO_SESSION = "files";

/** Reconciles: `rowsIn = loaded + quarantined + dropped`. */
export interface StepLog {
  rowsIn: number;
  loaded: number;
  quarantined: number;
  dropped: number;
  /** `dropped`, by the setting or precedence that dropped them. */
  droppedBy: Record<string, number>;
}

export interface RevisionFile {
  sha256: string;
  md5: string;
  bytes: number;
  rows: number;
}

/** What every entry of a partition holds, whatever the dataset's kind. */
export interface Published {
  /** Null when the partition has no rows. */
  file: RevisionFile | null;
  /** The `seq` of the entry at which the file last changed. Only such an entry is a new revision. */
  revision: number;
}

/** A name per partition. */
export function partitionLog(dataset: string): Log<Published> {
  return `revisions/${dataset}`;
}

/** What `status` needs to know of a partition, without its provenance or its file. Part of the stored format. */
export interface Summary {
  /** Those that have or had rows, by date. */
  sessions: SessionSummary[];
  /** The problems that stand. */
  findings: StoredProblem[];
  overruled?: Spot[];
  excused?: Spot[];
  withdrawn?: Spot[];
  /** What `Comparison.extract` gave. */
  extracts?: { session: Day; hours: string }[];
  /** What `SliceRules.remark` gave. */
  remarks?: object[];
  /** What the kind's `judgeLoaded` said of the file, so that the file need not be read again. */
  emptyBars?: Verdict[];
  /** The `Part.messages` of each file's newest delivery. */
  unloaded?: Messages[];
  /** By session, fingerprints of its rows that do not depend on the date. */
  prints?: [Day, number[]][];
  /** Only where symbols are listed: those with rows. Bit n of a mask is the partition's day n. */
  present?: { symbols: string[]; masks: number[] };
}

export interface SessionSummary {
  day: Day;
  symbols: number;
  rows: number;
  /** The run that last changed its rows. */
  changedBy: string;
}

/** The state of a partition of a dataset that has a source. Read its provenance and summary through `partition/`. */
export interface Revision extends Published {
  settings: { seq: number; epoch: number };
  /** How far each input had got. The partition is stale when any has moved. */
  inputs: { index: number; totalRows: number; decisions: number; around: number };
  /** The earlier entries whose `edit` makes its provenance, from nothing and oldest first, before its own does. */
  since?: number[] | undefined;
  edit?: Doc<ProvenanceEdit> | undefined;
  /** The slices that were put together from several deliveries, if any. */
  assembled?: Doc<PackedAssembled> | undefined;
  /** In format 1, in place of those: the whole of it. */
  ledger?: Doc<Ledger>;
  /** Its `Summary`, in three pieces, so that one which stays the same is not stored again. Format 1 has all in `summary`. */
  sessions?: PackedSessions;
  summary?: Doc<Partial<Summary>> | undefined;
  present?: Doc<Summary["present"]> | undefined;
  /** Where deliveries disagree on prices, if any do: the sign of a new basis. */
  shifts?: Doc<Shift[]>;
  steps: StepLog;
}

/** By the run that last changed them: the sessions that have so many symbols and rows, as a mask of the partition's days. */
export type PackedSessions = Record<string, [days: number, symbols: number, rows: number][]>;

/** The `partitionLog` of a dataset that has a source. */
export function revisionLog(dataset: string): Log<Revision> {
  return partitionLog(dataset) as string;
}

/** The session of a problem or gap, and a fingerprint of it. */
export type Reported = [session: Day | null, key: number];

export interface RunEntry {
  run: string;
  sessions: Record<SessionState, number>;
  attention: boolean;
  reported: Doc<Reported[]>;
}

/** A name per dataset, and an entry per run. */
export const runLog: Log<RunEntry> = "runs";

export type SessionState = "loaded" | "unchanged" | "quarantined" | "unpublished" | "pending";
