/**
 * A new unit in one series, which may swing about zero and so have no level to leave. Its past foretells each release,
 * give or take an error. Are the latest releases more likely in another unit than by anything that a true history does?
 */

import { sum } from "../../../base/collections.ts";
import { MEMORY } from "./history.ts";

const UNITS = [0.001, 0.01, 0.1, 10, 100, 1000];

/** By which a wild or a calm spell multiplies the errors. Unlike a unit, it leaves the level where it was. */
const SPELLS = [0.4, 3];

/** By which a shock multiplies one error. */
const SHOCK = 10;

/**
 * Logarithms of odds: against a spell or a shock with a given release, and those that a new unit needs at once and when
 * it has lasted. Chance often brings a few odd releases, above all at a tenth of the usual size, and seldom many.
 */
const ODDS = { spell: 4, sudden: 7, suddenTenth: 10, lasting: 3.7 };

/** A short past foretells badly. Divided by the square of its releases, this adds to the odds that are needed. */
const UNSETTLED = 400;

/** So many releases show the usual error, or that a unit has lasted. Twice as many are tried in a new unit. */
const RECENT = 10;

const LEAST_RELEASES = 4;

/** Of the errors' t distribution. Few releases give it fewer, and so heavier tails. */
const DEGREES = 5;

/** The logarithm of the likelihood that one release follows another. */
type Likelihood = (last: number, now: number, spell?: number) => number;

/** The guess that the unit changed with the release at `onset`. */
export interface Guess {
  onset: number;
  plain: Likelihood;
  /** Of the logarithms, for a series that has kept its sign. It may be so skewed that only those can be foretold. */
  skewed: Likelihood | undefined;
  /** Likelihoods of the releases since the onset: for each of `UNITS`, and for each thing that a true history does. */
  units: number[];
  truths: number[];
}

/** The guesses that are left after the last of `values`, which they take in. */
export function withRelease(guesses: Guess[], values: number[]): Guess[] {
  if (values.length <= LEAST_RELEASES) return [];
  const [last, now] = values.slice(-2) as [number, number];
  return [...guesses.slice(1 - 2 * RECENT), guessAfter(values)].map((guess) => {
    const { onset, plain, skewed } = guess;
    const isFirst = onset === values.length - 1;
    const units = UNITS.map((unit) => plain(isFirst ? last : last / unit, now / unit) - Math.log(unit));
    const truths = [
      plain(last, now),
      ...SPELLS.map((spell) => plain(last, now, spell)),
      plain(last, now, isFirst ? SHOCK : 1),
      skewed && last * now > 0 ? skewed(logSize(last), logSize(now)) - logSize(now) : -Infinity,
    ];
    return { ...guess, units: added(guess.units, units), truths: added(guess.truths, truths) };
  });
}

/** `doubt` adds to the logarithm of the odds that are needed. */
export function newUnit(guesses: Guess[], doubt: number): { onset: number; unit: number } | undefined {
  let [found, best]: [ReturnType<typeof newUnit>, number] = [undefined, doubt];
  for (const [place, { onset, units, truths }] of guesses.entries()) {
    const fresh = Math.max(0, 1 - (guesses.length - 1 - place) / (RECENT - 1));
    for (const [i, unit] of UNITS.entries()) {
      const needed = fresh * (unit === 0.1 ? ODDS.suddenTenth : ODDS.sudden) + (1 - fresh) * ODDS.lasting;
      const spare = units[i]! - Math.max(...truths) - needed - UNSETTLED / onset ** 2;
      if (spare >= best) [found, best] = [{ onset, unit }, spare];
    }
  }
  return found;
}

const logSize = (value: number): number => Math.log(Math.abs(value));

const added = (sums: number[], terms: number[]): number[] => terms.map((term, i) => term + (sums[i] ?? 0));

function guessAfter(values: number[]): Guess {
  const past = values.slice(-MEMORY, -1);
  return {
    onset: values.length - 1,
    plain: likelihoodAfter(past),
    skewed: past.every((own) => own * past[0]! > 0) ? likelihoodAfter(past.map(logSize)) : undefined,
    // A larger factor soon makes up for it.
    units: UNITS.map((unit) => 1 - Math.abs(Math.log10(unit))),
    truths: [0, ...[...SPELLS, SHOCK].map(() => -ODDS.spell)],
  };
}

/** Noise falls back to its mean, and a walk stays where it was. Errors follow Student's t, less a constant. */
function likelihoodAfter(past: number[]): Likelihood {
  const mean = sum(past, Number) / past.length;
  const steps = past.slice(1).map((now, i): [number, number] => [past[i]!, now]);
  const kept = Math.max(0, 1 - sum(steps, ([a, b]) => (b - a) ** 2) / (2 * sum(past, (own) => (own - mean) ** 2)));
  const miss = (last: number, now: number): number => Math.abs(now - mean - kept * (last - mean));
  const errorOf = (some: typeof steps): number => sum(some, (step) => miss(...step)) / some.length;
  const error = Math.sqrt(errorOf(steps) * errorOf(steps.slice(-RECENT)));
  const degrees = Math.min(DEGREES, past.length - 2);
  return (last, now, spell = 1) =>
    -Math.log(error * spell) - ((degrees + 1) / 2) * Math.log1p((miss(last, now) / (error * spell)) ** 2 / degrees);
}
