/** Formats whose values have types. Each spells its rows out, so that one reader and one set of rules serve all files. */

import type { Content } from "../../base/content.ts";
import type { Binding } from "../columns.ts";
import type { Chunks } from "../stream.ts";
import type { BlockSink, DecodeOptions, Layout } from "../types.ts";

/** Each has a folder of its own, and a place in the list in open.ts. It loads its libraries only in `open`. */
export interface TypedFormat {
  /** Whether a file that starts so, once it is unpacked, is of this format. */
  recognises(head: Buffer): boolean;
  /** Throws `UnreadableFile`. */
  open(file: Unpacked, options: DecodeOptions): Promise<TypedRows>;
}

/** A file's own bytes. */
export interface Unpacked {
  /** From the start, each time. */
  chunks(): Chunks;
  /** For a format that is read out of order. A compressed file is put on disk for it. */
  content(): Promise<Content>;
}

export interface TypedRows {
  format: Layout["format"];
  headers: string[];
  binding: Binding;
  /** The rows as a `RowWriter` gives them, with a cell for each of these columns. Damage is thrown before the end. */
  rows(columns: number[]): Chunks;
  /** Where the format can fill the fields' columns itself. The last block may have no rows. Call it once. */
  blocks?: ((take: BlockSink) => Promise<void>) | undefined;
}

export function boundColumns(binding: Binding): number[] {
  return Object.values(binding.columns).flat();
}
