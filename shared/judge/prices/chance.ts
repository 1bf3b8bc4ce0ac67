/** Whether rows that are alike may be so by chance. */

/** To tell, a daily bar must be one of so many for each symbol that could meet its like. */
const ODDS = 5;

/** Flat rows have no shape, and that of a daily bar of a few trades at two prices is under 1. */
export function isDistinctive(shape: number | undefined): boolean {
  return shape !== undefined && shape >= 1;
}

/** Among enough symbols, some coarse daily bar meets its like. */
export function mayBeChance(shape: number | undefined, symbols: number): boolean {
  return varietyOf(shape) < ODDS * symbols;
}

/** Of how many equally likely daily bars this is one, at least. The whole part of its shape counts half powers of ten. */
export function varietyOf(shape: number | undefined): number {
  return 10 ** ((Math.floor(shape ?? 0) - 1) / 2);
}
