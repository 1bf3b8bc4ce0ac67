/** Tells that a vendor has sent its list of actions again under a later name, and left one out. */

import { groupBy, remember } from "../../base/collections.ts";
import { inSpan, type Span } from "../../base/span.ts";
import { isLaterName } from "../../dataset/names.ts";
import { type SliceVersion, sliceKey, sliceOrder } from "../../dataset/provenance.ts";
import { TOPICS } from "./settings.ts";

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
 * As `laterLists`, for a whole history: by `sliceKey`, the later file that lacks each action. Over years one symbol's may
 * roll off while another's stay, so that file must have an earlier action of the symbol, and for a dividend a dividend.
 */
export function droppedFromLists(versions: SliceVersion[]): Map<string, string> {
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

  for (const slices of groupBy([...bySlice.values()], ([own]) => own!.symbol).values()) {
    const [withAny, withDividend] = [new Set<string>(), new Set<string>()];
    for (const slice of slices) {
      const { session, topic } = slice[0]!;
      const isDividend = TOPICS[topic] === "dividend";
      const names = new Set(slice.map(({ part }) => part.name));
      const last = [...names].reduce((latest, name) => (isLaterName(name, latest) ? name : latest));
      const lacks = (name: string): boolean =>
        !names.has(name) &&
        isLaterName(name, last) &&
        session < remember(reaches, `${name}\n${last}`, () => reachOf(name, last));
      const later = [...(isDividend ? withDividend : withAny)].find(lacks);
      if (later) dropped.set(sliceKey(slice[0]!), later);
      for (const name of names) {
        withAny.add(name);
        if (isDividend) withDividend.add(name);
      }
    }
  }
  return dropped;
}
