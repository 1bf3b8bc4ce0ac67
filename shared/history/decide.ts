/** `accept` and `retract`: a person's decision is recorded in the manifest, and takes effect at once. */

import { groupBy, remember } from "../base/collections.ts";
import { formatTime } from "../base/day.ts";
import { UsageError } from "../base/errors.ts";
import { inSpan, overlap, type Span } from "../base/span.ts";
import type { Revision } from "../dataset/logs.ts";
import { decisionLog, NO_SESSION, revisionLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { formatSession, type Place, type StoredProblem, spotKey } from "../dataset/problem.ts";
import { jobFor } from "../dataset/settings-log.ts";
import { assess } from "../health/status/assess.ts";
import { readState, type State } from "../health/status/state.ts";
import { valuesOfHold } from "../partition/basis/holds.ts";
import { readBases, readHolds } from "../partition/basis/state.ts";
import { readProvenance } from "../partition/stored-provenance.ts";
import { readSummaries } from "../partition/summary.ts";
import { commit, listHeads, readHeads } from "../store/commit.ts";
import { toDoc } from "../store/doc.ts";
import type { Entry, StoredObject } from "../store/ports.ts";
import { spanOf, WHOLE } from "../table/partitioning.ts";
import { readDecisions } from "./decisions.ts";
import type { Effect, Intent, Proposal, Question } from "./proposal.ts";
import { emptyProposal, excuseGap, propose, settle } from "./proposal.ts";
import { cannotLoad, nothingToDecide } from "./refusals.ts";
import type { Deciding, DecisionRequest } from "./request.ts";
import { refuseSeveralTypes, topicOf } from "./types.ts";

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
  const state = await readState(ports, name);
  const dataset = state.recorded;
  if (!dataset) throw new UsageError(`${name} has never been run, so there is nothing to decide. Run barlake run.`);

  const deciding: Deciding = { ports, dataset, state, request };
  const proposals = await ("file" in about ? aboutFile(deciding, about.file) : aboutSessions(deciding, about.span));
  const all = [...proposals.values()];
  const obstacles = all.flatMap((proposal) => proposal.obstacles);
  if (obstacles.length > 0) throw cannotLoad(dataset, obstacles);
  refuseSeveralTypes(
    deciding,
    all.flatMap(({ retracted }) => retracted),
  );
  if (all.every(({ decisions }) => decisions.length === 0)) {
    const spared = all.flatMap((proposal) => proposal.spared);
    throw nothingToDecide(deciding, spared);
  }

  const at = await enact(deciding, proposals);
  await bringUpToDate();
  const sequels = await aftermath(deciding, proposals);
  if ([...sequels.values()].some(({ decisions }) => decisions.length > 0)) {
    await enact(deciding, sequels);
    await bringUpToDate();
  }
  const effects = [...all, ...sequels.values()]
    .flatMap((proposal) => proposal.effects)
    .sort((a, b) => (a.session ?? 0) - (b.session ?? 0))
    .map((effect) => ({ ...effect, session: formatSession(effect.session) }));
  return { dataset: name, command, reason, by, at: formatTime(at), effects };
}

function intentOf({ command, keep }: DecisionRequest): Intent {
  return command === "accept" && keep ? "keep" : command;
}

/** In a table with no sessions, a file's problems are about its symbols. */
async function aboutFile(deciding: Deciding, file: string): Promise<Proposals> {
  const { dataset, state, request } = deciding;
  const { rules } = dataset;
  const { symbol } = request;
  const concerns = (problem: StoredProblem): boolean =>
    (problem.file === file || problem.rivals?.includes(file) === true) && (!symbol || problem.symbol === symbol);
  const whole = state.partitions.filter(({ entry }) => entry.name === WHOLE);
  const spots = new Set(whole.flatMap(({ summary }) => summary.findings.filter(concerns).map(spotKey)));
  const question: Question = {
    rules,
    intent: intentOf(request),
    symbol,
    choice: request.choice,
    covers: (spot) => spots.has(spotKey(spot)),
  };
  const proposals = await proposeIn(deciding, whole, question);
  const problems = state.fileProblems.filter(concerns);
  settle(remember(proposals, NO_SESSION, emptyProposal), { rules, intent: "keep" }, problems);
  return proposals;
}

async function aboutSessions(deciding: Deciding, span: Span): Promise<Proposals> {
  const { dataset, state, request } = deciding;
  const { command, symbol, choice, boundary } = request;
  const covers = ({ session, symbol: own }: Place): boolean =>
    session !== null && inSpan(session, span) && (symbol === undefined || own === symbol);
  const question: Question = {
    rules: dataset.rules,
    intent: intentOf(request),
    symbol,
    choice,
    boundary,
    topic: topicOf(deciding),
    covers,
  };
  const partitions = state.partitions.filter(({ entry }) => overlap(spanOf(entry.name), span));
  const proposals = await proposeIn(deciding, partitions, question);
  if (choice === undefined)
    settle(remember(proposals, NO_SESSION, emptyProposal), question, state.fileProblems.filter(covers));
  if (command === "accept" && choice === undefined) await excuseGaps(deciding, span, proposals);
  await liftHolds(deciding, proposals);
  return proposals;
}

/** To accept any row on a basis that the lake has not followed is to have it follow, since a symbol has only one. */
async function liftHolds({ ports, dataset }: Deciding, proposals: Proposals): Promise<void> {
  const effects = [...proposals.values()]
    .flatMap((proposal) => proposal.effects)
    .filter(({ effect }) => effect === "loaded");
  const accepted = new Set(effects.flatMap(({ symbol, rules }) => rules.map((rule) => `${rule}/${symbol}`)));
  for (const hold of await readHolds(ports, await readBases(ports, jobFor(dataset)))) {
    if (hold.accepted || hold.lastSeq !== undefined || !accepted.has(`${hold.rule}/${hold.symbol}`)) continue;
    remember(proposals, NO_SESSION, emptyProposal).decisions.push({ action: "load", ...valuesOfHold(hold) });
  }
}

async function proposeIn(deciding: Deciding, partitions: State["partitions"], question: Question): Promise<Proposals> {
  const { ports, dataset } = deciding;
  const proposals: Proposals = new Map();
  const decided = await listHeads(ports, decisionLog(dataset.name));
  for (const { entry, summary } of partitions) {
    const decisions = await readDecisions(ports, decided.get(entry.name));
    const provenance = await readProvenance(ports, dataset.name, entry);
    proposals.set(entry.name, propose(question, provenance, summary.findings, decisions));
  }
  return proposals;
}

/** Only sessions that have closed have gaps: a generous range must not excuse the future. */
async function excuseGaps(deciding: Deciding, span: Span, proposals: Proposals): Promise<void> {
  const { ports, dataset, state, request } = deciding;
  const { calendar, partitions } = dataset;
  const { symbol } = request;
  const now = ports.now();
  const { sessions } = assess(dataset, state, { ...span, to: Math.min(span.to, calendar.dayAt(now)) }, now);
  const speaksForAll = symbol === undefined || (await isOnlySymbol(ports, dataset.name, state, symbol));
  for (const { day, missing, empty } of sessions) {
    if (calendar.session(day)!.close > now) continue;
    const unnamed = empty && missing.length === 0 && speaksForAll;
    for (const absent of unnamed ? [symbol ?? null] : missing.filter((own) => (symbol ?? own) === own)) {
      excuseGap(remember(proposals, partitions.of(day), emptyProposal), { session: day, symbol: absent });
    }
  }
}

async function isOnlySymbol(ports: Ports, dataset: string, { partitions }: State, symbol: string): Promise<boolean> {
  const { versions } = await readProvenance(ports, dataset, partitions.findLast(({ entry }) => entry.body.file)?.entry);
  return versions.length > 0 && versions.every((version) => version.symbol === symbol);
}

/** Appends the decisions, and returns when they became known. */
async function enact({ ports, dataset, request }: Deciding, proposals: Proposals): Promise<number> {
  const { command, reason, by, symbol } = request;
  const decision = { command, reason, by, ...(symbol !== undefined && { symbol }) };
  const objects: StoredObject[] = [];
  const made = [...proposals].filter(([, { decisions }]) => decisions.length > 0);
  const docs = new Map(made.map(([name, { decisions }]) => [name, toDoc(decisions, objects)]));
  await ports.store.put(objects);
  // A decision names the values that it is about, so it means the same whatever a rival appended first.
  const entries = await commit(ports, decisionLog(dataset.name), [...docs.keys()], async (heads) =>
    heads.map(({ name }) => ({ ...decision, rulings: docs.get(name)! })),
  );
  return entries[0]?.knownAt ?? ports.now();
}

/** Silences what the decision itself raised, such as `empty-bars` once the slices of a halt are loaded. */
async function aftermath({ ports, dataset, state: before }: Deciding, proposals: Proposals): Promise<Proposals> {
  const { rules } = dataset;
  const moved = ({ effect }: Effect): boolean => effect !== "silenced" && effect !== "gap";
  const names = [...proposals.keys()].filter((name) => proposals.get(name)!.effects.some(moved));
  const summaries = await readSummaries(
    ports.store,
    (await readHeads(ports, revisionLog(dataset.name), names)) as Entry<Revision>[],
  );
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
