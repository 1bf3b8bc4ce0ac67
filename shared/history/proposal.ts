/** From what a person asked for to the decisions that bring it about in one partition. */

import { groupBy } from "../base/collections.ts";
import type { SliceDecision } from "../dataset/logs.ts";
import { type Place, type Spot, type StoredProblem, spotKey, type Values, valueKey } from "../dataset/problem.ts";
import {
  type Boundary,
  currentParts,
  forEachSlice,
  ingredientsOf,
  type Provenance,
  type SliceVersion,
  sliceKey,
} from "../dataset/provenance.ts";
import { type ActiveRules, SLICE_STATUS, type Verdict } from "../dataset/rules.ts";
import { standingDecisions } from "../partition/decided.ts";
import { holdsBack } from "../partition/limit.ts";
import { isUsable } from "../partition/offers.ts";
import { rowsIn, type Slice } from "../table/rows.ts";
import type { Decided } from "./decisions.ts";

/** `keep` is `accept --keep`. */
export type Intent = "accept" | "keep" | "retract";

export interface Effect extends Place {
  effect: "loaded" | "restored" | "removed" | "silenced" | "gap" | "applied";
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
  retracted: (Slice & { hasProblem: boolean })[];
}

export interface Question {
  rules: ActiveRules;
  intent: Intent;
  symbol: string | undefined;
  /** The file to choose where files conflict. Only its slices are decided on. */
  choice?: string | undefined;
  boundary?: Boundary | undefined;
  /** Only the slices of this topic are decided on. */
  topic?: number | undefined;
  covers(spot: Place): boolean;
}

export function emptyProposal(): Proposal {
  return { decisions: [], effects: [], obstacles: [], spared: [], retracted: [] };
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
  /** By name, newest first. */
  versions: SliceVersion[];
  /** What was put together from them. */
  assembled: SliceVersion[];
  loaded: SliceVersion | undefined;
  problems: StoredProblem[];
  /** Those between files, whether or not another slice has taken them into its `problems`. */
  disputed: StoredProblem[];
}

export function propose(
  question: Question,
  provenance: Provenance,
  problems: StoredProblem[],
  earlier: Decided[],
): Proposal {
  const proposal = emptyProposal();
  const covered = problems.filter(question.covers);
  const standing = groupBy(covered, valueKey);
  const assemblies = groupBy(provenance.assembled ?? [], sliceKey);
  const disputes = groupBy(
    covered.filter(({ rivals }) => rivals),
    ({ rivals, ...problem }) => spotKey(problem),
  );
  const loaded = new Set(provenance.loaded);
  const take = (version: Values): StoredProblem[] => {
    const own = standing.get(valueKey(version)) ?? [];
    standing.delete(valueKey(version));
    return own;
  };
  const isHeldBack = problems.some(holdsBack);
  const past = pastOf(question, provenance, earlier);
  forEachSlice(provenance.versions, (from, to) => {
    if (!question.covers(provenance.versions[from]!)) return;
    const versions = provenance.versions.slice(from, to);
    const assembled = assemblies.get(sliceKey(versions[0]!)) ?? [];
    const inLake = [...versions, ...assembled].find((version) => loaded.has(version));
    // Slices of one symbol and session differ by their topic, which a problem does not name.
    const isOfSlice = ({ rivals }: StoredProblem): boolean =>
      rivals!.every((name) => versions.some(({ part }) => part.name === name)) &&
      new Set(versions.map(({ hash, detail }) => `${hash}/${detail}`)).size > 1;
    const disputed = disputes.get(spotKey(versions[0]!))?.filter(isOfSlice) ?? [];
    const slice = {
      versions,
      assembled,
      loaded: inLake,
      problems: [...versions, ...assembled, ...disputed].flatMap(take),
      disputed,
    };
    if (versions[0]!.topic !== (question.topic ?? versions[0]!.topic)) return;
    if (question.intent === "retract") retract(proposal, slice, isHeldBack);
    else if (question.intent === "keep") silence(proposal, slice.problems, slice.loaded);
    else if (question.choice !== undefined) chooseFile(proposal, slice, past, question.choice, question.rules);
    else accept(proposal, slice, past, question.boundary);
  });
  settle(
    proposal,
    question,
    [...standing.values()].flat().filter(({ file }) => file === (question.choice ?? file)),
  );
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
  const ingredients = loaded ? ingredientsOf(loaded) : [];
  for (const { hash } of ingredients.filter(({ name }, i) => name !== ingredients[i - 1]?.name)) {
    others.delete(hash);
    proposal.decisions.push({
      ...decided("remove", { ...loaded!, hash }),
      wasLoaded: true,
      ...(loaded!.assembly && { wasPart: true }),
    });
  }
  for (const other of others.values()) proposal.decisions.push(decided("remove", other));
  proposal.retracted.push({ ...versions[0]!, hasProblem: problems.length > 0 });
  proposal.effects.push(effectOn(loaded ? "removed" : "silenced", versions[0]!, loaded?.rows ?? 0, problems));
}

/** Those whose rows a decision could bring in. */
function loadableIn({ versions, assembled, loaded }: Case): SliceVersion[] {
  const isPassedOver = ({ part }: SliceVersion): boolean =>
    !loaded || loaded.assembly !== undefined || part.name !== loaded.part.name || part.seq > loaded.part.seq;
  return [...assembled, ...versions.filter(isPassedOver)].filter(
    (version) => version !== loaded && version.status !== SLICE_STATUS.broken,
  );
}

/** Where rows may be repeated, a person has to say how many are, and the rows have to allow that. */
function isSettledBy(
  boundary: Boundary | undefined,
  { rivals }: StoredProblem,
  whole: SliceVersion | undefined,
): boolean {
  if (boundary === undefined || boundary === "cut") return boundary === "cut";
  return rivals !== undefined && Boolean(whole?.assembly?.overlaps.some(({ fitting }) => fitting?.includes(boundary)));
}

function accept(proposal: Proposal, slice: Case, past: Past, boundary: Boundary | undefined): void {
  const { versions, loaded, problems } = slice;
  const loadable = loadableIn(slice);
  const errors = problems.filter(({ severity }) => severity === "error");
  if (errors.length > 0) {
    const versionOf = ({ hash, file, rule, rivals }: StoredProblem): SliceVersion | undefined =>
      rivals && (rule === "interleaved-files" || rule === "ambiguous-boundary")
        ? (slice.assembled.find((whole) => whole !== loaded) ?? loaded)
        : (rule === "missing-action" || rule === "changed-unit") && loaded?.hash === hash
          ? loaded
          : loadable.find((version) => version.hash === hash && version.part.name === file && rule !== "too-large");
    const isInDoubt = (error: StoredProblem): boolean =>
      error.rule === "ambiguous-boundary" && !isSettledBy(boundary, error, versionOf(error));
    const hopeless = errors.filter((error) => !versionOf(error) || isInDoubt(error));
    if (hopeless.length > 0) {
      proposal.obstacles.push(...hopeless);
      return;
    }
    for (const [error] of groupBy(errors, ({ hash }) => hash).values())
      proposal.decisions.push({
        ...decided("load", error!),
        ...(error!.rule === "ambiguous-boundary" && { boundary }),
      });
    proposal.effects.push(
      effectOn("loaded", versions[0]!, rowsIn([...new Set(errors.map((error) => versionOf(error)!))]), errors),
    );
    return;
  }

  // What was in the lake comes back, and not a refused version that was retracted along with it.
  const restored = loadable.filter((version) => !version.assembly && past.on(version)?.wasLoaded);
  const setAside = (version: SliceVersion): boolean => ["keep", "remove"].includes(past.on(version)?.action ?? "");
  const aside = loadable.filter((version) => (version.assembly || past.isCurrent(version)) && setAside(version));
  const wanted = restored.length > 0 ? restored : aside;
  if (wanted.length === 0 || !past.on(wanted[0]!)!.reversible) {
    if (wanted[0]) proposal.spared.push({ session: wanted[0].session, symbol: wanted[0].symbol });
    silence(proposal, problems, loaded);
    return;
  }
  const distinct = [...new Map(wanted.map((version) => [version.hash, version])).values()];
  for (const own of distinct) {
    const newer = versions.filter(({ part }) => part.name === own.part.name && part.seq > own.part.seq);
    for (const version of newer)
      if (past.on(version)?.action === "remove") proposal.decisions.push(decided("release", version));
    proposal.decisions.push(decided(past.on(own)?.wasPart && isUsable(own, undefined) ? "release" : "load", own));
  }
  proposal.effects.push(effectOn(restored.length > 0 ? "restored" : "loaded", versions[0]!, rowsIn(distinct), []));
}

/** Has one file's rows stand as they are, in place of other files' within their times. */
function chooseFile(proposal: Proposal, slice: Case, past: Past, file: string, rules: ActiveRules): void {
  const { versions, loaded, problems, disputed } = slice;
  const own = versions.find(({ part }) => part.name === file);
  const about = [...new Set([...problems, ...disputed])].filter(
    (problem) => problem.file === file || problem.rivals?.includes(file),
  );
  const others = versions.filter(({ part }) => part.name !== file);
  const outvoted = others.filter((version) => own && past.on(version)?.chosen?.over.includes(own.hash));
  const isHere = own !== undefined && past.isCurrent(own);
  const isDisputed = outvoted.length > 0 || about.some(({ rivals }) => rivals);
  if (!isDisputed && (!isHere || about.length === 0)) {
    silence(proposal, about, loaded);
    return;
  }
  if (own!.status === SLICE_STATUS.broken) {
    proposal.obstacles.push(...about.filter(({ severity }) => severity === "error"));
    return;
  }
  // Where files may interleave, those that are in no dispute with this one are other venues', and stay.
  const rivals = [...about.flatMap((problem) => problem.rivals ?? []), ...outvoted.map(({ part }) => part.name)];
  const isOfVenues = rules["interleaved-files"]?.severity === "off";
  const beaten = others.filter(({ part }) => !isOfVenues || rivals.includes(part.name));
  for (const version of outvoted) proposal.decisions.push(decided("release", version));
  proposal.decisions.push({
    ...decided("load", own!),
    chosen: { file, over: [...new Set(beaten.map(({ hash }) => hash))] },
  });
  proposal.effects.push(effectOn("loaded", own!, own!.rows, about));
}
