import { LIMITS } from "../base/limits.ts";
import { csv } from "./csv/csv.ts";
import { json } from "./json/json.ts";
import { mebibytes, tooLarge } from "./messages.ts";
import type { Format } from "./reading.ts";
import type { Decoded, DecodeOptions } from "./types.ts";
import { unpack } from "./unpack.ts";
import { compileDateFormat, type DateFormat } from "./values/date-format.ts";

/** The first format that recognises a file reads it. CSV is last, since it takes whatever is left. */
const FORMATS: Format[] = [json, csv];

const dateFormats = new Map<string, DateFormat>();

/**
 * Reads a vendor file of any supported format into typed columns. A bad row is noted in `faults`; a file in which
 * nothing can be trusted throws `UnreadableFile`. The result keeps `bytes`, to quote rows from.
 */
export async function decode(bytes: Uint8Array, options: DecodeOptions): Promise<Decoded> {
  if (bytes.length > LIMITS.fileBytes) {
    throw tooLarge(`the file is larger than the limit of ${mebibytes(LIMITS.fileBytes)}`);
  }
  const { dateFormat } = options;
  if (dateFormat && !dateFormats.has(dateFormat)) dateFormats.set(dateFormat, await compileDateFormat(dateFormat));
  const file = await unpack(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
  const format = FORMATS.find(({ recognises }) => recognises(file))!;
  return format.read(file, options, dateFormat ? dateFormats.get(dateFormat)! : {});
}
