/** The words of a continuous series' problems. */

import { type Day, formatDay } from "../../base/day.ts";
import { count, some } from "../../base/text.ts";
import type { DerivedProblem } from "../kind.ts";
import type { Patterns } from "./names.ts";
import { NAMES_READ } from "./names.ts";

/** It has no session, since it holds of all that follow: a run of one night must see it too. */
function stop(rule: string, root: string, message: string, remedy: string): DerivedProblem {
  return { session: null, symbol: root, rule, severity: "error", message, remedy };
}

function endsBefore(root: string, day: Day): string {
  return `${root} has no bars from ${formatDay(day)} on`;
}

export function noContracts(root: string, of: { from: string; contracts: Patterns }, symbols: string): DerivedProblem {
  const message = `no single contract in ${of.from} fits ${of.contracts[root]!.join(" or ")}. It has symbols such as ${symbols}`;
  return stop("no-contracts", root, message, "Correct the pattern under contracts: ? is one character, and * any.");
}

export function unknownContract(root: string, day: Day, symbol: string): DerivedProblem {
  const message = `${symbol} fits the pattern of ${root}, and names no month: ${endsBefore(root, day)}`;
  const remedy = `Narrow the pattern under contracts, or rename the symbols to a form such as ${NAMES_READ}.`;
  return stop("unknown-contract", root, message, remedy);
}

export function ambiguousContract(root: string, day: Day, symbols: string[]): DerivedProblem {
  const message = `${symbols.join(" and ")} fit the pattern of ${root}, and are of the same month: ${endsBefore(root, day)}`;
  return stop("ambiguous-contract", root, message, "Narrow the pattern under contracts to one product.");
}

export function badSchedule(root: string, dataset: string, fault: string): DerivedProblem {
  const message = `${dataset} ${fault}, so ${root} has no bars`;
  return stop("bad-schedule", root, message, `In ${dataset}, list each contract once, from the first day to hold it.`);
}

export function unscheduled(root: string, day: Day): DerivedProblem {
  const message = `the schedule names no contract for ${formatDay(day)}, when the bars begin, so ${root} has none`;
  return stop("bad-schedule", root, message, "Add the contract to hold from that date, or set a later start.");
}

export function nothingToRollBy(root: string, measure: string): DerivedProblem {
  const message = `no contract of ${root} has any ${measure}, so it has no bars`;
  return stop("nothing-to-roll-by", root, message, "Load that column, or roll by months or by a schedule.");
}

function rollEarlier(root: string): string {
  return `Load the missing bars, or roll on a session after one on which both traded, under roll: { schedule: { ${root}: { DATE: CONTRACT } } }, beside any by or months. If there is none, set start after the gap.`;
}

/** `lacking` has no bar on `eve`, the session before the roll's `day`. */
export function unpricedRoll(root: string, day: Day, eve: Day, lacking: string): DerivedProblem {
  const message = `the roll of ${formatDay(day)} has no price for ${lacking} on ${formatDay(eve)}: ${endsBefore(root, day)}`;
  return stop("unpriced-roll", root, message, rollEarlier(root));
}

export function neverRolled(root: string, day: Day, held: string): DerivedProblem {
  const message = `${held} is held and has no more bars, while other contracts go on. No roll has a price for both: ${endsBefore(root, day)}`;
  return stop("unpriced-roll", root, message, rollEarlier(root));
}

export function noRatio(root: string, day: Day, closes: number[]): DerivedProblem {
  const message = `the roll of ${formatDay(day)} is from ${closes.join(" to ")}, which have no ratio: ${endsBefore(root, day)}`;
  return stop("unpriced-roll", root, message, "Set adjust: difference, or roll on another session.");
}

export function missingBars(root: string, days: Day[], held: string): DerivedProblem {
  return {
    session: days[0]!,
    symbol: root,
    rule: "held-without-bars",
    severity: "warning",
    message: `${held} is held, and has no bar in ${count(days.length, "session")} in which other contracts have one: ${some(days, formatDay)}`,
    remedy: "Load its bars, if there are any. No other contract's are put in their place.",
  };
}

export function earlyRoll(root: string, day: Day, held: string, sessions: number): DerivedProblem {
  return {
    session: day,
    symbol: root,
    rule: "early-roll",
    severity: "warning",
    message: `${held} led once and is held from ${formatDay(day)}, but an earlier contract then led for ${sessions} sessions or more`,
    remedy:
      "If the bars lack the front contract of that time, set a later start. Otherwise roll by months or by a schedule.",
  };
}
