/** From what a person asked for to the decisions that bring it about in one partition. */

import { groupBy } from "../base/collections.ts";
import type { SliceDecision } from "../dataset/logs.ts";
import { type Place, type Spot, type StoredProblem, spotKey, type Values, valueKey } from "../dataset/problem.ts";
import { currentParts, forEachSlice, type Provenance, type SliceVersion } from "../dataset/provenance.ts";
import { type ActiveRules, SLICE_STATUS, type Verdict } from "../dataset/rules.ts";
import { standingDecisions } from "../partition/decided.ts";
import { holdsBack } from "../partition/limit.ts";
import type { Decided } from "./decisions.ts";

/** `keep` is `accept --keep`. */
export type Intent = "accept" | "keep" | "retract";

export interface Effect extends Place {
  effect: "loaded" | "restored" | "removed" | "silenced" | "gap";
  rows: number;
  /** The rules that it overrules or silences. */
  rules: string[];
}

export interface Proposal {
  decisions: SliceDecision[];
  effects: Effect[];
  /** Errors that no decision can load. */
  obstacles: StoredProblem[];
  /** Slices that were left as an earlier decision about their symbol put them. */
  spared: Spot[];
}

export interface Question {
  rules: ActiveRules;
  intent: Intent;
  symbol: string | undefined;
  covers(spot: Place): boolean;
}

export function emptyProposal(): Proposal {
  return { decisions: [], effects: [], obstacles: [], spared: [] };
}

function decided(action: SliceDecision["action"], { session, symbol, hash }: Values): SliceDecision {
  return { action, session, symbol, hash };
}

function effectOn(effect: Effect["effect"], { session, symbol }: Place, rows: number, settled: Verdict[]): Effect {
  return { effect, session, symbol, rows, rules: [...new Set(settled.map(({ rule }) => rule))] };
}

export function excuseGap(proposal: Proposal, spot: Spot): void {
  const gap = { ...spot, hash: null };
  proposal.decisions.push(decided("keep", gap));
  proposal.effects.push(effectOn("gap", gap, 0, []));
}

/** Stops the reports about one spot. Rows that are loaded stay so, whatever their neighbours later suggest. */
function silence(proposal: Proposal, problems: StoredProblem[], loaded?: SliceVersion): void {
  for (const [hash, [problem]] of groupBy(problems, ({ hash }) => hash)) {
    proposal.decisions.push(decided(hash === loaded?.hash ? "load" : "keep", problem!));
  }
  if (problems[0]) proposal.effects.push(effectOn("silenced", problems[0], 0, problems));
}

/** Decides on problems that have no rows to load or remove. */
export function settle(
  proposal: Proposal,
  { intent, rules }: Pick<Question, "intent" | "rules">,
  problems: StoredProblem[],
): void {
  const refusals = problems.filter(({ severity, rule }) => severity === "error" && !rules[rule]?.ofCoverage);
  if (intent === "accept") for (const refusal of refusals) proposal.obstacles.push(refusal);
  for (const group of groupBy(problems, spotKey).values()) silence(proposal, group);
}

/** One slice as it stands. */
interface Case {
  /** The one with the best right to be loaded first. */
  versions: SliceVersion[];
  loaded: SliceVersion | undefined;
  problems: StoredProblem[];
}

export function propose(
  question: Question,
  provenance: Provenance,
  problems: StoredProblem[],
  earlier: Decided[],
): Proposal {
  const proposal = emptyProposal();
  const standing = groupBy(problems.filter(question.covers), valueKey);
  const loaded = new Set(provenance.loaded);
  const take = (version: SliceVersion): StoredProblem[] => {
    const own = standing.get(valueKey(version)) ?? [];
    standing.delete(valueKey(version));
    return own;
  };
  const isHeldBack = problems.some(holdsBack);
  const past = pastOf(question, provenance, earlier);
  forEachSlice(provenance.versions, (from, to) => {
    if (!question.covers(provenance.versions[from]!)) return;
    const versions = provenance.versions.slice(from, to);
    const inLake = versions.find((version) => loaded.has(version));
    const slice = { versions, loaded: inLake, problems: versions.flatMap(take) };
    if (question.intent === "retract") retract(proposal, slice, isHeldBack);
    else if (question.intent === "keep") silence(proposal, slice.problems, slice.loaded);
    else accept(proposal, slice, past);
  });
  settle(proposal, question, [...standing.values()].flat());
  return proposal;
}

interface Past {
  isCurrent(version: SliceVersion): boolean;
  /** The decision in force, and whether the question reaches far enough to undo it. */
  on(version: SliceVersion): (SliceDecision & { reversible: boolean }) | undefined;
}

function pastOf(question: Question, provenance: Provenance, earlier: Decided[]): Past {
  const current = currentParts(provenance.parts);
  const oneSymbol = provenance.versions[0]?.symbol === provenance.versions.at(-1)?.symbol;
  const all = earlier.flatMap(({ symbol, decisions }) => {
    // Accepting a whole session must not undo, in passing, what was decided about one of its symbols.
    const reversible = oneSymbol || symbol === undefined || question.symbol !== undefined;
    return decisions.map((made) => ({ ...made, reversible }));
  });
  const inForce = standingDecisions(all);
  return { isCurrent: ({ part }) => current.has(part), on: (version) => inForce.get(valueKey(version)) };
}

/** A decision stops only its own name's older versions, so each name's newest needs one. */
function retract(proposal: Proposal, { versions, loaded, problems }: Case, isHeldBack: boolean): void {
  if (!loaded && problems.length === 0 && !isHeldBack) return;
  const newest = versions.filter(({ part }, i) => part.name !== versions[i - 1]?.part.name);
  const others = new Map(newest.map((version) => [version.hash, version]));
  if (loaded) {
    others.delete(loaded.hash);
    proposal.decisions.push({ ...decided("remove", loaded), wasLoaded: true });
  }
  for (const other of others.values()) proposal.decisions.push(decided("remove", other));
  proposal.effects.push(effectOn(loaded ? "removed" : "silenced", versions[0]!, loaded?.rows ?? 0, problems));
}

function accept(proposal: Proposal, { versions, loaded, problems }: Case, past: Past): void {
  const passedOver = loaded ? versions.slice(0, versions.indexOf(loaded)) : versions;
  const loadable = passedOver.filter((version) => version.status !== SLICE_STATUS.broken);
  const errors = problems.filter(({ severity }) => severity === "error");
  const load = (effect: Effect["effect"], version: SliceVersion): void => {
    proposal.decisions.push(decided("load", version));
    proposal.effects.push(effectOn(effect, version, version.rows, errors));
  };

  if (errors.length > 0) {
    const versionOf = ({ hash, file }: StoredProblem): SliceVersion | undefined =>
      loadable.find((version) => version.hash === hash && version.part.name === file);
    const hopeless = errors.filter((error) => !versionOf(error));
    if (hopeless.length > 0) proposal.obstacles.push(...hopeless);
    else load("loaded", loadable.find((version) => errors.some((error) => versionOf(error) === version))!);
    return;
  }

  // What was in the lake comes back, and not a refused version that was retracted along with it.
  const restored = loadable.find((version) => past.on(version)?.wasLoaded);
  const setAside = (version: SliceVersion): boolean => ["keep", "remove"].includes(past.on(version)?.action ?? "");
  const wanted = restored ?? loadable.find((version) => past.isCurrent(version) && setAside(version));
  if (!wanted || !past.on(wanted)!.reversible) {
    if (wanted) proposal.spared.push({ session: wanted.session, symbol: wanted.symbol });
    silence(proposal, problems, loaded);
    return;
  }
  for (const version of versions.slice(0, versions.indexOf(wanted))) {
    if (past.on(version)?.action === "remove") proposal.decisions.push(decided("release", version));
  }
  load(restored ? "restored" : "loaded", wanted);
}
