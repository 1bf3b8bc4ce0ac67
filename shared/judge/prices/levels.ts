import type { PriceRules } from "./settings.ts";

/** A price that is ten times too high on a day when it fell 5% is still caught. */
const ORDINARY_MOVE = 0.95;

/** The ratio from which two prices count as `factor` times apart. */
export function apartFrom(factor: number): number {
  return factor * ORDINARY_MOVE;
}

/** 1 if `price` is about `factor` times above `other` or more, -1 if that far below, else 0. */
export function farFrom(price: number, other: number, factor: number): number {
  if (!(price > 0 && other > 0)) return 0;
  return price >= other * apartFrom(factor) ? 1 : other >= price * apartFrom(factor) ? -1 : 0;
}

/** A number to as many digits as a summary keeps. */
export function rounded(value: number): number {
  return Number(value.toPrecision(6));
}

/** `100 times` or `1/100 of`. */
export function timesOf(price: number, other: number): string {
  const ratio = Number((Math.max(price, other) / Math.min(price, other)).toPrecision(3));
  return price > other ? `${ratio} times` : `1/${ratio} of`;
}

/** From this factor on, some price rule has something to say. */
export function smallestFactor(rules: PriceRules): number {
  return Math.min(rules["price-spike"].factor, rules["price-jump"].factor);
}
