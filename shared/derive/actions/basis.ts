/** What a vendor has already done to the prices, or the dividends, of a dataset. */

import { type Day, formatDay } from "../../base/day.ts";
import { zone } from "../../base/zone.ts";
import type { CalendarSpec } from "../../calendar/spec.ts";
import type { LastDays } from "../../dataset/logs.ts";
import { keepsLastDays } from "../../partition/basis/last-days.ts";
import { dateLiteral, literal } from "../../table/duckdb.ts";
import type { DerivedProblem, Input, Resolver } from "../kind.ts";

export interface Basis {
  dataset: string;
  prices: "raw" | "split-adjusted" | "adjusted";
  /**
   * The last ex-date that the vendor has applied: the date in `adjustedAsOf`, or `today` for an API. Otherwise it is
   * taken to be the last date in the data: that of each `symbol`, or that of the whole `file` if there is only one.
   */
  asOf: string | "today" | "symbol" | "file";
  /** With `symbol` or `file`: the datasets whose files the rows come from. */
  files?: string[];
}

/** `key` is where barlake.yaml names the input. One that does not state its `prices` is refused. */
export function basisOf(input: Input, key: string, resolver: Resolver): Basis {
  const { name, prices, adjustedAsOf, rolling, settings } = input;
  if (!prices) {
    const where = "source" in settings ? name : `the dataset that ${name} is made from`;
    const remedy = `Set prices on ${where}: raw, split-adjusted or adjusted.`;
    return resolver.refuse(key, `names ${name}, which does not say what its vendor has already applied. ${remedy}`);
  }
  const source = "source" in settings ? settings.source : undefined;
  const oneFile = source?.path.length === 1 && !/[{*]/.test(source.path[0]!);
  const asOf = adjustedAsOf ?? (rolling ? "today" : oneFile ? "file" : "symbol");
  const basis = { dataset: name, prices, asOf };
  return isUndated(basis) ? { ...basis, files: undatedFiles(input, key, resolver) } : basis;
}

function undatedFiles({ name, adjustedAsOf, rolling, settings }: Input, key: string, resolver: Resolver): string[] {
  if (adjustedAsOf || rolling) return [];
  if ("source" in settings) return keepsLastDays(settings) ? [name] : [];
  const named = Object.keys(settings.inputs).filter((input) => resolver.datasets.includes(input));
  return named.flatMap((input) => undatedFiles(resolver.input(key, input), key, resolver));
}

/**
 * Whether nothing says when the vendor adjusted its prices. A file that ends in May was made in May or later, so a
 * split in June may or may not be applied in it.
 */
export function isUndated({ prices, asOf }: Basis): boolean {
  return prices !== "raw" && (asOf === "symbol" || asOf === "file");
}

/** Whether the vendor has applied every action up to the moment of asking, as an API has. */
export function followsToday({ prices, asOf }: Basis): boolean {
  return prices !== "raw" && asOf === "today";
}

/** SQL, over rows with `symbol` and the date `column`, for the last ex-date that the vendor has applied. Null if raw. */
export function appliedThrough(basis: Basis, column: string, today: Day, lastDays?: Record<string, LastDays>): string {
  const { prices, asOf, files = [] } = basis;
  if (prices === "raw") return "null::date";
  if (!isUndated(basis)) return `date ${literal(asOf === "today" ? formatDay(today) : asOf)}`;
  const loaded = `max(${column}) over (${asOf === "symbol" ? "partition by symbol" : ""})`;
  const rows = files
    .flatMap((dataset) => lastDays?.[dataset] ?? [])
    .map(([symbol, day]) => `(${literal(symbol)}, ${dateLiteral(day)})`);
  if (rows.length === 0) return loaded;
  // Rows from several vendors are known to be adjusted only as far as all of them are.
  const delivered = `select min(last_day) from (values ${rows.join(", ")}) as files(held, last_day) where held = symbol`;
  return `greatest(${loaded}, (${delivered}))`;
}

export function needsAdjustedAsOf(dataset: string, symbol: string, split: Day, leftOut: string): DerivedProblem {
  const message = `the split of ${formatDay(split)} falls after the last date in ${dataset}, and with no adjustedAsOf there is no telling whether the vendor applied it: ${leftOut}`;
  const remedy = `Set adjustedAsOf on ${dataset}, or on the dataset that it is made from, to the day on which the file was made.`;
  return { session: null, symbol, rule: "unknown-basis", severity: "error", message, remedy };
}

/** The exchange's date, for `Builder.clock`: an action applies from the start of its ex-date there. */
export function todayAt(calendar: CalendarSpec, now: number): Day {
  return zone(calendar.timezone).dayAt(now);
}
