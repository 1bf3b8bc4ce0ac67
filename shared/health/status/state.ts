import { sum } from "../../base/collections.ts";
import type { Span } from "../../base/span.ts";
import { grouped, some } from "../../base/text.ts";
import { isDue } from "../../dataset/cut-days.ts";
import type { Marks, Revision, Summary } from "../../dataset/logs.ts";
import { decisionLog, NO_SESSION, revisionLog, settledLog } from "../../dataset/logs.ts";
import { isNamedPart } from "../../dataset/part-names.ts";
import type { Ports } from "../../dataset/ports.ts";
import { type StoredProblem, valueKey } from "../../dataset/problem.ts";
import { verdict } from "../../dataset/rules.ts";
import { jobFor } from "../../dataset/settings-log.ts";
import { findUnfinished } from "../../ingest/find-work.ts";
import { missingParts } from "../../judge/missing-parts.ts";
import { unclaimedFiles } from "../../judge/unclaimed.ts";
import { currentDataset, type RecordedDataset } from "../../kinds/recorded.ts";
import { rebaseProblems } from "../../partition/basis/problems.ts";
import { readBases, readRebases } from "../../partition/basis/state.ts";
import { readDecisionsInForce } from "../../partition/decided.ts";
import { readOldCopies } from "../../partition/old-copies.ts";
import { readReview } from "../../partition/review.ts";
import { readSummaries } from "../../partition/summary.ts";
import { listHeads, readHead } from "../../store/commit.ts";
import { readDocs } from "../../store/doc.ts";
import type { Entry } from "../../store/ports.ts";
import { readStrayFields } from "./fields.ts";
import { readOverdue } from "./overdue.ts";

/** What the manifest says of a dataset now. */
export interface State {
  /** Undefined before the first run. */
  recorded: RecordedDataset | undefined;
  /** In date order. */
  partitions: { entry: Entry<Revision>; summary: Summary }[];
  marks: Marks;
  /** The problems that stand and belong to no partition. */
  fileProblems: StoredProblem[];
}

export async function readState(ports: Ports, dataset: string): Promise<State> {
  const recorded = await currentDataset(ports, dataset);
  if (!recorded) return { recorded, partitions: [], marks: new Map(), fileProblems: [] };
  const entries = [...(await listHeads(ports, revisionLog(dataset))).values()];

  const summaries = await readSummaries(ports.store, entries);
  const reviewed = await readReview(ports, recorded, entries, summaries);
  const copies = await readOldCopies(ports, recorded, entries, summaries);
  const partitions = summaries.map((summary, i) => ({
    entry: entries[i]!,
    summary: withReview(summary, [...reviewed[i]!, ...copies[i]!]),
  }));
  const marks = await listHeads(ports, settledLog(dataset, recorded.recorded.epoch));
  const problemDocs = [...marks.values()].map(({ body }) => body.findings);
  const problems = (await readDocs(ports.store, problemDocs)).flat();
  const rebases = await readRebases(ports, await readBases(ports, jobFor(recorded)));
  const decided = await readHead(ports, decisionLog(dataset), NO_SESSION);
  const [inForce] = await readDecisionsInForce(ports, dataset, [{ name: NO_SESSION, upTo: decided?.seq ?? 0 }]);
  const fileProblems = [
    ...problems,
    ...rebaseProblems(rebases, marks),
    ...nothingWanted(recorded, marks),
    ...(await readUnclaimed(ports, recorded, marks)),
    ...overdueParts(recorded, marks, ports.now()),
    ...(await readStrayFields(ports, recorded, marks)),
    ...(await readOverdue(ports, recorded, marks)),
  ].filter((problem) => !inForce!.on(problem));
  return { recorded, partitions, marks, fileProblems };
}

/** A write may have found the same. */
function withReview(summary: Summary, reviewed: StoredProblem[]): Summary {
  if (reviewed.length === 0) return summary;
  const keyOf = (problem: StoredProblem): string => `${problem.rule}/${valueKey(problem)}`;
  const found = new Set(summary.findings.map(keyOf));
  return { ...summary, findings: [...summary.findings, ...reviewed.filter((own) => !found.has(keyOf(own)))] };
}

/**
 * The same, with a problem for the work that a killed run or decision has left within `span`. A run's own outcome
 * leaves that out, since it may belong to another run that is under way.
 */
export async function readStateWithUnfinished(ports: Ports, dataset: string, span: Span): Promise<State> {
  const state = await readState(ports, dataset);
  const unfinished = state.recorded && (await findUnfinished(ports, state.recorded, span));
  if (!unfinished) return state;
  const message = `work is unfinished: ${dataset} ${unfinished.reason} (${some(unfinished.names)})`;
  for (const own of verdict(state.recorded!.rules, "unfinished-work", message)) {
    state.fileProblems.push({ session: null, symbol: null, file: null, ...own, hash: 0 });
  }
  return state;
}

/** Reference data has no sessions to miss, so nothing else would show that `where` lets no row through. */
function nothingWanted({ kind, rules }: RecordedDataset, marks: Marks): StoredProblem[] {
  const all = [...marks.values()];
  const dropped = sum(all, ({ body }) => body.steps.droppedBy.where ?? 0);
  if (kind.everySession || dropped === 0 || dropped < sum(all, ({ body }) => body.steps.rowsIn)) return [];
  const { name: file } = all.find(({ body }) => body.steps.rowsIn > 0)!;
  const verdicts = verdict(
    rules,
    "nothing-wanted",
    `where drops every row that was delivered, ${grouped(dropped)} in all`,
  );
  return verdicts.map((own) => ({ session: null, symbol: null, file, ...own, hash: 0 }));
}

/** A session's parts may come one by one until it is due. */
function overdueParts(dataset: RecordedDataset, marks: Marks, now: number): StoredProblem[] {
  const rowsOf = (name: string): number => marks.get(name)!.body.steps.rowsIn;
  return missingParts(dataset, [...marks.keys()], { rowsOf }).filter(({ file }) => {
    const facts = dataset.pattern.match(file!);
    if (!facts || isNamedPart(facts.symbol ?? "")) return false;
    return !facts.span || !dataset.kind.everySession || isDue(dataset, facts.span.to, now);
  });
}

async function readUnclaimed(ports: Ports, dataset: RecordedDataset, marks: Marks): Promise<StoredProblem[]> {
  if (!dataset.settings.claims) return [];
  const zips = [...marks.values()].filter(({ body }) => body.passedOver);
  const lists = await readDocs(
    ports.store,
    zips.map(({ body }) => body.passedOver!),
  );
  const members = new Map(zips.map(({ name }, i) => [name, lists[i]!]));
  return unclaimedFiles(
    dataset,
    [...marks.keys()].map((name) => [name, members.get(name) ?? []]),
  );
}
