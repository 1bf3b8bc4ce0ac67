/** Problems and gaps for a person to read: those that are alike take one line, however many they are. */

import { groupBy } from "../shared/base/collections.ts";
import { count, grouped, some } from "../shared/base/text.ts";
import type { Problem } from "../shared/dataset/problem.ts";
import type { Gap, Outcome } from "../shared/health/status/outcome.ts";
import { paint } from "./terminal.ts";
import { plain } from "./text.ts";

/** Up to this many problems of one rule are each spelt out. */
const FEW = 3;

/** Up to this many reasons for gaps are each given. */
const REASONS = 5;

/** Errors first. Each rule is followed by what settles it. */
export function problemLines(problems: Problem[]): string[] {
  const groups = [...groupBy(problems, ({ severity, rule }) => `${severity} ${rule}`)];
  return groups
    .sort(([, a], [, b]) => a[0]!.severity.localeCompare(b[0]!.severity))
    .flatMap(([title, alike]) => {
      const label = paint(alike[0]!.severity === "error" ? "red" : "yellow", title);
      const lines = alike.length <= FEW ? alike.map(describe) : [summarise(alike)];
      const remedies = [...new Set(alike.map(({ remedy }) => remedy))].slice(0, FEW);
      return [
        ...lines.map((line) => `  ${label}  ${plain(line)}`),
        ...remedies.map((remedy) => paint("dim", `      ${plain(remedy)}`)),
      ];
    });
}

function describe({ session, symbol, file, message }: Problem): string {
  const place = [session, symbol, file && (session || symbol ? `(${file})` : file)].filter(Boolean).join(" ");
  return place ? `${place}: ${message}` : message;
}

function summarise(alike: Problem[]): string {
  const distinct = (key: "session" | "symbol"): string[] => [
    ...new Set(alike.flatMap((problem) => problem[key] ?? [])),
  ];
  const [sessions, symbols] = [distinct("session").sort(), distinct("symbol")];
  const extent = [
    `${grouped(alike.length)} times`,
    symbols.length > FEW ? `in ${count(symbols.length, "symbol")}` : symbols.length > 0 && `in ${symbols.join(", ")}`,
    sessions.length > 1 ? `from ${sessions[0]} to ${sessions.at(-1)}` : sessions[0] && `on ${sessions[0]}`,
  ];
  return `${extent.filter(Boolean).join(" ")}; the last is ${describe(alike.at(-1)!)}`;
}

/** Sessions that lack something, those with the same reason together. */
export function gapLines(gaps: Gap[]): string[] {
  return [...groupBy(gaps, ({ state }) => state)].flatMap(([state, inState]) => {
    const label = paint(state === "pending" ? "dim" : "red", state);
    const reasons = [...groupBy(inState, ({ reason, tolerated }) => `${tolerated} ${reason}`).values()];
    const line = (alike: Gap[], reason: string): string => {
      const excuse = state !== "pending" && alike.every(({ tolerated }) => tolerated) ? " (tolerated)" : "";
      return `  ${label}  ${sessionsOf(alike)}: ${plain(reason)}${excuse}`;
    };
    if (reasons.length <= REASONS) return reasons.map((alike) => line(alike, alike[0]!.reason));
    const last = inState.at(-1)!;
    return [line(inState, `for ${grouped(reasons.length)} reasons, on ${last.session} ${last.reason}`)];
  });
}

export function extractLines(name: string, { extracts = [] }: Pick<Outcome, "extracts">): string[] {
  const lines = extracts.map(({ session, hours }) => `  ${session}: ${hours}`);
  return section(`Only part of a session in ${name}`, lines);
}

function sessionsOf(gaps: Gap[]): string {
  const dates = gaps.map(({ session }) => session);
  if (dates.length <= REASONS) return some(dates, String, REASONS);
  return `${count(dates.length, "session")} between ${dates[0]} and ${dates.at(-1)}`;
}

/** Lines under a heading, or nothing if there are none. */
export function section(heading: string, lines: string[]): string[] {
  return lines.length === 0 ? [] : ["", paint("bold", heading), ...lines];
}
