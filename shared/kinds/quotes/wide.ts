/** Quotes so wide that one side is no market: a placeholder, or a wrong column or unit. */

import type { Settings } from "../../dataset/settings.ts";

/** No true ask is more than this many times its bid. */
const MOST_TIMES = 50;

/** An ask of more than this many times the bid says little of the price. */
export const LOOSE = 2;

/** Cheap options and penny stocks are truly loose, but by no more than this: the widest that US options may be quoted. */
const MOST_APART = 5;

/** A bid of zero or less is a spread's, whose ratio to the ask means nothing. */
export function isWide(bid: number, ask: number): boolean {
  return bid > 0 && (ask > MOST_TIMES * bid || (ask > LOOSE * bid && ask - bid > MOST_APART));
}

const IS_WIDE = `bid > 0 and (ask > ${MOST_TIMES} * bid or (ask > ${LOOSE} * bid and ask - bid > ${MOST_APART}))`;

/** SQL for a quote's mid, in a dataset of these settings. With `mostly-wide` off, its wide quotes are a market. */
export function midOf({ rules }: Settings): string {
  const mid = "(bid + ask) / 2";
  return rules["mostly-wide"]?.severity === "off" ? mid : `if(${IS_WIDE}, null, ${mid})`;
}
