import type { Unit } from "./partitioning.ts";

export interface ColumnSpec {
  name: string;
  /** A timestamp is in milliseconds and UTC; an integer has 64 bits. */
  type: "text" | "date" | "timestamp" | "double" | "integer" | "boolean";
  /** Of text that is held as empty where it is absent, as a slice's symbol is. */
  emptyIsNull?: true;
  /** It takes few values, as the sizes of quotes and the hashes of fits do. A dictionary of those is quicker and smaller. */
  repeats?: true;
}

/** A dataset as a reader sees it, whatever its kind. */
export interface Table {
  columns: ColumnSpec[];
  unit: Unit;
}

export function columnsOf(types: Record<string, ColumnSpec["type"]>): ColumnSpec[] {
  return Object.entries(types).map(([name, type]) => ({ name, type }));
}

/** The rows of a Parquet row group: few enough that a query for one symbol of a whole market's day skips most of the file. */
export const ROW_GROUP = 32_768;
