import type { Content } from "../base/content.ts";

/** Where a lake is kept, and the clock that dates its entries. */
export interface Storage {
  manifest: Manifest;
  store: Store;
  now(): number;
  /** A folder for temporary files, from which the store can take one without copying it. */
  temporary?: string | undefined;
  /** Checked paths for keys of `historial/`, where the host has a better way than to copy them into `folder`. */
  localPaths?(keys: string[], folder: string): Promise<string[]>;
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
  bytes: Content;
  /** It is to replace a damaged one. Otherwise a store may leave an object that it has as it is. */
  mends?: boolean;
}

export interface Replacement {
  key: string;
  /** Null removes the object. */
  bytes: Content | null;
  /** That of `bytes`, which spares a store working it out. */
  md5?: string | undefined;
  /** The MD5 that the object must have now; undefined if it must not exist. */
  expect: string | undefined;
}

export interface Store {
  get(key: string, range?: { offset: number; length: number }): Promise<Uint8Array | undefined>;
  /** For an object of any size. */
  open(key: string): Promise<Content | undefined>;
  /** Writes whole objects whose keys hold their content's hash. Durable on return, except under `trabajo/`. */
  put(objects: StoredObject[]): Promise<void>;
  /** Every object under a prefix that ends in `/`. For `lago/` and `indice/`. */
  list(prefix: string): Promise<{ key: string; md5: string }[]>;
  /** The MD5 of each object now. For `lago/` and `indice/`. */
  md5s(keys: string[]): Promise<(string | undefined)[]>;
  /** Swaps each object atomically if it is as expected, and tells which were. */
  replace(changes: Replacement[]): Promise<boolean[]>;
}

/** An empty lake that is thrown away after use. */
export type Scratch = Pick<Storage, "manifest" | "store" | "temporary">;
