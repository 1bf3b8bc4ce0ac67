/** The fields of a dataset without sessions whose next value should have come. */

import { fingerprintText } from "../../base/hash.ts";
import type { Span } from "../../base/span.ts";
import type { Dataset, Overdue } from "../../dataset/kind.ts";
import type { Marks } from "../../dataset/logs.ts";
import { furthest } from "../../dataset/newest.ts";
import type { Ports } from "../../dataset/ports.ts";
import type { StoredProblem } from "../../dataset/problem.ts";
import { verdict } from "../../dataset/rules.ts";
import { readDocs } from "../../store/doc.ts";

export type OverdueProblem = StoredProblem & { overdue: Overdue };

export function isOverdue(problem: StoredProblem): problem is OverdueProblem {
  return "overdue" in problem;
}

/** A window that ends before a value was due does not ask for it. */
export function isOverdueAfter(problem: StoredProblem, { to }: Span): boolean {
  return isOverdue(problem) && problem.overdue.due > to;
}

/** Each is about the file that has the field's newest period, and stays the same problem until a newer one comes. */
export async function readOverdue(ports: Ports, dataset: Dataset, marks: Marks): Promise<OverdueProblem[]> {
  const { kind, rules } = dataset;
  const files = [...marks.values()].filter(({ body }) => body.newest);
  const lists = await readDocs(
    ports.store,
    files.map(({ body }) => body.newest!),
  );
  const fields = files.flatMap(({ name }, i) => lists[i]!.map((newest) => ({ file: name, newest })));
  return furthest(fields, ({ newest }) => newest).flatMap(({ file, newest }) => {
    const overdue = kind.overdue?.(dataset, newest, ports.now());
    if (!overdue) return [];
    const about = { session: null, symbol: null, file, hash: fingerprintText(`${newest[0]}/${newest[1]}`), overdue };
    return verdict(rules, "stale-series", overdue.message).map((own) => ({ ...about, ...own }));
  });
}
