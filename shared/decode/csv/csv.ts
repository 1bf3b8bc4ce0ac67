import { type Binding, bind, normalize } from "../columns.ts";
import { quote } from "../messages.ts";
import type { Format } from "../table.ts";
import { type Cursor, cursorAt, END, isDigit, type Table } from "../table.ts";
import type { Field } from "../types.ts";
import { type DecodeOptions, FAULT, UnreadableFile } from "../types.ts";
import { isCutShort, needsMoreRows } from "./cut-cell.ts";
import { findHeader, looksLikeData } from "./header.ts";
import { RowSplitter } from "./row.ts";
import { countsIn, trailerIn } from "./trailer.ts";

const [QUOTE, HASH] = [34, 35];

/** How many bytes before a file's end show how its last column is written. */
const LOOK_BACK = 4096;

/** The line breaks and end-of-file mark that may follow a file's last line. */
const LAST_BREAKS = 4;

export const csv: Format = {
  recognises: () => true,
  open: (bytes, stop, options) => new CsvTable(bytes, stop, options),
};

class CsvTable implements Table {
  readonly format = "csv";
  bytes: Buffer;
  stop: number;
  leansOnFirstRow = false;
  readonly delimiter: string;
  readonly headers: string[];
  readonly binding: Binding;
  readonly start: Cursor;
  private readonly options: DecodeOptions;
  private splitter: RowSplitter;
  /** The columns up to the last that has a name. */
  private readonly named: number;
  /** The first row, which shows how the vendor ends a line. */
  private sample: string[] | undefined;
  private firstRowStart: number;
  private readonly firstLine: number;
  /** How many lines below the header were no rows. Some are read twice, and count once. */
  private fillers = { lines: 0, last: 0 };
  private keys: string[] | undefined;

  constructor(bytes: Buffer, stop: number, options: DecodeOptions) {
    const { headers, delimiter, binding, start } = findHeader(bytes, options);
    this.bytes = bytes;
    this.stop = stop;
    this.delimiter = delimiter;
    this.headers = headers;
    this.binding = binding;
    this.start = start;
    this.firstRowStart = start.position;
    this.firstLine = start.line;
    this.options = options;
    this.named = headers.findLastIndex(Boolean) + 1;
    this.splitter = new RowSplitter(bytes, delimiter, this.named);
  }

  slide(bytes: Buffer, stop: number): void {
    this.firstRow();
    this.firstRowStart = -1;
    [this.bytes, this.stop, this.splitter] = [bytes, stop, new RowSplitter(bytes, this.delimiter, this.named)];
  }

  next(cursor: Cursor, cells: Int32Array, base: number): number {
    const { bytes, splitter } = this;
    const width = this.headers.length;
    while (cursor.position < this.stop) {
      const plain = splitter.splitPlain(cursor, cells, base, width);
      const count = plain ? width : splitter.split(cursor, cells, base, width);
      const trailer = bytes.length - cursor.position <= LAST_BREAKS && this.trailerAt(cursor, cells, base, count);
      if (trailer === "sound") continue;
      const isData = bytes[cursor.rowStart] !== HASH && this.hasFigure(cells, base, Math.min(count, width));
      if (!isData && !trailer && this.isFiller(cursor, cells, base, count)) {
        if (cursor.rowLine > this.fillers.last) this.fillers = { lines: this.fillers.lines + 1, last: cursor.rowLine };
        continue;
      }
      if (plain || (count === width && splitter.terminated && splitter.openQuote < 0)) return FAULT.none;
      return this.judgeShape(cursor, cells, base, count);
    }
    return END;
  }

  text(start: number, end: number): string {
    return this.splitter.text(start, end);
  }

  describeRagged(position: number): string {
    const count = this.splitter.split(cursorAt(position, 0), new Int32Array(0), 0, 0);
    if (this.splitter.openQuote >= 0) return `the quote that opens cell ${this.splitter.openQuote + 1} does not close`;
    const [stated] = countsIn(this.splitter.strings(cursorAt(position, 0)));
    const orCount = stated === undefined ? "" : `. If it counts the rows above it, they are not ${stated}`;
    return `the row has ${count} ${count === 1 ? "cell" : "cells"} and the header ${this.named}${orCount}`;
  }

  private hasFigure(cells: Int32Array, base: number, count: number): boolean {
    for (let at = base + 2 * count - 2; at >= base; at -= 2) {
      const start = cells[at]!;
      const end = cells[at + 1]!;
      if (start < end && isDigit(this.bytes[start]!) && isDigit(this.bytes[end - 1]!)) return true;
    }
    return false;
  }

  private textsOf(cells: Int32Array, base: number, count: number): string[] {
    const texts: string[] = [];
    for (let at = base; at < base + 2 * Math.min(count, this.headers.length); at += 2) {
      texts.push(cells[at] === cells[at + 1] ? "" : this.text(cells[at]!, cells[at + 1]!));
    }
    return texts;
  }

  private trailerAt(
    { rowLine, rowEnd }: Cursor,
    cells: Int32Array,
    base: number,
    count: number,
  ): ReturnType<typeof trailerIn> {
    if (this.named < 3 || count > this.headers.length) return undefined;
    return trailerIn({
      cells: this.textsOf(cells, base, count),
      columns: this.named,
      rows: rowLine - this.firstLine - this.fillers.lines,
      lines: rowLine,
      hasBreak: rowEnd < this.bytes.length,
      firstRow: () => this.firstRow(),
    });
  }

  /** Whether the row just split is blank, a comment, the header again or a note below the table. */
  private isFiller(cursor: Cursor, cells: Int32Array, base: number, count: number): boolean {
    if (cursor.rowStart === cursor.rowEnd) return true;
    const texts = this.textsOf(cells, base, count);
    const filled = texts.filter(Boolean).length;
    const first = texts[0]!;
    if (filled === 0 || first === "\x1a") return count <= this.headers.length || !this.splitter.overflows;
    // #N/A and #AAPL begin rows of data.
    if (first[0] === "#" && (filled === 1 || count < this.named || /^#+(\s|$)/.test(first))) return true;
    if (filled === 1) return this.isFootnote(first, cursor);
    if (looksLikeData(texts)) return false;
    this.keys ??= this.headers.map(normalize);
    const [ours, theirs] = [this.keys, texts.map(normalize)];
    if (ours.every((key, column) => key === (theirs[column] ?? ""))) return true;
    if (!theirs.some((key) => key && ours.includes(key)) || bind(texts, this.options).problem) return false;
    throw new UnreadableFile(
      "columns",
      `line ${cursor.rowLine} is another header, with other columns: ${quote(texts.join(this.delimiter))}`,
      "Deliver each table in a file of its own.",
    );
  }

  /**
   * Whether a row is a note below the table, such as `Downloaded from…`: words alone, in the first column, near the end.
   * An error message there is no note, since it means that the vendor stopped before the last row.
   */
  private isFootnote(text: string, cursor: Cursor): boolean {
    if (this.named < 3 || this.bytes.length - cursor.position > 2048) return false;
    if (!/^[^\d]?\p{L}{2}.*\s\S/u.test(text.slice(0, 200)) || /error|exception|timed? ?out/i.test(text)) return false;
    // A row cut inside `BRK B` or `Jan 26 2026` has few words and no line break.
    if (cursor.rowEnd === this.bytes.length && text.split(/\s+/).length < 4 && !text.includes(": ")) return false;
    const rest = new RowSplitter(this.bytes, this.delimiter);
    for (const after = { ...cursor }; after.position < this.bytes.length; ) {
      if (rest.strings(after).filter(Boolean).length > 1) return false;
    }
    return true;
  }

  private judgeShape(cursor: Cursor, cells: Int32Array, base: number, count: number): number {
    const { named } = this;
    const { openQuote, overflows, terminated } = this.splitter;
    const width = this.headers.length;
    const clearFrom = (column: number): void => {
      cells.fill(0, base + 2 * column, base + 2 * width);
    };
    const isEmpty = (column: number): boolean => cells[base + 2 * column] === cells[base + 2 * column + 1];
    const closed = this.bytes[cursor.rowEnd - 1] === QUOTE;
    clearFrom(count);
    if (openQuote >= 0) {
      clearFrom(openQuote);
      return terminated ? FAULT.ragged : FAULT.cut;
    }
    if (count < named) {
      if (!terminated && !closed) clearFrom(count - 1);
      return terminated ? FAULT.ragged : FAULT.cut;
    }
    if (!terminated && (this.options.wantsLineBreak || (!closed && count === named && this.endsInMidCell(cursor)))) {
      if (!closed) clearFrom(Math.min(count, width) - 1);
      return FAULT.cut;
    }
    const sample = this.firstRow();
    this.leansOnFirstRow ||= count > width || isEmpty(named - 1);
    if (count > width) {
      // Where the last column may be empty, one more empty cell may be a stray separator that shifted the others.
      const trailing = !overflows && (named === width || isEmpty(named));
      return trailing && (count === sample.length || sample[named - 1]) ? FAULT.none : FAULT.ragged;
    }
    const mayBeEmpty = this.lastFields().some(({ nullable }) => nullable);
    const usuallyFilled = !mayBeEmpty && (Boolean(sample[named - 1]) || cursor.rowStart === this.firstRowStart);
    return !terminated && !closed && count === named && isEmpty(named - 1) && usuallyFilled ? FAULT.cut : FAULT.none;
  }

  /** Those that are read from the last column. */
  private lastFields(): Field[] {
    const { columns } = this.binding;
    return Object.keys(columns)
      .filter((name) => columns[name]!.includes(this.named - 1))
      .map((name) => this.options.fields[name]!);
  }

  /** For a file's last row, which has no line break. */
  private endsInMidCell({ rowEnd }: Cursor): boolean {
    const [field] = this.lastFields();
    if (!field || field.type === "text") return false;
    const lines = this.bytes
      .toString("latin1", Math.max(0, rowEnd - LOOK_BACK), rowEnd)
      .split(/[\r\n]+/)
      .slice(1);
    const cells = lines.map((line) => line.slice(line.lastIndexOf(this.delimiter) + 1).trim());
    const own = cells.pop() ?? "";
    const above = cells.filter((cell) => /\d/.test(cell));
    this.leansOnFirstRow ||= needsMoreRows(above);
    return /\d/.test(own) && isCutShort(own, above, field.type === "number");
  }

  private firstRow(): string[] {
    const cursor = { ...this.start };
    while (!this.sample) {
      const row = this.splitter.strings(cursor);
      if (looksLikeData(row) || cursor.position >= this.bytes.length) this.sample = row;
    }
    return this.sample;
  }
}
