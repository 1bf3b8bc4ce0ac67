/** Which security held a ticker, and which tickers were in a universe, from day to day. A slice is a symbol's intervals. */

import type { Kind } from "../../dataset/kind.ts";
import { columnsOf } from "../../table/table.ts";

const INTERVAL = columnsOf({ symbol: "text", valid_from: "date", valid_to: "date" });

export const universe: Kind = {
  table: () => ({ columns: INTERVAL, unit: "all" }),
  key: ["symbol", "valid_from", "valid_to"],
  rowName: "row",
  series: false,
  read: async (arrival) => (await import("./read.ts")).readListings(arrival),
  contract:
    (_, { valid_from, valid_to }) =>
    (_claim, from, to) => {
      for (let i = from; i < to; i++) {
        if (!Number.isInteger(valid_from![i]) || valid_to![i]! < valid_from![i]!)
          return "has an interval that is not one";
      }
      return undefined;
    },
};

export const securities: Kind = {
  ...universe,
  key: ["security_id", ...universe.key],
  table: () => ({ columns: [{ name: "security_id", type: "text" }, ...INTERVAL], unit: "all" }),
};
