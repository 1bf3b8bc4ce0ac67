/** Chooses the sessions from which each feature's bins are frozen. */

import type { Reference, Watch } from "../settings.ts";
import type { Episode } from "./episodes.ts";
import type { History, Sight } from "./history.ts";

/** A reference starts with at least this share of the most values that any of its sessions has. */
const WARM = 0.8;

/** A feature's first is after its warm-up. Only an accepted change of unit, or the end of one, gives it another. */
export function chooseReferences(
  { watched, reference }: Watch,
  { days, features }: History,
  episodes: Episode[],
): Reference[] {
  const accepted = episodes.flatMap(({ isAccepted, breaks }) => (isAccepted ? breaks : []));
  return watched.flatMap(({ isOpaque, isOfReturns, behind, inputs = [], mean = 0 }, feature) => {
    if (isOpaque || behind) return [];
    const renewals = accepted.flatMap(({ feature: own, onset, settled, back = Infinity }) => {
      const isOfInput = !isOfReturns && watched[own]!.isInput && inputs.includes(watched[own]!.inputs![0]!);
      if (settled === undefined || (own !== feature && !isOfInput)) return [];
      const from = Math.max(settled, onset + mean);
      return back >= from + reference ? [from, back] : [];
    });
    // Several rules may find one change.
    const last = renewals.filter((from) => !renewals.some((other) => other > from && other < from + reference));
    const starts = new Set([0, ...last].flatMap((from) => firstWarm(features[feature]!.sights, from, reference)));
    return [...starts].map((from): Reference => [feature, days[from]!, days[from + reference - 1]!]);
  });
}

/** None until all of its sessions have passed. */
function firstWarm(sights: Sight[], earliest: number, length: number): number[] {
  for (let from = earliest; from + length <= sights.length; from++) {
    const { valued } = sights[from]!;
    if (valued > 0 && sights.slice(from, from + length).every((later) => valued >= WARM * later.valued)) return [from];
  }
  return [];
}
