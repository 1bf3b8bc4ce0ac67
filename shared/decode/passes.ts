/**
 * Passes over one table. Its first rows suggest a style and all rows decide it, so it is read a second time only if its
 * later rows show another style than its first.
 */

import { HELD, LIMITS } from "../base/limits.ts";
import { headersOf } from "./columns.ts";
import { emptyFile, NO_ROWS, tooMany } from "./messages.ts";
import { type Open, wholeTable, withTable } from "./open.ts";
import { Reading, type Style } from "./reading.ts";
import type { Input } from "./stream.ts";
import { nameOfLine, type Table } from "./table.ts";
import type { TypedRows } from "./typed/format.ts";
import type { BlockSink, Decoded, DecodeOptions, Scanned } from "./types.ts";
import { compileDateFormat, type DateFormat } from "./values/date-format.ts";
import { MDY } from "./values/time-text.ts";

const [LF, CR] = [10, 13];

/** How a table ends. */
export interface Ending {
  /** Of CSV: whether with a line break. */
  hasBreak: boolean | undefined;
  /** The size of what was last held of it. */
  heldBytes: number;
}

function endingOf({ format, bytes }: Table): Ending {
  const last = bytes.at(-1);
  // A window may be left with nothing.
  return { hasBreak: format === "csv" && last ? last === LF || last === CR : undefined, heldBytes: bytes.length };
}

const dateFormats = new Map<string, DateFormat>();

async function dateFormatOf({ dateFormat }: DecodeOptions): Promise<DateFormat> {
  if (dateFormat && !dateFormats.has(dateFormat)) dateFormats.set(dateFormat, await compileDateFormat(dateFormat));
  return dateFormat ? dateFormats.get(dateFormat)! : {};
}

/** A reading in the style of the table's first rows. */
function firstReading(table: Table, options: DecodeOptions, format: DateFormat): Reading {
  const reading = new Reading(table, options, format);
  reading.sample();
  const style = reading.betterStyle();
  return style ? new Reading(table, options, format, style) : reading;
}

export async function decodeTable(file: Input, options: DecodeOptions): Promise<Decoded & Ending> {
  const format = await dateFormatOf(options);
  const table = await wholeTable(file, options);
  const readAll = (reading: Reading): Reading => {
    reading.fill(LIMITS.whole.rows + 1, true);
    if (reading.rows > LIMITS.whole.rows) throw tooMany("rows", LIMITS.whole.rows);
    return reading;
  };
  const first = readAll(firstReading(table, options, format));
  if (first.rows === 0) throw emptyFile(NO_ROWS);
  const style = first.betterStyle();
  const reading = style ? readAll(new Reading(table, options, format, style)) : first;
  const layout = reading.finish();
  return {
    ...reading.block(),
    ...endingOf(table),
    layout,
    placeOf: (line) => nameOfLine(layout.format, line),
    describeFault: (row) => reading.quote(reading.offsetOf(row)).fault(),
    rowText: (row) => reading.quote(reading.offsetOf(row)).text,
  };
}

/** A table whose rows have all gone by. */
export interface Pass extends Ending, Pick<Scanned, "rows" | "layout" | "seams"> {
  style: Style;
}

/** One pass. If none was `assumed` and the rows show another style, it returns that in place of the last block. */
export async function scanTable(
  file: Input,
  options: DecodeOptions,
  begin: () => BlockSink,
  assumed?: Style,
): Promise<Pass | Style> {
  const format = await dateFormatOf(options);
  const scanRows = async ({ table, window, advance }: Open): Promise<Pass | Style> => {
    const reading = assumed ? new Reading(table, options, format, assumed) : firstReading(table, options, format);
    const take = begin();
    let earlier = 0;
    for (;;) {
      reading.fill(HELD.runRows, table.stop === table.bytes.length);
      refuseExcess(earlier + reading.rows, reading.cursor.line, reading.block().texts);
      if (reading.atStop && !(await advance(reading))) break;
      if (reading.rows < HELD.runRows) continue;
      await take(reading.block(), false);
      earlier += reading.rows;
      reading.nextBlock();
    }
    if (earlier + reading.rows === 0) throw emptyFile(NO_ROWS);
    const better = assumed ? undefined : reading.betterStyle();
    if (better) return better;
    const layout = reading.finish();
    await take(reading.block(), true);

    const { style } = reading;
    const bom = window.bytes.length - table.bytes.length;
    const isDivisible = window.isFile && earlier === 0 && layout.format === "csv" && reading.standsAlone;
    return {
      ...endingOf(table),
      rows: earlier + reading.rows,
      layout,
      seams: isDivisible ? { style: JSON.stringify(style), offsetOf: (row) => bom + reading.offsetOf(row) } : undefined,
      style,
    };
  };
  return withTable(file, options, false, scanRows, (typed) => scanBlocks(typed, begin()));
}

/** Typed values have no style to find. */
async function scanBlocks(typed: TypedRows, take: BlockSink): Promise<Pass> {
  let rows = 0;
  await typed.blocks!((block, isLast) => {
    rows += block.rows;
    if (rows === 0) throw emptyFile(NO_ROWS);
    refuseExcess(rows, block.lines.at(-1)!, block.texts);
    return take(block, isLast);
  });
  const style: Style = { decimal: ".", order: MDY, times: {} };
  const layout = { format: typed.format, headers: typed.headers, columns: headersOf(typed), decimal: style.decimal };
  return { hasBreak: undefined, heldBytes: 0, rows, layout, seams: undefined, style };
}

export function refuseExcess(rows: number, lines: number, texts: Record<string, { values: string[] }>): void {
  if (rows > LIMITS.rows) throw tooMany("rows", LIMITS.rows);
  if (lines > 2 * LIMITS.rows + LIMITS.linesAboveHeader) throw tooMany("lines", 2 * LIMITS.rows);
  for (const [name, { values }] of Object.entries(texts)) {
    if (values.length > LIMITS.texts) throw tooMany(`different values of ${name}`, LIMITS.texts);
  }
}

/** Reads the table again as far as `lastLine`, and visits the rows that are wanted. */
export async function quoteTable(
  file: Input,
  options: DecodeOptions,
  style: Style,
  ...[isWanted, lastLine, visit]: Parameters<Scanned["quote"]>
): Promise<void> {
  const format = await dateFormatOf(options);
  await withTable(file, options, true, async ({ table, advance }) => {
    const reading = new Reading(table, options, format, style);
    const { cursor } = reading;
    do {
      while (cursor.line <= lastLine && reading.skipRow()) {
        if (isWanted(cursor.rowLine)) visit({ line: cursor.rowLine, ...reading.quote(cursor.rowStart) });
      }
    } while (cursor.line <= lastLine && (await advance(reading)));
  });
}
