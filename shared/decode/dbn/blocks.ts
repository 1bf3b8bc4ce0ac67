/** DBN's records straight into columns. It gives what spelling them out and reading that would, several times as fast. */

import { asBuffer } from "../../base/content.ts";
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
import { mappedAt, type Records, recordsOf } from "./records.ts";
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
    const block = new Filling(columns);
    const picked = { starts: new Int32Array(BATCH), lines: new Uint32Array(BATCH), count: 0 };
    for await (const records of recordsOf(file, allowedSchemas(header))) {
      const { bytes, starts } = records;
      const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
      for (let i = 0; i < starts.length; ) {
        i = pick(records, i, schema.rtype, picked);
        for (let added = 0; added < picked.count; ) {
          if (block.isFull) await take(block.handOver(), false);
          added += block.add(view, picked.starts.subarray(added, picked.count), picked.lines.subarray(added));
        }
        if (i === starts.length || bytes[starts[i]! + 1] !== CONTROL.mapping) continue;
        const at = starts[i++]!;
        symbols.name(bytes.readUInt32LE(at + 4), textAt(bytes, at + mappedAt(header), header.symbolWidth));
        namer.forget();
      }
    }
    await take(block.handOver(), true);
  };
}

/** The records that become the next rows. */
interface Picked {
  starts: Int32Array;
  lines: Uint32Array;
  count: number;
}

/** Picks a batch of records of one type, from the `from`th on and up to the next mapping. Returns where it stopped. */
function pick({ bytes, starts: all, first }: Records, from: number, rtype: number, picked: Picked): number {
  const [{ starts, lines }, { mapping }] = [picked, CONTROL];
  let [i, count] = [from, 0];
  for (const end = Math.min(all.length, from + BATCH); i < end; i++) {
    const type = bytes[all[i]! + 1];
    if (type === mapping) break;
    starts[count] = all[i]!;
    lines[count] = first + i;
    if (type === rtype) count++;
  }
  picked.count = count;
  return i;
}

/** The block that is being filled. One that is full is given out when the next row comes. */
class Filling {
  private readonly columns: Column[];
  private rows = 0;
  private lines = new Uint32Array(0);
  private faults = new Uint8Array(0);

  constructor(columns: Column[]) {
    this.columns = columns;
  }

  get isFull(): boolean {
    return this.rows === HELD.runRows;
  }

  /** Returns how many of the records had room. */
  add(view: DataView, starts: Int32Array, lines: Uint32Array): number {
    const [first, end] = [this.rows, Math.min(this.rows + starts.length, HELD.runRows)];
    if (end > this.lines.length) this.grow(Math.min(HELD.runRows, 8 * end));
    const { columns } = this;
    const faults = this.faults.fill(FAULT.none, first, end);
    const batch = { view, starts: starts.subarray(0, end - first), first, faults };
    this.lines.set(lines.subarray(0, end - first), first);
    for (const { fill, numbers, finer } of columns) fill(batch, numbers, finer);
    const own = asBuffer(faults.subarray(0, end));
    for (let row = own.indexOf(FAULT.ragged, first); row >= 0; row = own.indexOf(FAULT.ragged, row + 1))
      for (const { field, numbers } of columns) if (field.type === "number") numbers[row] = Number.NaN;
    this.rows = end;
    return end - first;
  }

  /** The rows so far, which the next ones overwrite. */
  handOver(): Block {
    const { rows } = this;
    this.rows = 0;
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

/** How far the high half of a time goes in a day. */
const HIGHS_A_DAY = (DAY * 1e6) / 2 ** 32;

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
      // A time whose high half lies between these is of that day, whatever its low half is.
      let [after, before] = [0, 0];
      for (let i = 0, row = first; i < starts.length; i++, row++) {
        const at = starts[i]!;
        const high = view.getUint32(at + indexTime + 4, true);
        if (high <= after || high >= before) {
          const { seconds } = this.ticks.split(high, view.getUint32(at + indexTime, true), 1e9);
          const own = Math.floor((seconds * SECOND) / DAY);
          if (own !== day) known.length = 0;
          day = own;
          [after, before] = [Math.ceil(day * HIGHS_A_DAY), Math.floor((day + 1) * HIGHS_A_DAY) - 1];
        }
        const id = view.getUint32(at + 4, true);
        const code = known[id] ?? lookUp(id);
        codes[row] = code < 0 ? -1 : code;
        if (code >= 0) continue;
        if (code === -FAULT.ragged) faults[row] = FAULT.ragged;
        else if (!(nullable && code === -FAULT.missing)) setFault(faults, row, -code);
      }
    };
  }
}
