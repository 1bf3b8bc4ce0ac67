/** The fields of a dataset without sessions whose next value should have come. */

import { fingerprintText } from "../../base/hash.ts";
import type { Span } from "../../base/span.ts";
import type { Dataset, Overdue } from "../../dataset/kind.ts";
import { furthest } from "../../dataset/newest.ts";
import type { StoredProblem } from "../../dataset/problem.ts";
import { verdict } from "../../dataset/rules.ts";
import type { FieldOfFile } from "./fields.ts";

export type OverdueProblem = StoredProblem & { overdue: Overdue };

export function isOverdue(problem: StoredProblem): problem is OverdueProblem {
  return "overdue" in problem;
}

/** A window that ends before a value was due does not ask for it. */
export function isOverdueAfter(problem: StoredProblem, { to }: Span): boolean {
  return isOverdue(problem) && problem.overdue.due > to;
}

/** Each is about the file that has the field's newest period, and stays the same problem until a newer one comes. */
export function overdueProblems(dataset: Dataset, fields: FieldOfFile[], now: number): OverdueProblem[] {
  const { kind, rules } = dataset;
  return furthest(fields, ({ newest }) => newest).flatMap(({ file, newest }) => {
    const overdue = kind.overdue?.(dataset, newest, now);
    if (!overdue) return [];
    const about = { session: null, symbol: null, file, hash: fingerprintText(`${newest[0]}/${newest[1]}`), overdue };
    return verdict(rules, "stale-series", overdue.message).map((own) => ({ ...about, ...own }));
  });
}
