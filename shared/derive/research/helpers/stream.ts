/** One security's figures of one field, turned into the value that stood at each time. */

import { groupBy } from "../../../base/collections.ts";
import type { Day } from "../../../base/day.ts";
import type { FeatureConfig } from "../schema.ts";
import { QUARTERS, trailingYear } from "./ttm.ts";

/** One version of one figure. Times are in milliseconds. */
export interface Figure {
  end: Day;
  /** The length of its period, if it has one. */
  period: string | null;
  filed: number;
  filedOn: Day;
  value: number;
  /** When the lake had it: see past.ts. */
  since: number;
  until: number;
}

/** A split, or with no ratio one that is not trusted, or the end of a long silence. */
export interface Break {
  day: Day;
  /** From when rows show it: those of that day, or of the end of a halt that it fell in. */
  time: number;
  ratio: number | null;
  isSilence: boolean;
}

/** The value from `time` on, which is NaN for none, and the filing that its age counts from. */
export type Standing = { time: number; value: number } & Pick<Figure, "filed" | "filedOn">;

type Event = { time: number; figure?: Figure; isGone?: boolean; passed?: Break };

/**
 * `figures` are in order of right, the best last. `reached` gives the time from which rows know of what the lake did at
 * a time, which may be never.
 */
export function standings(
  wanted: WantedFigure,
  figures: Figure[],
  breaks: Break[],
  reached: (time: number) => number,
): Standing[] {
  const events: Event[] = breaks.map((passed) => ({ time: passed.time, passed }));
  for (const figure of figures) {
    const [from, to] = [Math.max(figure.filed + wanted.lag, reached(figure.since)), reached(figure.until)];
    if (from < to) events.push({ time: from, figure }, { time: to, figure, isGone: true });
  }
  const ranks = new Map(figures.map((figure, i) => [figure, i]));
  let known: Figure[] = [];
  let today = -Infinity;
  let silenced = -Infinity;
  const result: Standing[] = [];
  for (const [time, own] of groupBy(
    events.filter(({ time }) => time < Infinity).sort((a, b) => a.time - b.time),
    ({ time }) => time,
  )) {
    for (const { figure, isGone, passed } of own) {
      if (figure && isGone) known = known.filter((other) => other !== figure);
      else if (figure) known.push(figure);
      today = passed?.day ?? today;
      if (passed?.isSilence) silenced = passed.day;
    }
    const end = known.reduce(
      (last, figure) => (figure.filedOn >= silenced ? Math.max(last, figure.end) : last),
      -Infinity,
    );
    const inUse = known
      .filter((figure) => figure.filedOn >= silenced && figure.end >= end - (wanted.ttm ? 3 * 366 : 0))
      .sort((a, b) => ranks.get(a)! - ranks.get(b)!);
    const standing = { time, ...standingOf(wanted, inUse, end, (figure) => inSharesOf(wanted, figure, breaks, today)) };
    if (differs(standing, result.at(-1) ?? NOTHING)) result.push(standing);
  }
  return result;
}

const NOTHING = { value: Number.NaN, filed: 0, filedOn: 0 };

/** The standings of `outer`, but those of `inner` from the time it `begins` until it `ends`. */
export function spliced(
  outer: Standing[],
  inner: Standing[],
  { begins, ends }: { begins: number; ends: number },
): Standing[] {
  const result = outer.filter(({ time }) => time < begins);
  const add = (own: Standing[], from: number, until: number): void => {
    const [first = NOTHING, last = NOTHING] = [own.findLast(({ time }) => time <= from), result.at(-1)];
    if (differs(first, last)) result.push({ ...first, time: from });
    result.push(...own.filter(({ time }) => time > from && time < until));
  };
  add(inner, begins, ends);
  add(outer, ends, Infinity);
  return result;
}

function differs(a: typeof NOTHING, b: typeof NOTHING): boolean {
  return !Object.is(a.value, b.value) || a.filed !== b.filed;
}

function standingOf(
  { ttm, period }: WantedFigure,
  figures: Figure[],
  end: Day,
  value: (figure: Figure) => number,
): Omit<Standing, "time"> {
  const latest = figures.findLast((figure) => figure.end === end);
  if (!latest) return NOTHING;
  const { filed, filedOn } = latest;
  if (!ttm) return { value: value(latest), filed, filedOn };
  const stated = figures.map((figure) => ({
    end: figure.end,
    filed: figure.filed,
    quarters: QUARTERS[figure.period ?? period!]!,
    value: value(figure),
  }));
  return { value: trailingYear(stated, end), filed, filedOn };
}

/** A filing states its figures in the shares of its own day. `today` is that of the last split that rows have passed. */
function inSharesOf({ unit }: WantedFigure, { value, filedOn }: Figure, breaks: Break[], today: Day): number {
  let shares = 1;
  for (const { day, ratio, isSilence } of unit ? breaks : []) {
    if (isSilence || day > filedOn === day > today) continue;
    shares = day > filedOn ? shares * (ratio ?? Number.NaN) : shares / (ratio ?? Number.NaN);
  }
  return unit === "shares" ? value * shares : value / shares;
}

export interface WantedFigure extends Pick<FeatureConfig, "field" | "symbol" | "period" | "ttm" | "unit"> {
  name: string;
  lag: number;
  tolerance: number;
}
