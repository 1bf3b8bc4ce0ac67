/** Tells the changes that a new basis brought from corrections, so that thousands of them can be shown as one event. */

import { remember } from "../../base/collections.ts";
import type { Revision } from "../../dataset/logs.ts";
import type { Ports } from "../../dataset/ports.ts";
import type { Change } from "../../dataset/provenance.ts";
import { readPast } from "../../store/commit.ts";
import type { Entry } from "../../store/ports.ts";
import { hasMoved } from "./shifts.ts";
import { type Bases, basesLog, outdatedBy, type Rebase, readRebases } from "./state.ts";

/** The move of a basis that a change is part of, if any. */
export type CauseOf = (change: Change) => Rebase | undefined;

/** Gives a `CauseOf` for the changes of a revision, however many moves have come since. */
export function causeReader(ports: Ports, dataset: string): (revision: Entry<Revision>) => Promise<CauseOf> {
  const pasts = new Map<number, Promise<Entry<Bases>[]>>();
  const docs = new Map<Entry<Bases>, Promise<Rebase[]>>();
  return async ({ knownAt, body: { settings } }) => {
    const past = await remember(pasts, settings.epoch, () => readPast(ports, basesLog(settings.epoch), dataset));
    // A move is noted after the revisions that load the new prices, and before those that withdraw the old.
    const from = past.findLastIndex((entry) => entry.knownAt < knownAt);
    const to = past.findIndex((entry) => entry.knownAt > knownAt);
    const causes: CauseOf[] = [];
    for (const entry of past.slice(Math.max(0, from), to < 0 ? undefined : to + 1))
      causes.push(causeAmong(await remember(docs, entry, () => readRebases(ports, entry)), entry.knownAt <= knownAt));
    return (change) => causes.map((cause) => cause(change)).findLast(Boolean);
  };
}

function causeAmong(rebases: Rebase[], mayWithdraw: boolean): CauseOf {
  const bySymbol = new Map(rebases.map((rebase) => [rebase.symbol, rebase]));
  const isOutdated = outdatedBy(rebases);
  return ({ before, after }) => {
    if (!before || !isOutdated?.(before, false)) return undefined;
    const caused = after ? !isOutdated(after, false) && hasMoved(after, before) : mayWithdraw;
    return caused ? bySymbol.get(before.symbol) : undefined;
  };
}

/**
 * Whether a slice moved otherwise than the history and than the sessions beside it, so that the vendor corrected it
 * too. `changes` are a revision's, in order. Each dividend is a step in the ratio, which is why neighbours count.
 */
export function standsOut(changes: Change[], i: number, { symbol, ratio }: Rebase): boolean {
  const moveAt = (at: number): number[] => {
    const { before, after } = changes[at] ?? {};
    return before && after?.symbol === symbol ? [Math.log(after.level / before.level)] : [];
  };
  const [own] = moveAt(i);
  const beside = [...moveAt(i - 1), ...moveAt(i + 1)];
  if (own === undefined || beside.length === 0) return false;
  // Prices are often rounded to cents, on either basis.
  const slack = 0.02 / Math.min(changes[i]!.before!.level, changes[i]!.after!.level);
  return [Math.log(ratio), ...beside].every((other) => Math.abs(own - other) > slack + 0.001);
}
