import { excerpt, quote } from "../messages.ts";
import type { CellBatch, Table } from "../table.ts";
import { FAULT } from "../types.ts";
import { type ColumnReader, setFault } from "./column-reader.ts";
import { saysMissing } from "./number-text.ts";

const [ZERO, HALF] = [48, 2 ** 32];
/** So many digits are exact in a double. */
const SHORT = 15;

/** Whole numbers of 64 bits, such as ids, as their two halves. One from 2^63 on has the bits of a negative one. */
export class IntegerColumn implements ColumnReader {
  private readonly table: Table;
  readonly column: number;
  /** Where the low halves of the block's rows go. */
  finerOut: Int32Array | undefined;

  constructor(table: Table, column: number) {
    this.table = table;
    this.column = column;
  }

  read({ cells, stride, faults, first, count }: CellBatch, out: Float64Array | Int32Array): void {
    const [{ bytes }, lows] = [this.table, this.finerOut!];
    for (let row = first, cell = 2 * this.column; row < first + count; row++, cell += stride) {
      const [start, end] = [cells[cell]!, cells[cell + 1]!];
      let [value, at] = [0, start];
      for (; at < end && (bytes[at]! - ZERO) >>> 0 <= 9; at++) value = value * 10 + (bytes[at]! - ZERO);
      if (at === end && end > start && end - start <= SHORT) {
        out[row] = Math.floor(value / HALF);
        lows[row] = value;
        continue;
      }
      const text = start === end ? "" : this.table.text(start, end);
      const exact = parseInteger(text);
      out[row] = exact === undefined ? Number.NaN : Number(exact >> 32n);
      lows[row] = exact === undefined ? 0 : Number(BigInt.asIntN(32, exact));
      if (exact === undefined) setFault(faults, row, saysMissing(text) ? FAULT.missing : FAULT.unreadable);
    }
  }

  describe(cells: Int32Array): string | undefined {
    const text = this.table.text(cells[2 * this.column]!, cells[2 * this.column + 1]!);
    if (parseInteger(text) !== undefined) return undefined;
    const name = `column ${excerpt(this.table.headers[this.column]!)}`;
    return text === "" ? `${name} is empty` : `${name} holds ${quote(text)}, which is not an exact 64-bit integer`;
  }
}

/** pandas writes 7 as 7.0 in a column with gaps. A longer number that has been a double may have lost digits. */
function parseInteger(text: string): bigint | undefined {
  const [, digits, short] = /^(?:([+-]?\d{1,20})|(-?\d{1,15})[.,]0+)$/.exec(text) ?? [];
  if (digits === undefined && short === undefined) return undefined;
  const value = BigInt(digits ?? short!);
  // The bits of 2^63 are those of a null.
  return value > -(2n ** 63n) && value < 2n ** 64n && value !== 2n ** 63n ? BigInt.asIntN(64, value) : undefined;
}
