/** One pass over a table in an assumed style. It fills typed columns, and gathers the evidence for the true style. */

import { headersOf } from "./columns.ts";
import { type PlainReader, plainReader, type Target } from "./csv/plain.ts";
import { excerpt } from "./messages.ts";
import { type Cursor, cursorAt, END, type Table } from "./table.ts";
import { TypedCells } from "./typed/cells.ts";
import { type Block, type DecodeOptions, FAULT, type Layout, type Quote, UnreadableFile } from "./types.ts";
import type { ColumnReader } from "./values/column-reader.ts";
import type { DateFormat } from "./values/date-format.ts";
import { OrderVotes } from "./values/day-order.ts";
import { decideSign, noDecimalVotes } from "./values/decimal-sign.ts";
import { IntegerColumn } from "./values/integer-column.ts";
import { NumberColumn } from "./values/number-column.ts";
import type { DecimalSign } from "./values/number-text.ts";
import { TextColumnReader } from "./values/text-column.ts";
import { TimeColumn, type TimeStyle } from "./values/time-column.ts";
import { MDY, type Order } from "./values/time-text.ts";

/** How a file spells numbers and times, where one cell cannot show it: `1.234` or `01/02/2025`. */
export interface Style {
  decimal: DecimalSign;
  order: Order;
  times: Record<string, TimeStyle>;
}

const BATCH = 512;
/** So many rows show a file's style, and get past one that is not plain. */
const SHORT_BATCH = 48;
const ROW_TEXT = 500;

// A batch is filled and read without yielding, so every file can use the same space.
let cells = new Int32Array(BATCH * 32);

export class Reading {
  readonly table: Table;
  readonly style: Style;
  readonly cursor: Cursor;
  /** How many the present block has. */
  rows = 0;
  /** The table has no more rows within its window. */
  atStop = false;
  private readonly options: DecodeOptions;
  private readonly format: DateFormat;
  private readonly columns: (Target & { name: string; typed: TypedCells | undefined })[] = [];
  private readonly decimalVotes = noDecimalVotes();
  private readonly orderVotes = new OrderVotes();
  private plain: PlainReader | undefined;
  private offsets = new Uint32Array(0);
  private lines = new Uint32Array(0);
  private faults = new Uint8Array(0);

  constructor(table: Table, options: DecodeOptions, format: DateFormat, style?: Style) {
    this.table = table;
    this.options = options;
    this.format = format;
    this.style = style ?? { decimal: options.decimal ?? ".", order: format.order ?? MDY, times: {} };
    this.cursor = cursorAt(table.start.position, table.start.line);
    const { decimal, order, times } = this.style;
    const context = { table, options, format, order, orderVotes: this.orderVotes };
    for (const [name, field] of Object.entries(options.fields)) {
      const columns = table.binding.columns[name];
      if (!columns) continue;
      let reader: ColumnReader;
      // What a format has typed is spelt in one way, whatever the file's text or the settings say.
      let ofTyped: ColumnReader | undefined;
      if (field.type === "text") reader = new TextColumnReader(table, columns[0]!);
      else if (field.type === "integer") reader = new IntegerColumn(table, columns[0]!);
      else if (field.type === "number") {
        reader = new NumberColumn(table, columns[0]!, field.scale ?? 1, decimal, this.decimalVotes);
        if (table.tagAt) ofTyped = new NumberColumn(table, columns[0]!, field.scale ?? 1, ".", noDecimalVotes());
      } else {
        times[name] ??= { unit: format.unit ?? "compact", shortClock: false };
        reader = new TimeColumn(context, field, columns, times[name]);
        if (table.tagAt && format.parse && columns.length > 0)
          ofTyped = new TimeColumn(
            { ...context, format: { ...format, parse: undefined } },
            field,
            columns,
            times[name],
          );
      }
      const typed = ofTyped && new TypedCells(table, columns[0]!, reader, ofTyped);
      this.columns.push({ name, reader, typed, values: new Float64Array(0), nullable: field.nullable ?? false });
    }
    if (cells.length < BATCH * 2 * table.headers.length) cells = new Int32Array(BATCH * 2 * table.headers.length);
  }

  /** Reads enough to guess the style by. */
  sample(): void {
    this.grow(SHORT_BATCH);
    this.readBatch(SHORT_BATCH);
  }

  /** Reads on until the window has no more rows or the block has `most`. `isLast` says that the file ends with the window. */
  fill(most: number, isLast: boolean): void {
    if (this.rows === 0 && this.lines.length === 0) this.sample();
    while (!this.atStop && this.rows < most) {
      if (this.rows === this.lines.length) {
        // As many rows as the file will have, if the rest is like the part read.
        const ahead =
          (this.table.stop - this.cursor.position) /
          Math.max(1, this.cursor.position - this.offsets[this.rows - SHORT_BATCH]!);
        const expected = isLast ? this.rows + Math.max(1.1 * SHORT_BATCH * ahead + 2, this.rows / 4) : most;
        this.grow(Math.min(Math.ceil(expected) || most, most));
      }
      const [before, room] = [this.rows, Math.min(this.lines.length, most)];
      this.rows = this.plain?.(this.cursor, before, room) ?? before;
      if (this.rows < room)
        this.readBatch(Math.min(this.rows - before > SHORT_BATCH ? SHORT_BATCH : BATCH, room - this.rows));
    }
  }

  private readBatch(most: number): void {
    const { table, cursor, rows: first, faults, offsets, lines } = this;
    const stride = 2 * table.headers.length;
    let count = 0;
    for (; count < most; count++) {
      const fault = table.next(cursor, cells, count * stride);
      if (fault === END) break;
      faults[first + count] = fault;
      offsets[first + count] = cursor.rowStart;
      lines[first + count] = cursor.rowLine;
    }
    this.atStop = count < most;
    this.rows += count;
    const batch = { cells, stride, first, count, faults, lines };
    for (const { reader, typed, values, nullable } of this.columns) {
      const before = nullable ? faults.slice(first, first + count) : undefined;
      (typed ?? reader).read(batch, values);
      before?.forEach((fault, i) => {
        if (faults[first + i] === FAULT.missing) faults[first + i] = fault;
      });
    }
  }

  private grow(size: number): void {
    const into = <T extends { set(values: ArrayLike<number>): void }>(larger: T, old: ArrayLike<number> = []): T => {
      larger.set(old);
      return larger;
    };
    this.faults = into(new Uint8Array(size), this.faults);
    this.lines = into(new Uint32Array(size), this.lines);
    this.offsets = into(new Uint32Array(size), this.offsets);
    for (const column of this.columns) {
      const { name, reader, values } = column;
      column.values = into(reader instanceof TextColumnReader ? new Int32Array(size) : new Float64Array(size), values);
      const { nanos, clocks } = this.options.fields[name]!;
      if (reader instanceof IntegerColumn || (reader instanceof TimeColumn && (nanos || clocks)))
        reader.finerOut = into(new Int32Array(size), reader.finerOut);
    }
    const { decimal } = this.style;
    const places = { lines: this.lines, offsets: this.offsets };
    this.plain =
      size > SHORT_BATCH
        ? plainReader(this.table, this.columns, places, decimal, this.decimalVotes[decimal])
        : undefined;
  }

  /** The rows read so far. They are overwritten after `nextBlock`. */
  block(): Block {
    const { rows } = this;
    const [lines, faults] = [this.lines.subarray(0, rows), this.faults.subarray(0, rows)];
    const undated = this.tookPathDay ? [{ day: this.options.pathDay!, from: 0, to: rows }] : undefined;
    const block: Block = { rows, lines, faults, numbers: {}, texts: {}, nanos: {}, clocks: {}, undated };
    for (const { name, reader, values } of this.columns) {
      if (reader instanceof TextColumnReader) {
        block.texts[name] = { values: reader.values, codes: values.subarray(0, rows) as Int32Array };
      } else block.numbers[name] = values.subarray(0, rows) as Float64Array;
      if ((reader instanceof TimeColumn || reader instanceof IntegerColumn) && reader.finerOut) {
        (this.options.fields[name]!.clocks ? block.clocks! : block.nanos)[name] = reader.finerOut.subarray(0, rows);
      }
    }
    return block;
  }

  nextBlock(): void {
    this.faults.fill(FAULT.none);
    this.rows = 0;
  }

  /** The style that the rows so far point to, if it is not the one assumed. */
  betterStyle(): Style | undefined {
    const [decimal, order] = [this.decideSign(), this.decideOrder()];
    const style: Style = {
      decimal: decimal instanceof UnreadableFile ? this.style.decimal : decimal,
      order: order instanceof UnreadableFile ? this.style.order : order,
      times: {},
    };
    for (const { name, reader } of this.columns)
      if (reader instanceof TimeColumn) style.times[name] = reader.likelyStyle();
    return JSON.stringify(style) === JSON.stringify(this.style) ? undefined : style;
  }

  /** After a whole pass in the right style. Throws if that could not be told, or a setting is lacking. */
  finish(): Layout {
    const { format, headers, delimiter } = this.table;
    const doubt = [this.decideOrder(), this.decideSign()].find((decision) => decision instanceof UnreadableFile);
    if (doubt) throw doubt;
    for (const { reader, typed } of this.columns) if (reader instanceof TimeColumn) (typed ?? reader).check();
    return {
      format,
      headers,
      columns: headersOf(this.table),
      decimal: this.style.decimal,
      ...(delimiter && { delimiter }),
      ...(this.tookPathDay && { undated: true }),
    };
  }

  /** Whether the rows would be read alike in any file of this style: no cell spoke for another, or leant on the first row. */
  get standsAlone(): boolean {
    const { sure, unsure } = this.decimalVotes[this.style.decimal === "." ? "," : "."];
    return sure + unsure === 0 && !this.table.leansOnFirstRow;
  }

  private get tookPathDay(): boolean {
    return this.columns.some(({ reader }) => reader instanceof TimeColumn && reader.tookPathDay);
  }

  private decideSign(): DecimalSign | UnreadableFile {
    return this.options.decimal ?? decideSign(this.decimalVotes, this.table);
  }

  private decideOrder(): Order | UnreadableFile {
    return this.format.order ?? this.orderVotes.decide(this.table, this.options.pathDay);
  }

  /** Where a row of the block starts in the window that it was read from. */
  offsetOf(row: number): number {
    return this.offsets[row]!;
  }

  /** Moves past the next row without reading its values. False if the window has no more. */
  skipRow(): boolean {
    return this.table.next(this.cursor, cells, 0) !== END;
  }

  /** The row that starts at `offset` of the window. */
  quote(offset: number): Omit<Quote, "line"> {
    const { table } = this;
    const cursor = cursorAt(offset, 0);
    const shape = table.next(cursor, cells, 0);
    const { rowStart, rowEnd } = cursor;
    const text =
      table.rowText?.(rowStart) ?? table.bytes.toString("utf8", rowStart, Math.min(rowEnd, rowStart + 4 * ROW_TEXT));
    const onOneLine = table.format === "json" ? text.replace(/^\s*,/, "").replace(/[\r\n]\s*/g, " ") : text;
    const fault = (): string => {
      if (shape === FAULT.cut) return "the file ends in the middle of this row";
      if (shape === FAULT.ragged) return table.describeRagged(rowStart);
      return this.columns.flatMap(({ reader, typed }) => (typed ?? reader).describe(cells) ?? []).join("; ");
    };
    return { text: excerpt(onOneLine, ROW_TEXT), fault };
  }
}
