/** Bars that are each sound, and together show that they are not what the settings say. Ordinary ones end each look at once. */

import { gcd } from "../../base/collections.ts";
import { grouped } from "../../base/text.ts";
import type { Bars } from "./columns.ts";

/** A quiet symbol's few trades favour round times, so the odds must be long, and rest on several bars. */
const COARSE = { odds: 1e8, fewestBars: 6 };

/** Says so if rows `from` to `to` are bars of a longer interval. */
export function coarseness({ ts, high, low }: Bars, interval: number, from: number, to: number): string | undefined {
  if (to - from < COARSE.fewestBars) return undefined;
  let step = 0;
  for (let i = from + 1; i < to; i++) {
    step = gcd(ts[i]! - ts[i - 1]!, step);
    if (!(step > interval)) return undefined;
  }
  const times = step / interval;
  if (!Number.isInteger(times) || times ** (to - from - 1) < COARSE.odds) return undefined;
  // A symbol that trades only in periodic auctions has one price in each.
  if (high.subarray(from, to).every((price, i) => price === low[from + i])) return undefined;
  return `all ${grouped(to - from)} bars are a multiple of ${grouped(times)} intervals apart, as if they were that long`;
}

/** Real volume climbs into the close, so a part of a session needs more rises than all of it. */
const RISES = { ofWhole: 12, ofPart: 20, perFall: 12 };
/** A total may start again at midnight, or at the open and the close. */
const MOST_FALLS = 2;

/** Says so if the volumes of rows `from` to `to` are a running total. `isWhole` says that no bar is lacking. */
export function accumulation({ ts, volume }: Bars, isWhole: boolean, from: number, to: number): string | undefined {
  let [rises, falls] = [0, 0];
  for (let i = from + 1; i < to; i++) {
    if (volume[i]! > volume[i - 1]!) rises++;
    else if (volume[i] !== volume[i - 1] && ++falls > MOST_FALLS) return undefined;
  }
  if (rises < (isWhole ? RISES.ofWhole : RISES.ofPart) + falls * RISES.perFall) return undefined;
  const [perBar, perTime]: [number[], number[]] = [[], []];
  for (let i = from + 1; i < to; i++) {
    const rise = volume[i]! - volume[i - 1]!;
    if (!(rise > 0)) continue;
    perBar.push(rise);
    perTime.push(rise / (ts[i]! - ts[i - 1]!));
  }
  if (!isUneven(perBar) || !isUneven(perTime)) return undefined;
  return `the volume rises ${grouped(rises)} times and ${["never falls", "falls once", "falls twice"][falls]}, like a running total`;
}

const FEWEST_SIZES = 8;

/** Made-up volumes, such as 100 + i, climb by a formula. */
function isUneven(steps: number[]): boolean {
  const sizes = steps.map(Math.fround);
  return new Set(sizes).size >= FEWEST_SIZES && sizes.some((size, i) => size < sizes[i - 1]!);
}
