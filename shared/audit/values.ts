/** Which values differ between two versions of some rows, for a table of any kind. */

import type { Field, Frame } from "../check/frame.ts";
import { hasBarColumns } from "../check/scan.ts";
import { formatDay, formatTime } from "../time/day.ts";

export type Value = string | number | null;

export interface ValueChange {
  /** The columns that tell the row from the others. */
  row: Record<string, Value>;
  column: string;
  /** Null also where the row did not exist. */
  old: Value;
  new: Value;
}

/** Rows `start` to `start + rows` of a file. */
export interface Rows {
  frame: Frame;
  start: number;
  rows: number;
}

function valueAt(frame: Frame, { name, type }: Field, i: number): Value {
  if (type === "text" || type === "boolean") return frame.texts(name)[i] || null;
  const value = frame.numbers(name)[i]!;
  if (Number.isNaN(value)) return null;
  return type === "date" ? formatDay(value) : type === "timestamp" ? formatTime(value) : value;
}

/** A bar is known by its symbol and time. Any other row is known by all but its measurements. */
function keyOf(fields: Field[]): Field[] {
  const bars = hasBarColumns(fields);
  return fields.filter(({ name, type }) => (bars ? name === "symbol" || name === "ts" : type !== "double"));
}

function recordsOf(side: Rows | undefined, key: Field[]): Map<string, Record<string, Value>> {
  const records = new Map<string, Record<string, Value>>();
  if (!side) return records;
  const { frame, start, rows } = side;
  for (let i = start; i < start + rows; i++) {
    const record = Object.fromEntries(frame.fields.map((field) => [field.name, valueAt(frame, field, i)]));
    records.set(JSON.stringify(key.map(({ name }) => record[name])), record);
  }
  return records;
}

export function* changedValues(before: Rows | undefined, after: Rows | undefined): Iterable<ValueChange> {
  const { fields } = (after ?? before)!.frame;
  const key = keyOf(fields);
  const measured = fields.filter((field) => !key.includes(field) && field.name !== "session");
  const [olds, news] = [recordsOf(before, key), recordsOf(after, key)];
  for (const id of [...new Set([...olds.keys(), ...news.keys()])].sort()) {
    const [was, is] = [olds.get(id), news.get(id)];
    const row = Object.fromEntries(key.map(({ name }) => [name, (is ?? was)![name]!]));
    // A row that is all key can only come or go.
    for (const { name: column } of measured.length > 0 ? measured : key.slice(0, 1)) {
      const change = { row, column, old: was?.[column] ?? null, new: is?.[column] ?? null };
      if (change.old !== change.new) yield change;
    }
  }
}
