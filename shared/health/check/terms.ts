import type { Terms } from "../../dataset/check.ts";
import type { Dataset } from "../../dataset/settings.ts";
import { spotKey } from "../../partition/choose.ts";
import type { State } from "../status/state.ts";

/** What the settings and people's decisions ask of a series that has a source. */
export function termsOf({ calendar, interval, settings }: Dataset, { partitions }: State): Terms {
  const refuses = (rule: keyof typeof settings.rules): boolean => settings.rules[rule].severity === "error";
  const overruled = new Set(partitions.flatMap(({ summary }) => summary.overruled ?? []).map(spotKey));
  return {
    grid: { calendar, interval, outside: settings.extendedHours === "keep" ? "extended" : "never" },
    enforced: {
      whole: settings.missingBars === "reject" && refuses("missing-bars"),
      consistent: refuses("inconsistent-ohlc"),
      positive: refuses("non-positive-price"),
      volume: settings.columns?.volume !== null,
    },
    overruled: (session, symbol) => overruled.has(spotKey({ session, symbol })),
  };
}
