/**
 * One Parquet file out of files of a row group each, so that any thread can encode any group. The bytes are those that
 * parquet-wasm gives for all the rows at once: the groups' pages, then the index of each column's pages, then the footer.
 */

import { sum } from "../base/collections.ts";
import { asBuffer } from "../base/content.ts";
import { readStruct, type Struct, type Written, write } from "./thrift.ts";

const MAGIC = Buffer.from("PAR1");

/** The numbers of fields in parquet.thrift. */
const FILE = { rows: 3, groups: 4 };
const GROUP = { chunks: 1, rows: 3, offset: 5, bytes: 6, ordinal: 7 };
const CHUNK = { meta: 3, indexOffset: 4, indexBytes: 5 };
const META = { dataOffset: 9, dictionaryOffset: 11 };
const INDEX = { pages: 1 };
const PAGE = { offset: 1 };

/** What followed the pages in a group's own file. */
interface Tail {
  bytes: Buffer;
  /** Where it was in that file. */
  start: number;
  /** How much further on the pages are in the joined file. */
  shift: number;
}

/** `files` are those of `encodeGroup`, with the same columns and at least one row each. */
export async function* joinGroups(files: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  const tails: Tail[] = [];
  let size = MAGIC.length;
  yield MAGIC;
  for await (const file of files) {
    const start = MAGIC.length + groupIn(asBuffer(file)).count(GROUP.bytes);
    tails.push({ bytes: Buffer.from(file.subarray(start)), start, shift: size - MAGIC.length });
    size += start - MAGIC.length;
    yield file.subarray(MAGIC.length, start);
  }
  yield endOfFile(tails, size);
}

function footerIn(bytes: Buffer): Struct {
  return readStruct(bytes.subarray(-8 - bytes.readUInt32LE(bytes.length - 8)));
}

function groupIn(bytes: Buffer): Struct {
  return footerIn(bytes).structs(FILE.groups)[0]!;
}

/** Those of the `offsets` that a struct has, moved on. */
function shifted(struct: Struct, shift: number, ...offsets: number[]): Record<number, Written> {
  const present = offsets.filter((id) => struct.has(id));
  return Object.fromEntries(present.map((id) => [id, write.i64(struct.count(id) + shift)]));
}

/** All that follows the last page, which ends at `pagesEnd`. */
function endOfFile(tails: Tail[], pagesEnd: number): Buffer {
  const indexes: Uint8Array[] = [];
  let size = pagesEnd;

  function moveChunk(chunk: Struct, { bytes, start, shift }: Tail): Written {
    const old = readStruct(bytes.subarray(chunk.count(CHUNK.indexOffset) - start));
    const pages = old.structs(INDEX.pages).map((page) => page.with(shifted(page, shift, PAGE.offset)));
    const index = old.with({ [INDEX.pages]: write.list(pages) }).bytes;
    const [meta, offset] = [chunk.struct(CHUNK.meta), size];
    indexes.push(index);
    size += index.length;
    return chunk.with({
      [CHUNK.meta]: meta.with(shifted(meta, shift, META.dataOffset, META.dictionaryOffset)),
      [CHUNK.indexOffset]: write.i64(offset),
      [CHUNK.indexBytes]: write.i32(index.length),
    });
  }

  const groups = tails.map((tail, ordinal) => {
    const group = groupIn(tail.bytes);
    const written = group.with({
      [GROUP.chunks]: write.list(group.structs(GROUP.chunks).map((chunk) => moveChunk(chunk, tail))),
      ...shifted(group, tail.shift, GROUP.offset),
      [GROUP.ordinal]: write.i32(ordinal),
    });
    return { written, rows: group.count(GROUP.rows) };
  });
  const footer = footerIn(tails[0]!.bytes).with({
    [FILE.rows]: write.i64(sum(groups, ({ rows }) => rows)),
    [FILE.groups]: write.list(groups.map(({ written }) => written)),
  }).bytes;
  return Buffer.concat([...indexes, footer, asBuffer(Uint32Array.of(footer.length)), MAGIC]);
}
