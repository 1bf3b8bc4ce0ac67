/** What is known of a panel while its keys of barlake.yaml are read. */

import type { Kept } from "../../dataset/kept.ts";
import { columnsOf } from "../../table/table.ts";
import type { Basis } from "../actions/basis.ts";
import { basisOf } from "../actions/basis.ts";
import type { Input, Resolver } from "../kind.ts";
import type { ResearchConfig } from "./schema.ts";
import type { Scale, Timing } from "./settings.ts";

export interface Context {
  resolver: Resolver;
  config: ResearchConfig;
  bars: Input;
  timing: Timing;
  master: Input | undefined;
  universe: Input | undefined;
  /** Some dataset gives actions. */
  hasActions: boolean;
  /** As in `ResearchSettings`. */
  rolled: true | undefined;
}

/** Once the features are known, there are the helpers that hold the actions as they were judged, and the bars' marks. */
export type JudgedContext = Context & { judged: Input; marks: Input };

/** How a split touches a column of bars or trades. */
export function scaleOf(kept: Kept[] | undefined, name: string): Scale {
  const own = /^(volume|size)$/.test(name)
    ? "volume"
    : /^(open|high|low|close|vwap|price)$/.test(name)
      ? "price"
      : "number";
  const type = kept?.find((column) => column.name === name)?.type ?? own;
  return type === "price" || type === "volume" ? type : undefined;
}

export function isOfPrices({ rows }: Input): boolean {
  return ["bars", "trades", "quotes"].includes(rows);
}

/** Of a derived dataset and those that it is made from, the nearest that `picks` holds for. It ends where `passes` fails. */
export function findAbove(
  input: Input,
  resolver: Resolver,
  picks: (input: Input) => boolean,
  passes: (input: Input) => boolean,
): Input[] {
  if (!passes(input) || "source" in input.settings) return [];
  if (picks(input)) return [input];
  const named = Object.keys(input.settings.inputs).filter((name) => resolver.datasets.includes(name));
  return named.flatMap((name) => findAbove(resolver.input("from", name), resolver, picks, passes));
}

/** Trades and quotes are as they traded, unless they say otherwise. */
export function barsBasis(bars: Input, key: string, resolver: Resolver): Basis {
  const isCount = ({ name }: { name: string }): boolean => name === "trade_count";
  // A vendor's own count of trades says nothing of its prices.
  const ofTrades = bars.rows !== "bars" || (bars.table.columns.some(isCount) && !bars.kept?.some(isCount));
  return basisOf({ ...bars, prices: bars.prices ?? (ofTrades ? "raw" : undefined) }, key, resolver);
}

export const KEYS = columnsOf({
  security_id: "text",
  symbol: "text",
  session: "date",
  ts_event: "timestamp",
  ts_available: "timestamp",
  in_universe: "boolean",
});
