/** DBN's records straight into columns. It gives what spelling them out and reading that would, several times as fast. */

import { DAY, type Day, SECOND } from "../../base/day.ts";
import { HELD } from "../../base/limits.ts";
import type { Unpacked } from "../typed/format.ts";
import { Ticks } from "../typed/ticks.ts";
import { type Block, type BlockSink, type DecodeOptions, FAULT, type Field } from "../types.ts";
import { setFault } from "../values/column-reader.ts";
import { codeOfText } from "../values/text-column.ts";
import { allowedSchemas, type Choice } from "./choose.ts";
import { type Batch, type Fill, fillerOf } from "./fillers.ts";
import { type Header, textAt } from "./header.ts";
import { mappedAt, recordsOf } from "./records.ts";
import { CONTROL, type Schema } from "./schemas.ts";
import { Symbols } from "./symbols.ts";

interface Column {
  name: string;
  field: Field;
  fill: Fill;
  texts: string[];
  numbers: Float64Array;
  finer: Int32Array;
}

/** Every column goes over so many records while they are in the processor's cache. */
const BATCH = 2048;

/** Undefined if some field needs the reader of text. */
export function blockReader(
  file: Unpacked,
  header: Header,
  { schema, binding }: Choice,
  options: DecodeOptions,
): ((take: BlockSink) => Promise<void>) | undefined {
  const symbols = new Symbols(header.mappings);
  const namer = new Namer(symbols, schema);
  const columns: Column[] = [];
  for (const [name, field] of Object.entries(options.fields)) {
    const bound = binding.columns[name];
    if (!bound) continue;
    const [cell, texts] = [schema.cells[bound[0]!], [] as string[]];
    const fill = cell ? fillerOf(field, cell, texts) : field.type === "text" ? namer.filler(field, texts) : undefined;
    if (!fill || bound.length !== 1 || options.dateFormat) return undefined;
    columns.push({ name, field, fill, texts, numbers: new Float64Array(0), finer: new Int32Array(0) });
  }

  return async (take) => {
    const block = new Filling(columns, take);
    const [starts, lines] = [new Int32Array(BATCH), new Uint32Array(BATCH)];
    for await (const { bytes, starts: all, first } of recordsOf(file, allowedSchemas(header))) {
      const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
      for (let i = 0; i < all.length; ) {
        let count = 0;
        for (; i < all.length && count < BATCH && bytes[all[i]! + 1] !== CONTROL.mapping; i++) {
          starts[count] = all[i]!;
          lines[count] = first + i;
          if (bytes[all[i]! + 1] === schema.rtype) count++;
        }
        block.add(view, starts.subarray(0, count), lines);
        if (i === all.length || bytes[all[i]! + 1] !== CONTROL.mapping) continue;
        const at = all[i++]!;
        symbols.name(bytes.readUInt32LE(at + 4), textAt(bytes, at + mappedAt(header), header.symbolWidth));
        namer.forget();
      }
    }
    take(block.rowsSoFar(), true);
  };
}

/** The block that is being filled. One that is full is given out when the next row comes. */
class Filling {
  private readonly columns: Column[];
  private readonly take: BlockSink;
  private rows = 0;
  private lines = new Uint32Array(0);
  private faults = new Uint8Array(0);

  constructor(columns: Column[], take: BlockSink) {
    this.columns = columns;
    this.take = take;
  }

  add(view: DataView, starts: Int32Array, lines: Uint32Array): void {
    for (let from = 0, to = 0; from < starts.length; from = to) {
      if (this.rows === HELD.runRows) {
        this.take(this.rowsSoFar(), false);
        this.faults.fill(FAULT.none);
        this.rows = 0;
      }
      to = Math.min(starts.length, from + HELD.runRows - this.rows);
      const [first, end] = [this.rows, this.rows + to - from];
      if (end > this.lines.length) this.grow(Math.min(HELD.runRows, 8 * end));
      const { faults, columns } = this;
      const batch = { view, starts: starts.subarray(from, to), first, faults };
      this.lines.set(lines.subarray(from, to), first);
      for (const { fill, numbers, finer } of columns) fill(batch, numbers, finer);
      for (let row = first; row < end; row++) {
        if (faults[row] !== FAULT.ragged) continue;
        for (const { field, numbers } of columns) if (field.type === "number") numbers[row] = Number.NaN;
      }
      this.rows = end;
    }
  }

  rowsSoFar(): Block {
    const { rows } = this;
    const [lines, faults] = [this.lines.subarray(0, rows), this.faults.subarray(0, rows)];
    const block: Block = { rows, lines, faults, numbers: {}, texts: {}, nanos: {}, clocks: {} };
    for (const { name, field, texts, numbers, finer } of this.columns) {
      if (field.type === "text") block.texts[name] = { values: texts, codes: finer.subarray(0, rows) };
      else block.numbers[name] = numbers.subarray(0, rows);
      if (field.nanos || field.type === "integer") block.nanos[name] = finer.subarray(0, rows);
    }
    return block;
  }

  private grow(size: number): void {
    const into = <T extends { set(values: ArrayLike<number>): void }>(larger: T, old: ArrayLike<number>): T => {
      larger.set(old);
      return larger;
    };
    this.lines = into(new Uint32Array(size), this.lines);
    this.faults = into(new Uint8Array(size), this.faults);
    for (const column of this.columns) {
      if (column.field.type !== "text") column.numbers = into(new Float64Array(size), column.numbers);
      if (column.field.type !== "number") column.finer = into(new Int32Array(size), column.finer);
    }
  }
}

const NANOS_A_DAY = DAY * 1e6;
/** A time as a double is off by less than this many nanoseconds. */
const ROUNDING = 4096;

/** Fills the columns that read the symbol, which records do not hold. */
class Namer {
  private readonly symbols: Symbols;
  private readonly schema: Schema;
  private readonly ticks = new Ticks();
  /**
   * For each such column: by instrument, its code on the day of the last record, or its fault negated.
   * A market's ids are mostly close together, and an array with holes is then several times as quick as a map.
   */
  private readonly known: number[][] = [];

  constructor(symbols: Symbols, schema: Schema) {
    this.symbols = symbols;
    this.schema = schema;
  }

  forget(): void {
    for (const known of this.known) known.length = 0;
  }

  filler({ nullable }: Field, texts: string[]): Fill {
    const [known, codeOf, { indexTime }] = [[] as number[], codeOfText(texts), this.schema];
    this.known.push(known);
    let day: Day = Number.NaN;
    const lookUp = (id: number): number => {
      const names = this.symbols.of(id, day);
      const code = names.length === 1 ? codeOf(names[0]!.trim()) : -FAULT.ragged;
      if (names.length > 0) known[id] = code;
      return code;
    };
    return ({ view, starts, first, faults }: Batch, _, codes) => {
      for (let i = 0, row = first; i < starts.length; i++, row++) {
        const low = view.getUint32(starts[i]! + indexTime, true);
        const high = view.getUint32(starts[i]! + indexTime + 4, true);
        const since = high * 2 ** 32 + low - day * NANOS_A_DAY;
        if (!(since > ROUNDING && since < NANOS_A_DAY - ROUNDING)) {
          const own = Math.floor((this.ticks.split(high, low, 1e9).seconds * SECOND) / DAY);
          if (own !== day) known.length = 0;
          day = own;
        }
        const id = view.getUint32(starts[i]! + 4, true);
        const code = known[id] ?? lookUp(id);
        codes[row] = code < 0 ? -1 : code;
        if (code === -FAULT.ragged) faults[row] = FAULT.ragged;
        else if (code < 0 && !(nullable && code === -FAULT.missing)) setFault(faults, row, -code);
      }
    };
  }
}
