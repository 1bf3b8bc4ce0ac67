import { DAY } from "../../base/day.ts";
import { barCount } from "../../calendar/grid.ts";
import type { SourcedKind } from "../../dataset/kind.ts";
import { faultOfTimes, PRICE_KIND } from "../../judge/prices/kind.ts";
import { checkBars, checkDerivedBars } from "./checks.ts";
import { BAR_TABLE, type Bars } from "./columns.ts";
import { emptyBars } from "./empty-bars.ts";
import { BAR_KEYS, BAR_RULES, type BarDataset, intervalOf, resolveBars } from "./settings.ts";
import { shapeOfBar } from "./shape.ts";

export const bars: SourcedKind<BarDataset> = {
  ...PRICE_KIND,
  keys: BAR_KEYS,
  resolve: resolveBars,
  rules: BAR_RULES,
  earlierJudgings: ["0.1.0"],
  table: ({ interval }) => ({ columns: BAR_TABLE, unit: interval === "1d" ? "month" : "day" }),
  ranged: { level: "close", volume: "volume", shape: shapeOfBar },
  key: ["symbol", "ts"],
  rowName: "bar",
  rowsPerSession: (dataset, session) => barCount(session, intervalOf(dataset)),
  read: async (arrival) => (await import("./read.ts")).readBars(arrival),

  joiner: (dataset) =>
    intervalOf(dataset) === DAY ? undefined : import("./read.ts").then(({ barJoiner }) => barJoiner(dataset)),
  judgeLoaded: emptyBars,

  contract(dataset, rows) {
    const { settings, rules } = dataset;
    const { ts, open, high, low, close, volume } = rows as Bars;
    const mustBeConsistent = rules["inconsistent-ohlc"].severity === "error";
    const mustBePositive = rules["non-positive-price"].severity === "error";
    const hasVolume = settings.columns?.volume !== null;
    return (session, from, to, strict) => {
      for (let i = from; i < to; i++) {
        if (!Number.isInteger(ts[i]) || (i > from && ts[i]! <= ts[i - 1]!)) return "has times that do not increase";
        if (!Number.isFinite(open[i]! + high[i]! + low[i]! + close[i]!)) return "has a missing or infinite price";
        if (hasVolume && !(volume[i]! >= 0)) return "has a missing or negative volume";
        const least = Math.min(open[i]!, close[i]!);
        const most = Math.max(open[i]!, close[i]!);
        if (strict && mustBeConsistent && (high[i]! < most || low[i]! > least)) return "has an inconsistent bar";
        if (strict && mustBePositive && Math.min(least, low[i]!) <= 0) return "has a price of zero or less";
      }
      return faultOfTimes(dataset, session, ts[from]!, ts[to - 1]!);
    };
  },

  checks: checkBars,
  checksOfDerived: checkDerivedBars,
  chartNotes: (settings) => [
    ...(settings.missingBars === "allow" ? ["Bars with no trades may be absent."] : []),
    ...PRICE_KIND.chartNotes(settings),
  ],
};
