import { excerpt, NOT_UTF8, quote } from "../messages.ts";
import type { CellBatch, Table } from "../table.ts";
import { FAULT } from "../types.ts";
import { type ColumnReader, setFault } from "./column-reader.ts";
import type { DecimalVotes } from "./decimal-sign.ts";
import { type DecimalSign, decimalScale, parseNumber, type Scale, saysMissing } from "./number-text.ts";

const [QUOTE, DOLLAR, DOT, ZERO, NINE] = [34, 36, 46, 48, 57];

/** The powers of ten that a double holds exactly. */
export const POWERS = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

export class NumberColumn implements ColumnReader {
  private readonly table: Table;
  readonly column: number;
  readonly scale: Scale;
  private readonly decimal: DecimalSign;
  private readonly votes: DecimalVotes;

  constructor(table: Table, column: number, scale: number, decimal: DecimalSign, votes: DecimalVotes) {
    this.table = table;
    this.column = column;
    this.scale = scale === 1 ? { digits: 1, exponent: 0 } : decimalScale(scale);
    this.decimal = decimal;
    this.votes = votes;
  }

  read(batch: CellBatch, out: Float64Array | Int32Array): void {
    const last = batch.first + batch.count;
    for (let row = this.readPlain(batch, out, batch.first); row < last; row = this.readPlain(batch, out, row + 1)) {
      const cell = (row - batch.first) * batch.stride + 2 * this.column;
      const ragged = batch.faults[row] === FAULT.ragged;
      out[row] = ragged ? Number.NaN : this.readAny(batch.cells[cell]!, batch.cells[cell + 1]!, batch, row);
    }
  }

  /**
   * Reads cells of digits and a decimal sign from their bytes, and returns the first row that it leaves to `readAny`.
   * An exact integer over an exact power of ten is rounded once, and so correctly.
   */
  private readPlain(batch: CellBatch, out: Float64Array | Int32Array, from: number): number {
    const { cells, stride, faults, first } = batch;
    const { bytes } = this.table;
    const { digits: factor, exponent } = this.scale;
    const decimal = this.decimal.charCodeAt(0);
    const votes = this.votes[this.decimal];
    const last = first + batch.count;
    let row = from;
    rows: for (let cell = (row - first) * stride + 2 * this.column; row < last; row++, cell += stride) {
      const end = cells[cell + 1]!;
      let start = cells[cell]!;
      if (bytes[start] === DOLLAR) start++;
      if (start >= end || end - start > 32 || faults[row] === FAULT.ragged) break;
      // Nine digits fit a 32-bit integer, whose arithmetic is the faster.
      const short = end - start > 9 ? start + 9 : end;
      let small = 0;
      let point = -1;
      let at = start;
      for (; at < short; at++) {
        const byte = bytes[at]!;
        if (byte >= ZERO && byte <= NINE) small = (Math.imul(small, 10) + byte - ZERO) | 0;
        else if (byte === decimal && point < 0) point = at;
        else break rows;
      }
      let value = small;
      for (; at < end; at++) {
        const byte = bytes[at]!;
        if (byte >= ZERO && byte <= NINE) value = value * 10 + (byte - ZERO);
        else if (byte === decimal && point < 0) point = at;
        else break rows;
      }
      const decimals = point < 0 ? 0 : end - point - 1;
      const power = decimals - exponent;
      if (value * factor <= Number.MAX_SAFE_INTEGER && power >= 0 && power <= 22)
        out[row] = (value * factor) / POWERS[power]!;
      else if (factor === 1 && exponent === 0 && decimal === DOT)
        out[row] = Number(bytes.toString("latin1", start, end));
      else break;
      if (point < 0) continue;
      // The first vote of each kind is left to `readAny`, which keeps it as an example.
      const unsure = decimals === 3 && point > start && point - start <= 3 && bytes[start] !== ZERO;
      if (decimals === 0 || (unsure ? votes.unsure : votes.sure) === 0) break;
      if (unsure) votes.unsure++;
      else votes.sure++;
    }
    return row;
  }

  describe(cells: Int32Array): string | undefined {
    const start = cells[2 * this.column]!;
    const text = this.table.text(start, cells[2 * this.column + 1]!);
    if (!Number.isNaN(parseNumber(text, this.signAt(start), this.scale))) return undefined;
    const name = `column ${excerpt(this.table.headers[this.column]!)}`;
    if (saysMissing(text)) return text ? `${name} holds ${quote(text)} in place of a number` : `${name} is empty`;
    if (text.includes(NOT_UTF8)) return `${name} holds ${quote(text)}, which is not UTF-8`;
    const other = !Number.isNaN(parseNumber(text, otherSign(this.decimal), this.scale));
    return `${name} holds ${quote(text)}, which is not a number${other ? ` with the file's decimal mark "${this.decimal}"` : ""}`;
  }

  private readAny(start: number, end: number, batch: CellBatch, row: number): number {
    const text = start === end ? "" : this.table.text(start, end);
    if (saysMissing(text)) {
      setFault(batch.faults, row, FAULT.missing);
      return Number.NaN;
    }
    const decimal = this.signAt(start);
    const value = parseNumber(text, decimal, this.scale);
    if (Number.isNaN(value)) setFault(batch.faults, row, FAULT.unreadable);
    if (/[.,]/.test(text)) this.vote(text, decimal, value, batch.lines[row]!);
    return value;
  }

  private vote(text: string, decimal: DecimalSign, value: number, line: number): void {
    const fits = !Number.isNaN(value);
    const otherFits = !Number.isNaN(parseNumber(text, otherSign(decimal), this.scale));
    if (fits && otherFits) {
      const votes = this.votes[text.includes(".") ? "." : ","];
      votes.unsure++;
      votes.firstUnsure ??= { line, text };
    } else if (fits || otherFits) {
      const votes = this.votes[fits ? decimal : otherSign(decimal)];
      votes.sure++;
      votes.firstSure ??= { line, text };
    }
  }

  /** JSON's own numbers have a dot, whatever its strings have. */
  private signAt(start: number): DecimalSign {
    return this.table.format !== "csv" && this.table.bytes[start - 1] !== QUOTE ? "." : this.decimal;
  }
}

function otherSign(decimal: DecimalSign): DecimalSign {
  return decimal === "." ? "," : ".";
}
