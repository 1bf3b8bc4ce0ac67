/** `accept` and `retract`: a person's decision is recorded in the manifest, and takes effect at once. */

import { groupBy, remember } from "../base/collections.ts";
import { formatDay, formatTime, NO_DAY } from "../base/day.ts";
import { UsageError } from "../base/errors.ts";
import { overlap, type Span } from "../base/span.ts";
import type { Dataset } from "../dataset/kind.ts";
import { decisionLog, NO_SESSION, revisionLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { type StoredProblem, spotKey } from "../dataset/problem.ts";
import { assess } from "../health/status/assess.ts";
import { readState, type State } from "../health/status/state.ts";
import type { RecordedDataset } from "../kinds/recorded.ts";
import { readProvenance } from "../partition/inputs.ts";
import { commit, listHeads, readHeads } from "../store/commit.ts";
import { readDocs, toDoc } from "../store/doc.ts";
import type { StoredObject } from "../store/ports.ts";
import { spanOf, WHOLE } from "../table/partitioning.ts";
import { readDecisions } from "./decisions.ts";
import type { Effect, Intent, Proposal, Question } from "./proposal.ts";
import { emptyProposal, markGap, propose, settle } from "./proposal.ts";
import { cannotLoad, nothingToDecide } from "./refusals.ts";
import type { DecisionRequest } from "./request.ts";

export interface Receipt extends Pick<DecisionRequest, "command" | "reason" | "by"> {
  dataset: string;
  at: string;
  effects: (Omit<Effect, "session"> & { session: string | null })[];
}

/** By name in the decision log. */
type Proposals = Map<string, Proposal>;

/** Decides on the values that `status` shows, under the settings of the last run. If it throws a UsageError, nothing was recorded. */
export async function recordDecision(
  ports: Ports,
  name: string,
  request: DecisionRequest,
  bringUpToDate: () => Promise<void>,
): Promise<Receipt> {
  const { command, about, reason, by } = request;
  if (reason.trim() === "") throw new UsageError("--reason is empty: say why, for whoever reads this later.");
  if (by.trim() === "") throw new UsageError("--by is empty: say who decides.");
  const state = await readState(ports, name);
  const dataset = state.recorded;
  if (!dataset) throw new UsageError(`${name} has never been run, so there is nothing to decide. Run barlake run.`);

  const proposals =
    "file" in about
      ? await aboutFile(ports, dataset, state, about.file, request)
      : await aboutSessions(ports, dataset, state, about.span, request);
  const all = [...proposals.values()];
  const obstacles = all.flatMap((proposal) => proposal.obstacles);
  if (obstacles.length > 0) throw cannotLoad(dataset, obstacles);
  if (all.every(({ decisions }) => decisions.length === 0)) {
    const spared = all.flatMap((proposal) => proposal.spared);
    throw nothingToDecide(dataset, state, request, spared, ports.now());
  }

  const at = await enact(ports, dataset, request, proposals);
  await bringUpToDate();
  const sequels = await aftermath(ports, dataset, state, proposals);
  if ([...sequels.values()].some(({ decisions }) => decisions.length > 0)) {
    await enact(ports, dataset, request, sequels);
    await bringUpToDate();
  }
  const effects = [...all, ...sequels.values()]
    .flatMap((proposal) => proposal.effects)
    .sort((a, b) => (a.session ?? 0) - (b.session ?? 0))
    .map((effect) => ({
      ...effect,
      session: effect.session === null || effect.session === NO_DAY ? null : formatDay(effect.session),
    }));
  return { dataset: name, command, reason, by, at: formatTime(at), effects };
}

function intentOf({ command, keep }: DecisionRequest): Intent {
  return command === "accept" && keep ? "keep" : command;
}

/** In a table with no sessions, a file's problems are about its symbols. */
async function aboutFile(
  ports: Ports,
  { name, rules }: RecordedDataset,
  state: State,
  file: string,
  request: DecisionRequest,
): Promise<Proposals> {
  const { symbol } = request;
  const concerns = (problem: StoredProblem): boolean => problem.file === file && (!symbol || problem.symbol === symbol);
  const whole = state.partitions.filter(({ entry }) => entry.name === WHOLE);
  const spots = new Set(whole.flatMap(({ summary }) => summary.findings.filter(concerns).map(spotKey)));
  const question: Question = { rules, intent: intentOf(request), symbol, covers: (spot) => spots.has(spotKey(spot)) };
  const proposals = await proposeIn(ports, name, whole, question);
  settle(
    remember(proposals, NO_SESSION, emptyProposal),
    { rules, intent: "keep" },
    state.fileProblems.filter(concerns),
  );
  return proposals;
}

async function aboutSessions(
  ports: Ports,
  dataset: RecordedDataset,
  state: State,
  span: Span,
  request: DecisionRequest,
): Promise<Proposals> {
  const { command, symbol } = request;
  const question: Question = {
    rules: dataset.rules,
    intent: intentOf(request),
    symbol,
    covers: ({ session, symbol: own }) =>
      session !== null && session >= span.from && session <= span.to && (symbol === undefined || own === symbol),
  };
  const partitions = state.partitions.filter(({ entry }) => overlap(spanOf(entry.name), span));
  const proposals = await proposeIn(ports, dataset.name, partitions, question);
  settle(remember(proposals, NO_SESSION, emptyProposal), question, state.fileProblems.filter(question.covers));
  if (command === "accept") await markGaps(ports, dataset, state, span, symbol, proposals);
  return proposals;
}

async function proposeIn(
  ports: Ports,
  dataset: string,
  partitions: State["partitions"],
  question: Question,
): Promise<Proposals> {
  const proposals: Proposals = new Map();
  const decided = await listHeads(ports, decisionLog(dataset));
  for (const { entry, summary } of partitions) {
    const decisions = await readDecisions(ports, dataset, decided.get(entry.name));
    proposals.set(
      entry.name,
      propose(question, await readProvenance(ports, dataset, entry), summary.findings, decisions),
    );
  }
  return proposals;
}

/** Only sessions that have closed have gaps: a generous range must not excuse the future. */
async function markGaps(
  ports: Ports,
  dataset: RecordedDataset,
  state: State,
  span: Span,
  symbol: string | undefined,
  proposals: Proposals,
): Promise<void> {
  const { calendar, partitions } = dataset;
  const now = ports.now();
  const { sessions } = assess(dataset, state, { ...span, to: Math.min(span.to, calendar.dayAt(now)) }, now);
  const speaksForAll = symbol === undefined || (await isOnlySymbol(ports, dataset.name, state, symbol));
  for (const { day, missing, empty } of sessions) {
    if (calendar.session(day)!.close > now) continue;
    const unnamed = empty && missing.length === 0 && speaksForAll;
    for (const absent of unnamed ? [symbol ?? null] : missing.filter((own) => (symbol ?? own) === own)) {
      markGap(remember(proposals, partitions.of(day), emptyProposal), { session: day, symbol: absent });
    }
  }
}

async function isOnlySymbol(ports: Ports, dataset: string, { partitions }: State, symbol: string): Promise<boolean> {
  const { versions } = await readProvenance(ports, dataset, partitions.findLast(({ entry }) => entry.body.file)?.entry);
  return versions.length > 0 && versions.every((version) => version.symbol === symbol);
}

/** Appends the decisions, and returns when they became known. */
async function enact(
  ports: Ports,
  dataset: RecordedDataset,
  request: DecisionRequest,
  proposals: Proposals,
): Promise<number> {
  const { command, reason, by, symbol } = request;
  const objects: StoredObject[] = [];
  const docs = new Map(
    [...proposals].flatMap(([name, { decisions }]) =>
      decisions.length === 0 ? [] : [[name, toDoc(decisions, objects)]],
    ),
  );
  await ports.store.put(objects);
  // A decision names the values that it is about, so it means the same whatever a rival appended first.
  const entries = await commit(ports, decisionLog(dataset.name), [...docs.keys()], async (heads) =>
    heads.map(({ name }) => ({
      command,
      reason,
      by,
      ...(symbol !== undefined && { symbol }),
      rulings: docs.get(name)!,
    })),
  );

  return entries[0]?.knownAt ?? ports.now();
}

/** Silences what the decision itself raised, such as `empty-bars` once the slices of a halt are loaded. */
async function aftermath(
  ports: Ports,
  { name: dataset, rules }: Dataset,
  before: State,
  proposals: Proposals,
): Promise<Proposals> {
  const moved = ({ effect }: Effect): boolean => effect !== "silenced" && effect !== "gap";
  const names = [...proposals.keys()].filter((name) => proposals.get(name)!.effects.some(moved));
  const docs = (await readHeads(ports, revisionLog(dataset), names)).map((entry) => entry!.body.summary);
  const summaries = await readDocs(ports.store, docs);
  const earlier = new Map(before.partitions.map(({ entry, summary }) => [entry.name, summary.findings]));
  const sequels: Proposals = new Map();
  for (const [i, name] of names.entries()) {
    const effects = groupBy(proposals.get(name)!.effects.filter(moved), ({ session }) => session);
    const slices = new Set([...effects.values()].flat().map(spotKey));
    const stood = new Set(earlier.get(name)?.map(({ session, rule }) => `${session}/${rule}`));
    const isRaised = (problem: StoredProblem): boolean =>
      rules[problem.rule]?.ofCoverage
        ? effects.has(problem.session) && !stood.has(`${problem.session}/${problem.rule}`)
        : problem.severity === "warning" && slices.has(spotKey(problem));
    settle(remember(sequels, name, emptyProposal), { rules, intent: "keep" }, summaries[i]!.findings.filter(isRaised));
  }
  return sequels;
}
