/** Why a decision cannot be recorded, and what to do instead. */

import { type Day, formatDay, NO_DAY } from "../base/day.ts";
import { UsageError } from "../base/errors.ts";
import { inSpan, type Span } from "../base/span.ts";
import { count, grouped, some, suggest } from "../base/text.ts";
import { sessionOn } from "../calendar/grid.ts";
import type { Dataset } from "../dataset/kind.ts";
import { type Spot, type StoredProblem, toProblem } from "../dataset/problem.ts";
import type { State } from "../health/status/state.ts";
import type { Deciding } from "./request.ts";

const SHOWN = 5;

export class NothingToDecide extends UsageError {}

/** `sources` are the datasets with a source that it is made from. */
export function notOfDerived(dataset: string, sources: string[], judges: boolean): UsageError {
  const why = judges
    ? "only takes accept, for an action that it holds in doubt or a silence, and none stands there"
    : "takes no decisions";
  return new UsageError(`${dataset} is derived, and ${why}. Decide on what it reads: ${sources.join(", ")}.`);
}

/** `sessions` are those on which drift stands. */
export function noDriftThere(monitor: string, sessions: Day[]): UsageError {
  const where =
    sessions.length > 0
      ? `It stands on ${some(sessions.toReversed(), formatDay, SHOWN)}: name the session, with no --symbol or --file.`
      : "None stands.";
  return new UsageError(`${monitor} is a monitor, and only takes accept, for drift. ${where}`);
}

export function cannotLoad({ name: dataset, rules }: Dataset, obstacles: StoredProblem[]): UsageError {
  const lines = obstacles.slice(0, SHOWN).map((problem) => {
    const { session, symbol, file, rule, message, remedy } = toProblem(rules, problem);
    return `  ${[session, symbol, file].filter(Boolean).join(" ")}: ${rule}: ${message}. ${remedy}`;
  });
  return new UsageError(
    [
      `${dataset} has ${count(obstacles.length, "problem")} whose rows cannot be loaded, so nothing was recorded:`,
      ...lines,
      ...(obstacles.length > SHOWN ? [`  and ${grouped(obstacles.length - SHOWN)} more`] : []),
      (obstacles.some(({ rivals, rule }) => rivals && rule !== "ambiguous-boundary")
        ? "Choose a file with --file NAME, or have"
        : "Have") +
        " the vendor resend the data. To do without it, barlake accept --keep leaves the lake as it is and stops " +
        "the reports, and barlake retract also removes earlier rows. To accept the rest, narrow the sessions or add --symbol.",
    ].join("\n"),
  );
}

export function nothingToDecide(deciding: Deciding, spared: Spot[]): UsageError {
  const { dataset, state, request } = deciding;
  const { about, command, symbol } = request;
  if ("file" in about)
    return new NothingToDecide(`Nothing to ${command} in ${dataset.name}: ${whyNotFile(state, about.file)}`);
  const { from, to } = about.span;
  if (request.choice !== undefined && !state.marks.has(request.choice))
    return new NothingToDecide(`Nothing to ${command} in ${dataset.name}: ${whyNotFile(state, request.choice)}`);
  const when =
    from === NO_DAY ? "" : from === to ? ` on ${formatDay(from)}` : ` from ${formatDay(from)} to ${formatDay(to)}`;
  const why =
    spared.length > 0
      ? `what was decided about ${some([...new Set(spared.map((spot) => spot.symbol))])} stands. Add --symbol to undo it.`
      : request.choice === undefined
        ? whyNotSessions(deciding, about.span)
        : `no problem of ${request.choice} stands there.`;
  return new NothingToDecide(
    `Nothing to ${command} in ${dataset.name}${symbol ? ` for ${symbol}` : ""}${when}: ${why}`,
  );
}

function whyNotFile({ marks, partitions }: State, file: string): string {
  if (!marks.has(file)) return `no file "${file}" was delivered. ${suggest(file, [...marks.keys()])}`;
  const dated = partitions
    .flatMap(({ summary }) => summary.findings)
    .filter((problem) => problem.file === file && problem.session !== NO_DAY);
  if (dated.length === 0) return `no problem of ${file} stands.`;
  const sessions = [...new Set(dated.map(({ session }) => formatDay(session!)))];
  return `the problems of ${file} belong to ${some(sessions)}. Name the session.`;
}

function whyNotSessions({ ports, dataset, state, request }: Deciding, span: Span): string {
  const { command, symbol } = request;
  const now = ports.now();
  const { calendar, start, end } = dataset;
  const within = (day: Day | null): boolean => day !== null && inSpan(day, span);
  const summaries = state.partitions.map(({ summary }) => summary);
  if (span.to < start && span.to !== NO_DAY) return `the dataset starts on ${formatDay(start)}.`;
  if (span.from > end) return `the dataset ends on ${formatDay(end)}.`;
  const excused = summaries.flatMap((summary) => summary.excused ?? []).filter(({ session }) => within(session));
  if (excused.some((spot) => spot.symbol === null || spot.symbol === (symbol ?? spot.symbol)) && command === "retract")
    return "no rows are loaded, by an earlier decision. barlake explain shows it, and barlake run finishes one that was cut short.";

  const hasRows = summaries.some(({ sessions }) => sessions.some(({ day, rows }) => rows > 0 && within(day)));
  const first = sessionOn(calendar, span.from);
  const vacant = !hasRows && dataset.kind.everySession;
  if (vacant && span.from === span.to && !first) return `${calendar.name} has no session on that day.`;
  if (vacant && (first ? first.close > now : span.from > calendar.dayAt(now))) return "the session has not closed yet.";
  if (command === "retract") {
    return hasRows ? "no rows of that symbol are loaded. Symbols are case-sensitive." : "no rows are loaded.";
  }
  if (symbol !== undefined) {
    const problems = summaries.flatMap((summary) => summary.findings);
    const whole = problems.find((problem) => within(problem.session) && problem.symbol === null);
    if (whole) return `${whole.rule} is a problem of the whole session. Leave out --symbol.`;
    if (vacant && excused.length === 0) return "no symbol has data. Leave out --symbol to mark the gap as real.";
  }
  return "no problem stands and nothing is missing. barlake explain shows any earlier decision.";
}
