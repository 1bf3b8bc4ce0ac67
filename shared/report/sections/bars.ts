import * as Plot from "@observablehq/plot";
import { groupBy, sum } from "../../collections.ts";
import type { SessionStatus } from "../../status/assess.ts";
import { count, grouped } from "../../text.ts";
import { formatDay } from "../../time/day.ts";
import type { Html } from "../html.ts";
import { type Column, colour, columns, figure } from "../plot.ts";
import type { Subject } from "../subject.ts";
import { isGap } from "../verdict.ts";

const SESSIONS_DRAWN = 40;
const MOST_PERIODS = 48;

function lacking(session: SessionStatus): number {
  return isGap(session) || session.state === "pending" ? Math.max(0, session.expectedRows - session.rows) : 0;
}

export function describeSession({ day, state, rows, expectedRows }: SessionStatus): string {
  return `${formatDay(day)}: ${state === "unchanged" ? "loaded" : state}, ${grouped(rows)} of ${count(expectedRows, "bar")}`;
}

export function barsPerSession({ assessment, dataset }: Subject): Html | undefined {
  const sessions = assessment.sessions.slice(-SESSIONS_DRAWN);
  if (sessions.length === 0) return undefined;
  const data = sessions.map(
    (session): Column => ({
      label: formatDay(session.day).slice(5),
      title: describeSession(session),
      parts: { loaded: session.rows, ...(lacking(session) > 0 && { [session.state]: lacking(session) }) },
    }),
  );
  const expected = Plot.tickY(sessions, {
    x: (_, x) => x,
    y: "expectedRows",
    stroke: colour("expected"),
    strokeWidth: 2,
  });
  const { missingBars, extendedHours } = dataset.settings;
  const title = "Bars per session";
  const pending = sessions.some(({ state }) => state === "pending") && { pending: "not yet due" };
  const keys = {
    expected: "expected",
    loaded: "loaded",
    quarantined: "quarantined",
    unpublished: "unpublished",
    ...pending,
  };
  return figure(title, keys, columns(title, data, [expected]), [
    sessions.length < assessment.sessions.length
      ? `The last ${sessions.length} of ${grouped(assessment.sessions.length)} sessions, `
      : "",
    `${formatDay(sessions[0]!.day)} to ${formatDay(sessions.at(-1)!.day)}.`,
    missingBars === "allow" && " Bars with no trades may be absent.",
    extendedHours === "keep" && " Extended hours come on top of what is expected.",
  ]);
}

/** What the chart per session leaves out. It draws what is lacking, since five bars of a million would not show. */
export function barsLacking({ assessment: { sessions } }: Subject): Html | undefined {
  const gaps = sessions.filter((session) => isGap(session) && lacking(session) > 0);
  if (sessions.length <= SESSIONS_DRAWN || gaps.length === 0) return undefined;
  const by = (period: (date: string) => string): Map<string, SessionStatus[]> =>
    groupBy(sessions, ({ day }) => period(formatDay(day)));
  const units = Object.entries({
    month: by((date) => date.slice(0, 7)),
    quarter: by((date) => `${date.slice(0, 4)} Q${Math.ceil(Number(date.slice(5, 7)) / 3)}`),
    year: by((date) => date.slice(0, 4)),
  });
  const [unit, periods] = units.find(([, { size }]) => size <= MOST_PERIODS) ?? units.at(-1)!;
  const data = [...periods].map(([label, within]): Column => {
    const as = (state: string): number => sum(within, (session) => (session.state === state ? lacking(session) : 0));
    const [quarantined, unpublished] = [as("quarantined"), as("unpublished")];
    const title = `${label}: ${grouped(quarantined + unpublished)} of ${count(
      sum(within, ({ expectedRows }) => expectedRows),
      "bar",
    )} lacking`;
    return { label, title, parts: { quarantined, unpublished } };
  });
  const title = `Bars lacking per ${unit}`;
  const keys = { quarantined: "in quarantined sessions", unpublished: "in unpublished sessions" };
  return figure(
    title,
    keys,
    columns(title, data),
    `${count(sum(gaps, lacking), "bar")} in ${count(gaps.length, "session")}.`,
  );
}
