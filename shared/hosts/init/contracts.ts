/** Tells whoever has files of single futures contracts how to join them. */

import { groupBy } from "../../base/collections.ts";
import { monthOfContract, productOf } from "../../base/contracts.ts";
import { type Draft, settingOf } from "./draft.ts";
import { inline } from "./yaml.ts";

const MOST_ROOTS = 3;

/** A product must have contracts of two months of the year, which tickers such as USIM3 and USIM5 do not. */
export function suggestContinuous(draft: Draft): void {
  const [kind, symbols] = [settingOf(draft, "kind"), draft.symbols ?? []];
  const roots = [...groupBy(symbols.toSorted(), productOf)].flatMap(([product, own]) => {
    if (product === undefined || new Set(own.map((symbol) => monthOfContract(symbol, 0)! % 12)).size < 2) return [];
    const patterns = [...new Set(own.map((symbol) => symbol.slice(0, product.length).padEnd(symbol.length, "?")))];
    return [[product || draft.name, patterns.length === 1 ? patterns[0] : patterns] as const];
  });
  if (roots.length === 0 || kind === "book") return;
  const contracts = Object.fromEntries(roots.slice(0, MOST_ROOTS));
  const bars = { kind: "resample", from: draft.name, interval: "1m" };
  const series = { kind: "continuous", from: kind === "bars" ? draft.name : `${draft.name}_bars`, contracts };
  const first = kind === "bars" ? "" : `${series.from}: ${inline(bars)} and `;
  draft.notes.push(
    `These are futures contracts. For one series across their rolls, add under datasets ${first}${draft.name}_series: ${inline(series)}`,
  );
}
