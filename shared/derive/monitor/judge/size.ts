/** A change of unit: the median size of a feature leaves all of its recent past, by more than a market moves it. */

import { median, sum } from "../../../base/collections.ts";
import type { Watched } from "../settings.ts";
import { type Break, isShared, LEAST_PAST, MEMORY, QUARTER, rounded, type Sight } from "./history.ts";
import { type Guess, newUnit, withRelease } from "./scale.ts";

/** The sessions whose median is a feature's level now, and those before them that give its level before. */
const [RECENT, BEFORE] = [5, 20];

/** The least factors that are a change. A feature's own noise adds to them. */
const LEAST = { lasting: 4.5, ofReturns: 6, entering: 7, sudden: 30, beyondPast: 2 };

/** A mean is judged by what must have entered it in so many sessions. */
const RAMP = 9;

/** For how many sessions a feature must be near its old level to be back. */
const CALM = 10;

/** So many releases show a new unit. Fewer may all be small by chance, and the next would look like a second change. */
const SIZED = 6;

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
  /** Its releases since the last change, with their signs, and what may be thought of their unit. */
  values: number[];
  guesses: Guess[];
  /** Some from before that change, until the new ones have shown their size. */
  earlier: number[];
  /** How many of the watched are such series. */
  rivals: number;
}

interface Shift {
  before: number;
  now: number;
  /** How many observations it has lasted. */
  length: number;
}

/** A change that has not ended, with the levels and the usual stride from before it. */
type Open = Shift & { found: Break; levels: number[]; stride: number };

/** `commons` counts, for each session, the watched of which most members have one value. */
export function sizeBreaks(sights: Sight[], watched: Watched, commons: number[]): Break[] {
  const breaks: Break[] = [];
  const seen: Seen = {
    levels: [],
    places: [],
    steps: [],
    strides: [],
    isCommon: false,
    values: [],
    guesses: [],
    earlier: [],
    rivals: 1,
  };
  let open: Open | undefined;
  const first = sights.findIndex(({ size }) => size > 0);
  let [last, calm, most] = [0, 0, 0];
  for (const [at, sight] of sights.entries()) {
    const { size, middle, valued } = sight;
    most = Math.max(most, valued);
    // The few values that a loss of coverage leaves are of other members than before.
    if (size === 0 || valued < Math.min(10, most / 2) || at < (breaks.at(-1)?.settled ?? 0)) continue;
    const level = Math.log(size);
    if (last > 0 && size !== last) {
      seen.steps.push(Math.abs(Math.log(size / last)));
      seen.strides.push(Math.abs(size - last));
    }
    seen.isCommon = isShared(sight);
    const isNew = !seen.isCommon || size !== last;
    if (isNew) {
      seen.levels.push(level);
      seen.places.push(at);
    }
    if (isNew && seen.isCommon) {
      seen.rivals = commons[at]!;
      if (seen.earlier.length > 1 && seen.values.length >= SIZED) borrow(seen);
      seen.values.push(middle < 0 ? -size : size);
      seen.guesses = withRelease(seen.guesses, seen.values);
    }
    last = size;
    const shift = at >= first + LEAST_PAST && isNew ? shiftOf(seen, watched) : undefined;
    if (shift) {
      const onset = seen.places.at(-shift.length)!;
      const isFall = shift.now < shift.before;
      // Windows and filings bring a feature back by degrees, so only its input can show how far it goes.
      const mayEnd = open && (watched.isFiled || watched.windows?.length || isAsBefore(shift.now, open));
      const undoes = mayEnd && open!.found.isFall !== isFall ? open!.found : undefined;
      const settled = Math.max(at, onset + (watched.mean ?? 0));
      const found: Break = { type: "size", at, onset, settled, isFall, undoes, evidence: evidenceOf(shift, watched) };
      breaks.push(found);
      const stride = typical(seen.strides.slice(0, -shift.length));
      if (!undoes) open = { ...shift, found, stride, levels: seen.levels.slice(0, -shift.length) };
      [seen.levels, seen.strides, last, calm] = [settled > at ? [] : [level], [], seen.isCommon ? size : 0, 0];
      // A lesser change may be a spell, whose end would then look like another.
      const isSure = Math.abs(shift.now - shift.before) >= Math.log(LEAST.sudden);
      seen.earlier = isSure ? seen.values.slice(-shift.length - CALM, -shift.length) : [];
      [seen.values, seen.guesses] = [seen.values.slice(-shift.length), []];
      if (seen.isCommon) seen.steps.splice(-shift.length, 1);
    } else if (open && (isNew || breaks.at(-1)!.undoes)) {
      const halfway = Math.abs(open.now - open.before) / 2;
      calm = isAsBefore(level, open) ? calm + 1 : 0;
      if (calm < CALM) continue;
      // A series may wander to its old level in strides of the new unit.
      const strides = open.stride && typical(seen.strides.slice(-CALM)) / open.stride;
      if (seen.isCommon && strides > 0 && Math.abs(Math.log(strides)) >= halfway) continue;
      open.found.back = at;
      seen.levels = [...open.levels, ...seen.levels.slice(-CALM)];
      open = undefined;
    }
  }
  return breaks;
}

/** Puts the `earlier` releases first, in the unit of the new ones, so that a second change need not wait for a new past. */
function borrow(seen: Seen): void {
  const { earlier, values } = seen;
  // The strides show a unit, where the level of a series that wanders may not.
  const strideOf = (own: number[]): number =>
    sum([...own.keys()].slice(1), (i) => Math.abs(own[i]! - own[i - 1]!)) / (own.length - 1);
  const factor = 10 ** Math.round(Math.log10(strideOf(values) / strideOf(earlier)));
  [seen.values, seen.earlier] = [[...earlier.map((value) => value * factor), ...values], []];
  for (const guess of seen.guesses) guess.onset += earlier.length;
}

/** Whether a level is that from before a change. Noise has no level, so many observations give it. */
function isAsBefore(level: number, { before, now, levels }: Open): boolean {
  const near = Math.min(Math.abs(now - before) / 2, Math.log(LEAST.lasting));
  return [before, median(levels.slice(-BEFORE))].some((old) => Math.abs(level - old) < near);
}

function shiftOf(seen: Seen, watched: Watched): Shift | undefined {
  const quick = seen.isCommon ? (leap(seen) ?? rescaling(seen)) : sudden(seen);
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

/** One release is enough if its step dwarfs the series' own, whatever the factor. */
function leap({ levels, steps, places }: Seen): Shift | undefined {
  if (levels.length < 2) return undefined;
  const [before, now, usual] = [levels.at(-2)!, levels.at(-1)!, steps.slice(-BEFORE - 1, -1)];
  const isKnown = usual.length >= 2 || places.at(-1)! - places[0]! > QUARTER;
  const isFar = Math.abs(now - before) >= Math.max(Math.log(LEAST.lasting), 12 * Math.max(0, ...usual));
  return isKnown && isFar ? { before, now, length: 1 } : undefined;
}

/** More series and more releases have more chances of a false alarm. Twice the odds do not halve those of wild spells. */
function rescaling({ values, guesses, places, rivals }: Seen): Shift | undefined {
  const chances = Math.max(rivals, rivals ** 2 / 2) / Math.sqrt(places.at(-1)! - places.at(-2)!);
  const found = newUnit(guesses, Math.log(chances));
  if (!found) return undefined;
  const now = Math.log(median(values.slice(found.onset).map(Math.abs)));
  return { before: now - Math.log(found.unit), now, length: values.length - found.onset };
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
  return !isCommon || isAbrupt ? { before, now, length } : undefined;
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
