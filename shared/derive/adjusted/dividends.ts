import { type Day, formatDay } from "../../base/day.ts";
import { count } from "../../base/text.ts";
import type { Calendar } from "../../calendar/types.ts";
import { rounded } from "../../judge/prices/levels.ts";
import type { DerivedProblem } from "../kind.ts";
import { type Action, closeInSharesOf, type History, sessionsAround } from "./history.ts";

export type Formula = "previous-close" | "ex-close";

/** What each of `dividends` multiplies earlier prices by, and why some have no factor. */
export function dividendFactors(
  history: History,
  dividends: Action[],
  formula: Formula,
  calendar: Calendar,
): { factors: Action[]; problems: DerivedProblem[] } {
  const factors: Action[] = [];
  const problems: DerivedProblem[] = [];
  const unpriced: Day[] = [];
  for (const { day, value: cash } of dividends) {
    const [before, after] = sessionsAround(history, day);
    // Inside the data, the nearest earlier close stands in for a missing one. After the last bar it does not, since
    // the close before the ex-date may still be delivered.
    const priced = after !== undefined || !tradedBetween(calendar, before.day, day);
    const price = closeInSharesOf(history, before, day);
    if (priced && cash >= price * (1 - 1e-12)) {
      problems.push(tooLarge(history, day, cash, price));
    } else if (formula === "ex-close" && after) {
      const close = closeInSharesOf(history, after, day);
      factors.push({ day, value: close / (close + cash) });
    } else if (formula === "previous-close" && priced) {
      factors.push({ day, value: 1 - cash / price });
    } else {
      unpriced.push(day);
    }
  }
  if (unpriced.length > 0) problems.push(notApplied(history, unpriced, formula));
  return { factors, problems };
}

/** Whether a session lies between two days, neither included. */
function tradedBetween(calendar: Calendar, from: Day, to: Day): boolean {
  for (let day = from + 1; day < to; day++) if (day > calendar.last || calendar.session(day)) return true;
  return false;
}

function tooLarge({ symbol }: History, session: Day, cash: number, price: number): DerivedProblem {
  const message = `the dividend of ${rounded(cash)} is not below the close before it, ${rounded(price)}, and is left out`;
  const remedy = "Check its unit, and the key prices of its dataset. If it is wrong, take it out with barlake retract.";
  return { session, symbol, rule: "dividend-above-price", severity: "error", message, remedy };
}

function notApplied({ dataset, symbol }: History, days: Day[], formula: Formula): DerivedProblem {
  const close = formula === "ex-close" ? "the close of the ex-date" : "the close before the ex-date";
  const message = `${count(days.length, "dividend")} from ${formatDay(days[0]!)} on cannot be applied: ${dataset} ends before ${close}`;
  const remedy = "Each applies once its close is loaded. Returns within the data are the same either way.";
  return { session: null, symbol, rule: "dividend-not-applied", severity: "warning", message, remedy };
}
