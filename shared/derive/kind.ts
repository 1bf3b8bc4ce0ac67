/** What a kind of derived dataset tells the engine. `resample/` is a short example. */

import type { DuckDBConnection } from "@duckdb/node-api";
import type * as z from "zod";
import type { Day } from "../base/day.ts";
import type { Span } from "../base/span.ts";
import type { CalendarSpec } from "../calendar/spec.ts";
import type { Check } from "../dataset/check.ts";
import type { LastDays } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import type { Severity } from "../dataset/rules.ts";
import type { Settings } from "../dataset/settings.ts";
import type { Shape } from "../dataset/shape.ts";
import type { Complain } from "../dataset/values.ts";
import type { Pinned } from "../ingest/revisions.ts";
import type { Store } from "../store/ports.ts";
import type { Table } from "../table/table.ts";
import type { Scoring, ScoringQuestion } from "./scoring.ts";

/** One derived dataset's settings, whole and as plain JSON. Any change to them builds it again. */
export interface DerivedSettings {
  kind: string;
  shape: Shape;
  /** The columns that its files are sorted by. No two rows may share them all. Empty keeps the query's own order. */
  order: string[];
  /** The table of each dataset that it reads, its helpers included. */
  inputs: Record<string, Table>;
  /** Set on a helper: the dataset that it serves. A helper is never published, and its problems are its owner's. */
  owner?: string;
  /** How many `earlierMethods` its kind had when these were written. Absent for none. */
  method?: number;
}

export interface Input extends Shape {
  name: string;
  settings: Settings | DerivedSettings;
}

/** What a kind may use to turn its keys of barlake.yaml into settings. */
export interface Resolver {
  name: string;
  /**
   * The dataset that `key` names, resolved first. If it is unknown, closes a cycle or holds other `rows` than
   * those given, that is reported and this throws, which ends the kind's `resolve`.
   */
  input(key: string, name: string, rows?: string[]): Input;
  /** Adds the hidden dataset `NAME.suffix`. It may read inputs and earlier helpers; list it in your own `inputs`. */
  helper<S extends DerivedSettings>(suffix: string, settings: S): Input;
  /** The datasets with a source that one is made from, at any distance, or is. It must have been resolved. */
  sources(name: string): Input[];
  /** A built-in calendar or one of the file's own. Throws if there is none of that name. */
  calendar(name: string): CalendarSpec;
  /** The names of all datasets in the file. */
  datasets: string[];
  complain: Complain;
  /** Complains and ends `resolve`. */
  refuse(key: string, message: string): never;
}

/** For `DerivedSettings.inputs`. */
export function tablesByName(inputs: Pick<Input, "name" | "table">[]): Record<string, Table> {
  return Object.fromEntries(inputs.map(({ name, table }) => [name, table]));
}

/** The partitions of an input that overlap `span`. */
export interface Reach {
  dataset: string;
  span: Span;
}

export interface DerivedProblem {
  session: Day | null;
  symbol: string | null;
  rule: string;
  /** An error means exit status 1. It withholds no row: leave those out of the query, or throw a `BuildStopped`. */
  severity: Severity;
  message: string;
  remedy: string;
  /** Set if `accept` can settle it: the values that it is about, and the datasets under which a decision is kept. */
  about?: { hash: number; datasets: string[] };
}

/** Thrown by `compute` to stop a build. Of a `gated` kind, no partition is then committed. */
export class BuildStopped extends Error {
  override name = "BuildStopped";
  readonly problems: DerivedProblem[];

  constructor(problems: DerivedProblem[]) {
    super(problems.map(({ message }) => message).join("; "));
    this.problems = problems;
  }
}

/** One revision of one partition of an input. `sha256` is null for one that has no rows. */
export interface Earlier {
  dataset: string;
  partition: string;
  sha256: string | null;
}

/** A partition's own last file, where its kind `carries` rows. `settings` is the hash of those that it is now built under. */
export type Carried = Earlier & { settings: string };

/** Some partitions to compute at once. */
export interface Computation<S> {
  name: string;
  settings: S;
  /** In date order, and not always adjacent. `clock` and `facts` are what `Builder.clock` and `Builder.consult` gave. */
  partitions: { name: string; span: Span; clock: unknown; facts?: unknown }[];
  /** A database for this batch alone, which can open no file but those of its inputs. */
  connection: DuckDBConnection;
  /**
   * SQL for a view of an input: all that any partition of the batch reaches. A partition's rows must depend only
   * on its own reach, or its bytes would depend on how the work was cut.
   */
  view(dataset: string): string;
  /** By partition of the input that `Builder.timed` names: when the revision that is read was made. */
  revisedAt: Map<string, number>;
  /** For objects that `facts` name by their hash. */
  store: Store;
  /** What `Builder.earlier` gave and what `Builder.carries`, each with SQL for its rows. */
  earlier: (Earlier & { rows: string })[];
  /** By dataset that `Builder.undated` names. */
  lastDays?: Record<string, LastDays> | undefined;
}

/** For `Computed.until`. JSON has no infinity. */
export const NEVER: number = Number.MAX_SAFE_INTEGER;

export interface Computed {
  /**
   * A SELECT that gives the table's columns by name. A row's partition follows from its `session`, and rows of
   * partitions outside the batch are dropped. Sum floats with an ORDER BY, or threads will change the last digit.
   */
  query: string;
  /** The query only reads tables that are already made, so its rows need not be kept a second time. */
  isMade?: boolean;
  /** Each is kept with its session's partition, else with every partition of the batch. */
  problems?: DerivedProblem[];
  /** Plain JSON by partition, kept in its entry for `review` and for reports. */
  notes?: Record<string, unknown>;
  /** Where `Builder.clock` is a number: the least at which the result would differ. Until then it is not stale. */
  until?: number;
}

/** How the partitions of a derived dataset or a helper are made. */
export interface Builder<S extends DerivedSettings = DerivedSettings> {
  /** What one partition is made from. It is stale when a revision in there moves. */
  reads(settings: S, span: Span): Reach[];
  /**
   * The dates to have partitions for, given the spans of each input's partitions that hold or ever held rows.
   * By default, those of every input that is partitioned by date. A partition that exists is kept up to date even
   * when no longer covered, so `compute` must give it no rows.
   */
  covers?(settings: S, held: (dataset: string) => Span[]): Span[];
  /** Plain JSON of what a partition takes from the clock. It is recorded, and the partition is stale when it moves. */
  clock?(settings: S, span: Span, now: number): unknown;
  /**
   * For each span, plain JSON of what its partition takes from the manifest beyond its inputs' rows, such as people's
   * decisions, or undefined. It is recorded, and the partition is stale when it moves.
   */
  consult?(ports: Ports, settings: S, spans: Span[]): Promise<unknown[]>;
  /** The earlier revisions of its inputs that a batch needs. They must follow from `reads` and `carried` alone. */
  earlier?(ports: Ports, settings: S, reads: Read[], carried: Carried[]): Promise<Earlier[]>;
  /** Where it gives rows other symbols: whether its rows of `symbol` may be made from an input's rows of `other`. */
  isMadeFrom?(settings: S, symbol: string, other: string): boolean;
  /** The input for which `compute` needs `Computation.revisedAt`. */
  timed?(settings: S): string | undefined;
  /** The datasets with a source, at any distance above, for which `compute` needs `Computation.lastDays`. */
  undated?(settings: S): string[];
  compute(batch: Computation<S>): Promise<Computed>;
  /** Findings about the whole dataset, from the notes of all its partitions, in date order. */
  review?(settings: S, notes: unknown[]): DerivedProblem[];
  /** By label, the share of the members' rows that lack it, from the notes of all its partitions. */
  missingLabels?(settings: S, notes: unknown[]): Record<string, number> | undefined;
  /** A partition may keep rows of its own last revision, even once its inputs are gone. */
  carries?: boolean;
  training?: Training<S>;
  /** Every batch is computed before any is committed, so that a `BuildStopped` in one stops them all. */
  gated?: boolean;
  /** How many input rows a batch may read, where the engine's own limit would not fit a worker. */
  batchRows?(settings: S): number;
  /** How many partitions a batch may have, where they can hold many more rows than they read. */
  batchPartitions?(settings: S): number | undefined;
  /** Its files hold the times of loads, and so differ between lakes of the same data. */
  holdsLoadTimes?: boolean;
  /** For queries whose result would depend on the number of threads. */
  oneThread?: boolean;
  /**
   * For each earlier way of building it, the last release that had it. Add one whenever the same inputs would give other
   * rows, or recorded settings would no longer be understood: every partition is then built again.
   */
  earlierMethods?: string[];
}

/** A version of a dataset. */
export interface TrainingSet {
  hash: string;
  partitions: Pinned[];
}

/** Fits are made in a step before the partitions. They are kept like deliveries, and no rebuild makes them again. */
export interface Training<S> {
  /** The dataset that they learn from. */
  from(settings: S): string;
  /** The user's program that makes them, if there is one. */
  command(settings: S): string[] | undefined;
  /** The names of those that are still to be made. */
  due(ports: Ports, settings: S): Promise<string[]>;
  train(ports: Ports, settings: S, names: string[], from: TrainingSet): Promise<void>;
  /** The keys of all that were ever made. */
  artifacts(ports: Ports, settings: S): Promise<string[]>;
}

/** A kind that barlake.yaml can name. */
export interface DerivedKind<C = unknown, S extends DerivedSettings = DerivedSettings> extends Builder<S> {
  /** Its keys in barlake.yaml. The literal `kind` among them is its name. */
  keys: z.ZodObject;
  resolve(config: C, resolver: Resolver): S;
  /** How its hidden helpers are built, by the `kind` in their settings. */
  helpers?: Record<string, Builder>;
  /** Every run records a version of it, whose manifest holds what this gives. */
  versionParameters?(settings: S): object;
  /** The settings for `run --sample`, which builds a few of its symbols. */
  sampled?(settings: S): S;
  /** What `barlake check` tests beyond what it tests of every derived table. These may open DuckDB. */
  checks?(ports: Ports, name: string, settings: S, span: Span): Check[];
  /** Its own part of the report, from the notes of all its partitions. */
  report?(settings: S, notes: unknown[]): ReportTable | undefined;
  /** For `explain`, where rows were not made from what the partition last read. It gives the `reads` to follow. */
  explain?(ports: Ports, question: ScoringQuestion): Promise<Scoring & { reads: Read[] }>;
  /** For `explain`, where rows come from one contract after another. */
  contracts?: {
    /** Those that bear on a day, from the same notes. */
    on(settings: S, notes: unknown[], day: Day): Start[];
    /** Whether a dataset is the helper that chooses them. */
    areChosenIn(dataset: string): boolean;
  };
}

/** A contract's first session. The first contract has no `gap`, and no `eve` on which that was taken. */
export type Start = [root: string, day: Day, contract: string, gap: number | null, eve: Day | null];

/** All of it is plain text. */
export interface ReportTable {
  title: string;
  header: string[];
  rows: { name: string; cells: { text?: string; note: string }[] }[];
  note: string;
}

/** One upstream revision. `sha256` is null for a partition that has been emptied. */
export type Read = [dataset: string, partition: string, revision: number, sha256: string | null];
