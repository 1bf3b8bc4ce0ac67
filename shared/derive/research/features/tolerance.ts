/** How old a joined value may be, which can differ by symbol. */

import { parseDuration } from "../../../base/interval.ts";
import { literal } from "../../../table/duckdb.ts";
import type { FeatureConfig, ResearchConfig } from "../schema.ts";
import { ALIAS, type Join } from "../settings.ts";

type Tolerance = NonNullable<FeatureConfig["tolerance"]>;

/** In milliseconds. */
export function longestOf(tolerance: Tolerance): number {
  const all = typeof tolerance === "string" ? [tolerance] : Object.values(tolerance);
  return all.reduce((longest, own) => Math.max(longest, parseDuration(own)!), 0);
}

/** The join with its feature's limits by symbol, if that has any. */
export function withLimits(join: Join, { features }: ResearchConfig): Join {
  const { tolerance } = features[join.alias.slice(ALIAS.length)]!;
  return typeof tolerance === "object" ? { ...join, limits: tolerance } : join;
}

/** SQL for the limit of the frame's row `f`, in milliseconds. */
export function limitOf({ default: usual, ...others }: Record<string, string>): string {
  const own = Object.entries(others).map(([symbol, limit]) => `${literal(symbol)}: ${parseDuration(limit)}::bigint`);
  return `coalesce(${own.length > 0 ? `map {${own.join(", ")}}[f.symbol], ` : ""}${parseDuration(usual!)})`;
}
