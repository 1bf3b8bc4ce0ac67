/** The mean of a series whose neighbours are correlated, as those of overlapping labels are, with its error. */

export interface Estimate {
  /** Null without any value. */
  mean: number | null;
  /** Twice this is the half-width of a 95% interval. Null if the series is too short to say. */
  stderr: number | null;
  dates: number;
}

/** Fewer would widen the error of a short series for nothing, and more would hardly narrow it. */
const WAVES = { least: 6, most: 60 };

/** The 97.5th percentile of Student's t. The series (Abramowitz and Stegun 26.7.5) is too coarse below 5 degrees. */
function studentBound(degrees: number): number {
  const series = 1.959964 + 2.372271 / degrees + 2.822499 / degrees ** 2 + 2.55585 / degrees ** 3;
  return [12.706205, 4.302653, 3.182446, 2.776445][degrees - 1] ?? series + 1.589534 / degrees ** 4;
}

/**
 * `values` are in order of time, and each label spans `horizon` of them.
 *
 * The variance is the equal-weighted cosine estimate (Lazarus, Lewis, Stock and Watson, 2018): the mean square of the
 * series' slowest waves. Only waves of four horizons or longer count, since overlap damps the quicker ones. The mean
 * over that error follows Student's t with a degree for each wave, so the error is widened to match.
 */
export function meanWithError(values: readonly number[], horizon: number): Estimate {
  const dates = values.length;
  if (dates === 0) return { mean: null, stderr: null, dates };
  const mean = values.reduce((sum, value) => sum + value, 0) / dates;
  const wanted = Math.max(WAVES.least, 0.4 * dates ** (2 / 3));
  const waves = Math.floor(Math.min(wanted, dates / (2 * horizon), WAVES.most));
  if (waves < 1) return { mean, stderr: null, dates };
  let power = 0;
  for (let wave = 1; wave <= waves; wave++) {
    const turn = (Math.PI * wave) / dates;
    power += values.reduce((sum, value, at) => sum + (value - mean) * Math.cos(turn * (at + 0.5)), 0) ** 2;
  }
  return { mean, stderr: (Math.sqrt((2 * power) / waves) / dates) * (studentBound(waves) / 2), dates };
}
