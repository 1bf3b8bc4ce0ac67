/** Tells whoever has files of single futures contracts how to join them. */

import { groupBy } from "../../base/collections.ts";
import { MONTH_CODES, monthOfContract, productOf } from "../../base/contracts.ts";
import { type Day, parseDay } from "../../base/day.ts";
import { scheduledOn } from "../../derive/continuous/schedule.ts";
import type { Cycle } from "../../derive/continuous/settings.ts";
import { type Draft, settingOf } from "./draft.ts";
import { calendarOfRoot } from "./markets.ts";
import { inline } from "./yaml.ts";

const MOST_ROOTS = 3;

/** A product must have contracts of two months of the year, which tickers such as USIM3 and USIM5 do not. */
export function suggestContinuous(draft: Draft): void {
  const [kind, symbols] = [settingOf(draft, "kind"), draft.symbols ?? []];
  const roots = [...groupBy(symbols.toSorted(), productOf)].flatMap(([product, own]) => {
    if (product === undefined || new Set(own.map((symbol) => monthOfContract(symbol, 0)! % 12)).size < 2) return [];
    const patterns = [...new Set(own.map((symbol) => symbol.slice(0, product.length).padEnd(symbol.length, "?")))];
    return [[product || draft.name, patterns.length === 1 ? patterns[0] : patterns, own] as const];
  });
  if (roots.length === 0 || kind === "book") return;
  const hasVolume = kind === "trades" || (kind === "bars" && draft.columns.volume !== undefined);
  // Each product has months of its own.
  const shown = roots.slice(0, hasVolume ? MOST_ROOTS : 1);
  const contracts = Object.fromEntries(shown.map(([root, patterns]) => [root, patterns]));
  const roll = hasVolume ? undefined : cycleOf(shown[0]![2], parseDay(settingOf(draft, "start") as string));
  const bars = { kind: "resample", from: draft.name, interval: "1m" };
  const series = { kind: "continuous", from: kind === "bars" ? draft.name : `${draft.name}_bars`, contracts, roll };
  const first = kind === "bars" ? "" : `${series.from}: ${inline(bars)} and `;
  const why = roll ? ", with no volume to roll by, so check the months and the day under roll" : "";
  draft.notes.push(
    `These are futures contracts${why}. For one series across their rolls, add under datasets ${first}${draft.name}_series: ${inline(series)}`,
  );
}

/** Indices and currencies expire in the week of a quarter's third Friday. Most others are left before their month begins. */
function cycleOf(symbols: string[], start: Day): Cycle {
  const seen = symbols.map((symbol) => monthOfContract(symbol, start)!);
  const months = [...MONTH_CODES].filter((_, i) => seen.some((month) => month % 12 === i)).join("");
  if (!["CME_EQUITY", "CME_FX"].includes(calendarOfRoot(productOf(symbols[0]!)!) ?? ""))
    return { months, daysBefore: 15, of: "month" };
  const quarterly: Cycle = { months: "HMUZ", daysBefore: 8, of: "third-friday" };
  return seen.includes(scheduledOn(start, [], quarterly)) ? quarterly : { ...quarterly, months };
}
