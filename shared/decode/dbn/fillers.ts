/** Fills a field's column from one cell of DBN's records, with the values that its text would be read as. */

import { remember } from "../../base/collections.ts";
import { FAULT, type Field } from "../types.ts";
import { setFault } from "../values/column-reader.ts";
import { codeOfText } from "../values/text-column.ts";
import { LAST_FRACTION } from "../values/time-text.ts";
import type { Cell, CellType } from "./schemas.ts";

/** Some records of one schema, which become the rows of a block from `first` on. */
export interface Batch {
  view: DataView;
  starts: Int32Array;
  first: number;
  faults: Uint8Array;
}

/** `numbers` and `finer` are a block's `numbers` and `nanos`. Text has its codes in `finer`. */
export type Fill = (batch: Batch, numbers: Float64Array, finer: Int32Array) => void;

/** Databento's "undefined" is the largest value of a type. These are its halves. */
const [ONES, LARGEST] = [2 ** 32 - 1, 2 ** 31 - 1];
const HALF = 2 ** 32;

/** Undefined where only the reader of text can tell. `texts` gathers the values of a field of text. */
export function fillerOf(field: Field, [, type, offset]: Cell, texts: string[]): Fill | undefined {
  const none = field.nullable ? FAULT.none : FAULT.missing;
  if (field.type === "instant") return type === "time" && !field.dayEndsIn ? times(offset, none) : undefined;
  if (field.type === "integer") return type === "u64" ? integers(offset, none) : undefined;
  if (field.type === "text") return type in WIDTHS ? words(offset, type, none, texts) : undefined;
  if (field.type !== "number" || (field.scale ?? 1) !== 1) return undefined;
  if (type === "price") return prices(offset, none);
  return type === "size" || type === "u32" ? counts(offset, type === "size" ? ONES : -1, none) : undefined;
}

function times(offset: number, none: number): Fill {
  return ({ view, starts, first, faults }, numbers, finer) => {
    for (let i = 0, row = first; i < starts.length; i++, row++) {
      const low = view.getUint32(starts[i]! + offset, true);
      const high = view.getUint32(starts[i]! + offset + 4, true);
      if (high === ONES && low === ONES) {
        numbers[row] = Number.NaN;
        finer[row] = 0;
        if (none) setFault(faults, row, none);
        continue;
      }
      // What `Ticks` does, without its divisions: the estimate is off by one at most, and the low halves give the rest.
      const near = Math.floor((high * HALF + low) * 1e-6);
      const left = (low - Math.imul(near, 1e6)) | 0;
      const carry = left < 0 ? -1 : left >= 1e6 ? 1 : 0;
      const nanos = left - carry * 1e6;
      numbers[row] = near + carry + Math.min(nanos / 1e6, LAST_FRACTION);
      finer[row] = nanos;
    }
  };
}

function prices(offset: number, none: number): Fill {
  return ({ view, starts, first, faults }, numbers) => {
    for (let i = 0, row = first; i < starts.length; i++, row++) {
      const low = view.getUint32(starts[i]! + offset, true);
      const high = view.getInt32(starts[i]! + offset + 4, true);
      // An exact integer over an exact power of ten is rounded once, and so correctly.
      if (Math.abs(high) < 2 ** 20) numbers[row] = (high * HALF + low) / 1e9;
      else if (high !== LARGEST || low !== ONES)
        numbers[row] = Number(`${view.getBigInt64(starts[i]! + offset, true)}e-9`);
      else {
        numbers[row] = Number.NaN;
        if (none) setFault(faults, row, none);
      }
    }
  };
}

function counts(offset: number, undefinedAs: number, none: number): Fill {
  return ({ view, starts, first, faults }, numbers) => {
    for (let i = 0, row = first; i < starts.length; i++, row++) {
      const value = view.getUint32(starts[i]! + offset, true);
      numbers[row] = value === undefinedAs ? Number.NaN : value;
      if (value === undefinedAs && none) setFault(faults, row, none);
    }
  };
}

function integers(offset: number, none: number): Fill {
  return ({ view, starts, first, faults }, numbers, finer) => {
    for (let i = 0, row = first; i < starts.length; i++, row++) {
      const low = view.getInt32(starts[i]! + offset, true);
      const high = view.getInt32(starts[i]! + offset + 4, true);
      const [isUndefined, isNull] = [high === -1 && low === -1, high === ~LARGEST && low === 0];
      numbers[row] = isUndefined || isNull ? Number.NaN : high;
      finer[row] = isUndefined ? 0 : low;
      if (isNull || (isUndefined && none)) setFault(faults, row, isNull ? FAULT.unreadable : none);
    }
  };
}

const WIDTHS: Partial<Record<CellType, number>> = { char: 1, u8: 1, u16: 2, u32: 4 };

function words(offset: number, type: CellType, none: number, texts: string[]): Fill {
  const [width, codeOf, known] = [WIDTHS[type]!, codeOfText(texts), new Map<number, number>()];
  const spelt = (value: number): string =>
    type !== "char" ? String(value) : value === 0 ? "" : Buffer.of(value).toString().trim();
  const lookUp = (value: number): number => remember(known, value, () => codeOf(spelt(value)));
  return ({ view, starts, first, faults }, _, codes) => {
    let last = -1;
    let code = -1;
    for (let i = 0, row = first; i < starts.length; i++, row++) {
      const at = starts[i]! + offset;
      const value = width === 1 ? view.getUint8(at) : width === 2 ? view.getUint16(at, true) : view.getUint32(at, true);
      if (value !== last) code = known.get(value) ?? lookUp(value);
      last = value;
      codes[row] = code < 0 ? -1 : code;
      if (code < 0 && (none || code !== -FAULT.missing)) setFault(faults, row, -code);
    }
  };
}
