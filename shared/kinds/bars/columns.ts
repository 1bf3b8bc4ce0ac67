import { type ColumnSpec, columnsOf } from "../../table/table.ts";

export const BAR_TABLE: ColumnSpec[] = columnsOf({
  symbol: "text",
  ts: "timestamp",
  open: "double",
  high: "double",
  low: "double",
  close: "double",
  volume: "double",
  session: "date",
});

/** The `Rows` of bars. `volume` is NaN where the dataset has none. */
export type Bars = Record<"ts" | "open" | "high" | "low" | "close" | "volume", Float64Array>;
