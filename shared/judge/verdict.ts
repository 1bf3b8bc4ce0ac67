import type { Day } from "../base/day.ts";
import { type RuleId, type RuleSettings, ruleOf, type Severity, severityOf } from "../dataset/rules.ts";

/** What a rule says about some rows. */
export interface Verdict {
  rule: RuleId;
  severity: Severity;
  message: string;
  /** Only where it differs from the rule's own. */
  remedy?: string;
}

/** A verdict as the manifest stores it. */
export interface StoredProblem extends Verdict {
  session: Day | null;
  symbol: string | null;
  file: string | null;
  /** Of the values it is about. A person's decision holds while this stays the same. */
  hash: number;
}

/** The verdict of a rule that fired, as a list that is empty when the rule is off. */
export function verdict(rules: RuleSettings, rule: RuleId, message: string, remedy?: string): Verdict[] {
  const severity = severityOf(rules, rule);
  return severity === "off" ? [] : [{ rule, severity, message, ...(remedy && { remedy }) }];
}

/** How a slice fared. A `refused` one can be accepted by a person; a `broken` one cannot be loaded at all. */
export const SLICE_STATUS = { passed: 0, refused: 1, broken: 2 } as const;

export function sliceStatusOf(verdicts: Verdict[]): number {
  let status: number = SLICE_STATUS.passed;
  for (const { rule, severity } of verdicts) {
    if (severity === "error")
      status = Math.max(status, ruleOf(rule).adjustable ? SLICE_STATUS.refused : SLICE_STATUS.broken);
  }
  return status;
}
