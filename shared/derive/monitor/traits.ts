/** What a feature's definition says of how a vendor's fault will show in it. */

import { identifier } from "../../table/duckdb.ts";
import type { FeatureConfig } from "../research/schema.ts";
import type { Behind, Watched } from "./settings.ts";

type Definitions = Record<string, FeatureConfig>;

const MEAN_VOLUME = /^\s*(?:avg|sum)\([^()]*volume[^()]*\)\s*over\s*\(\D*(\d+)\s+preceding[^()]*\)\s*$/i;

const BASES: Record<string, number> = { ln: Math.E, log: 10, log10: 10, log2: 2 };

const PRICES = ["open", "high", "low", "close", "vwap"];

/** `steps` is the number of bars in a session, and `kept` names the columns that they have. */
export function traitsOf(
  definitions: Definitions,
  name: string,
  steps: number,
  kept: string[] = [],
): Omit<Watched, "name"> {
  const own = definitions[name]!;
  const all = [...withThoseUsed(definitions, [name])].map((used) => definitions[used]!);
  const sessions = (bars: (number | undefined)[]): number[] => [
    ...new Set(bars.flatMap((length) => (length ? Math.round(length / steps) : []))),
  ];
  const numbersIn = (pattern: RegExp): number[] =>
    all.flatMap(({ sql = "" }) => [...sql.matchAll(pattern)].map(([, digits]) => Number(digits)));
  const lags = numbersIn(/,\s*(\d+)\s*\)\s*over\b/gi);
  return {
    isOfReturns: (own.return ?? own.volatility ?? own.beta) !== undefined || undefined,
    isFiled: all.some(({ fundamental }) => fundamental !== undefined) || undefined,
    inputs: [...new Set(all.flatMap((one) => inputsOf(one, kept)))],
    isInput: (own.asof ?? own.attribute) !== undefined || undefined,
    base: baseOf(own.sql),
    mean: sessions([own.dollarVolume ?? Number(MEAN_VOLUME.exec(own.sql ?? "")?.[1]) + 1])[0],
    delays: sessions([...all.map(({ skip }) => skip), ...lags]),
    windows: sessions([
      ...all.flatMap((one) => [one.return && one.return - (one.skip ?? 0), one.return, one.volatility, one.beta]),
      ...all.map(({ dollarVolume }) => dollarVolume),
      ...lags,
      ...numbersIn(/(\d+)\s+preceding/gi),
    ]),
  };
}

/** What of a panel's inputs can be read. */
interface Readable {
  /** The bars' name, and their columns of numbers. */
  bars: string;
  columns: string[];
  /** Where the values of an `asof` feature come in, if they are numbers. */
  sourceOf(keys: FeatureConfig): Behind | undefined;
  attributeOf(column: string): Pick<Watched, "behind" | "isOpaque"> | undefined;
  isPublished(feature: string): boolean;
}

/**
 * The inputs of some features. A rank, a mean or a sum of quarters hides a change of unit, and a figure that is no longer
 * filed stands for months, so each is watched where it comes in. Those in figures come last.
 */
export function inputsBehind(definitions: Definitions, names: string[], readable: Readable): Watched[] {
  const found = new Map<string, Watched>();
  for (const name of withThoseUsed(definitions, names)) {
    const keys = definitions[name]!;
    if ((keys.asof ?? keys.attribute) !== undefined && names.includes(name)) continue;
    for (const input of inputsOf(keys, readable.columns)) {
      const own = whereIs(input, name, keys, readable);
      if (own && !found.has(input)) found.set(input, { ...own, inputs: [input], isInput: true });
    }
  }
  return [...found.values()].sort((a, b) => Number(a.behind!.in === "figures") - Number(b.behind!.in === "figures"));
}

function whereIs(input: string, name: string, keys: FeatureConfig, readable: Readable): Watched | undefined {
  if (keys.fundamental !== undefined)
    return { name: `the filed ${keys.fundamental}`, isFiled: true, behind: { in: "figures", keys } };
  if (keys.asof !== undefined) {
    const behind: Behind | undefined = readable.isPublished(name) ? { in: "panel" } : readable.sourceOf(keys);
    return behind && { name, behind };
  }
  if (keys.attribute !== undefined) {
    const own = readable.attributeOf(keys.attribute);
    return own && { name, ...own };
  }
  const column = readable.columns.find((own) => own.toLowerCase() === input);
  if (input === "volume" && column)
    return {
      name: "the bars' dollar volume",
      behind: { ...medianIn(readable.bars, "close * volume"), isSplitProof: true },
    };
  return column ? { name: `the bars' ${column}`, behind: medianIn(readable.bars, identifier(column)) } : undefined;
}

export function medianIn(dataset: string, value: string, symbol?: string): Behind & { in: "bars" } {
  return { in: "bars", dataset, symbol, sql: `quantile_disc(${value}, 0.5)` };
}

/** The datasets, other than of figures, that are behind some features. */
export function marketsBehind(watched: Watched[]): string[] {
  return [...new Set(watched.flatMap(({ behind }) => (behind && "dataset" in behind ? behind.dataset : [])))];
}

/** Whether each member's own values are followed. An input's are, and a feature's only for want of those. */
export function isFollowed(watched: Watched[], { isInput, isOpaque, isOfReturns, inputs = [] }: Watched): boolean {
  const isWatched = (input: string): boolean => watched.some((other) => other.isInput && other.inputs!.includes(input));
  return !isOpaque && !isOfReturns && (isInput === true || !inputs.every(isWatched));
}

function inputsOf(own: FeatureConfig, kept: string[]): string[] {
  if (own.fundamental !== undefined) return [JSON.stringify([own.fundamental, own.period, own.ttm])];
  if (own.asof !== undefined) return [JSON.stringify([own.asof, own.field, own.column, own.symbol])];
  if (own.attribute !== undefined) return [JSON.stringify([own.attribute])];
  if (own.dollarVolume) return ["close", "volume"];
  if (own.return ?? own.volatility ?? own.beta) return ["close"];
  const columns = ["volume", ...kept].map((column) => column.toLowerCase());
  const words = (own.sql ?? "").toLowerCase().split(/\W+/);
  return words.flatMap((word) => (PRICES.includes(word) ? "close" : columns.includes(word) ? word : []));
}

/** Only where the whole expression is one call, with one argument. */
function baseOf(sql = ""): number | undefined {
  const [, name, argument] = /^(ln|log|log10|log2)\s*\((.*)\)$/is.exec(sql.trim()) ?? [];
  let rest = argument ?? "";
  while (/\([^()]*\)/.test(rest)) rest = rest.replace(/\([^()]*\)/g, "");
  return name && !/[(),]/.test(rest) ? BASES[name.toLowerCase()] : undefined;
}

function withThoseUsed(definitions: Definitions, features: string[]): Set<string> {
  const names = new Set(features);
  for (const own of names) {
    const { rank, sql = "" } = definitions[own]!;
    for (const word of [rank ?? "", ...sql.split(/\W+/)]) if (Object.hasOwn(definitions, word)) names.add(word);
  }
  return names;
}
