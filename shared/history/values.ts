/** Which values differ between two versions of some rows, for a table of any kind. */

import { formatDay, formatTime } from "../base/day.ts";
import { hasBarColumns } from "../health/check/scan.ts";
import type { Field, Frame } from "../table/frame.ts";

export type Value = string | number | null;

export interface ValueChange {
  /** The columns that tell the row from the others. */
  row: Record<string, Value>;
  column: string;
  /** Null also where the row did not exist. */
  old: Value;
  new: Value;
}

export interface Changed {
  /** Null if a file of `historial/` is missing or damaged. */
  values: ValueChange[] | null;
  /** More values changed than are listed. */
  truncated: boolean;
}

/** Some rows of a file. */
export interface Rows {
  frame: Frame;
  positions: number[];
}

export interface Pair {
  before: Rows | undefined;
  after: Rows | undefined;
}

/** Rows are matched by `key`. Without one, a bar is known by its symbol and time, and any other row by all but its measurements. */
export function firstChanges(pairs: Iterable<Pair>, limit: number, key: string[] = []): Changed {
  const values: ValueChange[] = [];
  for (const pair of pairs) {
    for (const change of areEqual(pair) ? [] : changesIn(pair, key)) {
      if (values.length === limit) return { values, truncated: true };
      values.push(change);
    }
  }
  return { values, truncated: false };
}

function columnOf(frame: Frame, { name, type }: Field): ArrayLike<string | number> {
  return type === "text" || type === "boolean" ? frame.texts(name) : frame.numbers(name);
}

function areEqual({ before, after }: Pair): boolean {
  if (!before || before.positions.length !== after?.positions.length) return false;
  return [...before.frame.fields, ...after.frame.fields].every((field) => {
    const [was, is] = [columnOf(before.frame, field), columnOf(after.frame, field)];
    return before.positions.every((position, i) => Object.is(was[position], is[after.positions[i]!]));
  });
}

function shown(value: string | number, { type }: Field): Value {
  if (typeof value === "string") return value || null;
  if (Number.isNaN(value)) return null;
  return type === "date" ? formatDay(value) : type === "timestamp" ? formatTime(value) : value;
}

/** Rows that share a key are matched in their order. */
function recordsOf(side: Rows | undefined, key: string[]): Map<string, Record<string, Value>> {
  const records = new Map<string, Record<string, Value>>();
  const repeats = new Map<string, number>();
  for (const i of side?.positions ?? []) {
    const { frame } = side!;
    const record = Object.fromEntries(
      frame.fields.map((field) => [field.name, shown(columnOf(frame, field)[i]!, field)]),
    );
    const id = JSON.stringify(key.map((name) => record[name]));
    repeats.set(id, (repeats.get(id) ?? 0) + 1);
    records.set(`${id}${repeats.get(id)}`, record);
  }
  return records;
}

function* changesIn({ before, after }: Pair, given: string[]): Iterable<ValueChange> {
  const { fields } = (after ?? before)!.frame;
  const descriptive = fields.filter(({ type }) => type !== "double").map(({ name }) => name);
  const key = given.length > 0 ? given : hasBarColumns(fields) ? ["symbol", "ts"] : descriptive;
  const names = new Set([...fields, ...(before?.frame.fields ?? [])].map(({ name }) => name));
  const measured = [...names].filter((name) => !key.includes(name) && name !== "session");
  const [olds, news] = [recordsOf(before, key), recordsOf(after, key)];
  for (const id of new Set([...olds.keys(), ...news.keys()])) {
    const [was, is] = [olds.get(id), news.get(id)];
    const row = Object.fromEntries(key.map((name) => [name, (is ?? was)![name] ?? null]));
    // A row that is all key can only come or go.
    for (const column of measured.length > 0 ? measured : key.slice(0, 1)) {
      const change = { row, column, old: was?.[column] ?? null, new: is?.[column] ?? null };
      if (change.old !== change.new) yield change;
    }
  }
}
