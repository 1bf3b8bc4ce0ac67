/** Tells a file's format from its content, and opens it as a table. */

import { bytesOf, type Content, release } from "../base/content.ts";
import { LIMITS } from "../base/limits.ts";
import { spooled } from "../base/spool.ts";
import { csv } from "./csv/csv.ts";
import { dbn } from "./dbn/dbn.ts";
import { refuseForeign } from "./foreign.ts";
import { json } from "./json/json.ts";
import { mebibytes, tooLarge } from "./messages.ts";
import { parquet } from "./parquet/parquet.ts";
import type { Reading } from "./reading.ts";
import { type Chunks, chunksAhead, counted, type Input, joined } from "./stream.ts";
import { type Format, requireText, type Table } from "./table.ts";
import { boundColumns, type TypedFormat, type TypedRows, type Unpacked } from "./typed/format.ts";
import { TypedTable } from "./typed/table.ts";
import type { DecodeOptions } from "./types.ts";
import { HEAD, isPacked, unpack, unpacked } from "./unpack.ts";
import { margin, Window } from "./window.ts";
import { xlsx } from "./xlsx/xlsx.ts";

const TYPED_FORMATS: TypedFormat[] = [parquet, dbn, xlsx];

/** The first format that recognises a file reads it. CSV is last, since it takes whatever is left. */
const TEXT_FORMATS: Format[] = [json, csv];

/** A quoted row is cut short long before so many cells. */
const QUOTED_COLUMNS = 100;

function typedFormatOf(head: Buffer): TypedFormat | undefined {
  refuseForeign(head);
  return TYPED_FORMATS.find(({ recognises }) => recognises(head));
}

function textFormatOf(text: Buffer): Format {
  return TEXT_FORMATS.find(({ recognises }) => recognises(text))!;
}

/** A typed format decodes only the columns that are read, unless its rows are to be quoted. */
function columnsOf({ headers, binding }: TypedRows, isQuoted: boolean): number[] {
  const shown = isQuoted ? [...headers.keys()].slice(0, QUOTED_COLUMNS) : [];
  return [...new Set([...shown, ...boundColumns(binding)])];
}

function plainly(content: Content): Unpacked {
  return { chunks: () => chunksAhead(content), content: async () => content };
}

/** The file in one piece. */
export async function wholeTable(file: Input, options: DecodeOptions): Promise<Table> {
  const bytes = await unpack(file);
  const typed = await typedFormatOf(bytes)?.open(plainly(bytes), options);
  if (!typed) {
    const text = requireText(bytes);
    return textFormatOf(text).open(text, text.length, options);
  }
  const columns = columnsOf(typed, true);
  const most = LIMITS.whole.bytes;
  const allow = (size: number): void => {
    if (size > most) throw tooLarge(`the file's rows take more than the limit of ${mebibytes(most)}`);
  };
  const rows = await joined(counted(typed.rows(columns), allow));
  return new TypedTable(typed, columns, rows, rows.length);
}

/** A table that is read a window at a time. */
export interface Open {
  table: Table;
  window: Window;
  /** Moves on past the reading's last row. False at the end of the file. */
  advance(reading: Reading): Promise<boolean>;
}

/** `useBlocks` is called in place of `use` for a file whose format fills columns itself. */
export async function withTable<T>(
  file: Input,
  options: DecodeOptions,
  isQuoted: boolean,
  use: (open: Open) => Promise<T>,
  useBlocks?: (typed: TypedRows) => Promise<T>,
): Promise<T> {
  const plain = "chunks" in file || isPacked(await bytesOf(file, 0, HEAD)) ? undefined : file;
  const stream = (most: number = LIMITS.decompressedBytes): Chunks => unpacked(file, most);
  return Window.over(plain ?? stream(), async (window) => {
    const format = typedFormatOf(window.bytes);
    if (!format) return use(await openText(file, window, options));
    const atHand = window.isLast ? window.bytes : plain;
    let onDisk: Content | undefined;
    const content = async (): Promise<Content> => (onDisk ??= await spooled(stream(LIMITS.fileBytes), undefined));
    try {
      const typed = await format.open(atHand ? plainly(atHand) : { chunks: stream, content }, options);
      if (typed.blocks && useBlocks) return await useBlocks(typed);
      const columns = columnsOf(typed, isQuoted);
      return await Window.over(typed.rows(columns), (rows) =>
        use(sliding(new TypedTable(typed, columns, rows.bytes, stopIn(rows, rows.bytes)), rows)),
      );
    } finally {
      release(onDisk);
    }
  });
}

async function openText(file: Input, window: Window, options: DecodeOptions): Promise<Open> {
  const head = requireText(window.bytes);
  const format = textFormatOf(head);
  if (window.isLast || !format.isOnePiece?.(head, options))
    return sliding(format.open(head, stopIn(window, head), options), window);
  const text = requireText(await unpack(file));
  return sliding(format.open(text, text.length, options), window);
}

function stopIn(window: Window, bytes: Buffer): number {
  return bytes.length - (window.isLast ? 0 : margin());
}

function sliding(table: Table, window: Window): Open {
  async function advance(reading: Reading): Promise<boolean> {
    if (table.stop === table.bytes.length) return false;
    const kept = table.bytes.length - reading.cursor.position;
    // The table may still need what it has of the file's start.
    table.slide(table.bytes, table.stop);
    await window.slide(kept);
    table.slide(window.bytes, stopIn(window, window.bytes));
    [reading.cursor.position, reading.atStop] = [0, false];
    return true;
  }
  return { table, window, advance };
}
