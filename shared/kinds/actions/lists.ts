/** Tells that a vendor has sent its list of actions again under a later name, and left one out. */

import { groupBy, remember } from "../../base/collections.ts";
import { inSpan, type Span } from "../../base/span.ts";
import { isLaterName } from "../../dataset/names.ts";
import { type SliceVersion, sliceKey } from "../../dataset/provenance.ts";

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
