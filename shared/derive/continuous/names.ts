/** Which contracts are whose. */

import { isSpread } from "../../base/contracts.ts";
import { fitsWildcards } from "../../base/text.ts";

/** By root, the patterns of its contracts' symbols. */
export type Patterns = Record<string, string[]>;

/** The roots of which a symbol is a single contract, by their patterns. */
export function rootsOf(patterns: Patterns, symbol: string): string[] {
  const roots = Object.keys(patterns).filter((root) => patterns[root]!.some((own) => fitsWildcards(own, symbol)));
  return isSpread(symbol) ? [] : roots;
}
