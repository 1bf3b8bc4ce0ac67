import { sum } from "../collections.ts";
import type { SessionStatus } from "../status/assess.ts";
import type { Freshness } from "../status/freshness.ts";
import { count } from "../text.ts";
import { formatDay } from "../time/day.ts";
import type { Subject } from "./subject.ts";

/** What the top of the report says of one dataset. */
export interface Verdict {
  attention: boolean;
  summary: string;
  /** Of those that are due. */
  sessions: { due: number; complete: number; quarantined: number; unpublished: number };
  rows: number;
  expectedRows: number;
  errors: number;
  warnings: number;
  watermark: string | null;
  freshness: Freshness;
}

export function isGap({ state }: SessionStatus): boolean {
  return state === "quarantined" || state === "unpublished";
}

export function verdictOn({ assessment, freshness, state }: Subject): Verdict {
  const { sessions, findings, watermark } = assessment;
  const due = sessions.filter((session) => session.state !== "pending");
  const gaps = due.filter(isGap);
  const quarantined = gaps.filter((session) => session.state === "quarantined").length;
  const unpublished = gaps.length - quarantined;
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const warnings = findings.length - errors;
  const elsewhere = errors - sum(sessions, (session) => session.errors.length);
  const tolerated = gaps.filter(({ attention }) => !attention).length;

  const faults = [
    !state.recorded && "never run",
    freshness.stale && `${count(freshness.behind, "session")} behind`,
    quarantined > 0 && `${count(quarantined, "session")} quarantined`,
    unpublished > 0 && `${count(unpublished, "session")} unpublished`,
    tolerated > 0 && `${tolerated === gaps.length ? "all" : count(tolerated, "of them", "of them")} within tolerate`,
    elsewhere > 0 &&
      `${count(elsewhere, "error")} outside those sessions`.replace("those", gaps.length ? "those" : "the"),
  ].filter((fault) => fault !== false);
  const well = due.length > 0 ? "complete and up to date" : "no errors";
  return {
    attention: assessment.attention || freshness.stale,
    summary: [...(faults.length > 0 ? faults : [well]), ...(warnings > 0 ? [count(warnings, "warning")] : [])].join(
      ", ",
    ),
    sessions: { due: due.length, complete: due.length - gaps.length, quarantined, unpublished },
    rows: sessions.length > 0 ? sum(due, ({ rows }) => rows) : assessment.rows,
    expectedRows: sum(due, ({ expectedRows }) => expectedRows),
    errors,
    warnings,
    watermark: watermark === undefined ? null : formatDay(watermark),
    freshness,
  };
}
