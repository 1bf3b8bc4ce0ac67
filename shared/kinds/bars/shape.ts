import type { Rows } from "../../table/rows.ts";
import type { Bars } from "./columns.ts";

/** A volume under this may be that of a trade or two. */
const FEW_SHARES = 5000;
const MOST_STEPS = 40;
/** Adjusted prices are rounded, and so lie this share of a step off their grid. */
const SLACK = 0.02;

/**
 * With a daily bar's close and volume, this stands for all of it. Its whole part is the bar's rarity, as `varietyOf`
 * reads it, and its fraction a fingerprint. Undefined for a flat bar.
 */
export function shapeOfBar(values: Rows, row: number): number | undefined {
  const { open, high, low, close, volume } = values as Bars;
  const range = high[row]! - low[row]!;
  if (!(range > 0)) return undefined;
  const [opens, closes] = [(open[row]! - low[row]!) / range, (close[row]! - low[row]!) / range];
  const within = Number(opens > 0 && opens < 1) + Number(closes > 0 && closes < 1 && closes !== opens);
  const variety = stepsOf(opens, closes) ** (2 + within) * lotsOf(volume[row]!);
  const rarity = within > 0 || volume[row]! >= FEW_SHARES ? Math.min(15, 1 + Math.floor(2 * Math.log10(variety))) : 0;
  // Irrational weights keep one price's ticks from making up for another's.
  const print = Math.abs(Math.log(range) + Math.PI * opens + Math.E * closes + Math.SQRT2) % 1;
  return Math.fround(rarity + 0.01 + 0.98 * print);
}

/** The fewest equal steps from low to high on which the open and close lie. The range has at least so many ticks. */
function stepsOf(opens: number, closes: number): number {
  const isWhole = (steps: number): boolean => Math.abs(steps - Math.round(steps)) < SLACK;
  let steps = 1;
  while (steps < MOST_STEPS && !(isWhole(steps * opens) && isWhole(steps * closes))) steps++;
  return steps;
}

/** A volume without its trailing zeros. */
function lotsOf(volume: number): number {
  let lots = Math.max(volume || 0, 1);
  while (lots % 10 === 0) lots /= 10;
  return lots;
}
