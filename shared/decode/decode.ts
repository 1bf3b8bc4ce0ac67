import { LIMITS } from "../base/limits.ts";
import { CsvTable } from "./csv/csv.ts";
import { isJson, JsonTable } from "./json/json.ts";
import { emptyFile, mebibytes, SAVE_AS_UTF8, tooLarge } from "./messages.ts";
import { Reading } from "./reading.ts";
import type { Table } from "./table.ts";
import { type Decoded, type DecodeOptions, UnreadableFile } from "./types.ts";
import { unpack } from "./unpack.ts";
import { compileDateFormat, type DateFormat } from "./values/date-format.ts";

const formats = new Map<string, DateFormat>();

/**
 * Reads a vendor file of any supported format into typed columns. A bad row is marked in `faults`; a file in which
 * nothing can be trusted throws `UnreadableFile`. The result keeps `bytes`, to quote rows from.
 */
export async function decode(bytes: Uint8Array, options: DecodeOptions): Promise<Decoded> {
  if (bytes.length > LIMITS.fileBytes) {
    throw tooLarge(`the file is larger than the limit of ${mebibytes(LIMITS.fileBytes)}`);
  }
  const { dateFormat } = options;
  if (dateFormat && !formats.has(dateFormat)) formats.set(dateFormat, await compileDateFormat(dateFormat));
  const text = requireText(await unpack(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)));
  const table = isJson(text) ? new JsonTable(text, options) : new CsvTable(text, options);
  return read(table, options, dateFormat ? formats.get(dateFormat)! : {});
}

function requireText(bytes: Buffer): Buffer {
  const text = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? bytes.subarray(3) : bytes;
  if (text.length === 0) throw emptyFile("the file is empty");
  if (text.subarray(0, 16).includes(0)) {
    const message = "the file is not UTF-8 text: it is binary, or in another encoding such as UTF-16";
    throw new UnreadableFile("unreadable-file", message, SAVE_AS_UTF8);
  }
  return text;
}

/** The first rows suggest a style and all rows decide it, so nearly every file is read once. */
function read(table: Table, options: DecodeOptions, format: DateFormat): Decoded {
  let reading = new Reading(table, options, format);
  reading.readBatch();
  if (reading.rows === 0) throw emptyFile("the file has a header and no rows");
  for (let pass = 0; pass < 2; pass++) {
    const style = reading.betterStyle();
    if (!style && reading.done) break;
    if (style) reading = new Reading(table, options, format, style);
    while (!reading.done) reading.readBatch();
  }
  return reading.finish();
}
