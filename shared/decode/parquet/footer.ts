/** A Parquet file's index: its columns, and where each row group has them. Numbers of fields are parquet.thrift's. */

import { sum } from "../../base/collections.ts";
import { bytesOf, type Content, sizeOf } from "../../base/content.ts";
import { LIMITS } from "../../base/limits.ts";
import { BadThrift, readStruct, type Struct, write } from "../../table/thrift.ts";
import { mebibytes, tooLarge, tooMany, truncated, unreadable } from "../messages.ts";
import type { UnreadableFile } from "../types.ts";

const MAGIC = Buffer.from("PAR1");

/** One column of one row group. */
export interface Chunk {
  rows: number;
  codec: number;
  start: number;
  end: number;
  /** Its least and greatest value as they are stored, if the writer noted them. */
  bounds: [Buffer, Buffer] | undefined;
}

export interface Column {
  name: string;
  element: Struct;
  /** None if it is nested. */
  chunks: Chunk[];
}

export interface Footer {
  rows: number;
  columns: Column[];
  metadata: Map<string, string>;
  /** A file with this footer and no pages. */
  alone: Buffer;
}

export function damaged(cause: string): UnreadableFile {
  return unreadable(`the Parquet file is damaged: ${cause}`);
}

function fileOf(pages: Uint8Array[], footer: Uint8Array): Buffer {
  const length = Buffer.alloc(4);
  length.writeUInt32LE(footer.length);
  return Buffer.concat([MAGIC, ...pages, footer, length, MAGIC]);
}

export async function readFooter(file: Content): Promise<Footer> {
  const size = sizeOf(file);
  const tail = await bytesOf(file, Math.max(0, size - 8));
  if (size < 12 || !tail.subarray(4).equals(MAGIC)) throw truncated("the Parquet file ends before its footer");
  const [length, most] = [tail.readUInt32LE(), LIMITS.parquet.footerBytes];
  if (length > size - 12) throw damaged("its footer would be larger than the file");
  if (length > most) throw tooLarge(`the Parquet file's footer is larger than the limit of ${mebibytes(most)}`);
  const bytes = await bytesOf(file, size - 8 - length, length);
  try {
    return { ...parse(readStruct(bytes), size - 8 - length), alone: fileOf([], bytes) };
  } catch (error) {
    throw error instanceof BadThrift ? damaged("its footer cannot be parsed") : error;
  }
}

function parse(footer: Struct, pagesEnd: number): Omit<Footer, "alone"> {
  const [rows, groups] = [footer.count(3), footer.structs(4)];
  if (sum(groups, (group) => group.count(3)) !== rows) throw damaged("its row groups do not add up to its rows");
  if (rows > LIMITS.rows) throw tooMany("rows", LIMITS.rows);
  const filled = groups.flatMap((group) =>
    group.count(3) > 0 ? [{ rows: group.count(3), own: group.structs(1) }] : [],
  );
  const elements = footer.structs(2);
  const columns: Column[] = [];
  // The schema is a tree in depth-first order, and a row group has a chunk for each leaf.
  for (let at = 1, leaves = 0; at < elements.length; ) {
    const [element, leaf] = [elements[at]!, leaves];
    for (let open = 1; open > 0 && at < elements.length; at++) {
      const children = elements[at]!.count(5, 0);
      open += children - 1;
      if (children === 0 && elements[at]!.has(1)) leaves++;
    }
    const isFlat = element.count(5, 0) === 0 && element.has(1);
    const chunks = isFlat ? filled.map(({ rows, own }) => chunkOf(own[leaf], rows, pagesEnd)) : [];
    if (columns.push({ name: element.bytes(4).toString(), element, chunks }) > LIMITS.columns)
      throw tooMany("columns", LIMITS.columns);
  }
  const pairs = footer.has(5) ? footer.structs(5).filter((pair) => pair.has(2)) : [];
  return { rows, columns, metadata: new Map(pairs.map((pair) => [String(pair.bytes(1)), String(pair.bytes(2))])) };
}

function chunkOf(chunk: Struct | undefined, rows: number, pagesEnd: number): Chunk {
  if (!chunk) throw damaged("a row group lacks a column");
  const meta = chunk.struct(3);
  const [data, dictionary] = [meta.count(9), meta.count(11, 0)];
  const start = dictionary > 0 && dictionary < data ? dictionary : data;
  const end = start + meta.count(7);
  if (start < MAGIC.length || end > pagesEnd) throw damaged("its footer points outside its pages");
  const statistics = meta.has(12) ? meta.struct(12) : undefined;
  const hasBounds = statistics?.has(5) && statistics.has(6);
  return {
    rows,
    codec: meta.count(4),
    start,
    end,
    bounds: hasBounds ? [statistics!.bytes(6), statistics!.bytes(5)] : undefined,
  };
}

/** A file of just these pages of a column, which is what parquet-wasm can take. */
export function fileOfPages({ element }: Column, { codec }: Chunk, pages: Buffer[], rows: number): Buffer {
  const { i32, i64, binary, copy, list, struct } = write;
  const [start, size, count] = [i64(MAGIC.length), i64(sum(pages, (page) => page.length)), i64(rows)];
  const [type, path] = [i32(element.count(1)), list([binary(element.bytes(4))])];
  const meta = struct({ 1: type, 2: list([i32(0)]), 3: path, 4: i32(codec), 5: count, 6: size, 7: size, 9: start });
  const group = struct({ 1: list([struct({ 2: start, 3: meta })]), 2: size, 3: count });
  const schema = list([struct({ 4: binary(Buffer.from("schema")), 5: i32(1) }), copy(element)]);
  return fileOf(pages, struct({ 1: i32(1), 2: schema, 3: count, 4: list([group]) }).bytes);
}
