/**
 * Reads plain rows from their bytes straight into columns, in one pass. A row with anything else in it, such as a quote,
 * a gap or a sign, is left to the general reader, which would give the same values for these.
 */

import { LIMITS } from "../../base/limits.ts";
import type { Cursor, Table } from "../table.ts";
import type { ColumnReader } from "../values/column-reader.ts";
import type { SignVotes } from "../values/decimal-sign.ts";
import { IntegerColumn } from "../values/integer-column.ts";
import { type NumberColumn, POWERS } from "../values/number-column.ts";
import { TextColumnReader } from "../values/text-column.ts";
import { PLAIN, TimeColumn } from "../values/time-column.ts";

const [LF, CR, SPACE, QUOTE, HASH, ZERO] = [10, 13, 32, 34, 35, 48];

/** A field's reader, and where its values go. */
export interface Target {
  reader: ColumnReader;
  values: Float64Array | Int32Array;
  nullable: boolean;
}

const [UNREAD, NUMBER, TIME, TEXT, INTEGER] = [0, 1, 2, 3, 4];

/** What to do with one of the file's columns. */
interface Step {
  kind: number;
  numbers: Float64Array;
  codes: Int32Array;
  exponent: number;
  time: TimeColumn | undefined;
  text: TextColumnReader | undefined;
  nullable: boolean;
  /** Of its last cell. A time is most likely as long as the one before. */
  start: number;
  length: number;
  /** Of a time: how its last cell was spelt, and how many rows had an epoch. */
  spelling: number;
  epochs: number;
}

const [NO_NUMBERS, NO_CODES] = [new Float64Array(0), new Int32Array(0)];

/** Undefined for a file that has no plain rows, whatever they hold. */
function plan({ format, delimiter, headers }: Table, targets: Target[]): Step[] | undefined {
  if (format !== "csv" || !",;|\t".includes(delimiter!)) return undefined;
  const steps = headers.map(
    (): Step => ({
      kind: UNREAD,
      numbers: NO_NUMBERS,
      codes: NO_CODES,
      exponent: 0,
      time: undefined,
      text: undefined,
      nullable: false,
      start: 0,
      length: 0,
      spelling: PLAIN.not,
      epochs: 0,
    }),
  );
  const take = (column: number, step: Partial<Step>): boolean =>
    steps[column]!.kind === UNREAD && Boolean(Object.assign(steps[column]!, step));
  const fits = targets.every(({ reader, values, nullable }) => {
    if (reader instanceof TextColumnReader)
      return take(reader.column, { kind: TEXT, codes: values as Int32Array, text: reader, nullable });
    const numbers = values as Float64Array;
    if (reader instanceof TimeColumn)
      return reader.isDirect && take(reader.columns[0]!, { kind: TIME, numbers, time: reader });
    if (reader instanceof IntegerColumn)
      return take(reader.column, { kind: INTEGER, numbers, codes: reader.finerOut! });
    const { column, scale } = reader as NumberColumn;
    return (
      scale.digits === 1 &&
      scale.exponent <= 0 &&
      scale.exponent >= -7 &&
      take(column, { kind: NUMBER, numbers, exponent: scale.exponent })
    );
  });
  const count = (kind: number): number => steps.filter((step) => step.kind === kind).length;
  // A number is what tells a row of data from a note.
  return fits && count(NUMBER) > 0 && count(TIME) > 0 ? steps : undefined;
}

/** Reads rows `first` up to at most `last`, moves the cursor past them, and returns the row that it stopped at. */
export type PlainReader = (cursor: Cursor, first: number, last: number) => number;

/** `decimal` is the sign that the file is taken to have, and `votes` are those for it. */
export function plainReader(
  table: Table,
  targets: Target[],
  { lines, offsets }: { lines: Uint32Array; offsets: Uint32Array },
  decimal: string,
  votes: SignVotes,
): PlainReader | undefined {
  const steps = decimal === table.delimiter ? undefined : plan(table, targets);
  if (!steps) return undefined;
  const [texts, times] = [steps.filter((step) => step.text), steps.filter((step) => step.time)];
  const [delimiter, point] = [table.delimiter!.charCodeAt(0), decimal.charCodeAt(0)];
  const setting: Setting = { steps, texts, times, lines, offsets, votes, delimiter, point };
  return (cursor, first, last) => {
    // Every cell ends at a line break at the latest, so within whole lines no loop need look for the end of the bytes.
    const end = table.bytes.lastIndexOf(LF) + 1;
    for (const step of times) step.epochs = 0;
    const row = readRows(table.bytes, end, Math.min(table.stop, end), setting, cursor, first, last);
    for (const { time, epochs } of times) time!.count(row - first, epochs);
    return row;
  };
}

interface Setting {
  steps: Step[];
  texts: Step[];
  times: Step[];
  lines: Uint32Array;
  offsets: Uint32Array;
  votes: SignVotes;
  delimiter: number;
  point: number;
}

/** Nothing follows the loop, since code that has not yet run when a long loop is compiled undoes that when it does. */
function readRows(
  bytes: Buffer,
  end: number,
  stop: number,
  setting: Setting,
  cursor: Cursor,
  first: number,
  last: number,
): number {
  const { steps, texts, times, lines, offsets, votes, delimiter, point } = setting;
  const width = steps.length;
  let row = first;
  rows: for (let position = cursor.position; row < last && position < stop && bytes[position] !== HASH; row++) {
    let at = position;
    let sure = 0;
    let unsure = 0;
    for (let column = 0; column < width; column++) {
      const step = steps[column]!;
      const start = at;
      let byte = bytes[at]!;
      if (step.kind === NUMBER) {
        let whole = 0;
        for (; (byte - ZERO) >>> 0 <= 9; byte = bytes[++at]!) whole = (Math.imul(whole, 10) + byte - ZERO) | 0;
        const digits = at - start;
        let value = whole;
        if (digits > 9) {
          value = 0;
          for (let i = start; i < at; i++) value = value * 10 + (bytes[i]! - ZERO);
        }
        let decimals = 0;
        if (byte === point) {
          const from = ++at;
          let fraction = 0;
          for (byte = bytes[at]!; (byte - ZERO) >>> 0 <= 9; byte = bytes[++at]!) {
            fraction = (Math.imul(fraction, 10) + byte - ZERO) | 0;
          }
          decimals = at - from;
          if (decimals === 0 || decimals > 9) break rows;
          value = value * POWERS[decimals]! + fraction;
          if (decimals === 3 && digits <= 3 && bytes[start] !== ZERO) unsure++;
          else sure++;
        }
        if (digits === 0 || digits + decimals > 15) break rows;
        // An exact integer over an exact power of ten is rounded once, and so correctly.
        step.numbers[row] = value / POWERS[decimals - step.exponent]!;
      } else if (step.kind === TIME) {
        at = Math.min(at + step.length, end - 1);
        byte = bytes[at]!;
        if (byte !== delimiter && byte !== LF && byte !== CR) {
          for (at = start, byte = bytes[at]!; byte !== delimiter && byte >= SPACE; ) byte = bytes[++at]!;
          step.length = at - start;
        }
        step.spelling = step.time!.readPlain(bytes, start, at, step.numbers, row);
        if (step.spelling === PLAIN.not || Number.isNaN(step.numbers[row])) {
          step.length = 0;
          break rows;
        }
      } else if (step.kind === INTEGER) {
        let value = 0;
        for (; (byte - ZERO) >>> 0 <= 9; byte = bytes[++at]!) value = value * 10 + (byte - ZERO);
        if (at === start || at - start > 15) break rows;
        step.numbers[row] = Math.floor(value / 2 ** 32);
        step.codes[row] = value;
      } else {
        while (byte !== delimiter && byte >= SPACE && byte !== QUOTE) byte = bytes[++at]!;
        step.start = start;
        step.length = at - start;
      }
      if (column === width - 1 ? byte !== LF && (byte !== CR || bytes[++at] !== LF) : byte !== delimiter) break rows;
      at++;
    }
    // The first vote of each kind is left to the general reader, which keeps it as an example.
    if ((sure > 0 && votes.sure === 0) || (unsure > 0 && votes.unsure === 0)) break;
    if (at - position > LIMITS.lineBytes) break;
    // Only now is it sure to be a row of data, whose texts may be noted as values.
    for (let i = 0; i < texts.length; i++) {
      const { start, length, nullable, text, codes } = texts[i]!;
      const code = length === 0 ? -1 : text!.cells.get(bytes, start, start + length);
      if (code < 0 && (length > 0 || !nullable)) break rows;
      codes[row] = code;
    }
    votes.sure += sure;
    votes.unsure += unsure;
    for (let i = 0; i < times.length; i++) if (times[i]!.spelling === PLAIN.epoch) times[i]!.epochs++;
    lines[row] = cursor.line++;
    offsets[row] = position;
    cursor.position = position = at;
  }
  return row;
}
