/** The rule `repeated-file` between symbols: one session's intraday rows, under two of them. */

import { groupBy, remember } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import { grouped } from "../../base/text.ts";
import { outranks } from "../../dataset/names.ts";
import type { Provenance, SliceVersion } from "../../dataset/provenance.ts";
import { OR_ACCEPT, type Verdict, verdict } from "../../dataset/rules.ts";
import { DAYS_AFTER, DAYS_BEFORE } from "../neighbourhood.ts";
import { witnessesIn } from "./restamped.ts";
import type { PriceDataset, PriceRules } from "./settings.ts";
import type { Timelines } from "./timelines.ts";

/** Made-up files may give thousands of symbols the same rows, and a few of them tell as much as all. */
export const MOST_TWINS = 4;

export const REMEDY = {
  respelt:
    "If the vendor has respelt it, give the spelling under rename or symbols. If the other symbol was wrong, run barlake retract for that and barlake accept for this.",
  copied: `Ask the vendor whose rows these are, ${OR_ACCEPT}.`,
};

export function twinVerdict(
  rules: PriceRules,
  sign: keyof typeof REMEDY,
  what: string,
  { part }: Pick<SliceVersion, "part">,
  twin: Pick<SliceVersion, "part" | "symbol">,
): Verdict[] {
  const where = sign === "respelt" && twin.part.name === part.name ? "an earlier delivery" : twin.part.name;
  return verdict(rules, "repeated-file", `${what} of ${twin.symbol} in ${where}`, { remedy: REMEDY[sign] });
}

/** Whether one of two symbols has a third's rows wherever the two part, as a vendor's continuous series has at a roll. */
export function followsContracts(
  timelines: Timelines,
  { symbol, session: day }: Pick<SliceVersion, "symbol" | "session">,
  twin: Pick<SliceVersion, "symbol">,
): boolean {
  const { session, level, volume } = timelines;
  function positionOn(other: string, on: Day): number {
    const line = timelines.of(other);
    const at = timelines.positionOf(line, on);
    return at < line.to && session[at] === on ? at : -1;
  }
  const areAlike = (a: number, b: number): boolean => level[a] === level[b] && Object.is(volume[a], volume[b]);
  const line = timelines.of(symbol);
  const own = timelines.positionOf(line, day);
  return [-1, 1].some((step) => {
    for (let at = own + step; at >= line.from && at < line.to; at += step) {
      const other = positionOn(twin.symbol, session[at]!);
      if (other >= 0 && areAlike(at, other)) continue;
      return [...timelines.symbols()].some((name) => {
        const third = positionOn(name, session[at]!);
        return third >= 0 && [at, other].some((one) => one >= 0 && one !== third && areAlike(one, third));
      });
    }
    return false;
  });
}

/** It is not asked of rows that are loaded, so that a copy never costs its original. */
export function twinSlices(
  { rules, settings, partitions }: PriceDataset,
  provenances: Map<string, Provenance>,
  timelines: Timelines,
): (version: SliceVersion) => Verdict[] {
  const versionsOn = (day: Day): SliceVersion[] => provenances.get(partitions.of(day))?.versions ?? [];
  /** A session's index is made only when it is asked for: most need only that by hash. */
  function indexBy<Key>(keyOf: (version: SliceVersion) => Key): (day: Day, key: Key) => SliceVersion[] {
    const indexes = new Map<Day, Map<Key, SliceVersion[]>>();
    return (day, key) => remember(indexes, day, () => groupBy(witnessesIn(versionsOn(day)), keyOf)).get(key) ?? [];
  }
  const withHash = indexBy(({ hash }) => hash);
  const ofSymbol = indexBy(({ symbol }) => symbol);
  const ofPart = indexBy(({ part }) => part);

  const isCorrected = ({ session, symbol, part, hash, times }: SliceVersion): boolean =>
    ofSymbol(session, symbol).some(
      (other) =>
        other.hash !== hash &&
        other.times!.first < times!.last &&
        other.times!.last > times!.first &&
        outranks(settings, other.part.name, part.name),
    );

  /** Whether `own`'s file is `twin`'s over again with other symbols: under its name, or by another slice too. */
  function isRespelt(own: SliceVersion, twin: SliceVersion): boolean {
    if (ofSymbol(own.session, twin.symbol).some(({ part }) => part === own.part)) return false;
    if (own.part.name === twin.part.name) return true;
    const second = ofPart(own.session, own.part).find(({ hash }) => hash !== own.hash);
    return second !== undefined && withHash(own.session, second.hash).some(({ part }) => part === twin.part);
  }

  /** Two names of one security never do, nor do made-up symbols that share their rows. */
  function usuallyDiffer({ session, symbol }: SliceVersion, twin: SliceVersion): boolean {
    let lead = 0;
    for (let day = session - DAYS_BEFORE; day <= session + DAYS_AFTER; day++) {
      const [own, others] = [ofSymbol(day, symbol), ofSymbol(day, twin.symbol)];
      if (day === session || own.length === 0 || others.length === 0) continue;
      const isAlike = own.some((a) => others.some((b) => a.shape === b.shape || a.level === b.level));
      lead += isAlike ? -1 : 1;
    }
    return lead > 0;
  }

  return (version) => {
    if (!version.times || !version.shape) return [];
    for (const twin of withHash(version.session, version.hash).slice(0, MOST_TWINS)) {
      if (twin.symbol === version.symbol || isCorrected(twin)) continue;
      const isCopied = (): boolean => usuallyDiffer(version, twin) && !followsContracts(timelines, version, twin);
      const sign = isRespelt(version, twin) ? "respelt" : isCopied() && "copied";
      if (sign) return twinVerdict(rules, sign, `its ${grouped(version.rows)} rows are also those`, version, twin);
    }
    return [];
  };
}
