/** The calendar against the manifest: what became of each session, and why. */

import { groupBy, sum } from "../../base/collections.ts";
import { type Day, formatDay, NO_DAY } from "../../base/day.ts";
import { inSpan, type Span } from "../../base/span.ts";
import type { Session } from "../../calendar/types.ts";
import { isDue } from "../../dataset/cut-days.ts";
import type { Dataset } from "../../dataset/kind.ts";
import type { SessionState, SessionSummary, Summary } from "../../dataset/logs.ts";
import { type Place, problemOrder, type Spot, type StoredProblem } from "../../dataset/problem.ts";
import { verdict } from "../../dataset/rules.ts";
import { daysOfCalendarLeft, sessionsIn } from "../../dataset/sessions.ts";
import { type Expectation, expectationOf } from "./expected.ts";
import { isOverdueAfter } from "./overdue.ts";
import type { State } from "./state.ts";

export interface SessionStatus {
  day: Day;
  state: SessionState;
  symbols: number;
  rows: number;
  /** The calendar's rows for each symbol that is loaded, refused or expected, and for at least one. */
  expectedRows: number;
  /** Expected symbols that have no rows and are not refused. */
  missing: string[];
  /** Symbols whose rows exist only on a basis that the vendor has left. */
  withdrawn: string[];
  /** It has no rows and nothing was refused, and no person has said that this is right. */
  empty: boolean;
  errors: StoredProblem[];
  /** It is quarantined or unpublished, by more than `tolerate`. */
  attention: boolean;
}

export interface Assessment {
  sessions: SessionStatus[];
  /** For reference data, which is not expected in every session: the state of each date that has any. */
  dates: SessionState[];
  /** The problems that stand within the span, or belong to no session. */
  problems: StoredProblem[];
  extracts: NonNullable<Summary["extracts"]>;
  /** The latest session with rows, whatever the span. */
  watermark: Day | undefined;
  /** Those loaded within the span. */
  rows: number;
  attention: boolean;
}

/** Sessions that `run` changed count as `loaded`. With no `run`, all that have rows do. */
export function assess(dataset: Dataset, state: State, span: Span, now: number, run?: string): Assessment {
  const within = (day: Day): boolean => day === NO_DAY || inSpan(day, span);
  const stands = ({ session, rule }: StoredProblem): boolean =>
    session === null || (within(session) && (!dataset.rules[rule]?.onceDue || isDue(dataset, session, now)));
  const summaries = state.partitions.map(({ summary }) => summary);
  const expectation = expectationOf(dataset, state);
  const problems = [
    ...unseenSymbols(expectation, state),
    ...endOfCalendar(dataset, span, now),
    ...state.fileProblems.filter((problem) => !isOverdueAfter(problem, span)),
    ...summaries.flatMap((summary) => summary.findings),
  ]
    .filter(stands)
    .sort(problemOrder);

  const errors = bySession(problems.filter(({ severity }) => severity === "error"));
  const excuses = bySession(summaries.flatMap(({ excused = [] }) => excused));
  const withdrawals = bySession(summaries.flatMap(({ withdrawn = [] }) => withdrawn));
  const awaited = new Set(
    summaries
      .flatMap(({ findings }) => findings)
      .filter(({ rule, severity }) => severity === "error" && dataset.rules[rule]?.ofCoverage)
      .map(({ session }) => session),
  );
  const held = new Map(summaries.flatMap(({ sessions }) => sessions).map((summary) => [summary.day, summary]));
  const sessions = sessionsIn(dataset, span, now).map((session) => {
    const facts: Facts = {
      summary: held.get(session.day),
      errors: errors.get(session.day) ?? [],
      excuses: excuses.get(session.day) ?? [],
      withdrawals: withdrawals.get(session.day) ?? [],
      isAwaited: awaited.has(session.day),
    };
    errors.delete(session.day);
    return assessSession(dataset, expectation, session, facts, now, run);
  });
  expectWholeMarket(dataset, sessions);
  const dated = dataset.kind.everySession
    ? []
    : [...new Set([...held.keys(), ...errors.keys()])].filter((day) => day !== null && within(day));
  return {
    sessions,
    dates: dated.map((day) =>
      errors.has(day) ? "quarantined" : wasChanged(held.get(day!), run) ? "loaded" : "unchanged",
    ),
    problems,
    extracts: summaries.flatMap(({ extracts = [] }) => extracts).filter(({ session }) => within(session)),
    watermark: [...held.values()].findLast(({ day, rows }) => rows > 0 && day !== NO_DAY)?.day,
    rows: sum(held.values(), ({ day, rows }) => (within(day) ? rows : 0)),
    // What is left in `errors` is on a closed day, in the future or of no session.
    attention: errors.size > 0 || sessions.some(({ attention }) => attention),
  };
}

function bySession<T extends Place>(items: T[]): Map<Day | null, T[]> {
  return groupBy(items, ({ session }) => session);
}

export function wasChanged(summary: Pick<SessionSummary, "rows" | "changedBy"> | undefined, run?: string): boolean {
  return run === undefined ? (summary?.rows ?? 0) > 0 : summary?.changedBy === run;
}

/** What the manifest says of one session. */
interface Facts {
  summary: SessionSummary | undefined;
  errors: StoredProblem[];
  excuses: Spot[];
  withdrawals: Spot[];
  /** A rule says that it lacks rows, whether or not they are due. */
  isAwaited: boolean;
}

function assessSession(
  dataset: Dataset,
  expectation: Expectation,
  session: Session,
  { summary, errors, excuses, withdrawals, isAwaited }: Facts,
  now: number,
  run: string | undefined,
): SessionStatus {
  const { settings, rules, kind } = dataset;
  const { day } = session;
  const { symbols = 0, rows = 0 } = summary ?? {};
  const refusals = errors.filter(({ rule }) => !rules[rule]?.ofCoverage);
  const refused = new Set(
    errors.flatMap(({ symbol, rule }) => (symbol === null && rules[rule]?.ofCoverage ? [] : [symbol])),
  );
  const excused = new Set(excuses.map(({ symbol }) => symbol));
  const withdrawn = withdrawals.map(({ symbol }) => symbol!);
  const lacking =
    withdrawn.length === 0 ? expectation.lacking(day) : [...new Set([...expectation.lacking(day), ...withdrawn])];
  const missing = excused.has(null) ? [] : lacking.filter((symbol) => !refused.has(symbol) && !excused.has(symbol));
  const empty = rows === 0 && !isAwaited && refusals.length === 0 && excuses.length === 0 && expectation.alive(day);

  const lacks = empty || missing.length > 0 || isAwaited;
  const changed = wasChanged(summary, run);
  const late = lacks && isDue(dataset, day, now);
  const state =
    refusals.length > 0 ? "quarantined" : late ? "unpublished" : lacks ? "pending" : changed ? "loaded" : "unchanged";

  const bad = refused.size + (late ? missing.length : 0);
  const all = Math.max(1, symbols + refused.size + missing.length);
  // A problem of the whole session or file is never a matter of a few symbols.
  const tolerated =
    rows > 0 && errors.every(({ symbol }) => symbol !== null) && bad <= (settings.tolerate ?? 0) * all + 1e-9;
  const expectedSymbols = settings.symbols ? Math.max(1, symbols, expectation.expected(day)) : all;
  const expectedRows = kind.rowsPerSession ? kind.rowsPerSession(dataset, session) * expectedSymbols : rows;
  const attention = (state === "quarantined" || state === "unpublished") && !tolerated;
  return { day, state, symbols, rows, expectedRows, missing, withdrawn, empty, errors, attention };
}

/** With no symbols listed, a session that is empty or thin is taken to lack those of the session before. */
function expectWholeMarket(dataset: Dataset, sessions: SessionStatus[]): void {
  const { settings, calendar, kind } = dataset;
  if (settings.symbols || !kind.rowsPerSession) return;
  const rowsPerSymbol = (day: Day): number => kind.rowsPerSession!(dataset, calendar.session(day)!);
  let symbols = sessions.find(({ rows }) => rows > 0)?.symbols ?? 0;
  for (const session of sessions) {
    const thin = session.errors.some(({ rule }) => rule === "thin-session");
    if (session.rows > 0 && !thin) symbols = session.symbols;
    else session.expectedRows = Math.max(session.expectedRows, symbols * rowsPerSymbol(session.day));
  }
}

function unseenSymbols({ unseen }: Expectation, { marks, fileProblems }: State): StoredProblem[] {
  // A file that cannot be read may well hold them, rightly spelt.
  const unread = fileProblems.some(({ session, severity }) => session === null && severity === "error");
  return (marks.size === 0 || unread ? [] : unseen).map((symbol) => {
    const message = `${symbol} is listed under symbols, but no file has rows for it`;
    return { session: null, symbol, file: null, rule: "unknown-symbol", severity: "warning", message, hash: 0 };
  });
}

/** How many days before a calendar runs out that is reported. */
export const NOTICE_DAYS = 31;

function endOfCalendar(dataset: Dataset, span: Span, now: number): StoredProblem[] {
  const { name, last } = dataset.calendar;
  const left = daysOfCalendarLeft(dataset, now);
  if (left > NOTICE_DAYS || (left < 0 && span.to <= last)) return [];
  const [rule, message] =
    left < 0
      ? ["calendar-ended", `the calendar ${name} ended on ${formatDay(last)}: no later session can load`]
      : ["calendar-ending", `the calendar ${name} ends on ${formatDay(last)}`];
  const verdicts = verdict(dataset.rules, rule, message);
  return verdicts.map((own) => ({ session: null, symbol: null, file: null, ...own, hash: last }));
}
