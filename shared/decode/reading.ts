import { LIMITS } from "../base/limits.ts";
import { emptyFile, excerpt, tooManyRows } from "./messages.ts";
import { type Cursor, cursorAt, END, type Table } from "./table.ts";
import { type Decoded, type DecodeOptions, FAULT, UnreadableFile } from "./types.ts";
import type { ColumnReader } from "./values/column-reader.ts";
import type { DateFormat } from "./values/date-format.ts";
import { OrderVotes } from "./values/day-order.ts";
import { decideSign, noDecimalVotes } from "./values/decimal-sign.ts";
import { NumberColumn } from "./values/number-column.ts";
import type { DecimalSign } from "./values/number-text.ts";
import { TextColumnReader } from "./values/text-column.ts";
import { TimeColumn, type TimeStyle } from "./values/time-column.ts";
import { MDY, type Order } from "./values/time-text.ts";

/** A file format. Each has a folder of its own, and a place in the list in decode.ts. */
export interface Format {
  /** Whether a file, out of any gzip or zip, is of this format. */
  recognises(file: Buffer): boolean;
  /** Throws `UnreadableFile`. */
  read(file: Buffer, options: DecodeOptions, dateFormat: DateFormat): Decoded | Promise<Decoded>;
}

/**
 * Turns the cells of a text format into typed columns. The first rows suggest a style and all rows decide it, so a file
 * is read a second time only if its later rows show another style than its first.
 */
export function readTable(table: Table, options: DecodeOptions, format: DateFormat): Decoded {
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

/** How a file spells numbers and times, where one cell cannot show it: `1.234` or `01/02/2025`. */
interface Style {
  decimal: DecimalSign;
  order: Order;
  times: Record<string, TimeStyle>;
}

interface Column {
  name: string;
  reader: ColumnReader;
  values: Float64Array | Int32Array;
}

const BATCH = 512;
const ROW_TEXT = 500;

// A batch is filled and read without yielding, so every file can use the same space.
let cells = new Int32Array(BATCH * 32);
const batchOffsets = new Uint32Array(BATCH);
const batchLines = new Uint32Array(BATCH);
const batchFaults = new Uint8Array(BATCH);

/** One pass over a table in an assumed style, which gathers the evidence for the true one as it goes. */
class Reading {
  rows = 0;
  done = false;
  private readonly table: Table;
  private readonly options: DecodeOptions;
  private readonly format: DateFormat;
  private readonly style: Style;
  private readonly cursor: Cursor;
  private readonly columns: Column[] = [];
  private readonly decimalVotes = noDecimalVotes();
  private readonly orderVotes = new OrderVotes();
  private offsets = new Uint32Array(0);
  private lines = new Uint32Array(0);
  private faults = new Uint8Array(0);

  constructor(table: Table, options: DecodeOptions, format: DateFormat, style?: Style) {
    this.table = table;
    this.options = options;
    this.format = format;
    this.style = style ?? { decimal: options.decimal ?? ".", order: format.order ?? MDY, times: {} };
    this.cursor = { ...table.start };
    const { decimal, order, times } = this.style;
    const context = { table, options, format, order, orderVotes: this.orderVotes };
    for (const [name, field] of Object.entries(options.fields)) {
      const columns = table.binding.columns[name];
      if (!columns) continue;
      let reader: ColumnReader;
      if (field.type === "text") reader = new TextColumnReader(table, columns[0]!);
      else if (field.type === "number")
        reader = new NumberColumn(table, columns[0]!, field.scale ?? 1, decimal, this.decimalVotes);
      else {
        times[name] ??= { unit: format.unit ?? "compact", shortClock: false };
        reader = new TimeColumn(context, field, columns, times[name]);
      }
      this.columns.push({ name, reader, values: new Float64Array(0) });
    }
  }

  readBatch(): void {
    const { table, cursor, rows: first } = this;
    const stride = 2 * table.headers.length;
    if (cells.length < BATCH * stride) cells = new Int32Array(BATCH * stride);
    let count = 0;
    for (; count < BATCH; count++) {
      const fault = table.next(cursor, cells, count * stride);
      if (fault === END) break;
      batchFaults[count] = fault;
      batchOffsets[count] = cursor.rowStart;
      batchLines[count] = cursor.rowLine;
    }
    this.done = count < BATCH;
    this.rows += count;
    if (this.rows > LIMITS.rows) throw tooManyRows();
    if (this.rows > this.faults.length) this.grow();
    this.faults.set(batchFaults.subarray(0, count), first);
    this.offsets.set(batchOffsets.subarray(0, count), first);
    this.lines.set(batchLines.subarray(0, count), first);
    const batch = { cells, stride, first, count, faults: this.faults, lines: this.lines };
    for (const { name, reader, values } of this.columns) {
      const before = this.options.fields[name]!.nullable ? this.faults.slice(first, first + count) : undefined;
      reader.read(batch, values);
      before?.forEach((fault, i) => {
        if (this.faults[first + i] === FAULT.missing) this.faults[first + i] = fault;
      });
    }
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

  /** The result of a whole pass in the right style. */
  finish(): Decoded {
    const { table, rows } = this;
    const doubt = [this.decideOrder(), this.decideSign()].find((decision) => decision instanceof UnreadableFile);
    if (doubt) throw doubt;
    const names = Object.entries(table.binding.columns).map(([name, at]) => [name, at.map((c) => table.headers[c]!)]);
    const decoded: Decoded = {
      rows,
      lines: this.lines.subarray(0, rows),
      lineUnit: table.format === "json" ? "record" : "line",
      numbers: {},
      texts: {},
      faults: this.faults.subarray(0, rows),
      describeFault: (row) => this.describeFault(row),
      rowText: (row) => this.rowText(row),
      layout: {
        format: table.format,
        headers: table.headers,
        columns: Object.fromEntries(names),
        decimal: this.style.decimal,
      },
    };
    if (table.delimiter) decoded.layout.delimiter = table.delimiter;
    for (const { name, reader, values } of this.columns) {
      if (reader instanceof TimeColumn) reader.check();
      if (reader instanceof TextColumnReader) {
        decoded.texts[name] = { values: reader.values, codes: values.subarray(0, rows) as Int32Array };
      } else decoded.numbers[name] = values.subarray(0, rows) as Float64Array;
    }
    return decoded;
  }

  private decideSign(): DecimalSign | UnreadableFile {
    return this.options.decimal ?? decideSign(this.decimalVotes, this.table);
  }

  private decideOrder(): Order | UnreadableFile {
    return this.format.order ?? this.orderVotes.decide(this.table, this.options.pathDay);
  }

  /** Makes room for as many rows as the file will have if the rest is like the part read. */
  private grow(): void {
    const expected = (1.05 * this.rows * this.table.bytes.length) / this.cursor.position;
    const size = this.done ? this.rows : Math.min(Math.ceil(Math.max(expected, 1.25 * this.rows)), LIMITS.rows);
    const into = <T extends { set(values: ArrayLike<number>): void }>(larger: T, old: ArrayLike<number>): T => {
      larger.set(old);
      return larger;
    };
    this.faults = into(new Uint8Array(size), this.faults);
    this.lines = into(new Uint32Array(size), this.lines);
    this.offsets = into(new Uint32Array(size), this.offsets);
    for (const column of this.columns) {
      const isText = column.reader instanceof TextColumnReader;
      column.values = into(isText ? new Int32Array(size) : new Float64Array(size), column.values);
    }
  }

  /** Splits one row again, into `cells`. */
  private revisit(row: number): { cursor: Cursor; fault: number } {
    const cursor = cursorAt(this.offsets[row]!, 0);
    return { cursor, fault: this.table.next(cursor, cells, 0) };
  }

  private describeFault(row: number): string {
    const { cursor, fault } = this.revisit(row);
    if (fault === FAULT.cut) return "the file ends in the middle of this row";
    if (fault === FAULT.ragged) return this.table.describeRagged(cursor.rowStart);
    return this.columns.flatMap(({ reader }) => reader.describe(cells) ?? []).join("; ");
  }

  private rowText(row: number): string {
    const { rowStart, rowEnd } = this.revisit(row).cursor;
    const text = this.table.bytes.toString("utf8", rowStart, Math.min(rowEnd, rowStart + 4 * ROW_TEXT));
    if (this.table.format === "json") return excerpt(text.replace(/^\s*,/, "").replace(/[\r\n]\s*/g, " "), ROW_TEXT);
    return excerpt(text, ROW_TEXT);
  }
}
