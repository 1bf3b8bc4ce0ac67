/** Which version of each slice a partition holds, what stands against it, and where every row went. */

import { groupBy, sum } from "../base/collections.ts";
import { count } from "../base/text.ts";
import { sessionOn } from "../calendar/grid.ts";
import type { Dataset } from "../dataset/kind.ts";
import type { StepLog } from "../dataset/logs.ts";
import { outranks } from "../dataset/names.ts";
import { isPlain } from "../dataset/packed-provenance.ts";
import type { Spot, StoredProblem } from "../dataset/problem.ts";
import { spotKey, valueKey } from "../dataset/problem.ts";
import type { Part, Provenance, SliceVersion } from "../dataset/provenance.ts";
import { covers, forEachSlice, ingredientsOf, newestParts, sameSlice, sliceOrder } from "../dataset/provenance.ts";
import { SLICE_STATUS } from "../dataset/rules.ts";
import { dropRows, startSteps } from "../judge/judged.ts";
import type { Slice } from "../table/rows.ts";
import { rowsIn } from "../table/rows.ts";
import { meetingsIn } from "./meetings.ts";
import { hasRolledOff, isCurrent } from "./offers.ts";
import { settleSlice } from "./settle-slice.ts";
import type { Bench, Settlement } from "./settlement.ts";
import { about } from "./settlement.ts";

export interface Choice {
  /** Besides the provenance's ranges. */
  loaded: SliceVersion[];
  /** Whatever was put together, whether or not it is loaded. */
  assembled: SliceVersion[];
  /** The problems that stand. */
  problems: StoredProblem[];
  /** Passed on their own, and were refused for how they compare with other deliveries. */
  outliers: SliceVersion[];
  /** Loaded against a rule, by a person's decision. */
  overruled: Spot[];
  /** Empty, by a person's decision. */
  excused: Spot[];
  /** Empty, because it exists only on a basis that the vendor has left. */
  withdrawn: Spot[];
  remarks: object[];
  steps: StepLog;
}

export interface Grounds extends Pick<Bench, "dataset" | "inForce" | "rules" | "resends" | "assembler"> {
  provenance: Provenance;
  /** What the last revision holds. */
  loadedBefore: SliceVersion[];
}

export async function choose(grounds: Grounds): Promise<Choice> {
  for (;;) {
    const choice = chooseFromKnown(grounds);
    if (!(await grounds.resends.fill()) && !(await grounds.assembler.fill())) return choice;
  }
}

/** It is whole only if no rows were asked for that have yet to be read. */
function chooseFromKnown({ provenance, loadedBefore, ...grounds }: Grounds): Choice {
  const { dataset, inForce } = grounds;
  const newest = newestParts(provenance.parts);
  const steps = stepsOfParts(newest.values());
  const choice: Choice = {
    loaded: [],
    assembled: [],
    problems: [],
    outliers: [],
    overruled: [],
    excused: [],
    withdrawn: [],
    remarks: [],
    steps,
  };
  const findings = findingsIn([...newest.values()]);
  let next = 0;
  const before = (slice: Slice): SliceVersion | undefined => {
    while (next < loadedBefore.length && sliceOrder(loadedBefore[next]!, slice) < 0) next++;
    return loadedBefore[next] && sameSlice(loadedBefore[next]!, slice) ? loadedBefore[next] : undefined;
  };
  const bench: Bench = {
    ...grounds,
    newest,
    before,
    findingsOf: findings.of,
    meetings: meetingsIn(provenance.versions),
  };
  steps.loaded = rowsIn(provenance.ranges);
  forEachSlice(provenance.versions, (from, to) => {
    const versions = provenance.versions.slice(from, to);
    for (const version of versions) findings.claim(version);
    const settlement = settleSlice(bench, versions);
    if (settlement) record(choice, bench, settlement);
  });

  const rest = findings.unclaimed().filter((problem) => !grounds.rules.excuses?.(problem));
  const holders = new Map(rest.length === 0 ? [] : choice.loaded.map((held) => [spotKey(held), held]));
  for (const problem of rest) {
    const holder = problem.symbol === null ? undefined : holders.get(spotKey(problem));
    // An unreadable file is of no concern once a later one holds all of its slice.
    if (holder && isFull(dataset, holder) && isSuperseded(dataset, problem.file!, holder)) continue;
    if (inForce.on(problem)) choice.excused.push({ session: problem.session!, symbol: problem.symbol });
    else choice.problems.push(problem);
  }
  for (const { session, symbol } of inForce.gaps) choice.excused.push({ session: session!, symbol });
  return choice;
}

function isFull(dataset: Dataset, { session, rows }: SliceVersion): boolean {
  const hours = sessionOn(dataset.calendar, session);
  return hours !== undefined && rows >= (dataset.kind.rowsPerSession?.(dataset, hours) ?? Infinity);
}

/** A later name may as well be another share of the slice, such as another venue's, unless it starts alike and has as much. */
function isCopyOf(later: SliceVersion, refused: SliceVersion): boolean {
  return (
    later.times?.first === refused.times?.first &&
    covers(later, refused) &&
    later.rows >= Math.floor(refused.rows * 0.9)
  );
}

function isSuperseded({ settings }: Dataset, name: string, by: SliceVersion): boolean {
  return ingredientsOf(by).some(
    (ingredient) => ingredient.taken === by.rows && outranks(settings, ingredient.name, name),
  );
}

function record(choice: Choice, bench: Bench, settlement: Settlement): void {
  const { dataset, inForce } = bench;
  const { contest, winner, problems, assembled } = settlement;
  const { versions, refused } = contest;
  const { session, symbol } = versions[0]!;
  const errors: StoredProblem[] = [];
  const report = (problem: StoredProblem): void => {
    if (problem.severity === "error") errors.push(problem);
    if (!inForce.on(problem)) choice.problems.push(problem);
  };
  const givers = winner ? (winner.assembly?.versions ?? [winner]) : [];
  const taken = new Map(winner && ingredientsOf(winner).map((ingredient, i) => [givers[i]!, ingredient.taken]));
  for (const problem of problems) report(problem);
  for (const version of assembled) choice.assembled.push(version);

  for (const version of versions) {
    const [rows, verdicts] = [taken.get(version) ?? 0, refused.get(version)];
    if (!isCurrent(contest, version)) {
      choice.steps.rowsIn += rows;
      if (verdicts && !winner && bench.rules.outlasts?.(version)) {
        const own = version.part.findings.filter((problem) => valueKey(problem) === valueKey(version));
        for (const problem of [...own, ...verdicts.map((verdict) => about(version, verdict))]) report(problem);
      }
      continue;
    }
    const isMended =
      winner &&
      isSuperseded(dataset, version.part.name, winner) &&
      (isFull(dataset, winner) || isCopyOf(winner, version));
    const fate = verdicts && !isMended ? "quarantined" : fateOf(settlement, version);
    if (fate === "quarantined") choice.steps.quarantined += version.rows - rows;
    else if (rows < version.rows) dropRows(choice.steps, fate, version.rows - rows);
    if (!verdicts || isMended) continue;
    if (version.status === SLICE_STATUS.passed) choice.outliers.push(version);
    for (const problem of bench.findingsOf(version)) report(problem);
    for (const verdict of verdicts) report(about(version, verdict));
  }

  const remark = bench.rules.remark?.({
    slice: versions[0]!,
    winner,
    isAccepted: winner !== undefined && inForce.on(winner) === "load",
    open: errors.filter((error) => !inForce.on(error)),
    kept: errors.filter((error) => inForce.on(error) === "keep"),
  });
  if (remark) choice.remarks.push(remark);

  if (winner) {
    choice.loaded.push(winner);
    choice.steps.loaded += winner.rows;
    if (settlement.isOverruled) choice.overruled.push({ session, symbol });
    for (const problem of keptRows(settlement, taken)) report(problem);
    return;
  }
  // To have accepted rows is not to have accepted the gap that they leave when they are withdrawn.
  const isDecided = (version: SliceVersion): boolean =>
    inForce.on(version) !== undefined && !(version.outdated && inForce.on(version) === "load");
  const wasGood = (version: SliceVersion): boolean =>
    version.status === SLICE_STATUS.passed || inForce.on(version) === "load";
  if (
    settlement.heldBy
      ? problems.length > 0 && problems.every((problem) => inForce.on(problem))
      : versions.some(isDecided)
  )
    choice.excused.push({ session, symbol });
  else if (versions.some((version) => version.outdated && wasGood(version))) choice.withdrawn.push({ session, symbol });
}

/** What became of the rows of a current version that are not loaded, though no rule refuses it. */
function fateOf({ contest, heldBy }: Settlement, version: SliceVersion): string {
  if (version.outdated) return "oldBasis";
  if (heldBy) return heldBy === "waiting" ? "waiting" : "quarantined";
  return contest.inForce.on(version) === "remove" ? "retract" : "otherFile";
}

/** The warnings that the lake holds rows which their file no longer has. */
function keptRows({ contest, winner, heldBy }: Settlement, taken: Map<SliceVersion, number>): StoredProblem[] {
  const old = [...taken].filter(
    ([version, rows]) => rows > 0 && !isCurrent(contest, version) && !hasRolledOff(contest, version),
  );
  return [...groupBy(old, ([{ part }]) => part.name)].flatMap(([name, own]) => {
    const newest = contest.versions.find((version) => version.part.name === name && isCurrent(contest, version));
    const isCarried = newest !== undefined && !contest.refused.has(newest);
    // Prices are carried on only by a file that rolls, of which that is to be expected.
    if ((newest && contest.inForce.on(newest)) || (isCarried && (heldBy || newest.times))) return [];
    const why = isCarried
      ? "delivery lacks some rows of this slice"
      : newest
        ? "version of this slice is refused"
        : "delivery lacks this slice";
    const message = `the newest ${why}: the lake keeps ${count(
      sum(own, ([, rows]) => rows),
      "row",
    )} from an earlier delivery`;
    const remedy = "Run barlake accept --keep if they are right, or with --file NAME to take that file as it stands.";
    return [
      {
        ...about(winner!, { rule: "kept-rows", severity: "warning", message, ...(isCarried && { remedy }) }),
        file: name,
      },
    ];
  });
}

/** The step log before any slice is chosen: the parts' rows, and those of them that gave no slice. */
function stepsOfParts(parts: Iterable<Part>): StepLog {
  const steps = startSteps(0);
  for (const part of parts) {
    steps.rowsIn += part.read;
    if (isPlain(part)) continue;
    const { strays, dropped } = part;
    steps.quarantined += strays;
    for (const [setting, rows] of Object.entries(dropped)) dropRows(steps, setting, rows);
  }
  return steps;
}

const NONE: StoredProblem[] = [];

/** The parts' problems, by version. Those that none claims are about rows or files that gave no slice. */
function findingsIn(parts: Part[]): {
  of: Bench["findingsOf"];
  claim(version: SliceVersion): void;
  unclaimed(): StoredProblem[];
} {
  const all = new Map(
    parts.filter(({ findings }) => findings.length > 0).map((part) => [part, groupBy(part.findings, valueKey)]),
  );
  const left = new Set([...all.values()].flatMap((byValue) => [...byValue.values()]));
  const of = (version: SliceVersion): StoredProblem[] =>
    (all.size > 0 && all.get(version.part)?.get(valueKey(version))) || NONE;
  return { of, claim: (version) => left.delete(of(version)), unclaimed: () => [...left].flat() };
}
