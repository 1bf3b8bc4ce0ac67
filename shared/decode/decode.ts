/**
 * Vendors' files into typed columns. A bad row is noted in `faults`; a file in which nothing can be trusted throws
 * `UnreadableFile`.
 */

import { type Content, sizeOf } from "../base/content.ts";
import { LIMITS } from "../base/limits.ts";
import { mebibytes, tooLarge } from "./messages.ts";
import { decodeTable, type Pass, quoteTable, scanTable } from "./passes.ts";
import { nameOfLine } from "./table.ts";
import type { BlockSink, Decoded, DecodeOptions, Scanned } from "./types.ts";
import { decodeMembers, scanMembers } from "./zip/members.ts";

/** Reads a file in one piece. The result keeps its bytes, to quote rows from. */
export function decode(file: Content, options: DecodeOptions): Promise<Decoded> {
  return (options.members ? decodeMembers : decodeTable)(file, { ...options, isSparse: true });
}

/** Reads a file of any size. `begin` is called again if the file must be read anew: the blocks before then were wrong. */
export async function scan(file: Content, options: DecodeOptions, begin: () => BlockSink): Promise<Scanned> {
  if (sizeOf(file) > LIMITS.fileBytes)
    throw tooLarge(`the file is larger than the limit of ${mebibytes(LIMITS.fileBytes)}`);
  if (options.members) return scanMembers(file, options, begin);
  const first = await scanTable(file, options, begin);
  const { rows, layout, seams, style } =
    "layout" in first ? first : ((await scanTable(file, options, begin, first)) as Pass);
  return {
    rows,
    layout,
    seams,
    placeOf: (line) => nameOfLine(layout.format, line),
    quote: (...wanted) => quoteTable(file, options, style, ...wanted),
  };
}
