/** Two files that have one time of a slice in common: what the rest of their rows show about how they were cut. */

import { groupBy, remember } from "../base/collections.ts";
import type { SliceVersion } from "../dataset/provenance.ts";

/** The one time that two versions both cover, if there is just one. */
export function sharedInstant({ times: a }: SliceVersion, { times: b }: SliceVersion): number | undefined {
  return a && b && Math.max(a.first, b.first) === Math.min(a.last, b.last) ? Math.min(a.last, b.last) : undefined;
}

/**
 * They `overlap` if they share more than an instant of some slice, and their time is `crowded` if another symbol's rows
 * meet then too. Otherwise they are `mixed` if both hold another symbol.
 */
export type Meeting = "overlap" | "crowded" | "mixed" | "alone";

export interface Meetings {
  of(a: SliceVersion, b: SliceVersion): Meeting;
  /** For a version of one time: -1 if its file has other rows only before that, 1 if only after, and otherwise 0. */
  sideOf(version: SliceVersion): number;
}

/** `versions` are those of one partition, each name's newest first. */
export function meetingsIn(versions: SliceVersion[]): Meetings {
  let byName: Map<string, SliceVersion[]> | undefined;
  const named = ({ part }: SliceVersion): SliceVersion[] => {
    byName ??= groupBy(
      versions.filter(({ times }) => times),
      (version) => version.part.name,
    );
    return byName.get(part.name)!;
  };

  function compare(a: SliceVersion, b: SliceVersion): (instant: number | undefined) => Meeting {
    const bySymbol = (version: SliceVersion): Map<string, SliceVersion> => {
      const own = named(version).filter(({ part }) => a.part.name !== b.part.name || part.seq === version.part.seq);
      return new Map(own.toReversed().map((one) => [one.symbol, one]));
    };
    const others = bySymbol(b);
    const pairs = [...bySymbol(a)].flatMap(([symbol, own]) =>
      others.has(symbol) ? [[own, others.get(symbol)!] as const] : [],
    );
    if (pairs.some(([{ times: x }, { times: y }]) => Math.max(x!.first, y!.first) < Math.min(x!.last, y!.last)))
      return () => "overlap";
    const byInstant = groupBy(pairs, (pair) => sharedInstant(...pair));
    return (instant) => (byInstant.get(instant)?.[1] ? "crowded" : pairs.length > 1 ? "mixed" : "alone");
  }

  const known = new Map<string, ReturnType<typeof compare>>();
  const spans = new Map<string, [first: number, last: number]>();
  return {
    of(a, b) {
      const key = JSON.stringify([a.part.name, a.part.seq, b.part.name, b.part.seq]);
      return remember(known, key, () => compare(a, b))(sharedInstant(a, b));
    },
    sideOf(version) {
      const { times, part } = version;
      if (!times || times.first < times.last) return 0;
      const [first, last] = remember(spans, part.name, () =>
        named(version).reduce<[number, number]>(
          ([from, to], own) => [Math.min(from, own.times!.first), Math.max(to, own.times!.last)],
          [Infinity, -Infinity],
        ),
      );
      return Number(last > times.last) - Number(first < times.first);
    },
  };
}
