import { type Day, NO_DAY } from "../base/day.ts";
import type { Finding } from "../judge/verdict.ts";
import type { Entry } from "../store/ports.ts";
import type { Arrival } from "./kind.ts";
import type { Delivery, StepLog } from "./logs.ts";
import type { Claim, Ledger, Part } from "./provenance.ts";

/** What one delivery holds for one partition. */
export interface Piece {
  part: Part;
  claims: Claim[];
}

export interface Judged {
  /** By partition. Undefined when the file is unreadable and its path does not say what it should have held. */
  pieces: Map<string, Piece> | undefined;
  /** Problems that belong to no partition. */
  findings: Finding[];
  steps: StepLog;
  /** The last date in the file, whether or not a setting drops its row. */
  lastDay?: Day | undefined;
  /** The refused rows, as the vendor wrote them, in the file's order. */
  refusedRows(): Iterable<{ line: number; text: string }>;
}

export function emptyPart({ name, seq, body }: Entry<Delivery>): Part {
  return { name, seq, sha256: body.sha256, read: 0, strays: 0, dropped: {}, findings: [] };
}

export function toLedger(pieces: Piece[]): Ledger {
  return { parts: pieces.map(({ part }) => part), claims: pieces.flatMap(({ claims }) => claims), loaded: [] };
}

/** The judgement of a file that gave no rows. */
export function nothing(pieces: Judged["pieces"], findings: Finding[]): Judged {
  return {
    pieces,
    findings,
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

export function findingsOf({ findings, pieces }: Judged): Finding[] {
  return [...findings, ...[...(pieces?.values() ?? [])].flatMap(({ part }) => part.findings)];
}
