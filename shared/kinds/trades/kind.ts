import type { Kind } from "../../dataset/kind.ts";
import { columnsOf } from "../../table/table.ts";

export const trades: Kind = {
  table: ({ columns }) => ({
    columns: columnsOf({
      symbol: "text",
      ts: "timestamp",
      seq: "integer",
      price: "double",
      size: "double",
      session: "date",
      ...(columns?.condition && { condition: "text" }),
    }),
    unit: "day",
  }),
  key: ["symbol", "ts", "seq"],
  rowName: "trade",
  sessionColumn: "session",
  series: true,
  read: async (arrival) => (await import("./read.ts")).readTrades(arrival),

  contract({ settings }, rows) {
    const { ts, seq, price, size } = rows as Record<"ts" | "seq" | "price" | "size", Float64Array>;
    const mustBePositive = settings.rules["non-positive-price"].severity === "error";
    return (_, from, to, strict) => {
      for (let i = from; i < to; i++) {
        if (!Number.isInteger(ts[i]) || (i > from && ts[i]! < ts[i - 1]!)) return "has times that go back";
        if (seq[i] !== i - from) return "is not numbered in order";
        if (!Number.isFinite(price[i]) || !(size[i]! >= 0)) return "has a missing price or size";
        if (strict && mustBePositive && price[i]! <= 0) return "has a price of zero or less";
      }
      return undefined;
    };
  },
};
