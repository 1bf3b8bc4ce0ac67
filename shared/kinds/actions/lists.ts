/** Tells that a vendor has sent its list of actions again under a later name, and left one out. */

import { groupBy, remember } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import { inSpan, type Span } from "../../base/span.ts";
import { isLaterName } from "../../dataset/names.ts";
import { type SliceVersion, sliceKey, sliceOrder } from "../../dataset/provenance.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import { type ActionDataset, TOPICS } from "./settings.ts";

/** Whether its files' names can differ in more than a symbol. */
export function mayBeResent({ settings: { source } }: ActionDataset): boolean {
  return source.path.length > 1 || source.path.some((path) => /[{*]/.test(path.replaceAll("{symbol}", "")));
}

/** `later` is the file that lacks the action, if one does. */
export function leftOut({ rules }: ActionDataset, { topic }: SliceVersion, later: string | undefined): Verdict[] {
  if (!later) return [];
  return verdict(rules, "missing-action", `${later} repeats the actions around this ${TOPICS[topic]}, and lacks it`);
}

export function reviewLists(dataset: ActionDataset, versions: SliceVersion[]): (loaded: SliceVersion) => Verdict[] {
  const dropped = droppedFromLists(versions);
  return (loaded) => leftOut(dataset, loaded, dropped.get(sliceKey(loaded)));
}

/**
 * Gives a way to find the later file that lacks an action, though it reaches past it both ways and repeats most of what
 * the action's newest file has in that stretch. A file of news or corrections repeats little.
 */
export function laterLists(versions: SliceVersion[]): (version: SliceVersion) => string | undefined {
  const bySlice = groupBy(versions, sliceKey);
  const byName = groupBy(versions, ({ part }) => part.name);
  const spans = new Map<string, Span>();
  const successors = new Map<string, string[]>();

  const spanOf = (name: string): Span =>
    remember(spans, name, () => {
      const days = Float64Array.from(byName.get(name)!, ({ session }) => session).sort();
      return { from: days[0]!, to: days.at(-1)! };
    });

  function successorsOf(name: string): string[] {
    const own = byName.get(name)!;
    const repeats = own.flatMap((version) =>
      bySlice.get(sliceKey(version))!.filter(({ hash }) => hash === version.hash),
    );
    return [...groupBy(repeats, ({ part }) => part.name)].flatMap(([other, { length }]) => {
      if (!isLaterName(other, name)) return [];
      const span = spanOf(other);
      return 2 * length > own.filter(({ session }) => inSpan(session, span)).length ? [other] : [];
    });
  }

  return (version) => {
    if (byName.size < 2) return undefined;
    const names = bySlice.get(sliceKey(version))!.map(({ part }) => part.name);
    const last = names.reduce((latest, name) => (isLaterName(name, latest) ? name : latest));
    return remember(successors, last, () => successorsOf(last)).find((name) => {
      const { from, to } = spanOf(name);
      return from < version.session && version.session < to && !names.includes(name);
    });
  };
}

/** A later file that ends before an action is a list without it only if it repeats at least so many. */
const FEWEST_REPEATS = 3;

/**
 * As `laterLists`, for a whole history: by `sliceKey`, the later file that lacks each action. That file must have an earlier
 * action, and for a dividend a dividend. One of another symbol will do, unless it is a file of each symbol's last few.
 */
function droppedFromLists(versions: SliceVersion[]): Map<string, string> {
  const dropped = new Map<string, string>();
  const byName = groupBy(versions, ({ part }) => part.name);
  if (byName.size < 2) return dropped;
  const bySlice = groupBy(versions.toSorted(sliceOrder), sliceKey);
  const reaches = new Map<string, number>();

  /** The day before which `later` stands in for `name`. */
  function reachOf(later: string, name: string): number {
    const days = Float64Array.from(byName.get(later)!, ({ session }) => session).sort();
    const since = byName.get(name)!.filter(({ session }) => session >= days[0]!);
    const repeats = since.filter((own) =>
      bySlice.get(sliceKey(own))!.some(({ part, hash }) => part.name === later && hash === own.hash),
    ).length;
    if (repeats >= FEWEST_REPEATS && 2 * repeats > since.length) return Infinity;
    return 2 * repeats > since.filter(({ session }) => session <= days.at(-1)!).length ? days.at(-1)! : -Infinity;
  }

  const lists = new Map([...byName].map(([name, own]) => [name, listOf(own)]));
  const successors = new Map<string, string[]>();

  /** The later files that repeat some of a file's actions. */
  const successorsOf = (name: string): string[] =>
    remember(successors, name, () => {
      const sharing = byName.get(name)!.flatMap((own) => bySlice.get(sliceKey(own))!.map(({ part }) => part.name));
      return [...new Set(sharing)].filter((other) => isLaterName(other, name)).sort();
    });

  for (const slices of groupBy([...bySlice.values()], ([own]) => own!.symbol).values()) {
    const [withAny, withDividend] = [new Set<string>(), new Set<string>()];
    for (const slice of slices) {
      const { symbol, session, topic } = slice[0]!;
      const isDividend = TOPICS[topic] === "dividend";
      const names = new Set(slice.map(({ part }) => part.name));
      const last = [...names].reduce((latest, name) => (isLaterName(name, latest) ? name : latest));
      const lacks = (name: string): boolean =>
        !names.has(name) &&
        isLaterName(name, last) &&
        session < remember(reaches, `${name}\n${last}`, () => reachOf(name, last));
      const reachesBack = (name: string): boolean => {
        const [list, old] = [lists.get(name)!, lists.get(last)!];
        const isCapped = (scope: Scope): boolean =>
          (list[scope].counts.get(symbol) ?? 0) >= Math.max(list[scope].most, old[scope].counts.get(symbol)!);
        const own = isDividend ? "dividends" : "others";
        return list[isDividend ? own : "all"].from < session && !isCapped("all") && !isCapped(own);
      };
      const later =
        [...(isDividend ? withDividend : withAny)].find(lacks) ??
        successorsOf(last).find((name) => reachesBack(name) && lacks(name));
      if (later) dropped.set(sliceKey(slice[0]!), later);
      for (const name of names) {
        withAny.add(name);
        if (isDividend) withDividend.add(name);
      }
    }
  }
  return dropped;
}

type Scope = "all" | "dividends" | "others";

/** Of some actions of a file: their first day, how many each symbol has, and the most that one has. */
interface Extent {
  from: Day;
  counts: Map<string, number>;
  most: number;
}

function listOf(versions: SliceVersion[]): Record<Scope, Extent> {
  const all = [...new Map(versions.map((own) => [sliceKey(own), own])).values()];
  const extentOf = (some: SliceVersion[]): Extent => {
    const extent: Extent = { from: Infinity, counts: new Map(), most: 0 };
    for (const { symbol, session } of some) {
      const count = (extent.counts.get(symbol) ?? 0) + 1;
      extent.counts.set(symbol, count);
      extent.from = Math.min(extent.from, session);
      extent.most = Math.max(extent.most, count);
    }
    return extent;
  };
  const ofType = (isDividend: boolean): Extent =>
    extentOf(all.filter(({ topic }) => (TOPICS[topic] === "dividend") === isDividend));
  return { all: extentOf(all), dividends: ofType(true), others: ofType(false) };
}
