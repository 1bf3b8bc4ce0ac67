/** The words of a continuous series' problems. */

import { NAMES_READ, spliceOf } from "../../base/contracts.ts";
import { type Day, formatDay, formatTime } from "../../base/day.ts";
import { count, some } from "../../base/text.ts";
import type { DerivedProblem } from "../kind.ts";
import { LOAD_CONTRACTS } from "../splices.ts";
import type { Patterns } from "./names.ts";
import type { Eve, Price } from "./prices.ts";
import type { Skip } from "./skipped.ts";
import type { Traded } from "./traded.ts";

/** It has no session, since it holds of all that follow: a run of one night must see it too. */
function stop(rule: string, root: string, message: string, remedy: string): DerivedProblem {
  return { session: null, symbol: root, rule, severity: "error", message, remedy };
}

function endsBefore(root: string, day: Day): string {
  return `${root} has no bars from ${formatDay(day)} on`;
}

/** The start of a remedy, if one of the symbols is a vendor's own series. */
function ofSplice(symbols: string[]): string {
  const symbol = symbols.find(spliceOf);
  return symbol
    ? `${symbol} is its vendor's splice, which has no price for both contracts at a roll. ${LOAD_CONTRACTS} `
    : "";
}

export function noContracts(
  root: string,
  of: { from: string; contracts: Patterns },
  symbols: string[],
): DerivedProblem {
  const message = `no single contract in ${of.from} fits ${of.contracts[root]!.join(" or ")}. It has symbols such as ${some(symbols)}`;
  const remedy = `${ofSplice(symbols)}Correct the pattern under contracts: ? is one character, and * any.`;
  return stop("no-contracts", root, message, remedy);
}

export function unknownContract(root: string, day: Day, symbol: string): DerivedProblem {
  const message = `${symbol} fits the pattern of ${root}, and names no month: ${endsBefore(root, day)}`;
  const remedy = spliceOf(symbol)
    ? `${ofSplice([symbol])}Narrow the pattern under contracts to them.`
    : `Narrow the pattern under contracts, or rename the symbols to a form such as ${NAMES_READ}.`;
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
  const remedy = "Add the contract to hold from that date. Or, to roll by volume too, add by: volume beside schedule.";
  return stop("bad-schedule", root, message, remedy);
}

export function nothingToRollBy(root: string, measure: string): DerivedProblem {
  const message = `no contract of ${root} has any ${measure}, so it has no bars`;
  return stop("nothing-to-roll-by", root, message, "Load that column, or roll by months or by a schedule.");
}

/** `cause` is one of the four below. */
export function unpricedRoll(root: string, day: Day, cause: string, remedy: string): DerivedProblem {
  return stop("unpriced-roll", root, `${cause}: ${endsBefore(root, day)}`, remedy);
}

/** `lines` schedule the contract `next`. */
export function skippedContract(root: string, { last, day, next }: Skip, lines: string): DerivedProblem {
  const after = `after ${formatDay(last.day)}`;
  const message = `${last.contract} lacks bars ${after}, when it was busier than ${next.contract}, which would be held in its place: ${endsBefore(root, day)}`;
  const remedy = `Load the bars of ${last.contract} ${after}. Or, to pass over it for good, ${lines}`;
  return stop("skipped-contract", root, message, remedy);
}

export function outlyingGap(
  root: string,
  day: Day,
  [old, next]: Eve,
  [from, to]: Price["closes"],
  usual: number,
): DerivedProblem {
  // Ten digits of the price, so that none is left of the subtraction's rounding.
  const decimals = Math.max(0, 10 - Math.ceil(Math.log10(Math.max(Math.abs(from), Math.abs(to), 1))));
  const [found, before] = [to - from, usual].map((gap) => Number(gap.toFixed(decimals)));
  const eve = formatDay(old.day);
  const message = `the roll of ${formatDay(day)} has a gap of ${found}, from ${old.contract} at ${from} to ${next.contract} at ${to} on ${eve}, but their closes before were about ${before} apart: ${endsBefore(root, day)}`;
  const remedy = `If a close is wrong, load the corrected bar, or write \`gaps: { ${yamlText(root)}: { ${eve}: ${before} } }\`. If the spread did leap, write ${found} there.`;
  return stop("outlying-gap", root, message, remedy);
}

/** `nearest` is the first contract in the first session, and the series begins on `day`. */
export function lateStart(root: string, nearest: Traded, day: Day, cause: string): DerivedProblem {
  return {
    session: nearest.day,
    symbol: root,
    rule: "unpriced-roll",
    severity: "warning",
    message: `${root} begins late. Nothing earlier is known, so it would begin with ${nearest.contract}, but ${cause}`,
    remedy: `Load earlier bars. Or, to begin late, write \`start: ${formatDay(day)}\``,
  };
}

/** `lacking` has no bar on `eve`, the session before the roll's `day`. */
export function noBar(day: Day, eve: Day, lacking: string): string {
  return `the roll of ${formatDay(day)} has no price for ${lacking} on ${formatDay(eve)}`;
}

export function farApart(day: Day, [old, next]: [Traded, Traded]): string {
  return `the roll of ${formatDay(day)} has no price for both contracts at one time. ${old.contract} and ${next.contract} share no bar on ${formatDay(old.day)}, and their last are at ${formatTime(old.at)} and ${formatTime(next.at)}`;
}

export function neverRolled(held: string): string {
  return `${held} is held and has no more bars, while other contracts go on. No roll has a price for both`;
}

export function noRatio(day: Day, closes: number[]): string {
  return `the roll of ${formatDay(day)} is from ${closes.join(" to ")}, which have no ratio`;
}

/** `later` are the input's sessions after `last`, and `unfit` is a symbol in them that looks like one of the root's. */
export function rootEnded(root: string, patterns: string[], last: Day, later: Day[], unfit?: string): DerivedProblem {
  const lookalike = unfit ? `, though there are bars of ${unfit}` : "";
  const message = `no contract fits ${patterns.join(" or ")} in the ${count(later.length, "session")} up to ${formatDay(later.at(-1)!)}${lookalike}: ${endsBefore(root, later[0]!)}`;
  const remedy = `If its symbols have changed, list a pattern for the new ones too under contracts. Otherwise load its bars or, if it has really ended, write \`end: { ${yamlText(root)}: ${formatDay(last)} }\``;
  return stop("root-without-bars", root, message, remedy);
}

export function rootPaused(root: string, patterns: string[], days: Day[]): DerivedProblem {
  return {
    session: days[0]!,
    symbol: root,
    rule: "root-without-bars",
    severity: "warning",
    message: `no contract fits ${patterns.join(" or ")} in the ${count(days.length, "session")} from ${formatDay(days[0]!)} to ${formatDay(days.at(-1)!)}`,
    remedy: "Load its bars, if there are any, or list a pattern for the symbols that it had then.",
  };
}

/** A name as it must be written between braces in barlake.yaml. */
export function yamlText(name: string): string {
  return /^[A-Z][\w.]*$/i.test(name) && !/^(null|true|false)$/i.test(name) ? name : JSON.stringify(name);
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
