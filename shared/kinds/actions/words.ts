/** How vendors write an action's type and a split's ratio. */

import type { ActionType } from "./settings.ts";

const WHEN = "cash|special|extra|regular|ordinary|interim|final|annual|quarterly|monthly";

/** `DVCA` is ISO 15022's code for a cash dividend, and `CD` is Polygon's. */
const ALSO_CASH = "dvca|cd|interim|final|returnofcapital|capitalgains?(distribution)?";

const WORDS: [ActionType, RegExp][] = [
  ["split", /^(stock|reverse|forward|contra)*splits?$|^(share)?consolidation$/],
  ["dividend", new RegExp(`^(${WHEN})*(div(idends?|idendo)?|cash(distribution)?)$|^(${ALSO_CASH})$`)],
  ["spinoff", /^(spinoffs?|demerger)$/],
  ["delisting", /^delist(ed|ing)?$/],
];

const lettersOf = (text: string): string => text.toLowerCase().replace(/[^a-z]/g, "");

export function typeOf(text: string): ActionType | undefined {
  return WORDS.find(([, words]) => words.test(lettersOf(text)))?.[0];
}

/** New shares for each old one. A reverse split leaves fewer, whether its ratio is written as 10 or as 0.1. */
export function directed(ratio: number, type: string): number {
  return ratio > 1 && /reverse|contra|consolidation/.test(lettersOf(type)) ? 1 / ratio : ratio;
}

/** Reads `4:1`, `3/2` and `2-for-1`, in which the new shares come first. NaN for anything else. */
export function readRatio(text: string): number {
  const parts = /^(\d+(?:\.\d+)?)\s*(?:[:/]|-?\s*for\s*-?)\s*(\d+(?:\.\d+)?)$/i.exec(text.trim());
  return parts ? Number(parts[1]) / Number(parts[2]) : Number.NaN;
}
