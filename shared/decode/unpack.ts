import { gunzipSync } from "node:zlib";
import { LIMITS } from "../limits.ts";
import { emptyFile, mebibytes, quote, RESEND, tooLarge, truncated } from "./messages.ts";
import { UnreadableFile } from "./types.ts";

/** A zip inside a gzip is the most that a download does to a file. */
const LAYERS = 2;

/** The file's own bytes, out of any gzip or zip around them. */
export async function unpack(file: Buffer): Promise<Buffer> {
  let bytes = file;
  for (let layer = 0; isGzip(bytes) || isZip(bytes); layer++) {
    if (layer === LAYERS) throw tooLarge(`the file is compressed more than ${LAYERS} times over`);
    bytes = isGzip(bytes) ? gunzip(bytes) : await unzip(bytes);
  }
  return bytes;
}

function isGzip(bytes: Buffer): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

function isZip(bytes: Buffer): boolean {
  return bytes[0] === 0x50 && bytes[1] === 0x4b && (bytes[2] === 3 || bytes[2] === 5);
}

function expandsTooFar(): UnreadableFile {
  return tooLarge(`the file expands to more than the limit of ${mebibytes(LIMITS.decompressedBytes)}`);
}

function gunzip(bytes: Buffer): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: LIMITS.decompressedBytes, chunkSize: 1 << 18 });
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "ERR_BUFFER_TOO_LARGE") throw expandsTooFar();
    if (code === "Z_BUF_ERROR") throw truncated("the gzip file ends before its data does");
    throw new UnreadableFile("unreadable-file", `the gzip file is damaged: ${message}`, RESEND);
  }
}

async function unzip(bytes: Buffer): Promise<Buffer> {
  const { unzipSync } = await import("fflate");
  const names: string[] = [];
  const files = unzipSync(bytes, { filter: (f) => !/(^|\/)(__MACOSX|\.)|\/$/.test(f.name) && names.push(f.name) > 0 });
  if (names.length === 0) throw emptyFile("the zip archive holds no data file");
  if (names.length > 1)
    throw new UnreadableFile("unreadable-file", `several files: ${quote(names.join())}`, "Unpack it.");
  return Buffer.from(files[names[0]!]!);
}
