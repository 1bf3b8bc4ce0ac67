import { type Day, NO_DAY } from "../base/day.ts";
import type { Arrival, Judged } from "../dataset/kind.ts";
import type { Delivery } from "../dataset/logs.ts";
import type { StoredProblem } from "../dataset/problem.ts";
import type { JudgedPart, Part, Provenance } from "../dataset/provenance.ts";
import type { Entry } from "../store/ports.ts";

export function emptyPart({ name, seq, body }: Entry<Delivery>): Part {
  return { name, seq, sha256: body.sha256, read: 0, strays: 0, dropped: {}, findings: [] };
}

export function toProvenance(byPartition: JudgedPart[]): Provenance {
  return {
    parts: byPartition.map(({ part }) => part),
    versions: byPartition.flatMap(({ versions }) => versions),
    loaded: [],
  };
}

/** The judgement of a file that gave no rows. */
export function nothing(byPartition: Judged["byPartition"], problems: StoredProblem[]): Judged {
  return {
    byPartition,
    problems,
    steps: { rowsIn: 0, loaded: 0, quarantined: 0, dropped: 0, droppedBy: {} },
    refusedRows: () => [],
    excerpt: () => undefined,
  };
}

/** For `Judged.lastDay`. A date after the delivery, such as an announced ex-date, does not show when a file was made. */
export function lastDayOf(days: Iterable<number>, { dataset, delivery }: Arrival): Day | undefined {
  const today = dataset.calendar.dayAt(delivery.knownAt);
  let last = NO_DAY;
  for (const day of days) if (day > last && day <= today) last = day;
  return last === NO_DAY ? undefined : last;
}

export function problemsOf({ problems, byPartition }: Judged): StoredProblem[] {
  return [...problems, ...[...(byPartition?.values() ?? [])].flatMap(({ part }) => part.findings)];
}
