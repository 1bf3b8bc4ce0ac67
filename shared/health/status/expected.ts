import type { Day } from "../../base/day.ts";
import { inSpan } from "../../base/span.ts";
import type { Dataset } from "../../dataset/kind.ts";
import { lowestBit } from "../../dataset/provenance.ts";
import { type Life, lifeOf } from "../../judge/symbols.ts";
import { spanOf } from "../../table/partitioning.ts";
import type { State } from "./state.ts";

/** What `symbols` leads one to expect of a dataset's sessions. */
export interface Expectation {
  /** The listed symbols that should have rows in a session and have none. */
  lacking(day: Day): string[];
  /** How many listed symbols should have rows in it. */
  expected(day: Day): number;
  /** Whether any symbol could trade in it. */
  alive(day: Day): boolean;
  /** Listed symbols that no file has ever held. */
  unseen: string[];
}

/** A listed symbol is expected from its first row on, or from the start of its life where that is given. */
export function expectationOf({ kind, settings, partitions }: Dataset, state: State): Expectation {
  const known = state.recorded === undefined || state.recorded.settings.symbols !== undefined;
  if (!kind.everySession || !settings.symbols || !known)
    return { lacking: () => [], expected: () => 0, alive: () => true, unseen: [] };

  const firsts = new Map<string, Day>();
  const see = (symbol: string, day: Day): unknown => day < (firsts.get(symbol) ?? Infinity) && firsts.set(symbol, day);
  const summaries = new Map(state.partitions.map(({ entry, summary }) => [entry.name, summary]));
  for (const [partition, { present, findings }] of summaries) {
    const { from } = spanOf(partition);
    for (const [i, symbol] of present?.symbols.entries() ?? []) see(symbol, from + lowestBit(present!.masks[i]!));
    for (const { symbol, session, rule } of findings)
      if (symbol !== null && rule !== "closed-day") see(symbol, session!);
  }

  const decided = new Set([...summaries.values()].flatMap(({ excused = [] }) => excused.map(({ symbol }) => symbol)));
  const listed = settings.symbols.map(lifeOf);
  const firstDay = ({ symbol, from }: Life): Day => (from > -Infinity ? from : (firsts.get(symbol) ?? Infinity));
  const lives = listed.map((life): Life => ({ ...life, from: firstDay(life) }));
  let cached = { partition: "", masks: [] as number[] };
  return {
    lacking(day) {
      const partition = partitions.of(day);
      if (partition !== cached.partition) {
        const present = summaries.get(partition)?.present;
        const bySymbol = new Map(present?.symbols.map((symbol, i) => [symbol, present.masks[i]!]));
        cached = { partition, masks: lives.map(({ symbol }) => bySymbol.get(symbol) ?? 0) };
      }
      const bit = 1 << (day - spanOf(partition).from);
      return lives.filter((life, i) => !(cached.masks[i]! & bit) && inSpan(day, life)).map(({ symbol }) => symbol);
    },
    expected: (day) => lives.filter((life) => inSpan(day, life)).length,
    alive: (day) => listed.some((life) => inSpan(day, life)),
    unseen: listed
      .filter(({ symbol, from }) => from === -Infinity && !firsts.has(symbol) && !decided.has(symbol))
      .map(({ symbol }) => symbol),
  };
}
