import type { Kind } from "../../dataset/kind.ts";
import { BAR_TABLE, type Bars } from "./columns.ts";

export const bars: Kind = {
  table: ({ interval }) => ({ columns: BAR_TABLE, unit: interval === "1d" ? "month" : "day" }),
  key: ["symbol", "ts"],
  rowName: "bar",
  sessionColumn: "session",
  series: true,
  read: async (arrival) => (await import("./read.ts")).readBars(arrival),

  contract({ settings }, rows) {
    const { ts, open, high, low, close, volume } = rows as Bars;
    const mustBeConsistent = settings.rules["inconsistent-ohlc"].severity === "error";
    const mustBePositive = settings.rules["non-positive-price"].severity === "error";
    const hasVolume = settings.columns?.volume !== null;
    return (_, from, to, strict) => {
      for (let i = from; i < to; i++) {
        if (!Number.isInteger(ts[i]) || (i > from && ts[i]! <= ts[i - 1]!)) return "has times that do not increase";
        if (!Number.isFinite(open[i]! + high[i]! + low[i]! + close[i]!)) return "has a missing or infinite price";
        if (hasVolume && !(volume[i]! >= 0)) return "has a missing or negative volume";
        const least = Math.min(open[i]!, close[i]!);
        const most = Math.max(open[i]!, close[i]!);
        if (strict && mustBeConsistent && (high[i]! < most || low[i]! > least)) return "has an inconsistent bar";
        if (strict && mustBePositive && Math.min(least, low[i]!) <= 0) return "has a price of zero or less";
      }
      return undefined;
    };
  },
};
