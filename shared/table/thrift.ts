/** Thrift's compact protocol, in which Parquet writes its footer and the headers of its pages. */

const [TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT] = [
  1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12,
];
const DEEPEST = 32;

type Value = number | Buffer | Struct | Value[];
type Place = [id: number, from: number, to: number];

/** The bytes are not what they should be. If `isShort`, more of them might be. */
export class BadThrift extends Error {
  readonly isShort: boolean;

  constructor(isShort = false) {
    super("it cannot be parsed");
    this.isShort = isShort;
  }
}

/** Fields are asked for by their numbers in parquet.thrift. One that is absent or of another type throws. */
export class Struct {
  /** As it was written. */
  readonly raw: Buffer;
  private readonly fields: Record<number, Value>;
  /** Where in `raw` each field's value starts and ends, in their order. */
  private readonly places: Place[];

  constructor(raw: Buffer, fields: Record<number, Value>, places: Place[]) {
    this.raw = raw;
    this.fields = fields;
    this.places = places;
  }

  has(id: number): boolean {
    return id in this.fields;
  }

  number(id: number, otherwise?: number): number {
    return typed(this.fields[id] ?? otherwise, (value) => typeof value === "number");
  }

  /** A number that is not negative. */
  count(id: number, otherwise?: number): number {
    return typed(this.number(id, otherwise), (value): value is number => (value as number) >= 0);
  }

  bytes(id: number): Buffer {
    return typed(this.fields[id], Buffer.isBuffer);
  }

  struct(id: number): Struct {
    return typed(this.fields[id], (value) => value instanceof Struct);
  }

  structs(id: number): Struct[] {
    return typed(this.fields[id], Array.isArray).map((item) => typed(item, (value) => value instanceof Struct));
  }

  /** It with other values for some of the fields that it has. Each keeps its type. */
  with(values: Record<number, Written>): Written {
    const pieces: Uint8Array[] = [];
    let at = 0;
    for (const [id, from, to] of this.places) {
      if (!values[id]) continue;
      pieces.push(this.raw.subarray(at, from), values[id].bytes);
      at = to;
    }
    return written(STRUCT, [...pieces, this.raw.subarray(at)]);
  }
}

function typed<T>(value: unknown, is: (value: unknown) => value is T): T {
  if (!is(value)) throw new BadThrift();
  return value;
}

/** The struct with which `bytes` start. */
export function readStruct(bytes: Buffer): Struct {
  let at = 0;
  function skip(length: number): number {
    if (at + length > bytes.length) throw new BadThrift(true);
    at += length;
    return at - length;
  }
  function unsigned(): number {
    for (let value = 0, unit = 1; unit < 2 ** 70; unit *= 128) {
      const byte = bytes[skip(1)]!;
      value += (byte & 127) * unit;
      if (byte < 128) return value;
    }
    throw new BadThrift();
  }
  function signed(): number {
    const value = unsigned();
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
  }
  function items(count: number, types: number[], depth: number): Value[] {
    if (count > bytes.length - at) throw new BadThrift(true);
    return Array.from({ length: count }, (_, i) => value(types[i % types.length]!, depth + 1));
  }
  function value(type: number, depth: number): Value {
    if (depth > DEEPEST) throw new BadThrift();
    if (type === TRUE || type === FALSE || type === BYTE) return bytes[skip(1)]!;
    if (type === I16 || type === I32 || type === I64) return signed();
    if (type === DOUBLE) return bytes.readDoubleLE(skip(8));
    if (type === BINARY) return bytes.subarray(skip(unsigned()), at);
    if (type === STRUCT) return struct(depth);
    if (type === LIST || type === SET) {
      const head = bytes[skip(1)]!;
      return items(head >> 4 === 15 ? unsigned() : head >> 4, [head & 15], depth);
    }
    if (type !== MAP) throw new BadThrift();
    const pairs = unsigned();
    const types = pairs > 0 ? bytes[skip(1)]! : 0;
    return items(2 * pairs, [types >> 4, types & 15], depth);
  }
  function struct(depth: number): Struct {
    const start = at;
    const fields: Record<number, Value> = {};
    const places: Place[] = [];
    for (let id = 0, head = bytes[skip(1)]!; head !== 0; head = bytes[skip(1)]!) {
      const type = head & 15;
      id = head >> 4 === 0 ? signed() : id + (head >> 4);
      const from = at - start;
      fields[id] = type === TRUE || type === FALSE ? Number(type === TRUE) : value(type, depth + 1);
      places.push([id, from, at - start]);
    }
    return new Struct(bytes.subarray(start, at), fields, places);
  }
  return struct(0);
}

/** A value as it is written, with its type. */
export interface Written {
  type: number;
  bytes: Uint8Array;
}

function written(type: number, pieces: (Uint8Array | number[])[]): Written {
  return { type, bytes: Buffer.concat(pieces.map((piece) => (Array.isArray(piece) ? Buffer.from(piece) : piece))) };
}

function varint(value: number): number[] {
  return value < 128 ? [value] : [128 + (value % 128), ...varint(Math.floor(value / 128))];
}

/** For numbers that are not negative, lists that are not empty, and fields that are numbered from 1 in small steps. */
export const write = {
  i32: (value: number): Written => written(I32, [varint(2 * value)]),
  i64: (value: number): Written => written(I64, [varint(2 * value)]),
  binary: (bytes: Buffer): Written => written(BINARY, [varint(bytes.length), bytes]),
  copy: ({ raw }: Struct): Written => ({ type: STRUCT, bytes: raw }),
  list(items: Written[]): Written {
    const [count, { type }] = [items.length, items[0]!];
    const head = count < 15 ? [(count << 4) | type] : [(15 << 4) | type, ...varint(count)];
    return written(LIST, [head, ...items.map(({ bytes }) => bytes)]);
  },
  struct(fields: Record<number, Written>): Written {
    const ids = Object.keys(fields).map(Number);
    const each = ids.flatMap((id, i) => [[((id - (ids[i - 1] ?? 0)) << 4) | fields[id]!.type], fields[id]!.bytes]);
    return written(STRUCT, [...each, [0]]);
  },
};
