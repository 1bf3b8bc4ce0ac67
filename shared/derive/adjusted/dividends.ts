import { groupBy, sum } from "../../base/collections.ts";
import { type Day, formatDay } from "../../base/day.ts";
import { count } from "../../base/text.ts";
import type { Calendar } from "../../calendar/types.ts";
import {
  type Action,
  between,
  type History,
  isPriced,
  type KeySession,
  paidOn,
  sessionsAround,
  toSharesOf,
} from "../actions/history.ts";
import type { DerivedProblem } from "../kind.ts";

export type Formula = "previous-close" | "ex-close";

/** What the `payments` of each day multiply earlier prices by, and the days whose close has yet to come. */
export function dividendFactors(
  { sessions, actions }: History,
  payments: Action[],
  formula: Formula,
  calendar: Calendar,
): { factors: Map<Day, number>; unpriced: Day[] } {
  const factors = new Map<Day, number>();
  const unpriced: Day[] = [];
  const splits = actions.filter(({ type }) => type === "split");
  for (const [day, own] of groupBy(payments, ({ day }) => day)) {
    const cash = sum(own, ({ value }) => value);
    const [before, after] = sessionsAround(sessions, day);
    const closeOf = (session: KeySession): number => session.close * toSharesOf(splits, session, day);
    // In a halt, other payments may lie between this one and its close.
    const paid = (since: Day, upTo: Day): number => paidOn(day, between(payments, since, upTo), splits);
    if (formula === "ex-close" && after) {
      const left = closeOf(after) + paid(day, after.day);
      factors.set(day, left / (left + cash));
    } else if (formula === "previous-close" && before && isPriced(sessions, day, calendar))
      factors.set(day, 1 - cash / (closeOf(before) - paid(before.day, day - 1)));
    else unpriced.push(day);
  }
  return { factors, unpriced };
}

export function notApplied(dataset: string, symbol: string, days: Day[], formula: Formula): DerivedProblem {
  const close = formula === "ex-close" ? "the close of the ex-date" : "the close before the ex-date";
  const message = `${count(days.length, "dividend")} from ${formatDay(days[0]!)} on cannot be applied: ${dataset} ends before ${close}`;
  const remedy = "Each applies once its close is loaded. Returns within the data are the same either way.";
  return { session: null, symbol, rule: "dividend-not-applied", severity: "warning", message, remedy };
}
