import { sum } from "../../base/collections.ts";
import { formatDay } from "../../base/day.ts";
import { some } from "../../base/text.ts";
import type { Dataset } from "../../dataset/kind.ts";
import type { SessionState } from "../../dataset/logs.ts";
import { type Problem, toProblem } from "../../dataset/problem.ts";
import type { Assessment, SessionStatus } from "./assess.ts";

/** A session that lacks something, and why. */
export interface Gap {
  session: string;
  state: "quarantined" | "unpublished" | "pending";
  reason: string;
  /** Expected symbols that did not arrive. */
  missing: string[];
  /** It is within `tolerate`, or not yet due. */
  tolerated: boolean;
}

/** What `run` and `status` report of one dataset. The five states count sessions. */
export interface Outcome extends Record<SessionState, number> {
  watermark: string | null;
  problems: Problem[];
  gaps: Gap[];
  /** First sessions that cover only some hours, where no other session shows that to be a fault. Left out if none do. */
  extracts?: { session: string; hours: string }[];
  rows: number;
  expectedRows: number;
  /** Whether the data needs a person: exit status 1. */
  attention: boolean;
}

export function toOutcome({ rules }: Dataset, assessment: Assessment): Outcome {
  const { sessions, dates, rows, problems, extracts, watermark, attention } = assessment;
  const counts = { loaded: 0, unchanged: 0, quarantined: 0, unpublished: 0, pending: 0 };
  for (const { state } of sessions) counts[state]++;
  for (const state of dates) counts[state]++;
  return {
    ...counts,
    watermark: watermark === undefined ? null : formatDay(watermark),
    problems: problems.map((problem) => toProblem(rules, problem)),
    gaps: sessions.flatMap(toGap),
    ...(extracts.length > 0 && { extracts: extracts.map((own) => ({ ...own, session: formatDay(own.session) })) }),
    rows,
    expectedRows: sum(sessions, ({ state, expectedRows, rows }) => (state === "pending" ? rows : expectedRows)),
    attention,
  };
}

function toGap({ day, state, missing, withdrawn, empty, errors, attention }: SessionStatus): Gap[] {
  if (state === "loaded" || state === "unchanged") return [];
  const reasons = errors.length === 1 ? [errors[0]!.message] : [...new Set(errors.map(({ rule }) => rule))];
  const oldBasis = `${some(withdrawn)} withdrawn: the vendor re-based its history without this session`;
  if (withdrawn.length > 0) reasons.push(oldBasis);
  else if (empty) reasons.push("no data has arrived");
  else if (missing.length > 0) reasons.push(`no data for ${some(missing)}`);
  if (state === "pending") reasons.push("not yet due");
  return [{ session: formatDay(day), state, reason: reasons.join("; "), missing, tolerated: !attention }];
}
