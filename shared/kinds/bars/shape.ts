import type { Rows } from "../../table/rows.ts";
import type { Bars } from "./columns.ts";

/** A volume under this may be that of a trade or two. */
const FEW_SHARES = 5000;

/**
 * With a daily bar's close and volume, this stands for all of it. Undefined for one that may come again by chance: it is
 * flat, or has a few trades at two prices.
 */
export function shapeOfBar(values: Rows, row: number): number | undefined {
  const { open, high, low, close, volume } = values as Bars;
  const [range, fall] = [high[row]! - low[row]!, high[row]! - open[row]!];
  const isWithin = (price: number): boolean => price > low[row]! && price < high[row]!;
  if (!(range > 0) || !(volume[row]! >= FEW_SHARES || isWithin(open[row]!) || isWithin(close[row]!))) return undefined;
  // Irrational weights keep one price's ticks from making up for another's.
  return Math.fround(range + Math.PI * fall + Math.E * (high[row]! - close[row]!));
}
