/** Databento's binary format, versions 1 to 3, as rows. */

import { DAY, formatDay, SECOND } from "../../base/day.ts";
import { excerpt } from "../messages.ts";
import { ChunkReader, type Chunks } from "../stream.ts";
import { boundColumns, type TypedFormat, type TypedRows, type Unpacked } from "../typed/format.ts";
import { Ticks } from "../typed/ticks.ts";
import { RowWriter } from "../typed/writer.ts";
import type { DecodeOptions } from "../types.ts";
import { blockReader } from "./blocks.ts";
import { allowedSchemas, type Choice, chooseSchema } from "./choose.ts";
import { type Header, readHeader, textAt } from "./header.ts";
import { mappedAt, recordsOf } from "./records.ts";
import { type CellType, CONTROL } from "./schemas.ts";
import { Symbols } from "./symbols.ts";

export const dbn: TypedFormat = {
  // The fourth byte is the version, where text that starts with the symbol DBN has a separator.
  recognises: (head) => head.toString("latin1", 0, 3) === "DBN" && head[3]! < 9,
  open,
};

/** Databento's "undefined" is the largest value of a type. These are its halves. */
const [ONES, LARGEST] = [2 ** 32 - 1, 2 ** 31 - 1];
const BILLION = 1e9;

const ticks = new Ticks();

type Write = (writer: RowWriter, bytes: Buffer, at: number, width: number) => void;

function signed(scale: number): Write {
  return (writer, bytes, at) => {
    const [low, high] = [bytes.readUInt32LE(at), bytes.readInt32LE(at + 4)];
    if (high === LARGEST && low === ONES) writer.empty();
    else writer.int64(high, low, scale);
  };
}

const WRITE: Record<CellType, Write> = {
  u8: (writer, bytes, at) => writer.decimal(bytes[at]!),
  u16: (writer, bytes, at) => writer.decimal(bytes.readUInt16LE(at)),
  u32: (writer, bytes, at) => writer.decimal(bytes.readUInt32LE(at)),
  i32: (writer, bytes, at) => writer.decimal(bytes.readInt32LE(at)),
  size: (writer, bytes, at) =>
    bytes.readUInt32LE(at) === ONES ? writer.empty() : writer.decimal(bytes.readUInt32LE(at)),
  qty32: (writer, bytes, at) =>
    bytes.readInt32LE(at) === LARGEST ? writer.empty() : writer.decimal(bytes.readInt32LE(at)),
  qty64: signed(0),
  price: signed(9),
  char: (writer, bytes, at) => writer.utf8(bytes, at, bytes[at] === 0 ? at : at + 1),
  text: (writer, bytes, at, width) => writer.text(textAt(bytes, at, width)),
  u64(writer, bytes, at) {
    const [low, high] = [bytes.readUInt32LE(at), bytes.readUInt32LE(at + 4)];
    if (high === ONES && low === ONES) writer.empty();
    else writer.int64(high, low);
  },
  time(writer, bytes, at) {
    const [low, high] = [bytes.readUInt32LE(at), bytes.readUInt32LE(at + 4)];
    const { seconds, nanos } = ticks.split(high, low, BILLION);
    if (high === ONES && low === ONES) writer.empty();
    else writer.instant(seconds, nanos, 0);
  },
};

async function open(file: Unpacked, options: DecodeOptions): Promise<TypedRows> {
  const reader = new ChunkReader(file.chunks());
  const header = await readHeader(reader).finally(() => reader.close());
  const choice = await chooseSchema(file, header, options);
  const { headers, binding } = choice;
  return {
    format: "dbn",
    headers,
    binding,
    rows: (columns) => rowsOf(file, header, choice, columns),
    blocks: blockReader(file, header, choice, options),
  };
}

async function* rowsOf(file: Unpacked, header: Header, { schema, binding }: Choice, columns: number[]): Chunks {
  const writer = new RowWriter("dbn");
  const symbols = new Symbols(header.mappings);
  const needsSymbol = boundColumns(binding).includes(schema.cells.length);
  const cells = columns.map((column) => {
    const [, type, offset = 0, width = 0] = schema.cells[column] ?? [];
    return { write: type && WRITE[type], offset, width };
  });

  function writeRow(bytes: Buffer, at: number, line: number): void {
    const id = bytes.readUInt32LE(at + 4);
    const time = at + schema.indexTime;
    const { seconds } = ticks.split(bytes.readUInt32LE(time + 4), bytes.readUInt32LE(time), BILLION);
    const day = Math.floor((seconds * SECOND) / DAY);
    const names = symbols.of(id, day);
    writer.begin(line);
    for (const { write, offset, width } of cells) {
      if (write) write(writer, bytes, at + offset, width);
      else writer.text(names.length === 1 ? names[0]! : "");
    }
    writer.end(needsSymbol && names.length !== 1 ? unnamed(id, day, names) : "");
  }

  for await (const { bytes, starts, first } of recordsOf(file, allowedSchemas(header))) {
    for (let i = 0; i < starts.length; i++) {
      const at = starts[i]!;
      if (bytes[at + 1] === schema.rtype) writeRow(bytes, at, first + i);
      else if (bytes[at + 1] === CONTROL.mapping)
        symbols.name(bytes.readUInt32LE(at + 4), textAt(bytes, at + mappedAt(header), header.symbolWidth));
      if (writer.isFull) yield writer.take();
    }
  }
  yield writer.take();
}

function unnamed(id: number, day: number, names: string[]): string {
  const what = names.length === 0 ? "no symbol" : `several symbols (${excerpt(names.join(", "))})`;
  return `the file maps instrument ${id} to ${what} on ${formatDay(day)}; ask Databento for it by one symbol, or set columns: { symbol: instrument_id }`;
}
