import { groupBy, sum } from "../../base/collections.ts";
import { formatDay } from "../../base/day.ts";
import { count, grouped } from "../../base/text.ts";
import type { SessionStatus } from "../../health/status/assess.ts";
import type { Html } from "../html.ts";
import { type Column, columns } from "../plot.ts";
import type { Subject } from "../subject.ts";
import { isGap } from "../verdict.ts";
import { rowsOf } from "../words.ts";

const SESSIONS_DRAWN = 30;
const MOST_PERIODS = 48;

function lacking(session: SessionStatus): number {
  return isGap(session) || session.state === "pending" ? Math.max(0, session.expectedRows - session.rows) : 0;
}

export function describeSession({ day, state, rows, expectedRows }: SessionStatus): string {
  return `${formatDay(day)}: ${state === "unchanged" ? "loaded" : state}, ${rows === expectedRows ? "" : `${grouped(rows)} of `}${count(expectedRows, "row")}`;
}

export function rowsPerSession({ assessment, dataset }: Subject): Html | undefined {
  const sessions = assessment.sessions.slice(-SESSIONS_DRAWN);
  if (sessions.length === 0) return undefined;
  const data = sessions.map(
    (session): Column => ({
      label: formatDay(session.day).slice(5),
      title: describeSession(session),
      ...(dataset.kind.rowsPerSession && { expected: session.expectedRows }),
      parts: { loaded: session.rows, ...(lacking(session) > 0 && { [session.state]: lacking(session) }) },
    }),
  );

  const title = `${rowsOf(dataset)} per session`;
  return columns(title, data, [
    `${formatDay(sessions[0]!.day)} to ${formatDay(sessions.at(-1)!.day)}`,
    sessions.length < assessment.sessions.length
      ? `: the last ${sessions.length} of ${grouped(assessment.sessions.length)} sessions.`
      : ".",
    (dataset.kind.chartNotes?.(dataset.settings) ?? []).map((note) => ` ${note}`),
  ]);
}

/** What the chart per session leaves out. Where rows are lacking it draws those, since five of a million would not show. */
export function rowsPerPeriod({ assessment: { sessions }, dataset }: Subject): Html | undefined {
  if (sessions.length <= SESSIONS_DRAWN) return undefined;
  const by = (period: (date: string) => string): Map<string, SessionStatus[]> =>
    groupBy(sessions, ({ day }) => period(formatDay(day)));
  const units = Object.entries({
    month: by((date) => date.slice(0, 7)),
    quarter: by((date) => `${date.slice(0, 4)} Q${Math.ceil(Number(date.slice(5, 7)) / 3)}`),
    year: by((date) => date.slice(0, 4)),
  });
  const [unit, periods] = units.find(([, { size }]) => size <= MOST_PERIODS) ?? units.at(-1)!;
  const gaps = sessions.filter((session) => isGap(session) && lacking(session) > 0);
  const data = [...periods].map(([label, within]): Column => {
    const as = (state: string): number => sum(within, (session) => (session.state === state ? lacking(session) : 0));
    const [loaded, quarantined, unpublished] = [sum(within, ({ rows }) => rows), as("quarantined"), as("unpublished")];
    const title = `${label}: ${grouped(loaded)} loaded, ${grouped(quarantined + unpublished)} lacking`;
    return { label, title, parts: gaps.length > 0 ? { quarantined, unpublished } : { loaded } };
  });
  const title = `${rowsOf(dataset)} ${gaps.length > 0 ? "lacking " : ""}per ${unit}`;
  const lack = `${count(sum(gaps, lacking), dataset.kind.rowName)} in ${count(gaps.length, "session")}, by the state of the session.`;
  return columns(title, data, gaps.length > 0 ? lack : `Since ${formatDay(sessions[0]!.day)}.`);
}
