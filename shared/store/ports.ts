import type { Day } from "../base/day.ts";
import type { Settings } from "../dataset/settings.ts";
import type { Span } from "../table/partitioning.ts";
import type { ColumnSpec } from "../table/table.ts";

/** What the steps need from the world. A folder and AWS each supply one. */
export interface Ports {
  manifest: Manifest;
  store: Store;
  source(dataset: string, settings: Settings): Source;
  now(): number;
  /** Turns an Arrow stream into Parquet on another thread. It may take the stream's buffer. */
  toParquet?(stream: Uint8Array, columns: ColumnSpec[]): Promise<Uint8Array>;
  /** Where the store's keys live, as `s3://bucket/`. When set, `indice/` is published beside `lago/`. */
  indexRoot?: string;
}

/** One step in the history of a name. */
export interface Entry<T = unknown> {
  log: string;
  name: string;
  /** From 1, with no gaps. */
  seq: number;
  /** When it was committed, in milliseconds. Never less than the entry before. */
  knownAt: number;
  /** Tells a writer its own entry from a rival's after a lost reply. */
  token: string;
  body: T;
}

/** Append-only histories, grouped into logs. Every read sees every append that has returned. */
export interface Manifest {
  /** The last entry of each name. */
  heads(log: string, names: string[]): Promise<(Entry | undefined)[]>;
  /** The last entry of every name in the log, in byte order of names. */
  list(log: string): Promise<Entry[]>;
  /** For each range, its entries with `after < seq <= upTo`, oldest first. */
  history(log: string, ranges: { name: string; after: number; upTo: number }[]): Promise<Entry[][]>;
  /** Adds each entry, durably, unless its `seq` is taken. Each stands or falls alone. Only `commit` calls this. */
  append(entries: Entry[]): Promise<boolean[]>;
}

export interface StoredObject {
  key: string;
  bytes: Uint8Array;
}

export interface Replacement {
  key: string;
  /** Null removes the object. */
  bytes: Uint8Array | null;
  /** The MD5 that the object must have now; undefined if it must not exist. */
  expect: string | undefined;
}

export interface Store {
  get(key: string, range?: { offset: number; length: number }): Promise<Uint8Array | undefined>;
  /** Writes whole objects whose keys hold their content's hash. Durable on return, except under `trabajo/`. */
  put(objects: StoredObject[]): Promise<void>;
  /** Every object under a prefix that ends in `/`. For `lago/` and `indice/`. */
  list(prefix: string): Promise<{ key: string; md5: string }[]>;
  /** The MD5 of each object now. For `lago/` and `indice/`. */
  md5s(keys: string[]): Promise<(string | undefined)[]>;
  /** Swaps each object atomically if it is as expected, and tells which were. */
  replace(changes: Replacement[]): Promise<boolean[]>;
}

/** Where to look for new files. Undated names are always looked at, unless `names` says otherwise. */
export type Sight = { span: Span } | { days: Day[] } | { names: string[] };

/** Which of a vendor's names to list. */
export interface Scope {
  /** Every wanted name starts with one of these. */
  prefixes: string[];
  /** No wanted name has more slashes than this. */
  depth: number;
  wants(name: string): boolean;
  /** What the run is about, for a source that chooses its own names. */
  sight?: Sight;
}

export interface Listed {
  name: string;
  /** Differs whenever the bytes may differ, and never returns to an earlier value. */
  version: string;
  size: number;
  /** The least go first, so that a quota does not cut off the same names in every run. */
  turn?: number;
}

export interface Fetched {
  version: string;
  size: number;
  /** Undefined when the file is past the size limit. */
  bytes: Uint8Array | undefined;
  /** A later version is waiting. */
  more: boolean;
}

/** Where a vendor's files come from. */
export interface Source {
  list(scope: Scope): Promise<Listed[]>;
  /** The oldest version of `name` that is later than `after` and can still be had, if any. */
  next(name: string, after: string | undefined): Promise<Fetched | undefined>;
  /** Set where each `next` is a request that counts against a vendor's limits. */
  metered?: {
    namesPerBatch: number;
    /** Whether this version covers all that would be asked for now. */
    isWhole(name: string, version: string): boolean;
  };
}
