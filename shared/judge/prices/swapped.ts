/** The rule `repeated-file` for a resend that gives symbols each other's rows. */

import { outranks } from "../../dataset/names.ts";
import type { Provenance, SliceVersion } from "../../dataset/provenance.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import { isDistinctive } from "./chance.ts";
import { hasPassed, isInPlay } from "./seen.ts";
import type { PriceDataset } from "./settings.ts";
import { indexBy, MOST_TWINS, REMEDY } from "./twin-signs.ts";

/** A slice that was sent twice is never in a range, so only versions are looked at. */
export function swappedSlices(
  { rules, settings, partitions }: PriceDataset,
  provenances: Map<string, Provenance>,
): (version: SliceVersion, loaded: SliceVersion | undefined) => Verdict[] {
  const replaces = ({ part: a }: SliceVersion, { part: b }: SliceVersion): boolean =>
    a.name === b.name ? a.seq > b.seq : outranks(settings, a.name, b.name);
  const passed = (partition: string): SliceVersion[] => provenances.get(partition)?.versions.filter(hasPassed) ?? [];
  const withHash = indexBy(passed, ({ session, hash }) => `${session}/${hash}`);
  const ofSymbol = indexBy(passed, ({ session, symbol }) => `${session}/${symbol}`);

  return (version, loaded) => {
    if (!loaded || loaded.hash === version.hash || ![version.shape, loaded.shape].some(isDistinctive)) return [];
    if (!isInPlay(loaded) || !replaces(version, loaded)) return [];
    const { session, symbol, hash, part, shape } = version;
    const partition = partitions.of(session);
    // Symbols that have slid by a line take their rows from one and give theirs to another.
    const gaveUp = (old: SliceVersion): boolean =>
      ofSymbol(partition, `${session}/${old.symbol}`).some(
        (next) =>
          replaces(next, old) &&
          (next.hash === loaded.hash || (isDistinctive(shape) && next.part === part && next.hash !== hash)),
      );
    const owner = withHash(partition, `${session}/${hash}`)
      .slice(0, MOST_TWINS)
      .find((old) => old.symbol !== symbol && gaveUp(old));
    if (!owner) return [];
    const message = `it has the rows that an earlier delivery gave to ${owner.symbol}, which now has others`;
    return verdict(rules, "repeated-file", message, { remedy: REMEDY.copied });
  };
}
