import { type Day, NO_DAY } from "../base/day.ts";
import type { StoredProblem } from "../judge/verdict.ts";
import type { Entry } from "../store/ports.ts";
import type { Arrival } from "./kind.ts";
import type { Delivery, StepLog } from "./logs.ts";
import type { Part, Provenance, SliceVersion } from "./provenance.ts";

/** What one delivery holds for one partition. */
export interface JudgedPart {
  part: Part;
  versions: SliceVersion[];
}

export interface Judged {
  /** By partition. Undefined when the file is unreadable and its path does not say what it should have held. */
  byPartition: Map<string, JudgedPart> | undefined;
  /** Problems that belong to no partition. */
  problems: StoredProblem[];
  steps: StepLog;
  /** The last date in the file, whether or not a setting drops its row. */
  lastDay?: Day | undefined;
  /** The refused rows, as the vendor wrote them, in the file's order. */
  refusedRows(): Iterable<{ line: number; text: string }>;
}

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
