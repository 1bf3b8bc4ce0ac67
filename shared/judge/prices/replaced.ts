/** Which of two sessions with the same rows got them last: the one whose file had given it others. */

import { groupBy, remember } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import { outranks } from "../../dataset/names.ts";
import type { Provenance, SliceVersion } from "../../dataset/provenance.ts";
import { covers } from "../../dataset/provenance.ts";
import { DAYS_AFTER } from "../neighbourhood.ts";
import { hasPassed } from "./seen.ts";
import type { PriceDataset } from "./settings.ts";

export interface Replacements {
  /** Those that passed on their own, superseded or not. */
  versionsOf(symbol: string): SliceVersion[];
  /** Whether it takes the place of good rows that end otherwise, and does more than go on from them. */
  replaces(version: SliceVersion): boolean;
  /** Whether it is the one to refuse, if a later session that the lake holds has the same rows. */
  yieldsTo(version: SliceVersion, later: Day): boolean;
}

export function replacementsIn({ settings }: PriceDataset, provenances: Provenance[]): Replacements {
  let bySymbol: Map<string, SliceVersion[]> | undefined;
  function versionsOf(symbol: string): SliceVersion[] {
    bySymbol ??= groupBy(
      provenances.flatMap(({ versions }) => versions.filter(hasPassed)),
      (own) => own.symbol,
    );
    return bySymbol.get(symbol) ?? [];
  }
  function isReplacedBy(old: SliceVersion, own: SliceVersion): boolean {
    if (old.level === own.level && old.shape === own.shape) return false;
    if (own.rows > old.rows && own.times?.first === old.times?.first && !covers(old, own)) return false;
    if (old.part.name === own.part.name) return old.part.seq < own.part.seq;
    return covers(own, old) && outranks(settings, own.part.name, old.part.name);
  }
  const bySession = new Map<string, Map<Day, SliceVersion[]>>();
  function replaces(own: SliceVersion): boolean {
    const sessions = remember(bySession, own.symbol, () => groupBy(versionsOf(own.symbol), ({ session }) => session));
    return sessions.get(own.session)?.some((old) => isReplacedBy(old, own)) ?? false;
  }
  // Daily bars count as loaded once they are spelt out of a range, before any is chosen.
  const isLoaded = ({ symbol, session, hash, times }: SliceVersion): boolean =>
    times !== undefined &&
    provenances.some(({ loaded }) =>
      loaded.some((own) => own.hash === hash && own.session === session && own.symbol === symbol),
    );
  return {
    versionsOf,
    replaces,
    // A session is judged without those that are further ahead, so it could not be refused for them.
    yieldsTo: (own, later) => later <= own.session + DAYS_AFTER && replaces(own) && !isLoaded(own),
  };
}
