/** Which version of each slice a partition holds, what stands against it, and where every row went. */

import { groupBy, sum } from "../base/collections.ts";
import type { Day } from "../base/day.ts";
import { byteOrder, count } from "../base/text.ts";
import type { StepLog } from "../dataset/logs.ts";
import { type Claim, forEachSlice, type Ledger, newestParts, type Part } from "../dataset/provenance.ts";
import { type Finding, GRADE, gradeOf, type Verdict } from "../judge/verdict.ts";
import type { Rulings } from "./decided.ts";

/** A slice, or with no symbol a whole session. */
export interface Spot {
  session: Day;
  symbol: string | null;
}

export interface Choice {
  loaded: Claim[];
  /** The problems that stand. */
  findings: Finding[];
  /** Passed on their own, and were refused for how they compare with their neighbours. */
  outliers: Claim[];
  /** Loaded against a rule, by a person's decision. */
  overruled: Spot[];
  /** Empty, by a person's decision. */
  excused: Spot[];
  /** Empty, because it exists only on a basis that the vendor has left. */
  withdrawn: Spot[];
  steps: StepLog;
}

/** The verdicts on a slice that passed on its own. `older` are its versions with less right to be loaded. */
export type Compare = (claim: Claim, older: Claim[]) => Verdict[];

const NO_CLAIMS: Claim[] = [];

export function choose(ledger: Ledger, rulings: Rulings, compare: Compare): Choice {
  const current = new Set(newestParts(ledger.parts).values());
  const choice: Choice = {
    loaded: [],
    findings: [],
    outliers: [],
    overruled: [],
    excused: [],
    withdrawn: [],
    steps: startSteps(current),
  };
  const { steps } = choice;
  const drop = (why: string, rows: number): void => {
    steps.dropped += rows;
    steps.droppedBy[why] = (steps.droppedBy[why] ?? 0) + rows;
  };
  const report = (finding: Finding): void => {
    if (!rulings.on(finding)) choice.findings.push(finding);
  };
  const own = ownFindings(current);

  forEachSlice(ledger.claims, (from, to) => {
    let winner: Claim | undefined;
    let retractedName: string | undefined;
    let decided = false;
    let outdated = false;
    for (let i = from; i < to; i++) {
      const claim = ledger.claims[i]!;
      const isCurrent = current.has(claim.part);
      const ruling = rulings.on(claim);
      // To have accepted rows is not to have accepted the gap that they leave when they are withdrawn.
      decided ||= ruling !== undefined && !(claim.outdated && ruling === "load");
      const findings = own.take(claim);
      if (claim.outdated) {
        outdated ||= claim.grade === GRADE.passed || ruling === "load";
        if (isCurrent) drop("oldBasis", claim.rows);
        continue;
      }
      if (winner) {
        if (isCurrent) drop("greaterName", claim.rows);
        if (isCurrent && claim.grade === GRADE.passed && claim.hash !== winner.hash) report(conflict(winner, claim));
        continue;
      }
      // What was retracted does not give way to the same name's older rows.
      if (ruling === "remove") retractedName = claim.part.name;
      if (claim.part.name === retractedName) {
        if (isCurrent) drop("retract", claim.rows);
        continue;
      }
      const verdicts =
        claim.grade === GRADE.passed ? compare(claim, i + 1 < to ? ledger.claims.slice(i + 1, to) : NO_CLAIMS) : [];
      const grade = Math.max(claim.grade, gradeOf(verdicts));
      if (grade === GRADE.passed || (grade === GRADE.refused && ruling === "load")) {
        winner = claim;
        if (grade !== GRADE.passed) choice.overruled.push({ session: claim.session, symbol: claim.symbol });
      } else if (isCurrent) {
        steps.quarantined += claim.rows;
        if (claim.grade === GRADE.passed) choice.outliers.push(claim);
      } else continue;
      for (const finding of findings) report(finding);
      for (const verdict of verdicts) report(about(claim, verdict));
    }

    if (!winner) {
      const { session, symbol } = ledger.claims[from]!;
      if (decided) choice.excused.push({ session, symbol });
      else if (outdated) choice.withdrawn.push({ session, symbol });
      return;
    }
    choice.loaded.push(winner);
    steps.loaded += winner.rows;
    if (current.has(winner.part)) return;
    steps.rowsIn += winner.rows;
    const newest = ledger.claims
      .slice(from, to)
      .find(({ part }) => part.name === winner.part.name && current.has(part));
    if (!newest || !rulings.on(newest)) report(kept(winner, newest));
  });

  const rest = own.rest();
  const holders = new Map(rest.length === 0 ? [] : choice.loaded.map((claim) => [spotKey(claim), claim.part.name]));
  for (const finding of rest) {
    const holder = finding.symbol === null ? undefined : holders.get(spotKey(finding));
    // An unreadable file is of no concern once a greater name holds its slice.
    if (holder !== undefined && byteOrder(holder, finding.file!) > 0) continue;
    if (rulings.on(finding)) choice.excused.push({ session: finding.session!, symbol: finding.symbol });
    else choice.findings.push(finding);
  }
  for (const { session, symbol } of rulings.gaps) choice.excused.push({ session: session!, symbol });
  return choice;
}

export function spotKey({ session, symbol }: { session: Day | null; symbol: string | null }): string {
  return `${session}/${symbol ?? ""}`;
}

/** Names some values of a slice, and the findings about them. */
export function valueKey(about: { session: Day | null; symbol: string | null; hash: number }): string {
  return `${about.hash}/${spotKey(about)}`;
}

function startSteps(parts: Set<Part>): StepLog {
  const droppedBy: Record<string, number> = {};
  for (const { dropped } of parts) {
    for (const [setting, rows] of Object.entries(dropped)) droppedBy[setting] = (droppedBy[setting] ?? 0) + rows;
  }
  return {
    rowsIn: sum(parts, ({ read }) => read),
    loaded: 0,
    quarantined: sum(parts, ({ strays }) => strays),
    dropped: sum(Object.values(droppedBy), (rows) => rows),
    droppedBy,
  };
}

const NONE: Finding[] = [];

/** Hands out the parts' findings to their claims. The rest are about rows or files that gave no slice. */
function ownFindings(parts: Set<Part>): { take(claim: Claim): Finding[]; rest(): Finding[] } {
  const troubled = [...parts].filter(({ findings }) => findings.length > 0);
  const left = new Map(troubled.map((part) => [part, groupBy(part.findings, valueKey)]));
  return {
    take(claim) {
      const bySpot = left.size === 0 ? undefined : left.get(claim.part);
      const found = bySpot?.get(valueKey(claim));
      if (found) bySpot!.delete(valueKey(claim));
      return found ?? NONE;
    },
    rest: () => [...left.values()].flatMap((bySpot) => [...bySpot.values()].flat()),
  };
}

function about({ session, symbol, part, hash }: Claim, verdict: Verdict): Finding {
  return { session, symbol, file: part.name, ...verdict, hash };
}

function conflict(winner: Claim, loser: Claim): Finding {
  const message = `${loser.part.name} and ${winner.part.name} give different values: the lake holds those of ${winner.part.name}, the greater name`;
  return { ...about(loser, { rule: "conflicting-files", severity: "warning", message }), file: winner.part.name };
}

function kept(winner: Claim, newest: Claim | undefined): Finding {
  const why = newest ? "version of this slice is refused" : "delivery lacks this slice";
  const message = `the newest ${why}: the lake keeps ${count(winner.rows, "row")} from an earlier delivery`;
  return about(winner, { rule: "kept-rows", severity: "warning", message });
}
