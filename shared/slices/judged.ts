import type { Delivery, StepLog } from "../manifest/logs.ts";
import type { Claim, Ledger, Part } from "../partition/ledger.ts";
import type { Finding } from "../rules/finding.ts";
import type { Entry } from "../storage/ports.ts";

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

export function findingsOf({ findings, pieces }: Judged): Finding[] {
  return [...findings, ...[...(pieces?.values() ?? [])].flatMap(({ part }) => part.findings)];
}
