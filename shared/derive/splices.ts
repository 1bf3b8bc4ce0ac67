/**
 * Vendors' own continuous futures, which go from one contract to the next under one symbol. Their rows say neither when,
 * nor what the two contracts then cost, so nothing can be computed across a roll.
 */

import type { DuckDBConnection } from "@duckdb/node-api";
import { groupBy } from "../base/collections.ts";
import { type Splice, spliceOf } from "../base/contracts.ts";
import type { Day } from "../base/day.ts";
import type { Settings } from "../dataset/settings.ts";
import { livesOf, vendorSpelling } from "../judge/symbols.ts";
import { dayNumber, literal } from "../table/duckdb.ts";
import { partitioning } from "../table/partitioning.ts";
import type { Computation, DerivedProblem, DerivedSettings, Input, Resolver } from "./kind.ts";

/** By the lake's symbol, the vendor's spelling of a splice, and the `suffix` of one that all have lost. Absent if neither. */
export type Renamed = { spellings: Record<string, string>; suffix: string } | undefined;

/** The splices that `symbols` or `rename` give another name, in the datasets that `input` is made from. */
export function renamedSplices(input: Input, resolver: Resolver): Renamed {
  const sources = resolver.sources(input.name).map(({ settings }) => settings as Settings);
  const pairs = sources.flatMap((settings) =>
    [...(settings.symbols ?? []).map(vendorSpelling), ...Object.keys(settings.rename?.map ?? {})]
      .filter(spliceOf)
      .flatMap((spelling) => livesOf(settings, spelling).map(({ symbol }) => [symbol, spelling] as const))
      .filter(([symbol, spelling]) => symbol !== spelling),
  );
  const suffix = sources.map(({ rename }) => rename?.stripSuffix ?? "").find((own) => spliceOf(`ES${own}`)) ?? "";
  return pairs.length > 0 || suffix ? { spellings: Object.fromEntries(pairs), suffix } : undefined;
}

/** What a symbol of the lake is, if it jumps at its rolls. `isAdjusted` is what its dataset's `prices` say. */
export function unadjustedSplice(symbol: string, renamed: Renamed, isAdjusted = false): Splice | undefined {
  const { spellings = {}, suffix = "" } = renamed ?? {};
  const splice = spliceOf(symbol) ?? spliceOf(Object.hasOwn(spellings, symbol) ? spellings[symbol]! : symbol + suffix);
  return isAdjusted && splice?.mayBeAdjusted ? undefined : splice;
}

export async function symbolsIn(connection: DuckDBConnection, view: string): Promise<string[]> {
  const read = await connection.runAndReadAll(`select distinct symbol from ${view} order by 1`);
  return (read.getColumnsJS()[0] ?? []) as string[];
}

export interface SpliceNote {
  spliced?: string[];
}

/** By partition, the symbols of the input `from` that `picks` holds for, where there are any. */
export async function noteSplices(
  { connection, settings, view }: Computation<DerivedSettings & { from: string }>,
  picks: (symbol: string) => unknown,
): Promise<Record<string, SpliceNote>> {
  const symbols = (await symbolsIn(connection, view(settings.from))).filter(picks);
  if (symbols.length === 0) return {};
  const { unit } = settings.shape.table;
  const read = await connection.runAndReadAll(`
    select ${dayNumber("min(session)")}, symbol from ${view(settings.from)} where symbol in (${symbols.map(literal).join(", ")})
    group by date_trunc('${unit}', session), symbol order by symbol`);
  const found = groupBy(read.getRowsJS() as [Day, string][], ([day]) => partitioning(unit).of(day));
  return Object.fromEntries([...found].map(([name, own]) => [name, { spliced: own.map(([, symbol]) => symbol) }]));
}

export function splicedIn(notes: SpliceNote[]): string[] {
  return [...new Set(notes.flatMap(({ spliced = [] }) => spliced))].sort();
}

export const LOAD_CONTRACTS =
  "Load its single contracts (at Databento, the parent symbol, such as NQ.FUT) and make a continuous dataset from those.";

/** `harm` says what crosses the rolls, and `other` is a remedy that only the dataset at hand has. */
export function splicedSeries(symbol: string, renamed: Renamed, harm: string, other = ""): DerivedProblem {
  const { vendor, mayBeAdjusted } = unadjustedSplice(symbol, renamed)!;
  const message = `${symbol} is ${vendor}'s splice of futures contracts, which jumps from one to the next at each roll: ${harm}`;
  const adjusted = mayBeAdjusted
    ? "If the vendor has adjusted it for its rolls, set prices: adjusted on its bars."
    : "";
  const leave = `Leave ${symbol} out of the dataset that loads it, with where or symbols.`;
  const remedy = [leave, LOAD_CONTRACTS, adjusted, other].filter(Boolean).join(" ");
  return { session: null, symbol, rule: "spliced-series", severity: "error", message, remedy };
}
