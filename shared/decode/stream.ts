/** Bytes as they come out of a file, or out of what is wrapped around it. */

import { bytesOf, type Content, readInto, type Seekable, sizeOf } from "../base/content.ts";

/** Each chunk stays good. */
export type Chunks = AsyncIterable<Uint8Array>;

/** Bytes that can be read only from their start, as often as is needed: a large member of a zip. */
export interface Streamed {
  packedSize: number;
  chunks(): Chunks;
}

/** What is read as one table, with any compression still around it. */
export type Input = Content | Streamed;

/** A compression or an encoding. Each has a folder of its own, and a place in the list in unpack.ts. */
export interface Wrapper {
  recognises(head: Uint8Array): boolean;
  /** `size` is that of the file as it was delivered. Damage is thrown at the latest before the stream ends. */
  unwrap(chunks: Chunks, size: number): Chunks;
}

/** Takes a stream in pieces of the sizes that a format asks for. */
export class ChunkReader {
  private readonly iterator: AsyncIterator<Uint8Array>;
  private left: Uint8Array = new Uint8Array();

  constructor(chunks: Chunks) {
    this.iterator = chunks[Symbol.asyncIterator]();
  }

  /** So many bytes, or fewer at the end, without moving past them. */
  async peek(length: number): Promise<Buffer> {
    const pieces = [this.left];
    for (let size = this.left.length; size < length; ) {
      const next = await this.iterator.next();
      if (next.done) break;
      pieces.push(next.value);
      size += next.value.length;
    }
    const filled = pieces.filter((piece) => piece.length > 0);
    this.left = filled.length === 1 ? filled[0]! : Buffer.concat(filled);
    return bytesOf(this.left, 0, length);
  }

  async take(length: number): Promise<Buffer> {
    const bytes = await this.peek(length);
    this.left = this.left.subarray(bytes.length);
    return bytes;
  }

  async *rest(): Chunks {
    if (this.left.length > 0) yield this.left;
    for (let next = await this.iterator.next(); !next.done; next = await this.iterator.next()) yield next.value;
  }

  async close(): Promise<void> {
    await this.iterator.return?.();
  }
}

/** `allow` is told the size so far, and throws if that is too much. */
export async function* counted(chunks: Chunks, allow: (bytes: number) => void): Chunks {
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    allow(size);
    yield chunk;
  }
}

export async function joined(chunks: Chunks): Promise<Buffer> {
  const all: Uint8Array[] = [];
  for await (const chunk of chunks) all.push(chunk);
  return Buffer.concat(all);
}

const AHEAD = 2 ** 20;

/** Each chunk is being read while the one before it is used. */
export async function* chunksAhead(content: Content): Chunks {
  let next: Promise<Buffer> | undefined;
  for (let at = 0; at < sizeOf(content); at += 2 * AHEAD) {
    const chunk = await (next ?? bytesOf(content, at, 2 * AHEAD));
    next = at + chunk.length < sizeOf(content) ? bytesOf(content, at + chunk.length, 2 * AHEAD) : undefined;
    next?.catch(() => {}); // it is thrown in its turn
    yield chunk;
  }
}

/** For many small reads that move forwards, as far as `end`. From a bucket, each would otherwise be a request. */
export function readingAhead(content: Content, end: number = sizeOf(content)): Content {
  if (content instanceof Uint8Array) return content;
  let held: { start: number; bytes: Buffer } = { start: 0, bytes: Buffer.alloc(0) };
  const read: Seekable["read"] = async (into, offset) => {
    if (into.length >= AHEAD) return readInto(content, into, offset);
    if (offset < held.start || offset + into.length > held.start + held.bytes.length) {
      const length = Math.max(into.length, Math.min(AHEAD, end - offset));
      held = { start: offset, bytes: await bytesOf(content, offset, length) };
    }
    into.set(held.bytes.subarray(offset - held.start, offset - held.start + into.length));
  };
  return { size: content.size, read };
}
