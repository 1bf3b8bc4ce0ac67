/** What the kinds that hold prices through time have in common. */

import { remember } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { SourcedConfig } from "../../dataset/keys.ts";
import type { Compare, Comparison, Dataset, Neighbours } from "../../dataset/kind.ts";
import type { Texts } from "../../table/rows.ts";
import { columnsOf } from "../../table/table.ts";
import { compareWithNeighbours, type Split } from "./neighbours.ts";
import type { PriceDataset, PriceSettings } from "./settings.ts";
import { shrunkSlice } from "./shrunk.ts";
import { sizesOf, thinSession } from "./thin-session.ts";
import { Timelines } from "./timelines.ts";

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
    const { verdictsOn, doubts } = compareWithNeighbours(
      dataset.rules,
      new Timelines(dataset, all),
      await readSplits(readInputs),
    );
    const compare: Compare = (version, older) => {
      const verdicts = verdictsOn(version);
      return older.length === 0 ? verdicts : [...shrunkSlice(dataset.rules, version, older), ...verdicts];
    };
    const sizes = sizesOf(all);
    return { slicesOf: () => compare, doubts, session: (day) => thinSession(dataset, sizes, day) };
  },
  chartNotes: ({ extendedHours }: PriceSettings): string[] =>
    extendedHours === "keep" ? ["Extended hours come on top of what is expected."] : [],
};

const ACTIONS = columnsOf({ symbol: "text", ex_date: "date", type: "text", value: "double" });

/** Each symbol's splits. One that several datasets state counts once. */
async function readSplits(readInputs: Neighbours["readInputs"]): Promise<(symbol: string) => Split[]> {
  const bySymbol = new Map<string, Map<number, Split>>();
  for (const rows of await readInputs(ACTIONS)) {
    const { symbol, type, ex_date, value } = rows as Record<"symbol" | "type", Texts> &
      Record<"ex_date" | "value", Float64Array>;
    for (const [i, day] of ex_date.entries()) {
      if (type.values[type.codes[i]!] !== "split") continue;
      remember(bySymbol, symbol.values[symbol.codes[i]!]!, () => new Map()).set(day, { day, ratio: value[i]! });
    }
  }
  return (symbol) => [...(bySymbol.get(symbol)?.values() ?? [])];
}

/** For the output contract: what is wrong if a slice's first or last time is not of its session. */
export function faultOfTimes({ calendar }: Dataset, day: Day, first: number, last: number): string | undefined {
  const session = sessionOn(calendar, day);
  if (session && first >= session.open && last < session.close) return undefined;
  const isOn = (time: number): boolean =>
    session !== undefined && ((time >= session.open && time < session.close) || calendar.dayAt(time) === day);
  return isOn(first) && isOn(last) ? undefined : "has rows that are not of a session on that day";
}
