import { remember } from "../../base/collections.ts";
import { type Claim, forEachSlice, type Ledger, newestParts } from "../../dataset/provenance.ts";
import { GRADE } from "../../judge/verdict.ts";
import type { IsOutdated } from "./state.ts";

/** Vendors that compute in floating point move prices by less than this from one download to the next. */
const NOISE = 1e-5;

export function hasMoved(now: Claim, before: Claim): boolean {
  return Math.abs(now.level / before.level - 1) > NOISE;
}

/** A delivery whose prices differ from those of an earlier one or a lesser name, in so many of a partition's sessions. */
export type Shift = [name: string, seq: number, otherName: string, otherSeq: number, sessions: number];

export function shiftsIn({ claims }: Ledger): Shift[] {
  const found = new Map<string, { now: Claim; before: Claim; sessions: Set<number> }>();
  forEachSlice(claims, (from, to) => {
    if (to - from === 1) return;
    const [now, ...older] = claims.slice(from, to).filter(({ grade }) => grade === GRADE.passed);
    const before = older.find((claim) => hasMoved(now!, claim));
    if (!now || !before) return;
    const key = JSON.stringify([now.part.name, now.part.seq, before.part.name, before.part.seq]);
    remember(found, key, () => ({ now, before, sessions: new Set<number>() })).sessions.add(now.session);
  });
  return [...found.values()].map(({ now, before, sessions }) => [
    now.part.name,
    now.part.seq,
    before.part.name,
    before.part.seq,
    sessions.size,
  ]);
}

/**
 * Marks the claims that are on an old basis. Those that their own name has since restated are of no more use,
 * and are left out: otherwise a ledger would gain a whole history at every dividend.
 */
export function markOutdated(ledger: Ledger, isOutdated: IsOutdated): Ledger {
  const current = new Set(newestParts(ledger.parts).values());
  const claims: Claim[] = [];
  forEachSlice(ledger.claims, (from, to) => {
    let restatedBy: string | undefined;
    for (let i = from; i < to; i++) {
      const claim = ledger.claims[i]!;
      claim.outdated = isOutdated(claim, current.has(claim.part));
      if (!claim.outdated || restatedBy !== claim.part.name) claims.push(claim);
      if (!claim.outdated && claim.grade === GRADE.passed) restatedBy = claim.part.name;
    }
  });
  if (claims.length === ledger.claims.length) return ledger;
  const used = new Set(claims.map(({ part }) => part));
  return { ...ledger, claims, parts: ledger.parts.filter((part) => current.has(part) || used.has(part)) };
}
