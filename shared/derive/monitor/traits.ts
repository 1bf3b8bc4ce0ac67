/** What a feature's definition says of how a vendor's fault will show in it. */

import type { FeatureConfig } from "../research/schema.ts";
import type { Watched } from "./settings.ts";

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
  const all = withThoseUsed(definitions, name);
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

function inputsOf(own: FeatureConfig, kept: string[]): string[] {
  if (own.fundamental !== undefined) return ["the filings"];
  if (own.asof !== undefined) return [JSON.stringify([own.asof, own.field, own.column, own.symbol])];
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

function withThoseUsed(definitions: Definitions, name: string): FeatureConfig[] {
  const names = new Set([name]);
  for (const own of names) {
    const { rank, sql = "" } = definitions[own]!;
    for (const word of [rank ?? "", ...sql.split(/\W+/)]) if (Object.hasOwn(definitions, word)) names.add(word);
  }
  return [...names].map((own) => definitions[own]!);
}
