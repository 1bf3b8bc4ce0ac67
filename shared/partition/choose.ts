/** Which version of each slice a partition holds, what stands against it, and where every row went. */

import { groupBy, sum } from "../base/collections.ts";
import { byteOrder, count } from "../base/text.ts";
import type { Compare } from "../dataset/kind.ts";
import type { StepLog } from "../dataset/logs.ts";
import { isPlain } from "../dataset/packed-provenance.ts";
import { type Spot, type StoredProblem, spotKey, valueKey } from "../dataset/problem.ts";
import { currentParts, forEachSlice, type Part, type Provenance, type SliceVersion } from "../dataset/provenance.ts";
import { type ActiveRules, SLICE_STATUS, sliceStatusOf, type Verdict } from "../dataset/rules.ts";
import { dropRows, startSteps } from "../judge/judged.ts";
import type { DecisionsInForce } from "./decided.ts";

export interface Choice {
  /** Besides the provenance's ranges. */
  loaded: SliceVersion[];
  /** The problems that stand. */
  problems: StoredProblem[];
  /** Passed on their own, and were refused for how they compare with their neighbours. */
  outliers: SliceVersion[];
  /** Loaded against a rule, by a person's decision. */
  overruled: Spot[];
  /** Empty, by a person's decision. */
  excused: Spot[];
  /** Empty, because it exists only on a basis that the vendor has left. */
  withdrawn: Spot[];
  steps: StepLog;
}

const NO_VERSIONS: SliceVersion[] = [];

export function choose(
  rules: ActiveRules,
  provenance: Provenance,
  inForce: DecisionsInForce,
  compare: Compare,
): Choice {
  const current = currentParts(provenance.parts);
  const steps = stepsOfParts(current);
  const choice: Choice = { loaded: [], problems: [], outliers: [], overruled: [], excused: [], withdrawn: [], steps };
  const report = (problem: StoredProblem): void => {
    if (!inForce.on(problem)) choice.problems.push(problem);
  };
  const own = ownProblems(current);
  steps.loaded = sum(provenance.ranges, ({ rows }) => rows);

  forEachSlice(provenance.versions, (from, to) => {
    let winner: SliceVersion | undefined;
    let retractedName: string | undefined;
    let decided = false;
    let outdated = false;
    for (let i = from; i < to; i++) {
      const version = provenance.versions[i]!;
      const isCurrent = current.has(version.part);
      const action = inForce.on(version);
      // To have accepted rows is not to have accepted the gap that they leave when they are withdrawn.
      decided ||= action !== undefined && !(version.outdated && action === "load");
      const problems = own.take(version);
      if (version.outdated) {
        outdated ||= version.status === SLICE_STATUS.passed || action === "load";
        if (isCurrent) dropRows(steps, "oldBasis", version.rows);
        continue;
      }
      if (winner) {
        if (isCurrent) dropRows(steps, "greaterName", version.rows);
        if (
          isCurrent &&
          version.status === SLICE_STATUS.passed &&
          (version.hash !== winner.hash || version.detail !== winner.detail)
        )
          report(conflict(winner, version));
        continue;
      }
      // What was retracted does not give way to the same name's older rows.
      if (action === "remove") retractedName = version.part.name;
      if (version.part.name === retractedName) {
        if (isCurrent) dropRows(steps, "retract", version.rows);
        continue;
      }
      const verdicts =
        version.status === SLICE_STATUS.passed
          ? compare(version, i + 1 < to ? provenance.versions.slice(i + 1, to) : NO_VERSIONS)
          : [];
      const status = Math.max(version.status, sliceStatusOf(rules, verdicts));
      if (status === SLICE_STATUS.passed || (status === SLICE_STATUS.refused && action === "load")) {
        winner = version;
        if (status !== SLICE_STATUS.passed) choice.overruled.push({ session: version.session, symbol: version.symbol });
      } else if (isCurrent) {
        steps.quarantined += version.rows;
        if (version.status === SLICE_STATUS.passed) choice.outliers.push(version);
      } else continue;
      for (const problem of problems) report(problem);
      for (const verdict of verdicts) report(about(version, verdict));
    }

    if (!winner) {
      const { session, symbol } = provenance.versions[from]!;
      if (decided) choice.excused.push({ session, symbol });
      else if (outdated) choice.withdrawn.push({ session, symbol });
      return;
    }
    choice.loaded.push(winner);
    steps.loaded += winner.rows;
    if (current.has(winner.part)) return;
    steps.rowsIn += winner.rows;
    const newest = provenance.versions
      .slice(from, to)
      .find(({ part }) => part.name === winner.part.name && current.has(part));
    if (!newest || !inForce.on(newest)) report(kept(winner, newest));
  });

  const rest = own.rest();
  const holders = new Map(rest.length === 0 ? [] : choice.loaded.map((held) => [spotKey(held), held.part.name]));
  for (const problem of rest) {
    const holder = problem.symbol === null ? undefined : holders.get(spotKey(problem));
    // An unreadable file is of no concern once a greater name holds its slice.
    if (holder !== undefined && byteOrder(holder, problem.file!) > 0) continue;
    if (inForce.on(problem)) choice.excused.push({ session: problem.session!, symbol: problem.symbol });
    else choice.problems.push(problem);
  }
  for (const { session, symbol } of inForce.gaps) choice.excused.push({ session: session!, symbol });
  return choice;
}

/** The step log before any slice is chosen: the parts' rows, and those of them that gave no slice. */
function stepsOfParts(parts: Set<Part>): StepLog {
  const steps = startSteps(sum(parts, ({ read }) => read));
  for (const part of parts) {
    if (isPlain(part)) continue;
    const { strays, dropped } = part;
    steps.quarantined += strays;
    for (const [setting, rows] of Object.entries(dropped)) dropRows(steps, setting, rows);
  }
  return steps;
}

const NONE: StoredProblem[] = [];

/** Hands out the parts' problems to their versions. The rest are about rows or files that gave no slice. */
function ownProblems(parts: Set<Part>): { take(version: SliceVersion): StoredProblem[]; rest(): StoredProblem[] } {
  const troubled = [...parts].filter(({ findings }) => findings.length > 0);
  const left = new Map(troubled.map((part) => [part, groupBy(part.findings, valueKey)]));
  return {
    take(version) {
      const byValue = left.size === 0 ? undefined : left.get(version.part);
      const found = byValue?.get(valueKey(version));
      if (found) byValue!.delete(valueKey(version));
      return found ?? NONE;
    },
    rest: () => [...left.values()].flatMap((byValue) => [...byValue.values()].flat()),
  };
}

function about({ session, symbol, part, hash }: SliceVersion, verdict: Verdict): StoredProblem {
  return { session, symbol, file: part.name, ...verdict, hash };
}

function conflict(winner: SliceVersion, loser: SliceVersion): StoredProblem {
  const message = `${loser.part.name} and ${winner.part.name} give different values: the lake holds those of ${winner.part.name}, the greater name`;
  return { ...about(loser, { rule: "conflicting-files", severity: "warning", message }), file: winner.part.name };
}

function kept(winner: SliceVersion, newest: SliceVersion | undefined): StoredProblem {
  const why = newest ? "version of this slice is refused" : "delivery lacks this slice";
  const message = `the newest ${why}: the lake keeps ${count(winner.rows, "row")} from an earlier delivery`;
  return about(winner, { rule: "kept-rows", severity: "warning", message });
}
