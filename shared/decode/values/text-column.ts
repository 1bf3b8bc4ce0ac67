import { remember } from "../../base/collections.ts";
import { excerpt, NOT_UTF8, quote } from "../messages.ts";
import type { CellBatch, Table } from "../table.ts";
import { FAULT } from "../types.ts";
import { type ColumnReader, setFault } from "./column-reader.ts";
import { Dictionary } from "./dictionary.ts";

const CONTROL = /\p{Cc}/u;

/** Gives a text its place among `values`, to which it is added if it is new, or its fault negated. */
export function codeOfText(values: string[]): (text: string) => number {
  const codes = new Map<string, number>();
  return (text) => {
    if (text === "") return -FAULT.missing;
    if (text.includes(NOT_UTF8) || CONTROL.test(text)) return -FAULT.unreadable;
    // A Mac may write an accent apart from its letter.
    const composed = text.normalize();
    return remember(codes, composed, () => values.push(composed) - 1);
  };
}

export class TextColumnReader implements ColumnReader {
  readonly values: string[] = [];
  private readonly table: Table;
  readonly column: number;
  /** A cell's code, or its fault negated. */
  readonly cells: Dictionary<number>;

  constructor(table: Table, column: number) {
    this.table = table;
    this.column = column;
    const codeOf = codeOfText(this.values);
    this.cells = new Dictionary((start, end) => codeOf(table.text(start, end)));
  }

  read(batch: CellBatch, out: Float64Array | Int32Array): void {
    const { cells, stride, faults, first } = batch;
    for (let row = first, cell = 2 * this.column; row < first + batch.count; row++, cell += stride) {
      const code = this.cells.get(this.table.bytes, cells[cell]!, cells[cell + 1]!);
      out[row] = code < 0 ? -1 : code;
      if (code < 0) setFault(faults, row, -code);
    }
  }

  describe(cells: Int32Array): string | undefined {
    const text = this.table.text(cells[2 * this.column]!, cells[2 * this.column + 1]!);
    const name = `column ${excerpt(this.table.headers[this.column]!)}`;
    if (text.includes(NOT_UTF8)) return `${name} holds ${quote(text)}, which is not UTF-8`;
    if (CONTROL.test(text)) return `${name} holds ${quote(text)}, with a line break or control character in it`;
    return text === "" ? `${name} is empty` : undefined;
  }
}
