/** Steps through a DBN file's records. DBN has no checksum, so each is held to all that its type says of it. */

import { asBuffer } from "../../base/content.ts";
import { quote, truncated, unreadable } from "../messages.ts";
import { ChunkReader, type Chunks } from "../stream.ts";
import type { Unpacked } from "../typed/format.ts";
import { damaged, type Header, readHeader, textAt } from "./header.ts";
import { CONTROL, type Schema, UNREAD_RTYPES } from "./schemas.ts";

const SHORTEST = 16;

/** Some whole records. They are good until the next are asked for. */
export interface Records {
  bytes: Buffer;
  /** Where each starts. */
  starts: Int32Array;
  /** The first one's number in the file, from 1. */
  first: number;
}

/** `schemas` are those that the file may hold. */
export async function* recordsOf(file: Unpacked, schemas: Schema[]): AsyncIterable<Records> {
  const reader = new ChunkReader(file.chunks());
  try {
    const header = await readHeader(reader);
    const sizes = new Uint16Array(256);
    for (const { rtype, bytes } of schemas) sizes[rtype] = bytes + (header.hasTsOut ? 8 : 0);
    let left: Buffer = Buffer.alloc(0);
    let [first, starts] = [1, new Int32Array(0)];
    for await (const chunk of endingRecords(reader.rest(), () => left)) {
      const bytes = left.length === 0 ? asBuffer(chunk) : Buffer.concat([left, chunk]);
      if (starts.length * SHORTEST < bytes.length) starts = new Int32Array(Math.ceil(bytes.length / SHORTEST));
      let [at, count] = [0, 0];
      for (let size = 4 * bytes[0]!; at + Math.max(size, SHORTEST) <= bytes.length; size = 4 * bytes[at]!) {
        const isRow = size > 0 && size === sizes[bytes[at + 1]!];
        if (!isRow) requireOther(bytes.subarray(at), first + count, header, sizes);
        starts[count++] = at;
        if (isRow) count = addAlike(bytes, starts, count);
        at = starts[count - 1]! + size;
      }
      yield { bytes, starts: starts.subarray(0, count), first };
      first += count;
      left = bytes.subarray(at);
    }
    if (left.length > 0) throw truncated(`the DBN file ends within record ${first}`);
  } finally {
    await reader.close();
  }
}

/** Adds the whole records that follow the last of `starts` and have its size and type. Returns the new count. */
function addAlike(bytes: Buffer, starts: Int32Array, known: number): number {
  const first = starts[known - 1]!;
  const [length, rtype] = [bytes[first]!, bytes[first + 1]!];
  const [size, last] = [4 * length, bytes.length - 4 * length];
  let count = known;
  for (let at = first + size; at <= last && bytes[at] === length && bytes[at + 1] === rtype; at += size)
    starts[count++] = at;
  return count;
}

/** Parts each chunk where the record ends that was `begun` before it, so that only that one need be copied. */
async function* endingRecords(chunks: Chunks, begun: () => Buffer): Chunks {
  for await (const chunk of chunks) {
    const left = begun();
    const lacking = left.length === 0 ? 0 : Math.max(4 * left[0]!, SHORTEST) - left.length;
    if (lacking > 0) yield chunk.subarray(0, lacking);
    if (lacking < chunk.length) yield chunk.subarray(lacking);
  }
}

/** Throws unless a record that is no row belongs in the file. */
function requireOther(record: Buffer, number: number, header: Header, sizes: Uint16Array): void {
  const [size, rtype] = [4 * record[0]!, record[1]!];
  const isAllowed =
    Object.values<number>(CONTROL).includes(rtype) || (header.schema === undefined && UNREAD_RTYPES.includes(rtype));
  if (!isAllowed && !sizes[rtype]) throw damaged(`record ${number} is of type ${rtype}, which does not belong in it`);
  const least = rtype === CONTROL.mapping ? mappedAt(header) + header.symbolWidth : SHORTEST;
  if (!isAllowed || size < least) throw damaged(`record ${number} has ${size} bytes, which one of its type cannot`);
  if (rtype !== CONTROL.error) return;
  throw unreadable(
    `record ${number} is an error from Databento, so rows may be missing: ${quote(textAt(record, 16, size - 16), 200)}`,
    "Download the same period from Databento's historical service.",
  );
}

/** Where a mapping record has the instrument's own symbol, after the one that was asked for. */
export function mappedAt({ version, symbolWidth }: Header): number {
  return (version === 1 ? 16 : 18) + symbolWidth;
}
