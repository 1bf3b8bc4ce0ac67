/** Walks a column's pages, so that a few are decoded at a time however large their row group is. */

import { crc32 } from "node:zlib";
import { bytesOf, type Content } from "../../base/content.ts";
import { HELD, LIMITS } from "../../base/limits.ts";
import { grouped } from "../../base/text.ts";
import { BadThrift, readStruct } from "../../table/thrift.ts";
import { mebibytes, quote } from "../messages.ts";
import { readingAhead } from "../stream.ts";
import { UnreadableFile } from "../types.ts";
import { type Chunk, type Column, damaged } from "./footer.ts";

const [DATA, DICTIONARY, DATA_V2] = [0, 2, 3];
/** The encodings PLAIN_DICTIONARY and RLE_DICTIONARY. */
const BY_DICTIONARY = [2, 8];

/** By the type of a page, the field of its header that begins with its number of values. */
const DETAILS: Record<number, number> = { [DATA]: 5, [DICTIONARY]: 7, [DATA_V2]: 8 };

interface Page {
  type: number;
  values: number;
  decodedBytes: number;
  /** Its values are entries of the dictionary. */
  isCoded: boolean;
  /** With its header. */
  bytes: Buffer;
}

/** Pages that can be decoded without the others. */
export interface Run {
  pages: Buffer[];
  rows: number;
}

export async function* runsOf(whole: Content, column: Column, chunk: Chunk): AsyncIterable<Run> {
  const file = readingAhead(whole, chunk.end);
  let [dictionary, bytesPerEntry]: [Buffer[], number] = [[], 0];
  let [run, size, total]: [Run, number, number] = [{ pages: [], rows: 0 }, 0, 0];
  for (let at = chunk.start; at < chunk.end && total < chunk.rows; ) {
    const { type, values, decodedBytes, isCoded, bytes } = await pageAt(file, at, chunk.end, column);
    at += bytes.length;
    if (type === DICTIONARY) [dictionary, bytesPerEntry] = [[bytes], decodedBytes / Math.max(1, values)];
    if (type === DICTIONARY || values === 0) continue;
    // Each row that names an entry of the dictionary gets a copy of it.
    const spelt = Math.max(decodedBytes, isCoded ? values * bytesPerEntry : 0);
    requireSmall(spelt, values, () => `a page of column ${quote(column.name)}`);
    run.pages.push(bytes);
    [run.rows, size, total] = [run.rows + values, size + spelt, total + values];
    if (total > chunk.rows || (total < chunk.rows && run.rows < HELD.blockRows && size < HELD.bytes)) continue;
    yield { pages: [...dictionary, ...run.pages], rows: run.rows };
    [run, size] = [{ pages: [], rows: 0 }, 0];
  }
  if (total !== chunk.rows) throw damaged(`the pages of column ${quote(column.name)} do not add up to its rows`);
}

async function pageAt(file: Content, at: number, end: number, { name }: Column): Promise<Page> {
  const place = (): string => `the page of column ${quote(name)} at byte ${at + 1}`;
  // A header does not say how long it is, and may hold long values as statistics.
  for (let room = 2 ** 10; ; room *= 16) {
    try {
      const header = readStruct(await bytesOf(file, at, Math.min(room, end - at)));
      const [type, decodedBytes, size] = [header.count(1), header.count(2), header.count(3)];
      const values = type in DETAILS ? header.struct(DETAILS[type]!).count(1) : 0;
      const length = header.raw.length + size;
      if (at + length > end || (type === DICTIONARY && values > 8 * decodedBytes)) throw new BadThrift();
      requireSmall(Math.max(size, decodedBytes), values, place);
      const bytes = await bytesOf(file, at, length);
      if (header.has(4) && header.number(4) >>> 0 !== crc32(bytes.subarray(header.raw.length)))
        throw damaged(`${place()} does not match its checksum`);
      const encoding = values > 0 ? header.struct(DETAILS[type]!).count(type === DATA_V2 ? 4 : 2) : 0;
      return { type, values, decodedBytes, isCoded: BY_DICTIONARY.includes(encoding), bytes };
    } catch (error) {
      if (!(error instanceof BadThrift)) throw error;
      if (!error.isShort || room >= Math.min(end - at, LIMITS.parquet.footerBytes))
        throw damaged(`${place()} has an impossible header`);
    }
  }
}

function requireSmall(bytes: number, values: number, place: () => string): void {
  const { pageBytes, pageRows } = LIMITS.parquet;
  if (bytes <= pageBytes && values <= pageRows) return;
  throw new UnreadableFile(
    "too-large",
    `${place()} is larger than the limit of ${mebibytes(pageBytes)} or ${grouped(pageRows)} values`,
    "Write the file again with smaller pages or row groups.",
  );
}
