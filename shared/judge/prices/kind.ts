/** What the kinds that hold prices through time have in common. */

import type { Day } from "../../base/day.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { SourcedConfig } from "../../dataset/keys.ts";
import type { Comparison, Dataset, Neighbours } from "../../dataset/kind.ts";
import type { PriceDataset, PriceSettings } from "./settings.ts";

/** To spread into such a kind. */
export const PRICE_KIND = {
  resolve: ({ actions }: SourcedConfig & { actions?: string | string[] }) => ({
    actions: actions ? [actions].flat() : undefined,
  }),
  reads: { key: "actions", kind: "actions" },
  sessionColumn: "session",
  everySession: true,
  mayRebase: true,
  compare: async (dataset: PriceDataset, neighbours: Neighbours): Promise<Comparison> =>
    (await import("./compare.ts")).comparePrices(dataset, neighbours),
  chartNotes: ({ extendedHours }: PriceSettings): string[] =>
    extendedHours === "keep" ? ["Extended hours come on top of what is expected."] : [],
};

/** For the output contract: what is wrong if a slice's first or last time is not of its session. */
export function faultOfTimes(
  { calendar }: Dataset,
  day: Day,
  first: number,
  last: number,
  dayAt = calendar.dayAt,
): string | undefined {
  const session = sessionOn(calendar, day);
  if (session && first >= session.open && last < session.close) return undefined;
  const isOn = (time: number): boolean =>
    session !== undefined && ((time >= session.open && time < session.close) || dayAt(time) === day);
  return isOn(first) && isOn(last) ? undefined : "has rows that are not of a session on that day";
}
