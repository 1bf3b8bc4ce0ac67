/** What shows that the same rows under two symbols are a fault, be they intraday or daily. */

import { groupBy, remember } from "../../base/collections.ts";
import { isSpread, monthOfContract, productOf } from "../../base/contracts.ts";
import type { Day } from "../../base/day.ts";
import type { SliceVersion } from "../../dataset/provenance.ts";
import { OR_ACCEPT, type Verdict, verdict } from "../../dataset/rules.ts";
import { DAYS_AFTER, DAYS_BEFORE } from "../neighbourhood.ts";
import type { PriceRules } from "./settings.ts";
import type { Timelines } from "./timelines.ts";

/** Made-up files may give thousands of symbols the same rows, and a few of them tell as much as all. */
export const MOST_TWINS = 4;

export const REMEDY = {
  respelt:
    "If the vendor has respelt it, give the spelling under rename or symbols. If the other symbol was wrong, run barlake retract for that and barlake accept for this.",
  copied: `Ask the vendor whose rows these are, ${OR_ACCEPT}.`,
};

type Twin = Pick<SliceVersion, "symbol" | "session" | "part" | "times">;

/** Two slices with the same rows. */
interface Pair {
  own: Twin;
  twin: Twin;
  /** `own`'s file has `twin`'s symbol too. */
  hasBoth: boolean;
  /** A daily bar that may meet its like. With `isChance`, there are enough symbols for that. */
  isCoarse: boolean;
  isChance: boolean;
  /** Whether their files have the same rows in another slice of the session. */
  sharesAnother(): boolean;
}

/** A partition's index is made only when it is asked for. */
export function indexBy<Key>(
  versionsOf: (partition: string) => SliceVersion[],
  keyOf: (version: SliceVersion) => Key,
): (partition: string, key: Key) => SliceVersion[] {
  const indexes = new Map<string, Map<Key, SliceVersion[]>>();
  return (partition, key) => remember(indexes, partition, () => groupBy(versionsOf(partition), keyOf)).get(key) ?? [];
}

/** Undefined if both may be right. `what` starts the message. */
export function twinVerdicts(rules: PriceRules, timelines: Timelines, pair: Pair, what: string): Verdict[] | undefined {
  const { own, twin, isChance } = pair;
  const isCopied = (): boolean =>
    !isChance && usuallyDiffer(timelines, own, twin) && !followsContracts(timelines, own, twin);
  const sign = isRespelt(timelines, pair) ? "respelt" : isCopied() && "copied";
  if (!sign) return undefined;
  const where = sign === "respelt" && twin.part.name === own.part.name ? "an earlier delivery" : twin.part.name;
  return verdict(rules, "repeated-file", `${what} of ${twin.symbol} in ${where}`, { remedy: REMEDY[sign] });
}

/** Whether `own`'s file is `twin`'s over again with other symbols: by its name, by another slice, or by the spelling. */
function isRespelt(timelines: Timelines, pair: Pair): boolean {
  const { own, twin, hasBoth, isCoarse, isChance, sharesAnother } = pair;
  if (hasBoth) return false;
  if (own.part.name === twin.part.name) return true;
  if (isChance) return false;
  // A continuous series may be named for its product, as ES is beside ES.H25.
  return sharesAnother() || (!isCoarse && areSpellings(own, twin) && !followsContracts(timelines, own, twin));
}

/** As `BRK.B` and `brk-b` are, `AAPL` and `NASDAQ:AAPL`, or `ESU5` and `ESU25`. */
function areSpellings({ symbol, session }: Twin, twin: Twin): boolean {
  if (isSpread(symbol) !== isSpread(twin.symbol)) return false;
  const wordsOf = (name: string): string[] => name.toUpperCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const isWithin = (short: string[], long: string[]): boolean =>
    long.some((_, i) => [long.slice(i).join(""), long.slice(0, i + 1).join("")].includes(short.join("")));
  const [own, other] = [wordsOf(symbol), wordsOf(twin.symbol)];
  if (isWithin(own, other) || isWithin(other, own)) return true;
  const product = productOf(symbol);
  const isOfProduct = Boolean(product) && product === productOf(twin.symbol);
  return isOfProduct && monthOfContract(symbol, session) === monthOfContract(twin.symbol, session);
}

/** Two names of one security never do, nor do made-up daily bars that share their volumes or move in step. */
function usuallyDiffer(timelines: Timelines, own: Twin, twin: Twin): boolean {
  const { session, level, volume } = timelines;
  const isDaily = !own.times;
  const [line, others] = [timelines.of(own.symbol), timelines.of(twin.symbol)];
  const end = timelines.positionOf(line, own.session + DAYS_AFTER + 1);
  let [differing, alike, lastRatio] = [0, 0, 1];
  for (let at = timelines.positionOf(line, own.session - DAYS_BEFORE); at < end; at++) {
    const other = timelines.positionOf(others, session[at]!);
    if (session[at] === own.session || other === others.to || session[other] !== session[at]) continue;
    const ratio = level[at]! / level[other]!;
    const isInStep = Math.abs(ratio / lastRatio - 1) < 1e-5 || (volume[at]! > 0 && volume[at] === volume[other]);
    if (level[at] === level[other] || (isDaily && isInStep)) alike++;
    else differing++;
    lastRatio = ratio;
  }
  // One bar says less than a session's rows.
  return isDaily ? differing > Math.max(1, 2 * alike) : differing > alike;
}

/** Whether one of two symbols has a third's rows wherever the two part, as a vendor's continuous series has at a roll. */
function followsContracts(timelines: Timelines, { symbol, session: day }: Twin, twin: Twin): boolean {
  const { session, level, volume } = timelines;
  function positionOn(other: string, on: Day): number {
    const line = timelines.of(other);
    const at = timelines.positionOf(line, on);
    return at < line.to && session[at] === on ? at : -1;
  }
  const areAlike = (a: number, b: number): boolean => level[a] === level[b] && Object.is(volume[a], volume[b]);
  const line = timelines.of(symbol);
  const own = timelines.positionOf(line, day);
  return [-1, 1].some((step) => {
    for (let at = own + step; at >= line.from && at < line.to; at += step) {
      const other = positionOn(twin.symbol, session[at]!);
      if (other >= 0 && areAlike(at, other)) continue;
      return [...timelines.symbols()].some((name) => {
        const third = positionOn(name, session[at]!);
        return third >= 0 && [at, other].some((one) => one >= 0 && one !== third && areAlike(one, third));
      });
    }
    return false;
  });
}
