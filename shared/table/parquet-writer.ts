/** The one Parquet writer. Equal columns give equal bytes, however they are cut. Import it lazily. */

import type { Content } from "../base/content.ts";
import { spooled } from "../base/spool.ts";
import { arrowStream } from "./arrow-stream.ts";
import { joinGroups } from "./parquet-join.ts";
import { type Column, countOf, makeRows, type Rows, type Stretch, type Texts } from "./rows.ts";
import { type ColumnSpec, ROW_GROUP } from "./table.ts";

export interface Encoded {
  file: Uint8Array;
  /** The stream that was given, whose memory is free again. */
  spent: Uint8Array<ArrayBuffer>;
}

/** Does what `encodeGroup` does. It may be given the next row group before it has ended. */
export type Encoder = (stream: Uint8Array<ArrayBuffer>) => Promise<Encoded>;

/** What a host may offer the writer. */
export interface WriterPorts {
  /** Where a long file is put together. */
  temporary?: string | undefined;
  /** Encodes a file of so many rows on other threads, if that is worth it. */
  openEncoder?(columns: ColumnSpec[], rows: number): Encoder | undefined;
}

/** So many row groups may wait for the encoders, so that none need wait for the next. */
const AHEAD = 5;

/** `chunks` give `rows` rows in all. Only a few row groups are held at a time. */
export async function writeParquet(
  { temporary, openEncoder }: WriterPorts,
  columns: ColumnSpec[],
  rows: number,
  given: AsyncIterable<Rows>,
): Promise<Content> {
  const chunks = columns.some(({ emptyIsNull }) => emptyIsNull) ? withNulls(columns, given) : given;
  const elsewhere = openEncoder?.(columns, rows);
  const encoder = elsewhere ?? (await encoderHere(columns));
  async function encode(group: Stretch[]): Promise<Uint8Array> {
    const { file, spent } = await encoder(arrowStream(columns, group, room));
    if (spare.length < MOST_SPARE) spare.push(spent.buffer);
    return file;
  }
  async function* files(): AsyncIterable<Uint8Array> {
    const waiting: Promise<Uint8Array>[] = [];
    for await (const group of rowGroups(chunks)) {
      waiting.push(encode(group));
      waiting.at(-1)!.catch(() => {}); // it is thrown in its turn
      if (waiting.length > (elsewhere ? AHEAD : 0)) yield await waiting.shift()!;
    }
    for (const file of waiting) yield await file;
  }
  if (rows > ROW_GROUP) return spooled(joinGroups(files()), temporary, ["sha256", "md5"]);
  const stretches: Stretch[] = [];
  for await (const values of chunks) stretches.push({ values, start: 0, rows: countOf(values) });
  return encode(stretches);
}

async function encoderHere(columns: ColumnSpec[]): Promise<Encoder> {
  const { encodeGroup } = await import("./parquet-wasm.ts");
  return async (stream) => ({ file: encodeGroup(columns, stream), spent: stream });
}

async function* withNulls(columns: ColumnSpec[], chunks: AsyncIterable<Rows>): AsyncIterable<Rows> {
  for await (const chunk of chunks) {
    yield makeRows(columns, ({ name, emptyIsNull }): Column => {
      if (!emptyIsNull) return chunk[name]!;
      const { values, codes } = chunk[name] as Texts;
      return { values, codes: codes.map((code) => (values[code] === "" ? -1 : code)) };
    });
  }
}

/** The buffers of streams that have been encoded. New memory costs more than filling it does. */
const spare: ArrayBuffer[] = [];
const MOST_SPARE = 12;

function room(size: number): Uint8Array<ArrayBuffer> {
  const free = spare.pop();
  return new Uint8Array(free && free.byteLength >= size ? free : new ArrayBuffer(Math.ceil(1.2 * size)), 0, size);
}

async function* rowGroups(chunks: AsyncIterable<Rows>): AsyncIterable<Stretch[]> {
  const group: Stretch[] = [];
  let held = 0;
  for await (const values of chunks) {
    for (let start = 0, end = countOf(values); start < end; ) {
      if (held === ROW_GROUP) {
        yield group.splice(0);
        held = 0;
      }
      const rows = Math.min(end - start, ROW_GROUP - held);
      group.push({ values, start, rows });
      start += rows;
      held += rows;
    }
  }
  yield group;
}
