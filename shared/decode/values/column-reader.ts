import type { CellBatch } from "../table.ts";
import { FAULT } from "../types.ts";

/** Turns one field's cells into a typed column. */
export interface ColumnReader {
  /** Writes the batch's rows to `out`, and notes those that it cannot read in `batch.faults`. */
  read(batch: CellBatch, out: Float64Array | Int32Array): void;
  /** What is wrong with the field in the one row that `cells` holds, if anything. */
  describe(cells: Int32Array): string | undefined;
}

/** A row keeps its first fault, unless that is a missing cell, which says less than any other. */
export function setFault(faults: Uint8Array, row: number, fault: number): void {
  if (faults[row]! <= FAULT.missing) faults[row] = fault;
}
