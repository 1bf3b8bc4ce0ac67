import { LIMITS } from "../../base/limits.ts";
import { type Binding, bind, requireColumns } from "../columns.ts";
import { emptyFile, notData, quote, tooLarge, unreadable } from "../messages.ts";
import { type Cursor, cursorAt, type Table } from "../table.ts";
import { type DecodeOptions, UnreadableFile } from "../types.ts";
import { RowSplitter } from "./row.ts";

type CsvHeader = Required<Pick<Table, "headers" | "delimiter" | "binding" | "start">>;

interface Line {
  cells: string[];
  delimiter: string;
  start: Cursor;
  after: Cursor;
}

/** The comma is last, since it also stands inside numbers. */
const DELIMITERS = ["\t", ";", "|", ","];

/** Finds the header below any title, and with it the separator. */
export function findHeader(bytes: Buffer, options: DecodeOptions): CsvHeader {
  if (options.delimiter !== undefined && Buffer.byteLength(options.delimiter) !== 1) {
    const message = `the delimiter ${quote(options.delimiter)} is not one ASCII character`;
    throw unreadable(message, 'Set delimiter to one character, such as ";" or "\\t".');
  }
  return options.header ? givenHeader(bytes, options, options.header) : ownHeader(bytes, options);
}

function ownHeader(bytes: Buffer, options: DecodeOptions): CsvHeader {
  let best: Binding | undefined;
  let first: Line | undefined;
  let data: Line | undefined;
  for (const line of leadingLines(bytes, options)) {
    const { headers, start } = joinHeaderRows(bytes, line);
    const binding = bind(headers, options);
    if (!binding.problem && binding.matched > 0) return { headers, delimiter: line.delimiter, binding, start };
    if (headers.length > 1 && binding.problem && binding.matched > (best?.matched ?? -1)) best = binding;
    first ??= line;
    if (line.cells.length > 1 && looksLikeData(line.cells)) data ??= line;
  }
  if (!first) throw emptyFile("the file has only blank rows");
  if (data && data === first && !best?.matched) {
    throw new UnreadableFile(
      "columns",
      `the file has no header: line ${data.start.line} is ${quote(data.cells.join(data.delimiter))}`,
      "Name its columns with header, such as header: [date, open, high, low, close, volume].",
    );
  }
  if (best && (data || best.matched > 1)) requireColumns(best);
  throw notData(bytes);
}

function givenHeader(bytes: Buffer, options: DecodeOptions, headers: string[]): CsvHeader {
  const binding = requireColumns(bind(headers, options));
  let first: Line | undefined;
  let named = false;
  // Where every field is text, a row of data has no figure to be known by.
  const fields = Object.values(options.fields);
  const allText = binding.matched === fields.length && fields.every(({ type }) => type === "text");
  for (const line of leadingLines(bytes, options, headers.length)) {
    const filled = line.cells.findLastIndex(Boolean) + 1;
    const fits = filled <= headers.length && headers.length <= line.cells.length;
    named ||= fits;
    if (!looksLikeData(line.cells) && !(fits && allText)) continue;
    first ??= line;
    if (fits) return { headers, delimiter: line.delimiter, binding, start: first.start };
  }
  if (!first && named) throw emptyFile("the file has a header and no rows");
  if (!first || first.cells.length === 1) throw notData(bytes);
  throw new UnreadableFile(
    "columns",
    `header names ${headers.length} columns, but line ${first.start.line} has ${first.cells.length}`,
    "List every column of the file in header, in order.",
  );
}

/** Whether some cell is a number or a time, as none is in a title or a header. */
export function looksLikeData(cells: string[]): boolean {
  return cells.some((cell) => /^[^\p{L}\d#]{0,3}\d[^\p{L}]*(T[^\p{L}]+)?[ZKMB]?$/u.test(cell.slice(0, 64)));
}

/** The first lines that are not blank, each split at the separator that gives `width` cells, or else the most. */
function* leadingLines(bytes: Buffer, options: DecodeOptions, width?: number): Generator<Line> {
  let delimiters = options.delimiter ? [options.delimiter] : DELIMITERS;
  let start = cursorAt(0, 1);
  for (let seen = 0; seen <= LIMITS.linesAboveHeader; seen++) {
    start = pastBlankLines(bytes, start);
    if (start.position >= bytes.length) return;
    const text = bytes.toString("latin1", start.position, start.position + 512).split(/[\r\n]/, 1)[0]!;
    const present = text.length < 512 ? delimiters.filter((delimiter) => text.includes(delimiter)) : delimiters;
    const splits = (present.length > 0 ? present : delimiters.slice(-1)).map((delimiter) => {
      const after = { ...start };
      return { cells: new RowSplitter(bytes, delimiter).strings(after), delimiter, start, after };
    });
    const line =
      splits.find((split) => split.cells.length === width) ??
      splits.reduce((most, split) => (split.cells.length > most.cells.length ? split : most));
    if (line.cells.length > LIMITS.columns) {
      throw tooLarge(`line ${start.line} has more than the limit of ${LIMITS.columns} columns`);
    }
    const declared = /^"?sep=([ -~\t])/i.exec(text)?.[1];
    if (declared) delimiters = [options.delimiter ?? declared];
    else if (line.cells.some(Boolean)) yield line;
    start = line.after;
  }
}

function pastBlankLines(bytes: Buffer, from: Cursor): Cursor {
  let { position, line } = from;
  for (; bytes[position] === 10 || bytes[position] === 13; position++) {
    if (bytes[position] === 10 || bytes[position + 1] !== 10) line++;
  }
  return cursorAt(position, line);
}

/** yfinance writes `Price,Close,…`, then `Ticker,AAPL,…`, then `Date,,,`: the last names the first column. */
function joinHeaderRows(bytes: Buffer, line: Line): { headers: string[]; start: Cursor } {
  if (line.cells[0] === "Price") {
    const start = { ...line.after };
    const splitter = new RowSplitter(bytes, line.delimiter);
    let row = splitter.strings(start);
    if (row[0] === "Ticker") row = splitter.strings(start);
    if (/^Date(time)?$/.test(row.join(""))) return { headers: [row[0]!, ...line.cells.slice(1)], start };
  }
  return { headers: line.cells, start: line.after };
}
