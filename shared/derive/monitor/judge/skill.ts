/** A dead signal: one whose IC was beyond doubt, and has lost most of it by more than chance explains. */

import { type Break, rounded } from "./history.ts";

/** The recent stretches that are tried, in sessions with an IC. A strong signal's death shows in a short one. */
const STRETCHES = [5, 7, 10, 15, 20, 30, 45, 60, 90, 120, 180, 250];

/** How many earlier sessions a stretch is held against. */
const PAST = { least: 25, most: 750 };

/** In standard errors: how clear the skill must have been, and how clear its loss. */
const ERRORS = { skill: 4, loss: 3.6 };

/** The share of its IC under which a signal is dead. */
const LEFT = 1 / 3;

interface Stretch {
  mean: number;
  /** The long-run variance of one session's IC. */
  variance: number;
}

/** `overlap` is the number of sessions that a label spans. */
export function skillBreaks(ics: number[], overlap: number): Break[] {
  const breaks: Break[] = [];
  const places = ics.flatMap((ic, at) => (Number.isNaN(ic) ? [] : at));
  const stretch = stretchesOf(
    places.map((at) => ics[at]!),
    overlap,
  );
  let start = 0;
  let open: { found: Break; mean: number; length: number } | undefined;
  for (const [i, at] of places.entries()) {
    const end = i + 1;
    if (open && end - start >= open.length && stretch(end - open.length, end).mean / open.mean > 1 - LEFT) {
      open.found.back = at;
      open = undefined;
    }
    for (const length of STRETCHES) {
      const [from, cut] = [Math.max(start, end - length - PAST.most), end - length];
      if (cut - from < Math.max(PAST.least, 8 * overlap)) break;
      if (length < 2 * overlap) continue;
      const [before, now] = [stretch(from, cut), stretch(cut, end)];
      if (!isDead(before, cut - from, now, length, overlap)) continue;
      const evidence = `lost its skill (IC ${rounded(before.mean, 2)} -> ${rounded(now.mean, 2)} over ${length} sessions)`;
      breaks.push({ type: "skill", at, onset: places[cut]!, evidence });
      open = { found: breaks.at(-1)!, mean: before.mean, length: Math.max(60, length) };
      start = end;
    }
  }
  return breaks;
}

function isDead(before: Stretch, earlier: number, now: Stretch, later: number, overlap: number): boolean {
  // A variance from few independent labels may be too small by chance.
  const variance = before.variance * (1 + (6 * overlap) / earlier);
  if (now.mean / before.mean > LEFT || before.mean ** 2 <= (ERRORS.skill ** 2 * variance) / earlier) return false;
  const error = Math.sqrt(variance / earlier + Math.max(variance, now.variance) / later);
  return Math.abs(before.mean - now.mean) >= ERRORS.loss * error;
}

/** From running sums, since every session tries several stretches. Labels that overlap add their covariances. */
function stretchesOf(values: number[], overlap: number): (from: number, to: number) => Stretch {
  const [sums, squares, blocks] = [[0], [0], [0]];
  const block = overlap === 1 ? 1 : 2 * overlap;
  for (const [i, value] of values.entries()) {
    sums.push(sums[i]! + value);
    squares.push(squares[i]! + value ** 2);
    blocks.push(blocks[i]! + (sums[i + 1]! - sums[Math.max(0, i + 1 - block)]!) ** 2);
  }
  return (from, to) => {
    const length = to - from;
    const mean = (sums[to]! - sums[from]!) / length;
    const plain = (squares[to]! - squares[from]!) / length - mean ** 2;
    if (length < 3 * block) return { mean, variance: plain };
    const whole = from + block - 1;
    const count = to - whole;
    let total = 0;
    for (let k = 0; k < block; k++) total += sums[to - k]! - sums[from + k]!;
    const ofBlocks = (blocks[to]! - blocks[whole]!) / count - 2 * block * mean * (total / count) + (block * mean) ** 2;
    return { mean, variance: Math.max(plain, (ofBlocks / block) * (overlap === 1 ? 1 : 1.2)) };
  };
}
