import { crc32, gunzipSync } from "node:zlib";
import type { Entry, ZipFile } from "yauzl";
import { LIMITS } from "../base/limits.ts";
import { emptyFile, excerpt, mebibytes, quote, tooLarge, truncated, unreadable } from "./messages.ts";
import { UnreadableFile } from "./types.ts";

/** A download may gzip a file that is already zipped. No honest file has more layers than that. */
const LAYERS = 2;

/** Folders, what archivers and file managers add, and notes. */
const NOT_DATA = /\/$|(^|\/)(__MACOSX\/|\.[^/.]|(thumbs\.db|desktop\.ini|(readme|licen[cs]e)(\.\w+)?)$)/i;

/** The file's own bytes, out of any gzip or zip around them. */
export async function unpack(file: Buffer): Promise<Buffer> {
  const { ratio, bytes: allowedAtAnyRatio } = LIMITS.expansion;
  const room = Math.min(LIMITS.decompressedBytes, Math.max(allowedAtAnyRatio, ratio * file.length));
  let bytes = file;
  for (let layer = 0; isGzip(bytes) || isZip(bytes); layer++) {
    if (layer === LAYERS) throw tooLarge(`the file is compressed more than ${LAYERS} times over`);
    bytes = isGzip(bytes) ? gunzip(bytes, room) : await unzip(bytes, room);
  }
  return bytes;
}

function isGzip(bytes: Buffer): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

function isZip(bytes: Buffer): boolean {
  return bytes[0] === 0x50 && bytes[1] === 0x4b && (bytes[2] === 3 || bytes[2] === 5);
}

function expandsPast(room: number): UnreadableFile {
  const limit = room === LIMITS.decompressedBytes ? mebibytes(room) : `${LIMITS.expansion.ratio} times its size`;
  return tooLarge(`the file expands to more than the limit of ${limit}`);
}

function gunzip(bytes: Buffer, room: number): Buffer {
  // The last four bytes of a whole file give its size, and one chunk of that size spares a copy.
  const size = bytes.length < 4 ? 0 : bytes.readUInt32LE(bytes.length - 4);
  try {
    return gunzipSync(bytes, { maxOutputLength: room, chunkSize: Math.max(size < room ? size + 1 : 0, 1 << 14) });
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "ERR_BUFFER_TOO_LARGE") throw expandsPast(room);
    if (code === "Z_BUF_ERROR") throw truncated("the gzip file ends before its data does");
    throw unreadable(`the gzip file is damaged: ${message}`);
  }
}

async function unzip(bytes: Buffer, room: number): Promise<Buffer> {
  const { default: yauzl } = await import("yauzl");
  try {
    const archive = await yauzl.fromBufferPromise(bytes);
    const entry = await dataEntry(archive);
    if (entry.uncompressedSize > room) throw expandsPast(room);
    // The stream fails if the entry is not of the size it declares.
    const data = Buffer.alloc(entry.uncompressedSize);
    let filled = 0;
    for await (const chunk of await archive.openReadStreamPromise(entry))
      filled += (chunk as Buffer).copy(data, filled);
    if (crc32(data) !== entry.crc32) throw new Error("its checksum does not match");
    return data;
  } catch (error) {
    if (error instanceof UnreadableFile) throw error;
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
