/** A change of unit that reaches only some members, or reaches them one filing at a time. */

import { sum } from "../../../base/collections.ts";
import { grouped } from "../../../base/text.ts";
import { type Break, JUMPS, LEAST_PAST, MEMORY, QUARTER, type Sight } from "./history.ts";

/** The most sessions over which jumps are added up. */
const LONGEST = 30;

/** A feature that moves for a smaller share of the members in a session stands still between filings. */
const STEPWISE = 0.25;

/** The least logarithm of the odds against so many jumps, at the feature's own earlier rate. */
const SURPRISE = 12;

type Way = "rose" | "fell" | "soared" | "sank";

const OPPOSITE: Record<Way, Way> = { rose: "fell", fell: "rose", soared: "sank", sank: "soared" };

const isUp = (way: Way): boolean => way === "rose" || way === "soared";

export function jumpBreaks(sights: Sight[]): Break[] {
  const breaks: Break[] = [];
  const first = sights.findIndex(({ valued }) => valued > 0);
  const total = totals(sights);
  let open: { found: Break; way: Way } | undefined;
  // The jumps of a change are no part of the feature's usual rate.
  const usual = { from: first, to: Infinity };
  for (let at = first + LEAST_PAST; first >= 0 && at < sights.length; at++) {
    for (const way of ["soared", "sank", "rose", "fell"] as const) {
      if (sights[at]![way] === 0 || sights[at]!.varied < 0.5) continue;
      const last = open?.found;
      const isSameWay = open !== undefined && isUp(open.way) === isUp(way);
      // Until each member has jumped once, further jumps are the same change.
      if (isSameWay && at - last!.at < MEMORY && total(open!.way, last!.onset, at) <= 1.25 * sights[at]!.valued)
        continue;
      const found = jumpsUpTo(total, sights[at]!, way, at, (last?.at ?? first) + 1, usual);
      if (!found) continue;
      if (last && !isSameWay && !last.undoes) [found.undoes, last.back] = [last, at];
      breaks.push(found);
      open = { found, way };
      usual.to = Math.min(usual.to, found.onset);
    }
  }
  return breaks;
}

/** The sum of a field over some sessions, both ends included. */
type Total = (field: Way | "moved" | "valued", from: number, to: number) => number;

function totals(sights: Sight[]): Total {
  const sums = new Map<string, number[]>();
  for (const field of ["rose", "fell", "soared", "sank", "moved", "valued"] as const) {
    const running = [0];
    for (const sight of sights) running.push(running.at(-1)! + sight[field]);
    sums.set(field, running);
  }
  return (field, from, to) => sums.get(field)![to + 1]! - sums.get(field)![from]!;
}

function jumpsUpTo(
  total: Total,
  { members, valued }: Sight,
  way: Way,
  at: number,
  earliest: number,
  usual: { from: number; to: number },
): Break | undefined {
  const isLarge = way === "soared" || way === "sank";
  for (let onset = at; onset >= Math.max(earliest, at - LONGEST); onset--) {
    const end = Math.min(onset, usual.to) - 1;
    const past = (field: Parameters<Total>[0]): number => total(field, Math.max(usual.from, end - MEMORY), end);
    const rate = (sum([way, OPPOSITE[way]], past) / 2 + 0.5) / (past("moved") + 10);
    const isStepwise = past("moved") < STEPWISE * past("valued");
    // Values that move daily jump in droves in a wild market, unless they hardly ever jump.
    if (!isStepwise && (!isLarge || rate > 0.002)) return undefined;
    const [jumped, moved] = [total(way, onset, at), total("moved", onset, at)];
    if (jumped < Math.max(isLarge ? 3 : 4, Math.min(valued, members) / 50, 5 * total(OPPOSITE[way], onset, at)))
      continue;
    const share = jumped / moved;
    if (share < (isLarge ? rate : 0.75) || surprise(share, rate) * moved < SURPRISE) continue;
    const verb = isUp(way) ? "grew" : "shrank";
    const evidence = `changed in size for some members (${grouped(jumped)} values ${verb} at least ${JUMPS[isLarge ? "large" : "small"]} times)`;
    return {
      type: "jumps",
      at,
      onset,
      evidence,
      isFall: !isUp(way),
      settled: jumped < 0.8 * valued ? onset + QUARTER : at,
    };
  }
  return undefined;
}

/** The Kullback-Leibler divergence of a share from a rate. */
function surprise(share: number, rate: number): number {
  return share * Math.log(share / rate) + (share < 1 ? (1 - share) * Math.log((1 - share) / (1 - rate)) : 0);
}
