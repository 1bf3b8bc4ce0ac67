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

/** Dividends within this factor of each other are a steady run. Otherwise the company has changed its rate. */
const STEADY = 1.501;

/** Two dividends on one side must be this near to be a run, since some payers pay a share of each quarter's profit. */
const SAME_RATE = 1.1;

/** A dividend shows at the open, and at the close, from so many deviations of the daily move and from this size. */
const VISIBLE = { open: 2, close: 4, floor: 0.01 };

type StepOver = (action: Stated) => Step | undefined;

/** Those that come in their turn, are a power of ten off a neighbour, and start or end no run of their own size. */
export function slipped(actions: Stated[], stepOver: StepOver): Doubt[] {
  const dividends = actions.filter((action) => action.type === "dividend" && isTrusted(action));
  const splits = actions.filter(({ type }) => type === "split");
  const days = dividends.map(({ day }) => day);
  const perFirstShare = new Map(
    dividends.map((own) => [own, own.value * ratioOf(between(splits, -Infinity, own.day))]),
  );
  const growth = (from: Stated, to: Stated): number => perFirstShare.get(to)! / perFirstShare.get(from)!;
  const apart = (a: Stated, b: Stated): number => sizeOfRatio(growth(a, b));
  const isSteady = (a?: Stated, b?: Stated): boolean => !!a && !!b && apart(a, b) <= STEADY;
  const isEarly = (i: number): boolean => i > 0 && i < days.length && repeatsWithin("dividend", days, i - 1, i);

  /** The neighbours that one may be held against. `last` and `earlier` came before it in their turn, and are not in doubt. */
  function modelsOf(action: Stated, [earlier, last, next, later]: (Stated | undefined)[]): Stated[] {
    if ([earlier, last, next].some((other) => isSteady(other, action))) return [];
    // Of a symbol's only two, the second asks. The first asks once the third sides with the second.
    if (!last) return next && later && apart(next, later) < apart(action, later) ? [next, later] : [];
    if (!next) return [last];
    const isOnTheWay = apart(last, next) >= Math.max(apart(last, action), apart(action, next));
    if (isOnTheWay) return [];
    return isSteady(last, next) || isSteady(next, later) ? [last, next] : [last];
  }

  function doubtOf(action: Stated, i: number, earlier?: Stated, last?: Stated): Doubt | undefined {
    if (isEarly(i) || isEarly(i + 1)) return undefined;
    const [next, later] = [dividends[i + 1], dividends[i + 2]];
    const [one, other] = last ? [last, next ?? earlier] : [next, later];
    // Beside a run, a slip may come with a change of rate. Elsewhere the digits must agree.
    const room = one && other && apart(one, other) <= (last && next ? STEADY : SAME_RATE) ? STEADY : 1 + SPLIT_ROUNDING;
    const slipFrom = (own: Stated): number | undefined =>
      SLIPS.find((times) => sizeOfRatio(growth(own, action) / times) <= room);
    const like = modelsOf(action, [earlier, last, next, later]).find(slipFrom);
    if (!like) return undefined;
    const times = slipFrom(like)!;
    // A cut is borne out where the prices show the neighbour, and would have shown as much again.
    const isBorneOut =
      times > 1
        ? shows(action, 1, actions, stepOver)
        : shows(like, 1, actions, stepOver) && shows(action, 1 / times, actions, stepOver) === false;
    if (isBorneOut) return undefined;
    const evidence = `is about ${times} times that of ${formatDay(like.day)}, ${rounded(like.value)}, and the prices do not bear it out`;
    return { action, rule: "unexplained-action", evidence, hint: "Check its decimal point and its unit." };
  }

  const [doubts, sound]: [Doubt[], Stated[]] = [[], []];
  for (const [i, action] of dividends.entries()) {
    const doubt = doubtOf(action, i, sound.at(-2), sound.at(-1));
    if (doubt) doubts.push(doubt);
    else if (!isEarly(i)) sound.push(action);
  }
  return doubts;
}

/** Whether the price fell by most of `times` a dividend. Undefined if that is too small to be seen. */
function shows(dividend: Stated, times: number, actions: Stated[], stepOver: StepOver): boolean | undefined {
  const step = stepOver(dividend);
  if (!step) return undefined;
  const others = without(actions, dividend);
  const applied = moveOver(step, [...others, { ...dividend, value: times * dividend.value }]);
  const omitted = moveOver(step, others);
  const seen = (["open", "close"] as const).filter(
    (at) => applied[at] - omitted[at] >= Math.max(VISIBLE.floor, VISIBLE[at] * deviationAt(step.before)),
  );
  return seen.length > 0 ? seen.some((at) => Math.abs(applied[at]) < Math.abs(omitted[at])) : undefined;
}
