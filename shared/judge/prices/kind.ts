/** What the kinds that hold prices through time have in common. */

import { remember } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import { fingerprintText } from "../../base/hash.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { SourcedConfig } from "../../dataset/keys.ts";
import type { Compare, Comparison, Dataset, Neighbours } from "../../dataset/kind.ts";
import { compareWithNeighbours, type Split, timelinesOf } from "./neighbours.ts";
import type { PriceDataset, PriceSettings } from "./settings.ts";
import { shrunkSlice } from "./shrunk.ts";
import { sizesOf, thinSession } from "./thin-session.ts";

/** To spread into such a kind. */
export const PRICE_KIND = {
  resolve: ({ actions }: SourcedConfig & { actions?: string | string[] }) => ({
    actions: actions ? [actions].flat() : undefined,
  }),
  reads: { key: "actions", kind: "actions" },
  sessionColumn: "session",
  everySession: true,
  mayRebase: true,
  async compare(dataset: PriceDataset, { provenances, readInputs }: Neighbours): Promise<Comparison> {
    const all = [...provenances.values()];
    const withNeighbours = compareWithNeighbours(dataset.rules, timelinesOf(all), await readSplits(readInputs));
    const compare: Compare = (version, older) => {
      const verdicts = withNeighbours(version);
      return older.length === 0 ? verdicts : [...shrunkSlice(dataset.rules, version, older), ...verdicts];
    };
    const sizes = sizesOf(all);
    return { slicesOf: () => compare, session: (day) => thinSession(dataset, sizes, day) };
  },
  chartNotes: ({ extendedHours }: PriceSettings): string[] =>
    extendedHours === "keep" ? ["Extended hours come on top of what is expected."] : [],
};

/** Each symbol's splits. One that several datasets state counts once. */
async function readSplits(readInputs: Neighbours["readInputs"]): Promise<(symbol: string) => Split[]> {
  const bySymbol = new Map<number, Map<number, Split>>();
  const split = fingerprintText("split");
  for (const { symbol, ex_date, type, value } of await readInputs(["symbol", "ex_date", "type", "value"])) {
    for (const [i, day] of ex_date!.entries()) {
      if (type![i] === split) remember(bySymbol, symbol![i]!, () => new Map()).set(day, { day, ratio: value![i]! });
    }
  }
  return (symbol) => (bySymbol.size === 0 ? [] : [...(bySymbol.get(fingerprintText(symbol))?.values() ?? [])]);
}

/** For the output contract: what is wrong if a slice's first or last time is not of its session. */
export function faultOfTimes({ calendar }: Dataset, day: Day, first: number, last: number): string | undefined {
  const session = sessionOn(calendar, day);
  const isOn = (time: number): boolean =>
    session !== undefined && ((time >= session.open && time < session.close) || calendar.dayAt(time) === day);
  return isOn(first) && isOn(last) ? undefined : "has rows that are not of a session on that day";
}
