/** The rule `repeated-file` between symbols: one session's intraday rows, under two of them. */

import { grouped } from "../../base/text.ts";
import { outranks } from "../../dataset/names.ts";
import type { Provenance, SliceVersion } from "../../dataset/provenance.ts";
import type { Verdict } from "../../dataset/rules.ts";
import { witnessesIn } from "./restamped.ts";
import type { PriceDataset } from "./settings.ts";
import type { Timelines } from "./timelines.ts";
import { indexBy, MOST_TWINS, twinVerdicts } from "./twin-signs.ts";

/** It is not asked of rows that are loaded, so that a copy never costs its original. */
export function twinSlices(
  { rules, settings, partitions }: PriceDataset,
  provenances: Map<string, Provenance>,
  timelines: Timelines,
): (version: SliceVersion) => Verdict[] {
  const witnesses = (partition: string): SliceVersion[] => witnessesIn(provenances.get(partition)?.versions ?? []);
  const withHash = indexBy(witnesses, ({ hash }) => hash);
  const ofSymbol = indexBy(witnesses, ({ symbol }) => symbol);
  const ofPart = indexBy(witnesses, ({ part }) => part);

  const isCorrected = ({ session, symbol, part, hash, times }: SliceVersion): boolean =>
    ofSymbol(partitions.of(session), symbol).some(
      (other) =>
        other.hash !== hash &&
        other.times!.first < times!.last &&
        other.times!.last > times!.first &&
        outranks(settings, other.part.name, part.name),
    );

  return (own) => {
    if (!own.times || !own.shape) return [];
    const partition = partitions.of(own.session);
    for (const twin of withHash(partition, own.hash).slice(0, MOST_TWINS)) {
      if (twin.symbol === own.symbol || isCorrected(twin)) continue;
      const hasBoth = ofSymbol(partition, twin.symbol).some(({ part }) => part === own.part);
      const sharesAnother = (): boolean => {
        const second = ofPart(partition, own.part).find(({ hash }) => hash !== own.hash);
        return second !== undefined && withHash(partition, second.hash).some(({ part }) => part === twin.part);
      };
      const pair = { own, twin, hasBoth, isCoarse: false, isChance: false, sharesAnother };
      const verdicts = twinVerdicts(rules, timelines, pair, `its ${grouped(own.rows)} rows are also those`);
      if (verdicts) return verdicts;
    }
    return [];
  };
}
