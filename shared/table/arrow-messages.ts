/**
 * The two messages of an Arrow IPC stream, as Message.fbs and Schema.fbs in Arrow's format lay them out. apache-arrow
 * takes longer to load than a night's rows take to write.
 */

import { remember } from "../base/collections.ts";
import type { ColumnSpec } from "./table.ts";

const V5 = 4;
const [SCHEMA, RECORD_BATCH] = [1, 3];

const pair = (low: number, high: number): number => low | (high << 16);

/** A message starts with four bytes of ones and its length, and ends on a multiple of eight. */
function message(words: number[]): Uint8Array {
  const padded = words.length % 2 === 0 ? words : [...words, 0];
  return new Uint8Array(Int32Array.from([-1, 4 * padded.length, ...padded]).buffer);
}

/** A flatbuffer's table, by the numbers of its fields. Each scalar gets 32 bits. */
type Table = (number | string | { table: Table } | { tables: Table[] } | undefined)[];

/** Adds a table to a flatbuffer's words, and points the word `from` at it. */
function addTable(words: number[], from: number, fields: Table): void {
  const point = (at: number): void => {
    words[at] = 4 * (words.length - at);
  };
  const places = [
    4 + 2 * fields.length,
    4 + 4 * fields.length,
    ...fields.map((own, i) => (own === undefined ? 0 : 4 + 4 * i)),
  ];
  const vtable = words.length;
  for (let i = 0; i < places.length; i += 2) words.push(pair(places[i]!, places[i + 1] ?? 0));
  point(from);
  const first = words.push(4 * (words.length - vtable));
  words.push(...fields.map((own) => (typeof own === "number" ? own : 0)));
  for (const [i, own] of fields.entries()) {
    if (typeof own === "string") {
      point(first + i);
      const text = new Int32Array(1 + (Buffer.byteLength(own) >> 2));
      words.push(Buffer.from(text.buffer).write(own), ...text);
    } else if (typeof own === "object" && "table" in own) addTable(words, first + i, own.table);
    else if (typeof own === "object") {
      point(first + i);
      const list = words.push(own.tables.length);
      words.push(...own.tables.map(() => 0));
      for (const [k, table] of own.tables.entries()) addTable(words, list + k, table);
    }
  }
}

/** Each type's number, and its table. */
const TYPES: Record<ColumnSpec["type"], [number, Table]> = {
  integer: [2, [64, 1]], // bits, signed
  double: [3, [2]],
  text: [5, []],
  boolean: [6, []],
  date: [8, [0]], // in days
  timestamp: [10, [1, "UTC"]], // in milliseconds
};

const schemas = new Map<string, Uint8Array>();

/** Every column may hold nulls. */
export function schemaMessage(columns: ColumnSpec[]): Uint8Array {
  return remember(schemas, columns.map(({ name, type }) => `${type}\0${name}`).join("\0"), () => {
    const tables = columns.map(({ name, type }): Table => {
      const [number, table] = TYPES[type];
      return [name, 1, number, { table }, undefined, { tables: [] }];
    });
    const words = [0];
    addTable(words, 0, [V5, SCHEMA, { table: [undefined, { tables }] }]);
    return message(words);
  });
}

/** `nodes` has each column's rows and nulls, and `buffers` each buffer's offset and length. */
export function batchMessage(rows: number, nodes: number[], buffers: number[], bodyLength: number): Uint8Array {
  const longs = (values: number[]): number[] => {
    const halves: number[] = [];
    for (const value of values) halves.push(value, Math.floor(value / 2 ** 32));
    return halves;
  };
  // biome-ignore format: a line for each table
  return message([
    16, // where the Message starts
    pair(12, 24), pair(4, 6), pair(8, 16), // its vtable: sizes, then where version, type, header and bodyLength lie
    12, pair(V5, RECORD_BATCH), 32, 0, ...longs([bodyLength]),
    pair(10, 24), pair(16, 4), 8, 0, // the RecordBatch's vtable: sizes, then length, nodes and buffers
    16, 24, 28 + 8 * nodes.length, 0, ...longs([rows]),
    0, nodes.length / 2, ...longs(nodes),
    0, buffers.length / 2, ...longs(buffers),
  ]);
}
