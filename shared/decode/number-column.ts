import { type ColumnReader, markFault } from "./column-reader.ts";
import type { DecimalVotes } from "./decimal-mark.ts";
import { excerpt, NOT_UTF8, quote } from "./messages.ts";
import { type DecimalMark, decimalScale, parseNumber, type Scale, saysMissing } from "./number-text.ts";
import type { Batch, Table } from "./table.ts";
import { FAULT } from "./types.ts";

const [QUOTE, DOLLAR, ZERO] = [34, 36, 48];

/** The powers of ten that a double holds exactly. */
const POWERS = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

export class NumberColumn implements ColumnReader {
  private readonly table: Table;
  private readonly column: number;
  private readonly scale: Scale;
  private readonly mark: DecimalMark;
  private readonly votes: DecimalVotes;

  constructor(table: Table, column: number, scale: number, mark: DecimalMark, votes: DecimalVotes) {
    this.table = table;
    this.column = column;
    this.scale = scale === 1 ? { digits: 1, exponent: 0 } : decimalScale(scale);
    this.mark = mark;
    this.votes = votes;
  }

  /** Plain cells are read here, from their bytes: an exact integer over an exact power of ten rounds correctly. */
  read(batch: Batch, out: Float64Array | Int32Array): void {
    const { cells, stride, faults, first } = batch;
    const { bytes } = this.table;
    const { digits: factor, exponent } = this.scale;
    const mark = this.mark.charCodeAt(0);
    const votes = this.votes[this.mark];
    const unscaled = factor === 1 && exponent === 0 && this.mark === ".";
    for (let row = first, cell = 2 * this.column; row < first + batch.count; row++, cell += stride) {
      if (faults[row] === FAULT.ragged) {
        out[row] = Number.NaN;
        continue;
      }
      const end = cells[cell + 1]!;
      let start = cells[cell]!;
      if (bytes[start] === DOLLAR) start++;
      let value = 0;
      let point = -1;
      let at = start;
      for (; at < end; at++) {
        const digit = bytes[at]! - ZERO;
        if (digit >= 0 && digit <= 9) value = value * 10 + digit;
        else if (digit === mark - ZERO && point < 0) point = at;
        else break;
      }
      const decimals = point < 0 ? 0 : end - point - 1;
      const power = decimals - exponent;
      value *= factor;
      const exact = value <= Number.MAX_SAFE_INTEGER && power >= 0 && power < POWERS.length;
      const plain = at === end && start < end && end - start < 32 && (point < 0 || decimals > 0);
      const unsure = decimals === 3 && point > start && point - start <= 3 && bytes[start] !== ZERO;
      // The first vote of each kind is left to the general reader, which keeps it as an example.
      if (plain && (exact || unscaled) && (point < 0 || (unsure ? votes.unsure : votes.sure) > 0)) {
        out[row] = exact ? value / POWERS[power]! : Number(bytes.toString("latin1", start, end));
        if (unsure) votes.unsure++;
        else if (point >= 0) votes.sure++;
      } else out[row] = this.readAny(cells[cell]!, end, batch, row);
    }
  }

  describe(cells: Int32Array): string | undefined {
    const start = cells[2 * this.column]!;
    const text = this.table.text(start, cells[2 * this.column + 1]!);
    if (!Number.isNaN(parseNumber(text, this.markAt(start), this.scale))) return undefined;
    const name = `column ${excerpt(this.table.headers[this.column]!)}`;
    if (saysMissing(text)) return text ? `${name} holds ${quote(text)} in place of a number` : `${name} is empty`;
    if (text.includes(NOT_UTF8)) return `${name} holds ${quote(text)}, which is not UTF-8`;
    const other = !Number.isNaN(parseNumber(text, otherMark(this.mark), this.scale));
    return `${name} holds ${quote(text)}, which is not a number${other ? ` with the file's decimal mark "${this.mark}"` : ""}`;
  }

  private readAny(start: number, end: number, batch: Batch, row: number): number {
    const text = start === end ? "" : this.table.text(start, end);
    if (saysMissing(text)) {
      markFault(batch.faults, row, FAULT.missing);
      return Number.NaN;
    }
    const mark = this.markAt(start);
    const value = parseNumber(text, mark, this.scale);
    if (Number.isNaN(value)) markFault(batch.faults, row, FAULT.unreadable);
    if (/[.,]/.test(text)) this.vote(text, mark, value, batch.lines[row]!);
    return value;
  }

  private vote(text: string, mark: DecimalMark, value: number, line: number): void {
    const fits = !Number.isNaN(value);
    const otherFits = !Number.isNaN(parseNumber(text, otherMark(mark), this.scale));
    if (fits && otherFits) {
      const votes = this.votes[text.includes(".") ? "." : ","];
      votes.unsure++;
      votes.firstUnsure ??= { line, text };
    } else if (fits || otherFits) {
      const votes = this.votes[fits ? mark : otherMark(mark)];
      votes.sure++;
      votes.firstSure ??= { line, text };
    }
  }

  /** JSON's own numbers have a dot, whatever its strings have. */
  private markAt(start: number): DecimalMark {
    return this.table.format !== "csv" && this.table.bytes[start - 1] !== QUOTE ? "." : this.mark;
  }
}

function otherMark(mark: DecimalMark): DecimalMark {
  return mark === "." ? "," : ".";
}
