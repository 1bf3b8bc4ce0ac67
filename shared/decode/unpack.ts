/** A file's own bytes, out of any gzip or zip around them, as a stream. */

import { pipeline, Readable } from "node:stream";
import { crc32, createGunzip } from "node:zlib";
import type { Entry, ZipFile } from "yauzl";
import { bytesOf, type Content, ownChunksOf, release, sizeOf } from "../base/content.ts";
import { HELD, LIMITS } from "../base/limits.ts";
import { spooled } from "../base/spool.ts";
import { emptyFile, excerpt, mebibytes, quote, tooLarge, truncated, unreadable } from "./messages.ts";
import { UnreadableFile } from "./types.ts";

/** A download may gzip a file that is already zipped. No honest file has more layers than that. */
const LAYERS = 2;

/** Folders, what archivers and file managers add, and notes. */
const NOT_DATA = /\/$|(^|\/)(__MACOSX\/|\.[^/.]|(thumbs\.db|desktop\.ini|(readme|licen[cs]e)(\.\w+)?)$)/i;

type Chunks = AsyncIterable<Uint8Array>;

function isGzip(head: Uint8Array): boolean {
  return head[0] === 0x1f && head[1] === 0x8b;
}

function isZip(head: Uint8Array): boolean {
  return head[0] === 0x50 && head[1] === 0x4b && (head[2] === 3 || head[2] === 5);
}

export function isPacked(head: Uint8Array): boolean {
  return isGzip(head) || isZip(head);
}

/** For a file that is read in one piece. */
export async function unpack(file: Content): Promise<Buffer> {
  const most = LIMITS.whole.bytes;
  if (sizeOf(file) > most) throw tooLarge(`the file is larger than the limit of ${mebibytes(most)}`);
  const bytes = await bytesOf(file);
  if (!isPacked(bytes)) return bytes;
  const chunks: Uint8Array[] = [];
  for await (const chunk of unpacked(bytes, most)) chunks.push(chunk);
  return Buffer.concat(chunks);
}

/** Damage is thrown when the stream gets to it, at the latest before it ends: take no row for good until then. */
export async function* unpacked(file: Content, most: number): Chunks {
  const size = sizeOf(file);
  const room = Math.min(most, Math.max(LIMITS.expansion.bytes, LIMITS.expansion.ratio * size));
  const limit = room === most ? mebibytes(room) : `${LIMITS.expansion.ratio} times its size`;
  const allow = (bytes: number): void => {
    if (bytes > room) throw tooLarge(`the file expands to more than the limit of ${limit}`);
  };

  async function* peel(stream: Chunks, layer: number): Chunks {
    const { head, chunks } = await peek(stream);
    if (!isPacked(head)) return yield* chunks;
    try {
      if (layer === LAYERS) throw tooLarge(`the file is compressed more than ${LAYERS} times over`);
      // A zip is read from its end.
      const archive = isGzip(head) ? undefined : layer === 0 ? file : await spooled(chunks, undefined);
      try {
        yield* peel(counted(archive ? unzip(archive, allow) : gunzip(chunks, size), allow), layer + 1);
      } finally {
        if (archive !== file) release(archive);
      }
    } finally {
      await stream[Symbol.asyncIterator]().return?.();
    }
  }
  yield* peel(ownChunksOf(file), 0);
}

/** The first few bytes of a stream, and all of it. */
async function peek(stream: Chunks): Promise<{ head: Buffer; chunks: Chunks }> {
  const iterator = stream[Symbol.asyncIterator]();
  const seen: Uint8Array[] = [];
  let size = 0;
  while (size < 3) {
    const next = await iterator.next();
    if (next.done) break;
    seen.push(next.value);
    size += next.value.length;
  }
  async function* chunks(): Chunks {
    try {
      yield* seen;
      yield* stream;
    } finally {
      await iterator.return?.();
    }
  }
  return { head: Buffer.concat(seen, Math.min(size, 3)), chunks: chunks() };
}

async function* counted(chunks: Chunks, allow: (bytes: number) => void): Chunks {
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    allow(size);
    yield chunk;
  }
}

async function* gunzip(chunks: Chunks, size: number): Chunks {
  // zlib fills one chunk on another thread while the one before is read.
  const chunkSize = Math.max(1024, Math.min(8 * size, HELD.bytes));
  try {
    yield* pipeline(chunks, createGunzip({ chunkSize }), () => {});
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "Z_BUF_ERROR") throw truncated("the gzip file ends before its data does");
    throw code?.startsWith("Z_") ? unreadable(`the gzip file is damaged: ${message}`) : error;
  }
}

async function* unzip(file: Content, allow: (bytes: number) => void): Chunks {
  const { default: yauzl } = await import("yauzl");
  // A store that fails must not pass for a vendor's broken archive.
  const failures: unknown[] = [];
  async function* range(start: number, end: number): Chunks {
    try {
      yield* ownChunksOf(file, start, end);
    } catch (error) {
      failures.push(error);
      throw error;
    }
  }
  class Reader extends yauzl.RandomAccessReader {
    override _readStreamForRange = (start: number, end: number): Readable =>
      Readable.from(range(start, end), { objectMode: false });
  }
  try {
    const archive = await yauzl.fromRandomAccessReaderPromise(new Reader(), sizeOf(file), { autoClose: false });
    const entry = await dataEntry(archive);
    allow(entry.uncompressedSize);
    // The stream fails if the entry is not of the size it declares.
    let crc = 0;
    for await (const chunk of await archive.openReadStreamPromise(entry)) {
      crc = crc32(chunk, crc);
      yield chunk;
    }
    if (crc !== entry.crc32) throw new Error("its checksum does not match");
  } catch (error) {
    if (failures.length > 0 || error instanceof UnreadableFile) throw failures[0] ?? error;
    const { message } = error as Error;
    if (/end of central directory record/i.test(message)) throw truncated("the zip archive ends before its index");
    throw unreadable(`the zip archive cannot be opened: ${excerpt(message, 200)}`);
  }
}

async function dataEntry(archive: ZipFile): Promise<Entry> {
  if (archive.entryCount > LIMITS.zipEntries) {
    throw tooLarge(`the zip archive holds more than the limit of ${LIMITS.zipEntries} entries`);
  }
  const entries: Entry[] = [];
  for await (const entry of archive.eachEntry()) if (!NOT_DATA.test(entry.fileName)) entries.push(entry);
  const names = entries.map((entry) => entry.fileName);
  if (names.includes("[Content_Types].xml") || names.includes("content.xml") || names.includes("xl/workbook.xml")) {
    throw unreadable("the file is a spreadsheet workbook", "Save the sheet as CSV in UTF-8.");
  }
  if (entries.length > 1) {
    const message = `the zip archive holds ${names.length} files, not one: ${quote(names.join(", "), 200)}`;
    throw unreadable(message, "Unpack it into the inbox, or zip each file by itself.");
  }
  if (!entries[0]) throw emptyFile("the zip archive holds no data file");
  if (entries[0].isEncrypted()) {
    throw unreadable("the zip archive needs a password", "Unpack it into the inbox.");
  }
  return entries[0];
}
