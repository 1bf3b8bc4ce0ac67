/** Checks the known splits against the jumps in a symbol's prices. */

import { sum } from "../../base/collections.ts";
import { formatDay } from "../../base/day.ts";
import { rounded } from "../../judge/prices/levels.ts";
import type { DerivedProblem } from "../kind.ts";
import { between, type History, type KeySession, productOf } from "./history.ts";

/** A smaller split is lost in a day's ordinary moves. It is just under 1.5 because a 2-for-3 is written as 0.667. */
const VISIBLE = 1.49;

const USUAL_RATIOS = [1.5, 2, 2.5];
const NEAR = 0.035;
/** A jump this large always looks like a split, since splits of 3, 4, 5 and more lie close together. */
const ANY_RATIO = 2.75;
/** News that moves a price so far multiplies both the shares and the money traded. A split does not. */
const NEWS_VOLUME = 3;

function size(ratio: number): number {
  return Math.max(ratio, 1 / ratio);
}

/** An error where a split that is yet to be applied shows no jump, and warnings where a jump has no split. */
export function judgeJumps(history: History): DerivedProblem[] {
  const { sessions } = history;
  return sessions.flatMap((session, i) =>
    i > 0 && session.follows ? judgeStep(history, sessions[i - 1]!, session) : [],
  );
}

function judgeStep(history: History, before: KeySession, after: KeySession): DerivedProblem[] {
  const { dataset, symbol, splits, dividends, through } = history;
  const pending = between(splits, Math.max(before.day, through), after.day);
  const ratio = productOf(pending);
  const falls = [before.close / after.open, before.close / after.close];
  const move = `the close goes from ${rounded(before.close)} on ${formatDay(before.day)} to ${rounded(after.close)} on ${formatDay(after.day)}`;

  // The split shows no jump if neither the open nor the close moved half as far as it should, in logarithms.
  if (size(ratio) >= VISIBLE && falls.every((fall) => Math.log(fall) / Math.log(ratio) < 0.5)) {
    const message = `${dataset} shows no jump for the split of ${rounded(ratio)}: ${move}. Applying it would invent a return, so ${symbol} is left out`;
    const remedy = `If the vendor has applied it, correct prices or adjustedAsOf on ${dataset}. If the split is wrong, take it out with barlake retract.`;
    return [{ session: pending[0]!.day, symbol, rule: "split-without-jump", severity: "error", message, remedy }];
  }

  const cash = sum(between(dividends, before.day, after.day), ({ value }) => value);
  const paidOut = cash * ratio >= before.close / 10;
  const busier = before.volume ? (after.volume ?? 0) / before.volume : 0;
  const news = Math.min(busier, (busier * after.close) / before.close) > NEWS_VOLUME;
  const [atOpen, atClose] = falls.map((fall) => size(fall / ratio)) as [number, number];
  const usual = (jump: number): boolean => USUAL_RATIOS.some((split) => Math.abs(jump / split - 1) <= NEAR);
  // A bad open is no split, so it counts only where the close stays near it.
  const splitLike = atClose >= ANY_RATIO || usual(atClose) || (usual(atOpen) && size(after.open / after.close) < 1.15);
  if (!splitLike || paidOut || news) return [];

  const applied = between(splits, before.day, Math.min(through, after.day)).length > 0;
  const [cause, remedy] = applied
    ? [`though ${dataset} is said to have that day's split applied`, `Correct prices or adjustedAsOf on ${dataset}.`]
    : ["and no known split explains it", "If it was a split, add it to the actions. If not, nothing needs doing."];
  const message = `${move}, as after a split, ${cause}`;
  return [{ session: after.day, symbol, rule: "jump-without-split", severity: "warning", message, remedy }];
}
