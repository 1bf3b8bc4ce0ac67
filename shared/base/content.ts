/** The bytes of a file or an object, which may be too many to hold. */

import { createHash } from "node:crypto";
import fs from "node:fs";
import { RunError } from "./errors.ts";
import { md5, sha256 } from "./hash.ts";

/** Bytes that are fetched when they are asked for. */
export interface Seekable {
  size: number;
  /** Fills `into` with the bytes from `offset` on. */
  read(into: Uint8Array, offset: number): Promise<void>;
  /** Its hashes, once they are known. */
  sha256?: string;
  md5?: string;
  /** The file that holds it, if there is one. */
  path?: string | undefined;
  /** Set if that file is temporary. A store may then move it into place, and discards it otherwise. */
  discard?(): void;
}

export type Content = Uint8Array | Seekable;

export function sizeOf(content: Content): number {
  return content instanceof Uint8Array ? content.length : content.size;
}

export function asBuffer(bytes: ArrayBufferView): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export async function readInto(content: Content, into: Uint8Array, offset: number): Promise<void> {
  if (content instanceof Uint8Array) into.set(content.subarray(offset, offset + into.length));
  else await content.read(into, offset);
}

/** Up to `length` bytes from `offset` on. */
export async function bytesOf(content: Content, offset = 0, length = Infinity): Promise<Buffer> {
  if (content instanceof Uint8Array) return asBuffer(content.subarray(offset, offset + length));
  const bytes = Buffer.allocUnsafeSlow(Math.max(0, Math.min(length, content.size - offset)));
  await content.read(bytes, offset);
  return bytes;
}

const CHUNK = 2 ** 20;

/** New memory costs more than reading into it does, so chunks are lent from here. */
const spare: Buffer[] = [];

/** A chunk is good until the next is asked for. */
export async function* chunksOf(content: Content, from = 0, to: number = sizeOf(content)): AsyncIterable<Uint8Array> {
  if (content instanceof Uint8Array) return yield content.subarray(from, to);
  const buffer = spare.pop() ?? Buffer.allocUnsafeSlow(CHUNK);
  try {
    for (let at = from; at < to; at += CHUNK) {
      const chunk = buffer.subarray(0, Math.min(CHUNK, to - at));
      await content.read(chunk, at);
      yield chunk;
    }
  } finally {
    spare.push(buffer);
  }
}

/** Chunks that stay good, for a stream that holds on to them. */
export async function* ownChunksOf(content: Content, from = 0, to: number = sizeOf(content)): AsyncIterable<Buffer> {
  for (let at = from; at < to; at += 2 * CHUNK) yield await bytesOf(content, at, Math.min(2 * CHUNK, to - at));
}

export async function hashOf(content: Content, algorithm: "sha256" | "md5" = "sha256"): Promise<string> {
  if (content instanceof Uint8Array) return { sha256, md5 }[algorithm](content);
  if (content[algorithm]) return content[algorithm];
  const hash = createHash(algorithm);
  for await (const chunk of chunksOf(content)) hash.update(chunk);
  content[algorithm] = hash.digest("hex");
  return content[algorithm];
}

export function readFully(fd: number, into: Uint8Array, offset: number, name: string): void {
  for (let filled = 0; filled < into.length; ) {
    const read = fs.readSync(fd, into, filled, Math.min(into.length - filled, 2 ** 30), offset + filled);
    if (read === 0) throw new ChangedWhileRead(name);
    filled += read;
  }
}

/** The file as it is now. Reading fails once it has been replaced. */
export function fileContent(path: string, { size, ino }: fs.Stats = fs.statSync(path)): Seekable {
  async function read(into: Uint8Array, offset: number): Promise<void> {
    const fd = fs.openSync(path, "r");
    try {
      if (fs.fstatSync(fd).ino !== ino) throw new ChangedWhileRead(path);
      readFully(fd, into, offset, path);
    } finally {
      fs.closeSync(fd);
    }
  }
  return { size, path, read };
}

export class ChangedWhileRead extends RunError {
  constructor(name: string) {
    super(`${name} changed while it was read. Run the command again.`);
  }
}

/** Frees the temporary file behind a content, if there is one. */
export function release(content: Content | null | undefined): void {
  if (content && !(content instanceof Uint8Array)) content.discard?.();
}

export function startOf(content: Content, size: number): Content {
  return content instanceof Uint8Array ? content.subarray(0, size) : { size, read: content.read };
}
