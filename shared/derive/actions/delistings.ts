/** Holds delistings against the last bars and each other, and says what a holder got. */

import { sum } from "../../base/collections.ts";
import { type Day, formatDay } from "../../base/day.ts";
import { some } from "../../base/text.ts";
import { rounded } from "../../judge/prices/levels.ts";
import { powerOfTen } from "../../judge/prices/split-like.ts";
import type { Doubt } from "./doubts.ts";
import type { Effect } from "./halts.ts";
import {
  between,
  closeOn,
  type History,
  isPayment,
  isTrusted,
  type JudgedRow,
  type KeySession,
  paidOn,
  ratioOf,
  type Stated,
} from "./history.ts";
import { signed } from "./moves.ts";

/** A holder may get nothing for a share, but not this many times its last close. */
const MOST_PAID = 3;

/** A slip is `within` this factor of a power of ten. A round sum up to `token`, such as 0.05, is what a wipe-out pays. */
const SLIP = { within: 1.03, token: 0.1 };

/** A vendor's date may be that of the notice, and the last trades come so many days later. */
const LAST_TRADES = 7;

/** The delistings that the last bars do not bear out. `sessions` end where the security does. */
export function doubtfulDelistings({ sessions, actions }: History<Stated>): Doubt[] {
  const last = sessions.at(-1)!;
  return actions.flatMap((action): Doubt[] => {
    if (action.type !== "delisting" || !isTrusted(action) || action.day <= sessions[0]!.day) return [];
    const rule = "unexplained-action";
    if ((last.traded ?? last).day > action.day + LAST_TRADES) {
      const hint =
        "If another company has taken the ticker, name a master under securities, and date the delisting before the ticker changed hands.";
      return [{ action, rule, evidence: `is followed by bars after ${formatDay(action.day + LAST_TRADES)}`, hint }];
    }
    const close = closeOn(actions, last, action.day);
    if (hasSlipped(action, last, actions)) {
      const evidence = `is what the last close, ${rounded(close)}, would be with its decimal point moved`;
      return [{ action, rule, evidence, hint: "Check its decimal point and its unit." }];
    }
    if (!(action.value > MOST_PAID * close && close > 0)) return [];
    const evidence = `would make a return of ${signed(Math.log(action.value / close))} on the last close, ${rounded(close)}`;
    return [{ action, rule, evidence, hint: "Check its unit and currency." }];
  });
}

/** Whether a security's only delisting is a tenth, a hundredth or so of what the payments since have left of its last close. */
function hasSlipped(delisting: Stated, last: KeySession, actions: Stated[]): boolean {
  const { day, value } = delisting;
  if (value <= SLIP.token && value === Number(value.toPrecision(1))) return false;
  if (actions.some((own) => own.type === "delisting" && own !== delisting && isTrusted(own))) return false;
  const paid = between(actions, (last.traded ?? last).day, day).filter((own) => isPayment(own) && isTrusted(own));
  return (powerOfTen((closeOn(actions, last, day) - paidOn(day, paid, actions)) / value, SLIP.within) ?? 0) > 1;
}

/** A security ends once. Of several delistings, one may correct another, or each may be a part of what was paid. */
export function rivalDelistings({ sessions, actions }: History<Stated>, accepted: Set<Stated>): Doubt[] {
  const rivals = actions.filter((own) => own.type === "delisting" && isTrusted(own) && own.day > sessions[0]!.day);
  const isAcceptedRepeat =
    rivals.every(({ value }) => value === rivals[0]!.value) && rivals.some((own) => accepted.has(own));
  if (rivals.length < 2 || isAcceptedRepeat) return [];
  return rivals.map((action) => {
    const others = some(
      rivals.filter((own) => own !== action),
      ({ day, value }) => `${rounded(value)} on ${formatDay(day)}`,
    );
    const hint = "If the holders were paid in parts, accept each, and they are added up.";
    return { action, rule: "conflicting-actions", evidence: `is not the security's only one, beside ${others}`, hint };
  });
}

/**
 * The last bar up to a delisting, and what one share held then came to, with the splits, payments and other delistings on
 * the way. Undefined if there is no such bar.
 */
export function exitOf(
  delisting: JudgedRow,
  rows: JudgedRow[],
  sessions: KeySession[],
  effect: Effect,
): [Day, number] | undefined {
  const last = sessions.findLast(({ day }) => day <= delisting.day);
  if (!last) return undefined;
  // A delisting may be dated on the last bar, or a little before it.
  const since = rows.filter(
    (row) =>
      row.day <= delisting.day &&
      (row.type === "delisting" ? row.day >= (last.traded ?? last).day - LAST_TRADES : effect(row) > last.day),
  );
  // Filler may already be in the shares of a split that came after a payment.
  const shown = rows.filter((row) => effect(row) <= last.day);
  const sharesOn = (date: Day): number =>
    since.reduce((shares, { day, type, value }) => (type === "split" && day <= date ? shares * value : shares), 1) /
    ratioOf(between(shown, date, last.day));
  return [last.day, sum(since, ({ day, type, value }) => (type === "split" ? 0 : value * sharesOn(day)))];
}

/** Whether a later delisting follows the same last bar. Its proceeds then include this one's. */
export function isFollowed({ day }: JudgedRow, rows: JudgedRow[], sessions: KeySession[]): boolean {
  const nextBar = sessions.find((own) => own.day > day && !own.traded)?.day ?? Infinity;
  const hasBars = (sessions[0]?.day ?? Infinity) <= day;
  return hasBars && rows.some((own) => own.type === "delisting" && own.day > day && own.day < nextBar);
}
