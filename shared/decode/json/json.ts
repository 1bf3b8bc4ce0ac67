import { LIMITS } from "../../base/limits.ts";
import { type Binding, bind, normalize, requireColumns } from "../columns.ts";
import { emptyFile, NO_RECORDS, quote, RESEND, tooLarge, tooLong, truncated, unreadable } from "../messages.ts";
import type { Format } from "../table.ts";
import { type Cursor, cursorAt, END, type Table } from "../table.ts";
import { type DecodeOptions, FAULT, UnreadableFile } from "../types.ts";
import { Dictionary } from "../values/dictionary.ts";
import { holdsRows, misplacedRows, seekPath } from "./records.ts";
import { BROKEN, CLOSE_ARRAY, CLOSE_OBJECT, COMMA, JsonScanner, OPEN_ARRAY, OPEN_OBJECT } from "./scanner.ts";

const [LF, CR] = [10, 13];

/** How many records are asked for their keys, since the first may lack some. */
const SAMPLED = 100;

export const json: Format = {
  recognises: isJson,
  isOnePiece: (head, { records }) => records !== undefined || !isListed(head),
  open: (bytes, stop, options) => new JsonTable(bytes, stop, options),
};

/** Whether a file starts with its rows, and not with a document that holds them somewhere. */
function isListed(head: Buffer): boolean {
  const scanner = new JsonScanner(head);
  return scanner.peek() === OPEN_ARRAY || holdsRows(scanner) || hasLines(scanner);
}

/** Whether the first two lines each open a record, the first not being the start of a list of them. */
function hasLines(scanner: JsonScanner): boolean {
  const { bytes } = scanner;
  const open = scanner.peek();
  const from = scanner.at;
  scanner.at++;
  const inner = scanner.peek();
  if (open === OPEN_ARRAY && [OPEN_ARRAY, OPEN_OBJECT, CLOSE_ARRAY, -1].includes(inner)) return false;
  if (open === OPEN_ARRAY) return true;
  const end = lineEnd(bytes, lineBreakOf(bytes), from);
  const opensList = /[[:]\s*$|\[\s*\{.*,\s*$/.test(bytes.toString("latin1", Math.max(from, end - 1024), end));
  scanner.at = end;
  return end - from <= LIMITS.lineBytes && !opensList && scanner.peek() === OPEN_OBJECT;
}

function lineBreakOf(bytes: Buffer): number {
  return bytes.includes(LF) ? LF : CR;
}

function lineEnd(bytes: Buffer, lineBreak: number, from: number): number {
  const end = bytes.indexOf(lineBreak, from);
  return end < 0 ? bytes.length : end;
}

function isJson(bytes: Buffer): boolean {
  const first = new JsonScanner(bytes).peek();
  if (first !== OPEN_ARRAY && first !== OPEN_OBJECT) return false;
  return /^\s*(\{\s*(["'}]|$)|\[\s*([[\]{"]|-?\d+(\.\d+)?\s*[,\]]|null|$))/.test(bytes.toString("latin1", 0, 4096));
}

/** A key of the records: its column, or -1, and the keys of the object it holds. */
interface Key {
  name: string;
  column: number;
  children?: Dictionary<Key>;
}

/** A JSON array of records, an object of records keyed by date, or JSON Lines. */
class JsonTable implements Table {
  format: "json" | "jsonl" = "json";
  bytes: Buffer;
  stop: number;
  headers: string[] = [];
  binding: Binding;
  start: Cursor = cursorAt(0, 1);
  private scanner: JsonScanner;
  private keys: Dictionary<Key>;
  /** Rows are arrays, not objects. */
  private positional = false;
  /** Rows are the values of an object, and their keys are the first column. */
  private keyed = false;
  private learning = false;
  private depth = 0;
  private firstPosition = 0;
  private lineBreak: number | undefined;

  constructor(bytes: Buffer, stop: number, options: DecodeOptions) {
    this.bytes = bytes;
    this.stop = stop;
    this.scanner = new JsonScanner(bytes);
    this.keys = this.dictionary("");
    try {
      this.locate(options.records);
      this.learnHeaders(options);
      this.binding = this.bindHeaders(options);
    } catch (error) {
      throw this.explain(error);
    }
  }

  slide(bytes: Buffer, stop: number): void {
    [this.bytes, this.stop, this.scanner, this.firstPosition] = [bytes, stop, new JsonScanner(bytes), -1];
  }

  next(cursor: Cursor, cells: Int32Array, base: number): number {
    for (let at = base + 2 * this.headers.length - 1; at >= base; at--) cells[at] = 0;
    if (this.format === "jsonl") return this.nextLine(cursor, cells, base);
    try {
      return this.nextRecord(cursor, cells, base);
    } catch (error) {
      throw this.explain(error);
    }
  }

  text(start: number, end: number): string {
    return this.scanner.text(start, end);
  }

  describeRagged(): string {
    const whole = this.positional
      ? `a JSON array of ${this.headers.length} values`
      : "a JSON object with each key once";
    return `the row is not ${whole}`;
  }

  private locate(records: string | undefined): void {
    const { scanner } = this;
    if (records === undefined && hasLines(scanner)) {
      this.format = "jsonl";
      return;
    }
    scanner.at = 0;
    if (records !== undefined) {
      // The rows are only part of the document, and the rest must be whole too.
      scanner.value(0);
      this.requireEnd();
      scanner.at = 0;
      this.depth = seekPath(scanner, records);
    }
    const open = this.depth < 0 ? -1 : scanner.peek();
    this.keyed = open === OPEN_OBJECT && holdsRows(scanner);
    if (open === OPEN_ARRAY || this.keyed) {
      this.firstPosition = scanner.at + 1;
      this.start = cursorAt(this.firstPosition, 1);
    } else if (records === undefined) {
      scanner.value(0);
      this.requireEnd();
      this.start = cursorAt(0, 1);
      this.format = "jsonl";
      if (scanner.end > LIMITS.lineBytes || /[\r\n]/.test(scanner.text())) throw this.noRows(records);
    } else throw this.noRows(records);
  }

  private noRows(records?: string): UnreadableFile {
    const where = records === undefined ? "" : ` at ${quote(records)}`;
    const start = quote(this.bytes.toString("utf8", 0, 800).replace(/\s+/g, " "), 200);
    const remedy = `${RESEND} If it does hold an array of records, give its path in records.`;
    return misplacedRows(this.bytes, records) ?? unreadable(`the JSON has no list of rows${where}: ${start}`, remedy);
  }

  private learnHeaders(options: DecodeOptions): void {
    const { scanner } = this;
    scanner.at = this.start.position;
    this.positional = scanner.peek() === OPEN_ARRAY;
    if (this.positional) {
      this.headers = this.positionalHeaders(options.header);
      return;
    }
    if (this.keyed) this.headers.push("");
    const cursor = { ...this.start };
    let rows = 0;
    this.learning = true;
    while ((options.isSparse || rows < SAMPLED) && this.next(cursor, scratch, 0) !== END) rows++;
    this.learning = false;
    if (rows === 0 || (this.headers.length === 0 && this.bytes.length < 8)) throw emptyFile(NO_RECORDS);
  }

  /** The names given, or else those in the first row. A first row of names is skipped either way. */
  private positionalHeaders(given: string[] | undefined): string[] {
    const cursor = { ...this.start };
    this.headers = new Array<string>(LIMITS.columns).fill("");
    this.next(cursor, scratch, 0);
    const first = this.headers.map((_, cell) => this.text(scratch[2 * cell]!, scratch[2 * cell + 1]!));
    first.length = first.findLastIndex(Boolean) + 1;
    const names = first.length > 0 && first.every((cell) => /^[^\d]*\p{L}/u.test(cell.slice(0, 80)));
    if (names) this.start = cursor;
    if (given ?? names) return given ?? first;
    throw new UnreadableFile(
      "columns",
      `the rows are arrays with no names: the first is ${quote(first.join(", "))}`,
      "Name their values with header, such as header: [time, open, high, low, close, volume].",
    );
  }

  private bindHeaders(options: DecodeOptions): Binding {
    if (this.keyed && !this.headers.some((header) => normalize(header) === "date")) this.headers[0] = "date";
    const binding = bind(this.headers, options);
    const lone = this.format === "jsonl" && this.lineEnd(0) >= this.bytes.length - 2;
    const isNoRecord = binding.problem && lone && (binding.matched < 3 || misplacedRows(this.bytes));
    if (isNoRecord || (lone && this.holdsLists(binding))) throw this.noRows();
    return requireColumns(binding);
  }

  /** Whether the first record is really a table of columns, such as `{"t": […], "o": […]}`. */
  private holdsLists(binding: Binding): boolean {
    this.next({ ...this.start }, scratch, 0);
    return Object.values(binding.columns)
      .flat()
      .some((column) => this.bytes[scratch[2 * column]!] === OPEN_ARRAY);
  }

  private nextRecord(cursor: Cursor, cells: Int32Array, base: number): number {
    const { scanner } = this;
    const isLast = this.stop === this.bytes.length;
    if (cursor.position >= this.stop && !isLast) return END;
    scanner.at = cursor.position;
    cursor.rowStart = cursor.position;
    if (!scanner.more(this.keyed ? CLOSE_OBJECT : CLOSE_ARRAY, cursor.position === this.firstPosition)) {
      if (this.depth === 0) this.requireEnd();
      if (!isLast) throw tooLong("what follows the JSON");
      return END;
    }
    if (this.keyed) {
      scanner.key();
      cells[base] = scanner.start;
      cells[base + 1] = scanner.end;
    }
    const fault = this.row(cells, base, this.depth + 1);
    cursor.position = cursor.rowEnd = scanner.at;
    cursor.rowLine = cursor.line++;
    if (cursor.rowEnd - cursor.rowStart > LIMITS.lineBytes) throw tooLong(`record ${cursor.rowLine}`);
    return fault;
  }

  private nextLine(cursor: Cursor, cells: Int32Array, base: number): number {
    const { scanner, bytes } = this;
    while (cursor.position < this.stop) {
      const end = this.lineEnd(cursor.position);
      scanner.at = cursor.rowStart = cursor.position;
      scanner.limit = cursor.rowEnd = end;
      cursor.rowLine = cursor.line++;
      cursor.position = end + 1;
      if (end - cursor.rowStart > LIMITS.lineBytes) throw tooLong(`line ${cursor.rowLine}`);
      if (scanner.peek() < 0) continue;
      try {
        const fault = this.row(cells, base, 0);
        if (scanner.peek() === COMMA) scanner.at++;
        return scanner.peek() < 0 ? fault : FAULT.ragged;
      } catch (error) {
        if (error !== BROKEN) throw error;
        return scanner.at >= bytes.length ? FAULT.cut : FAULT.ragged;
      }
    }
    return END;
  }

  private lineEnd(from: number): number {
    this.lineBreak ??= lineBreakOf(this.bytes);
    return lineEnd(this.bytes, this.lineBreak, from);
  }

  private row(cells: Int32Array, base: number, depth: number): number {
    const { scanner } = this;
    if (scanner.peek() !== (this.positional ? OPEN_ARRAY : OPEN_OBJECT)) {
      scanner.value(depth);
      return FAULT.ragged;
    }
    if (!this.positional) return this.members(this.keys, cells, base, depth);
    let count = 0;
    for (scanner.enter(depth); scanner.more(CLOSE_ARRAY, count === 0); count++) {
      scanner.value(depth + 1);
      if (count === LIMITS.columns) throw tooWide();
      if (count >= this.headers.length) continue;
      cells[base + 2 * count] = scanner.start;
      cells[base + 2 * count + 1] = scanner.end;
    }
    return count === this.headers.length ? FAULT.none : FAULT.ragged;
  }

  private members(keys: Dictionary<Key>, cells: Int32Array, base: number, depth: number): number {
    const { scanner } = this;
    let fault: number = FAULT.none;
    scanner.enter(depth);
    for (let first = true; scanner.more(CLOSE_OBJECT, first); first = false) {
      scanner.key();
      const key = keys.get(this.bytes, scanner.start, scanner.end);
      if (scanner.peek() === OPEN_OBJECT && (this.learning || key.children)) {
        key.children ??= this.dictionary(`${key.name}.`);
        fault = this.members(key.children, cells, base, depth + 1) || fault;
        continue;
      }
      scanner.value(depth + 1);
      if (key.column < 0 && this.learning) key.column = this.addHeader(key.name);
      if (key.column < 0) continue;
      const cell = base + 2 * key.column;
      if (cells[cell] !== 0) fault = FAULT.ragged;
      cells[cell] = scanner.start;
      cells[cell + 1] = scanner.end;
    }
    return fault;
  }

  private dictionary(prefix: string): Dictionary<Key> {
    return new Dictionary((start, end) => {
      const name = prefix + this.scanner.text(start, end);
      return { name, column: this.headers.indexOf(name) };
    });
  }

  private addHeader(name: string): number {
    if (this.headers.length === LIMITS.columns) throw tooWide();
    return this.headers.push(name) - 1;
  }

  private requireEnd(): void {
    if (this.scanner.peek() >= 0) throw BROKEN;
  }

  private explain(error: unknown): unknown {
    if (error !== BROKEN) return error;
    const { at } = this.scanner;
    if (at >= this.bytes.length && this.stop < at) return tooLong("a record");
    if (at >= this.bytes.length) return truncated("the JSON ends before its last bracket closes");
    const near = quote(this.bytes.toString("utf8", at, at + 40));
    return unreadable(`the JSON is not valid${this.firstPosition < 0 ? "" : ` at byte ${at + 1},`} before ${near}`);
  }
}

const scratch = new Int32Array(2 * LIMITS.columns);

function tooWide(): UnreadableFile {
  return tooLarge(`the records have more than the limit of ${LIMITS.columns} columns`);
}
