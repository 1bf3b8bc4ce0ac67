import type { Kind } from "../../dataset/kind.ts";
import { columnsOf } from "../../table/table.ts";

/** How long a figure's period is. Null where the file does not say. */
export const PERIODS = ["instant", "quarter", "half", "nine-months", "year", "other"] as const;
export type Period = (typeof PERIODS)[number];

/** A slice is what one company filed for one field on one day, so a restatement is a row of its own. */
export const fundamentals: Kind = {
  table: () => ({
    columns: columnsOf({
      symbol: "text",
      period_end: "date",
      filed_at: "timestamp",
      field: "text",
      value: "double",
      period: "text",
    }),
    unit: "month",
  }),
  key: ["symbol", "period_end", "filed_at", "field", "period"],
  rowName: "row",
  series: false,
  read: async (arrival) => (await import("./read.ts")).readFundamentals(arrival),
  contract:
    (_, { period_end, filed_at, value }) =>
    (_claim, from, to) => {
      for (let i = from; i < to; i++) {
        if (!Number.isFinite(period_end![i]! + filed_at![i]! + value![i]!)) return "has a missing date or value";
      }
      return undefined;
    },
};
