/** A change of unit: the median size of a feature leaves all of its recent past, by more than a market moves it. */

import { median } from "../../../base/collections.ts";
import type { Watched } from "../settings.ts";
import { type Break, LEAST_PAST, MEMORY, rounded, type Sight } from "./history.ts";

/** The sessions whose median is a feature's level now, and those before them that give its level before. */
const [RECENT, BEFORE] = [5, 20];

/** The least factors that are a change. A feature's own noise adds to them. */
const LEAST = { lasting: 4.5, ofReturns: 6, sudden: 30, beyondPast: 2 };

/** A mean is judged by what must have entered it in so many sessions. */
const RAMP = 9;

/** For how many sessions a feature must be near its old level to be back. */
const CALM = 10;

/** Sizes are logarithms here. */
interface Seen {
  /** Since the last change. */
  levels: number[];
  /** How far it moved from session to session, where it did, and the same in its own unit. */
  steps: number[];
  strides: number[];
  /** Most members have one value, as of a macro series, so a session is one observation. */
  isCommon: boolean;
}

interface Shift {
  before: number;
  now: number;
  /** How many sessions it has lasted. */
  length: number;
}

export function sizeBreaks(sights: Sight[], watched: Watched): Break[] {
  const breaks: Break[] = [];
  const seen: Seen = { levels: [], steps: [], strides: [], isCommon: false };
  let open: (Shift & { found: Break; levels: number[] }) | undefined;
  let [count, last, calm, most] = [0, 0, 0, 0];
  for (const [at, { size, varied, valued }] of sights.entries()) {
    most = Math.max(most, valued);
    // The few values that a loss of coverage leaves are of other members than before.
    if (size === 0 || valued < Math.min(10, most / 2) || at < (breaks.at(-1)?.settled ?? 0)) continue;
    const level = Math.log(size);
    if (last > 0 && size !== last) {
      seen.steps.push(Math.abs(Math.log(size / last)));
      seen.strides.push(Math.abs(size - last));
    }
    last = size;
    seen.levels.push(level);
    seen.isCommon = varied < 0.5;
    const shift = ++count > LEAST_PAST ? (sudden(seen) ?? lasting(seen, watched) ?? ramp(seen, watched)) : undefined;
    if (shift) {
      const onset = at - shift.length + 1;
      const isFall = shift.now < shift.before;
      const undoes = open && open.found.isFall !== isFall ? open.found : undefined;
      const settled = Math.max(at, onset + (watched.mean ?? 0));
      const found: Break = { type: "size", at, onset, settled, isFall, undoes, evidence: evidenceOf(shift, watched) };
      breaks.push(found);
      if (!undoes) open = { ...shift, found, levels: seen.levels.slice(0, -shift.length) };
      [seen.levels, seen.strides, last, calm] = [settled > at ? [] : [level], [], 0, 0];
    } else if (open) {
      calm = Math.abs(level - open.before) < Math.abs(open.now - open.before) / 2 ? calm + 1 : 0;
      if (calm < CALM) continue;
      open.found.back = at;
      seen.levels = [...open.levels, ...seen.levels.slice(-CALM)];
      open = undefined;
    }
  }
  return breaks;
}

function evidenceOf({ before, now }: Shift, { mean = 0 }: Watched): string {
  const factor = rounded(Math.exp(Math.abs(now - before)), 2);
  const sizes = `median ${rounded(Math.exp(before))} -> ${rounded(Math.exp(now))}`;
  const rest = mean > 1 ? `, on the way through its ${mean} sessions` : "";
  return `changed in size (${sizes}, about ${factor} times${now < before ? " smaller" : ""}${rest})`;
}

const typical = (values: number[]): number => (values.length > 0 ? median(values.slice(-MEMORY)) : 0);

/** By how much `now` lies beyond all of `past`. */
function beyond(now: number, past: number[]): number {
  return Math.max(now - Math.max(...past), Math.min(...past) - now);
}

/** One session is enough if it is far larger: a change in the unit of prices shows in a return only once. */
function sudden({ levels, steps, isCommon }: Seen): Shift | undefined {
  const now = levels.at(-1)!;
  if (isCommon || levels.length <= RECENT || now - levels.at(-2)! < Math.log(LEAST.lasting)) return undefined;
  const before = median(levels.slice(-BEFORE - 1, -1));
  const isFar = now - before >= Math.max(Math.log(LEAST.sudden), 8 * typical(steps));
  const isNew = beyond(now, levels.slice(-MEMORY, -1)) >= Math.log(LEAST.beyondPast);
  return isFar && isNew ? { before, now, length: 1 } : undefined;
}

function lasting({ levels, steps, strides, isCommon }: Seen, { isOfReturns }: Watched): Shift | undefined {
  if (levels.length < 2 * RECENT) return undefined;
  const [before, now] = [median(levels.slice(-RECENT - BEFORE, -RECENT)), median(levels.slice(-RECENT))];
  const [distance, least] = [Math.abs(now - before), Math.log(isOfReturns ? LEAST.ofReturns : LEAST.lasting)];
  if (distance < least || distance < least + typical(steps)) return undefined;
  const length = Math.max(1, levels.slice(-BEFORE).filter((own) => (own - before) / (now - before) > 0.5).length);
  if (
    beyond(now, levels.slice(-MEMORY, -Math.min(Math.max(length, RECENT), levels.length - 1))) <
    Math.log(LEAST.beyondPast)
  )
    return undefined;
  // One series that wanders through zero changes by any factor, but in strides that are usual for it.
  const isAbrupt = Math.max(...strides.slice(-RECENT)) >= 12 * typical(strides.slice(0, -1));
  return !isCommon || isAbrupt || distance >= Math.log(LEAST.sudden) ? { before, now, length } : undefined;
}

function ramp({ levels, steps }: Seen, { mean = 0 }: Watched): Shift | undefined {
  if (mean <= RECENT || levels.length <= RAMP + RECENT) return undefined;
  const [before, now] = [levels.at(-RAMP - 1)!, levels.at(-1)!];
  const entered = 1 + Math.expm1(now - before) * Math.max(1, mean / RAMP);
  if (entered > 1 / 5 && entered < 7) return undefined;
  // A mean also falls as a busy spell leaves it, but only to where it was before.
  const isNew = beyond(now, levels.slice(-4 * mean - RAMP, -RAMP)) >= Math.abs(now - before) / 2;
  return isNew && Math.abs(now - before) >= 12 * typical(steps) ? { before, now, length: RAMP } : undefined;
}
