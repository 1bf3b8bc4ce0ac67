/** Finds a regular dividend whose decimal point has moved, though it be too small for the prices to refute. */

import { formatDay } from "../../base/day.ts";
import { rounded } from "../../judge/prices/levels.ts";
import { sizeOfRatio } from "../../judge/prices/split-like.ts";
import { repeatsWithin } from "../../kinds/actions/cadence.ts";
import type { Doubt } from "./doubts.ts";
import { between, isTrusted, ratioOf, type Stated, type Step } from "./history.ts";
import { SPLIT_ROUNDING } from "./merge.ts";
import { deviationAt, moveOver, without } from "./moves.ts";

const SLIPS = [10, 100, 0.1, 0.01];

/** The dividends on either side are within this factor of each other. Otherwise the company has changed its rate. */
const STEADY = 1.5;

/** The open can bear out a dividend of so many deviations of the daily move, and of this size at least. */
const VISIBLE = { deviations: 2, floor: 0.01 };

/**
 * Those that come in their turn with the digits of a neighbour. The newest has no next one to show a lasting change,
 * and is doubted only if it has grown, since cuts to a tenth are common.
 */
export function slipped(actions: Stated[], stepOver: (action: Stated) => Step | undefined): Doubt[] {
  const dividends = actions.filter((action) => action.type === "dividend" && isTrusted(action));
  const splits = actions.filter(({ type }) => type === "split");
  const days = dividends.map(({ day }) => day);
  const perFirstShare = ({ day, value }: Stated): number => value * ratioOf(between(splits, -Infinity, day));

  const isSteady = (a: Stated, b: Stated): boolean => sizeOfRatio(perFirstShare(a) / perFirstShare(b)) <= STEADY;
  const doubted = new Map<Stated, Doubt>();

  function isBorneOut(action: Stated): boolean {
    const step = stepOver(action);
    if (!step) return false;
    const [applied, omitted] = [moveOver(step, actions).open, moveOver(step, without(actions, action)).open];
    const visible = Math.max(VISIBLE.floor, VISIBLE.deviations * deviationAt(step.before));
    return applied - omitted >= visible && Math.abs(applied) < Math.abs(omitted);
  }

  function doubtOf(action: Stated, i: number, last: Stated): Doubt | undefined {
    const next = dividends[i + 1];
    if (next ? !isSteady(last, next) : i < 2) return undefined;
    const slipFrom = (other: Stated): number | undefined =>
      SLIPS.find((times) => Math.abs(perFirstShare(action) / perFirstShare(other) / times - 1) <= SPLIT_ROUNDING);
    const like = [last, next ?? last].find(slipFrom);
    if (!like) return undefined;
    const times = slipFrom(like)!;
    const isExtra = repeatsWithin("dividend", days, i - 1, i) || (next && repeatsWithin("dividend", days, i, i + 1));
    const earlier = dividends[i - 2];
    const isBackToUsual = earlier && !doubted.has(earlier) && isSteady(earlier, action);
    if (isExtra || isBackToUsual || (times > 1 ? isBorneOut(action) : !next)) return undefined;
    const evidence = `is just ${times} times that of ${formatDay(like.day)}, ${rounded(like.value)}, and the prices do not bear it out`;
    return { action, rule: "unexplained-action", evidence, hint: "Check its decimal point and its unit." };
  }

  let last: Stated | undefined;
  for (const [i, action] of dividends.entries()) {
    const doubt = last && doubtOf(action, i, last);
    if (doubt) doubted.set(action, doubt);
    else last = action;
  }
  return [...doubted.values()];
}
