/** The rule `repeated-file` for a resend that gives symbols each other's rows. */

import { groupBy, remember } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import { outranks } from "../../dataset/names.ts";
import type { Provenance, SliceVersion } from "../../dataset/provenance.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import { hasPassed, isInPlay } from "./seen.ts";
import type { PriceDataset } from "./settings.ts";
import { MOST_TWINS, REMEDY } from "./twins.ts";

/** A slice that was sent twice is never in a range, so only versions are looked at. */
export function swappedSlices(
  { rules, settings, partitions }: PriceDataset,
  provenances: Map<string, Provenance>,
): (version: SliceVersion, loaded: SliceVersion | undefined) => Verdict[] {
  const replaces = ({ part: a }: SliceVersion, { part: b }: SliceVersion): boolean =>
    a.name === b.name ? a.seq > b.seq : outranks(settings, a.name, b.name);
  function indexBy<Key>(keyOf: (version: SliceVersion) => Key): (day: Day, key: Key) => SliceVersion[] {
    const indexes = new Map<string, Map<Key, SliceVersion[]>>();
    return (day, key) => {
      const name = partitions.of(day);
      const index = remember(indexes, name, () => groupBy(provenances.get(name)?.versions ?? [], keyOf));
      return index.get(key)?.filter((own) => own.session === day && hasPassed(own)) ?? [];
    };
  }
  const withHash = indexBy(({ hash }) => hash);
  const ofSymbol = indexBy(({ symbol }) => symbol);

  return (version, loaded) => {
    if (!loaded || loaded.hash === version.hash || !(version.shape || loaded.shape)) return [];
    if (!isInPlay(loaded) || !replaces(version, loaded)) return [];
    const { session, symbol, hash, part, shape } = version;
    // Symbols that have slid by a line take their rows from one and give theirs to another.
    const gaveUp = (old: SliceVersion): boolean =>
      ofSymbol(session, old.symbol).some(
        (next) =>
          replaces(next, old) && (next.hash === loaded.hash || (shape && next.part === part && next.hash !== hash)),
      );
    const owner = withHash(session, hash)
      .slice(0, MOST_TWINS)
      .find((old) => old.symbol !== symbol && gaveUp(old));
    if (!owner) return [];
    const message = `it has the rows that an earlier delivery gave to ${owner.symbol}, which now has others`;
    return verdict(rules, "repeated-file", message, { remedy: REMEDY.copied });
  };
}
