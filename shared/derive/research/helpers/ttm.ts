/** Twelve months of a flow, out of the quarters, year-to-date figures and years that have been filed. */

import { sum } from "../../../base/collections.ts";
import type { Day } from "../../../base/day.ts";

export interface Stated {
  /** The last day of its period. */
  end: Day;
  quarters: number;
  filed: number;
  value: number;
}

/** A figure as the way between the ends of two quarters, which are counted from the latest. */
type Step = Pick<Stated, "filed" | "value"> & { from: number; to: number };

export const QUARTERS: Record<string, number> = { quarter: 1, half: 2, "nine-months": 3, year: 4 };

const QUARTER = 365.25 / 4;

/** Fiscal quarters of 12 and 16 weeks end up to this share of a quarter from even ones. */
const UNEVEN = 0.36;

/** Quarters miss their sum by up to these shares of their sizes: as figures per share do, and as floats do. */
const MISS = { filed: 0.01, restated: 1e-9 };

/**
 * The year that ends at `end`, or NaN if the figures do not make it up. `figures` are in order of right, the best last.
 * A step may be taken backwards: a year, plus this half year, less the last. Four quarters come first, since a restated
 * quarter does not reach the year that was filed before it. Otherwise it is the way with the fewest figures.
 */
export function trailingYear(figures: Stated[], end: Day): number {
  const versions = figures.flatMap(({ end: own, quarters, filed, value }) => {
    const at = (own - end) / QUARTER;
    const to = Math.round(at) + 0;
    return to > -12 && Math.abs(at - to) <= UNEVEN ? [{ from: to - quarters, to, filed, value }] : [];
  });
  const best = [...new Map(versions.map((step) => [`${step.from}/${step.to}`, step])).values()];
  const belied = best.flatMap((step) => beliedBy(step, versions));
  const steps = best.filter((step) => step.to > -9 && !belied.includes(step));
  const quarters = quartersOf({ from: -4, to: 0 }, steps);
  if (quarters) return sum(quarters, ({ value }) => value);

  steps.sort((a, b) => b.to - a.to || a.from - b.from);
  const reached = new Map([[0, 0]]);
  for (const [at, total] of reached) {
    for (const { from, to, value } of steps) {
      if (to === at && !reached.has(from)) reached.set(from, total + value);
      if (from === at && !reached.has(to)) reached.set(to, total - value);
    }
  }
  return reached.get(-4) ?? Number.NaN;
}

/** The best of each quarter between two ends, unless one is lacking. */
function quartersOf({ from, to }: Pick<Step, "from" | "to">, steps: Step[]): Step[] | undefined {
  const found = Array.from({ length: to - from }, (_, i) =>
    steps.findLast((step) => step.from === from + i && step.to === from + i + 1),
  );
  return found.every((step) => step !== undefined) ? found : undefined;
}

/**
 * The quarters that give way to a longer figure, which was not their sum when it was filed. That is the last, whose place
 * is taken by what the figure leaves. If the last is the figure itself, they run from the year's start, and only the first is one.
 */
function beliedBy(longer: Step, versions: Step[]): Step[] {
  if (longer.to - longer.from === 1) return [];
  const earlier = versions.filter(({ filed }) => filed <= longer.filed);
  const quarters = quartersOf(longer, earlier);
  if (!quarters) return [];
  const isRestated = earlier.some(
    ({ from, to, value }) => from === longer.from && to === longer.to && value !== longer.value,
  );
  const miss = Math.abs(sum(quarters, ({ value }) => value) - longer.value);
  if (!(miss > MISS[isRestated ? "restated" : "filed"] * sum(quarters, ({ value }) => Math.abs(value)))) return [];
  return quarters.slice(quarters.at(-1)!.value === longer.value ? 1 : -1);
}
