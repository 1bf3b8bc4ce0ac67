/** A change of unit: the median size of a feature leaves all of its recent past, by more than a market moves it. */

import { median, sum } from "../../../base/collections.ts";
import type { Watched } from "../settings.ts";
import { type Break, LEAST_PAST, MEMORY, QUARTER, rounded, type Sight } from "./history.ts";

/** The sessions whose median is a feature's level now, and those before them that give its level before. */
const [RECENT, BEFORE] = [5, 20];

/** The least factors that are a change. A feature's own noise adds to them. */
const LEAST = { lasting: 4.5, ofReturns: 6, entering: 7, sudden: 30, towering: 10, rescaling: 5, beyondPast: 2 };

/** A mean is judged by what must have entered it in so many sessions. */
const RAMP = 9;

/** For how many sessions a feature must be near its old level to be back. */
const CALM = 10;

/** The least logarithm of the odds against a daily series lying so near zero by chance. */
const SURPRISE = 12.5;

/** Sizes are logarithms here. */
interface Seen {
  /** Of each observation since the last change. */
  levels: number[];
  /** The session of each. */
  places: number[];
  /** How far it moved from session to session, where it did, and the same in its own unit. */
  steps: number[];
  strides: number[];
  /** Most members have one value, as of a macro series, so a release is one observation, however long it stands. */
  isCommon: boolean;
}

interface Shift {
  before: number;
  now: number;
  /** How many observations it has lasted. */
  length: number;
}

export function sizeBreaks(sights: Sight[], watched: Watched): Break[] {
  const breaks: Break[] = [];
  const seen: Seen = { levels: [], places: [], steps: [], strides: [], isCommon: false };
  let open: (Shift & { found: Break; levels: number[] }) | undefined;
  const first = sights.findIndex(({ size }) => size > 0);
  let [last, calm, most] = [0, 0, 0];
  for (const [at, { size, varied, valued }] of sights.entries()) {
    most = Math.max(most, valued);
    // The few values that a loss of coverage leaves are of other members than before.
    if (size === 0 || valued < Math.min(10, most / 2) || at < (breaks.at(-1)?.settled ?? 0)) continue;
    const level = Math.log(size);
    if (last > 0 && size !== last) {
      seen.steps.push(Math.abs(Math.log(size / last)));
      seen.strides.push(Math.abs(size - last));
    }
    seen.isCommon = varied < 0.5;
    const isNew = !seen.isCommon || size !== last;
    if (isNew) {
      seen.levels.push(level);
      seen.places.push(at);
    }
    last = size;
    const shift = at >= first + LEAST_PAST && isNew ? shiftOf(seen, watched) : undefined;
    if (shift) {
      const onset = seen.places.at(-shift.length)!;
      const isFall = shift.now < shift.before;
      const undoes = open && open.found.isFall !== isFall ? open.found : undefined;
      const settled = Math.max(at, onset + (watched.mean ?? 0));
      const found: Break = { type: "size", at, onset, settled, isFall, undoes, evidence: evidenceOf(shift, watched) };
      breaks.push(found);
      if (!undoes) open = { ...shift, found, levels: seen.levels.slice(0, -shift.length) };
      [seen.levels, seen.strides, last, calm] = [settled > at ? [] : [level], [], seen.isCommon ? size : 0, 0];
      if (seen.isCommon) seen.steps.splice(-shift.length, 1);
    } else if (open && (isNew || breaks.at(-1)!.undoes)) {
      calm = Math.abs(level - open.before) < Math.abs(open.now - open.before) / 2 ? calm + 1 : 0;
      if (calm < CALM) continue;
      open.found.back = at;
      seen.levels = [...open.levels, ...seen.levels.slice(-CALM)];
      open = undefined;
    }
  }
  return breaks;
}

function shiftOf(seen: Seen, watched: Watched): Shift | undefined {
  const quick = seen.isCommon ? (leap(seen) ?? vanishing(seen) ?? rescaling(seen)) : sudden(seen);
  return quick ?? lasting(seen, watched) ?? ramp(seen, watched);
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
function sudden({ levels, steps }: Seen): Shift | undefined {
  const now = levels.at(-1)!;
  if (levels.length <= RECENT || now - levels.at(-2)! < Math.log(LEAST.lasting)) return undefined;
  const before = median(levels.slice(-BEFORE - 1, -1));
  const isFar = now - before >= Math.max(Math.log(LEAST.sudden), 8 * typical(steps));
  const isNew = beyond(now, levels.slice(-MEMORY, -1)) >= Math.log(LEAST.beyondPast);
  return isFar && isNew ? { before, now, length: 1 } : undefined;
}

/** One release is enough if its step dwarfs the series' own, or it towers over all that the series has been. */
function leap({ levels, steps, places }: Seen): Shift | undefined {
  if (levels.length < 2) return undefined;
  const [last, now, usual] = [levels.at(-2)!, levels.at(-1)!, steps.slice(-BEFORE - 1, -1)];
  const isKnown = usual.length >= 2 || places.at(-1)! - places[0]! > QUARTER;
  if (isKnown && Math.abs(now - last) >= Math.max(Math.log(LEAST.lasting), 12 * Math.max(0, ...usual)))
    return { before: last, now, length: 1 };
  // The releases just before may have had the new unit, and been near zero.
  const past = levels.slice(-MEMORY, Math.max(4, levels.length - 3));
  if (levels.length <= 4 || now - Math.max(...past) < Math.log(LEAST.towering)) return undefined;
  const length = levels.slice(-3).filter((own) => own > Math.max(...past) + Math.log(LEAST.beyondPast)).length;
  return { before: median(past.slice(-BEFORE)), now, length };
}

/** A series that passes through zero may come near it by chance, but leaves again in its usual strides. */
function vanishing({ levels, strides, places }: Seen): Shift | undefined {
  for (let length = 2; length <= Math.min(BEFORE, strides.length - 2, levels.length - 3); length++) {
    const [past, recent] = [levels.slice(-length - BEFORE, -length), levels.slice(-length)];
    const [before, peak] = [median(past), Math.max(...recent)];
    if (before - peak < Math.log(LEAST.lasting)) continue;
    const stride = Math.log(typical(strides.slice(0, -length)));
    // A series with fewer releases has fewer chances.
    const least = SURPRISE - Math.log(places.at(-1)! - places.at(-2)!);
    if (length * (Math.min(stride, before) - peak) >= least) return { before, now: median(recent), length };
  }
  return undefined;
}

/** A series that swings about zero has no level to leave. Its sizes and its strides both change by the unit's factor. */
function rescaling(seen: Seen): Shift | undefined {
  const latest = seen.places.slice(-RAMP).filter((place) => place > seen.places.at(-1)! - RAMP).length;
  return [latest, RAMP, 2 * RAMP].map((length) => rescaled(seen, length)).find(Boolean);
}

function rescaled({ levels, strides }: Seen, length: number): Shift | undefined {
  if (Math.min(levels.length, strides.length) < length + 2 * RECENT) return undefined;
  const [before, now] = [median(levels.slice(-BEFORE - length, -length)), median(levels.slice(-length))];
  const mean = (values: number[]): number => sum(values, Number) / values.length;
  // Strides are held against the year too, since a wild spell ends by such a factor. Sizes wander, so less is asked of them.
  const factors = [
    ...[BEFORE, MEMORY].map((back) => mean(strides.slice(-length)) / mean(strides.slice(-back - length, -length))),
    Math.exp(1.25 * (now - before)),
  ];
  const least = LEAST.rescaling + 3 / length;
  const isFall = length >= RECENT && Math.max(...factors) <= 1 / least;
  return isFall || Math.min(...factors) >= least ? { before, now, length } : undefined;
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
  return !isCommon || isAbrupt || now - before >= Math.log(LEAST.sudden) ? { before, now, length } : undefined;
}

/** A mean rises by less than what has entered it. A fall shows too slowly, and is left to its input. */
function ramp({ levels, steps }: Seen, { mean = 0 }: Watched): Shift | undefined {
  if (mean <= RECENT || levels.length <= RAMP + RECENT) return undefined;
  const [before, now] = [levels.at(-RAMP - 1)!, levels.at(-1)!];
  const rise = now - before;
  if (1 + Math.expm1(rise) * Math.max(1, mean / RAMP) < LEAST.entering || rise < 12 * typical(steps)) return undefined;
  if (beyond(now, levels.slice(-MEMORY, -RAMP)) < rise / 2) return undefined;
  return { before, now, length: levels.slice(-RAMP).filter((own) => own > before + rise / 5).length };
}
