/** Finds a regular dividend whose decimal point has moved, or that is in other shares, though it be too small for the prices to refute. */

import { formatDay } from "../../base/day.ts";
import { rounded } from "../../judge/prices/levels.ts";
import { powerOfTen, sizeOfRatio } from "../../judge/prices/split-like.ts";
import { repeatsWithin } from "../../kinds/actions/cadence.ts";
import { type Doubt, describeStep } from "./doubts.ts";
import { between, isTrusted, ratioOf, type Stated, type Step } from "./history.ts";
import { SPLIT_ROUNDING } from "./merge.ts";
import { AT_THE_CLOSE, deviationAt, moveOver, ROOM, roomFor, signed, without } from "./moves.ts";

/**
 * A fall is a payment's if it is `within` this factor of ten or more times as much, and of at least `floor`. A dividend has
 * the stricter test, since there are many, and some will meet bad news.
 */
const UNDERSTATED = { spinoff: { within: 1.25, floor: 0 }, dividend: { within: 1.1, floor: 0.15 } };

/** Dividends within this factor of each other are a steady run. Otherwise the company has changed its rate. */
const STEADY = 1.501;

/** Two dividends on one side must be this near to be a run, since some payers pay a share of each quarter's profit. */
const SAME_RATE = 1.1;

/** A dividend shows at the open, and at the close, from so many deviations of the daily move and from this size. */
const VISIBLE = { open: 2, close: 4, floor: 0.01 };

type StepOver = (action: Stated) => Step | undefined;

/** The spinoffs of a step, and its dividends like none of the other `dividends`, by ten or more times which the price fell. */
export function understated(step: Step, actions: Stated[], dividends: Stated[]): Doubt[] {
  const own = between(actions, step.before.day, step.after.day);
  if (!own.every(isTrusted)) return [];
  return own.flatMap((action): Doubt[] => {
    if (action.type !== "spinoff" && action.type !== "dividend") return [];
    const { within, floor } = UNDERSTATED[action.type];
    const room = Math.max(floor, roomFor(step, ROOM.payment));
    const left = moveOver(step, actions);
    if (!(-left.close > AT_THE_CLOSE * room)) return [];
    // An open that only repeats the last close says nothing.
    const at = step.after.open === step.before.close ? "close" : "open";
    const omitted = moveOver(step, without(actions, action))[at];
    const times = powerOfTen(Math.expm1(omitted) / Math.expm1(omitted - left[at]), within) ?? 0;
    const isLike = (other: Stated): boolean => other !== action && sizeOfRatio(other.value / action.value) <= STEADY;
    if (-left[at] <= room || times < 1 || (action.type === "dividend" && dividends.some(isLike))) return [];
    const evidence = `would leave a return of ${signed(left.close)}, since the price fell by about ${times} times as much: ${describeStep(step)}`;
    return [{ action, rule: "unexplained-action", evidence, hint: "Check its decimal point and its unit." }];
  });
}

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
    const slipFrom = (own: Stated): number | undefined => powerOfTen(growth(own, action), room);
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

/** After a smaller split, companies often keep their dividend per share. */
const LARGE_SPLIT = 2.5;

/** A rate may also rise so much at a split. */
const RAISE = 1.25;

/** The last dividend before each large split, if the run that it ends is off the next by that split's ratio. */
export function inOtherShares(actions: Stated[]): Doubt[] {
  const [dividends, splits] = ["dividend", "split"].map((type) =>
    actions.filter((own) => own.type === type && isTrusted(own)),
  ) as [Stated[], Stated[]];
  const growth = (from: Stated, to: Stated): number =>
    (to.value / from.value) * ratioOf(between(splits, from.day, to.day));
  const isSteady = (from: Stated, to: Stated): boolean => sizeOfRatio(growth(from, to)) <= STEADY;
  return dividends.flatMap((action, i): Doubt[] => {
    const [last, next, later] = [dividends[i - 1], dividends[i + 1], dividends[i + 2]];
    if (!last || !next) return [];
    const passed = between(splits, action.day, next.day);
    const [ratio, step] = [sizeOfRatio(ratioOf(passed)), sizeOfRatio(growth(action, next))];
    if (ratio < LARGE_SPLIT || sizeOfRatio(step / ratio) > RAISE) return [];
    if (!isSteady(last, action) || (later && !isSteady(next, later))) return [];
    const evidence = `and those before it are off the next, ${rounded(next.value)} on ${formatDay(next.day)}, by about the split of ${formatDay(passed[0]!.day)}`;
    const hint = `Check \`prices\` on ${action.sources.join(" and ")}: it says whether dividends are as paid, or in today's shares.`;
    return [{ action, rule: "unexplained-action", evidence, hint }];
  });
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
