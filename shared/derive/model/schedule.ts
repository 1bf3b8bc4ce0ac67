/** The walk forward: which fits there should be. A fit's place never depends on a later session. */

import type { Day } from "../../base/day.ts";
import type { Span } from "../../base/span.ts";
import type { Session } from "../../calendar/types.ts";
import { type Step, sessionsOf, stepsOf } from "../research/grid.ts";
import type { Count } from "./counts.ts";
import type { ModelSettings } from "./settings.ts";

/** How much there is to train on: the features' values, the sum of the labels' sizes, and for a command that of each feature's. */
export type Mass = [values: number, moves: number, ...sizes: number[]];

/** The place of one fit. It trains on the rows of the span whose labels were settled before `cutoff`. */
export interface Fold extends Span {
  /** The session of the bar at which the span's last label is to exit, and the end of that bar. */
  session: Day;
  cutoff: number;
  mass: Mass;
}

export function foldsOf(settings: ModelSettings, counts: Count[]): Fold[] {
  const { timing, minSessions, retrain, window = Infinity } = settings;
  const labelled = counts.flatMap(([day, rows]) => (rows > 0 ? day : []));
  if (labelled.length < minSessions) return [];
  const sessions = sessionsOf(timing, { from: labelled[0]!, to: counts.at(-1)![0] });
  const byDay = new Map(counts.map((count) => [count[0], count]));
  // The totals of the sessions before each.
  const totals = [counts[0]!.slice(1).fill(0)];
  for (const { day } of sessions) {
    totals.push(totals.at(-1)!.map((total, i) => total + (byDay.get(day)?.[i + 1] ?? 0)));
  }

  const folds: Fold[] = [];
  const start = sessions.findIndex(({ day }) => day === labelled[minSessions - 1]);
  for (let last = start; last >= 0 && last < sessions.length; last += retrain) {
    const exit = lastExit(settings, sessions, last);
    if (!exit) break;
    const first = Math.max(0, last + 1 - window);
    const [before, after] = [totals[first]!, totals[last + 1]!];
    // Across a gap in the data, a fit would learn nothing that the one before had not.
    if (after[0] === totals[Math.max(0, last + 1 - retrain)]![0]) continue;
    const mass = after.map((total, i) => total - before[i]!).slice(1) as Mass;
    folds.push({ from: sessions[first]!.day, to: sessions[last]!.day, session: exit.day, cutoff: exit.end, mass });
  }
  return folds;
}

/** The step at which the label of a session's last row is to exit, if `sessions` go that far. */
function lastExit({ timing, label }: ModelSettings, sessions: Session[], index: number): Step | undefined {
  const { available } = stepsOf(timing, sessions[index]!).at(-1)!;
  let left = label.horizon;
  for (let i = index + 1; i < sessions.length; i++) {
    const later = stepsOf(timing, sessions[i]!).filter(({ start }) => start > available);
    if (left < later.length) return later[left];
    left -= later.length;
  }
  return undefined;
}
