/** From what a person asked for to the rulings that bring it about in one partition. */

import { groupBy } from "../base/collections.ts";
import type { Day } from "../base/day.ts";
import type { Ruling } from "../dataset/logs.ts";
import { type Claim, forEachSlice, type Ledger, newestParts } from "../dataset/provenance.ts";
import { COVERAGE_RULES } from "../judge/prices/coverage.ts";
import { type Finding, GRADE } from "../judge/verdict.ts";
import { type Spot, spotKey, valueKey } from "../partition/choose.ts";
import type { Decided } from "./decisions.ts";

/** `keep` is `accept --keep`. */
export type Intent = "accept" | "keep" | "retract";

export interface Effect {
  effect: "loaded" | "restored" | "removed" | "silenced" | "gap";
  session: Day | null;
  symbol: string | null;
  rows: number;
  /** The rules that it overrules or silences. */
  rules: string[];
}

export interface Proposal {
  rulings: Ruling[];
  effects: Effect[];
  /** Errors that no decision can load. */
  obstacles: Finding[];
  /** Slices that were left as an earlier decision about their symbol put them. */
  spared: Spot[];
}

export interface Question {
  intent: Intent;
  symbol: string | undefined;
  covers(spot: { session: Day | null; symbol: string | null }): boolean;
}

export function emptyProposal(): Proposal {
  return { rulings: [], effects: [], obstacles: [], spared: [] };
}

type Subject = Omit<Ruling, "action">;

function ruling(action: Ruling["action"], { session, symbol, hash }: Subject): Ruling {
  return { action, session, symbol, hash };
}

function effectOn(effect: Effect["effect"], { session, symbol }: Subject, rows: number, findings: Finding[]): Effect {
  return { effect, session, symbol, rows, rules: [...new Set(findings.map(({ rule }) => rule))] };
}

export function markGap(proposal: Proposal, spot: Spot): void {
  const gap = { ...spot, hash: null };
  proposal.rulings.push(ruling("keep", gap));
  proposal.effects.push(effectOn("gap", gap, 0, []));
}

/** Stops the reports about one spot. Rows that are loaded stay so, whatever their neighbours later suggest. */
export function silence(proposal: Proposal, findings: Finding[], loaded?: Claim): void {
  for (const [hash, [finding]] of groupBy(findings, ({ hash }) => hash)) {
    proposal.rulings.push(ruling(hash === loaded?.hash ? "load" : "keep", finding!));
  }
  if (findings[0]) proposal.effects.push(effectOn("silenced", findings[0], 0, findings));
}

/** Decides on problems that have no rows to load or remove. */
export function settle(proposal: Proposal, intent: Intent, findings: Finding[]): void {
  const refusals = findings.filter(({ severity, rule }) => severity === "error" && !COVERAGE_RULES.includes(rule));
  if (intent === "accept") for (const refusal of refusals) proposal.obstacles.push(refusal);
  for (const group of groupBy(findings, spotKey).values()) silence(proposal, group);
}

/** One slice as it stands. */
interface Case {
  /** The one with the best right to be loaded first. */
  claims: Claim[];
  loaded: Claim | undefined;
  findings: Finding[];
}

export function propose(question: Question, ledger: Ledger, findings: Finding[], decisions: Decided[]): Proposal {
  const proposal = emptyProposal();
  const standing = groupBy(findings.filter(question.covers), valueKey);
  const loaded = new Set(ledger.loaded);
  const take = (claim: Claim): Finding[] => {
    const own = standing.get(valueKey(claim)) ?? [];
    standing.delete(valueKey(claim));
    return own;
  };
  const past = pastOf(question, ledger, decisions);
  forEachSlice(ledger.claims, (from, to) => {
    if (!question.covers(ledger.claims[from]!)) return;
    const claims = ledger.claims.slice(from, to);
    const slice = { claims, loaded: claims.find((claim) => loaded.has(claim)), findings: claims.flatMap(take) };
    if (question.intent === "retract") retract(proposal, slice);
    else if (question.intent === "keep") silence(proposal, slice.findings, slice.loaded);
    else accept(proposal, slice, past);
  });
  settle(proposal, question.intent, [...standing.values()].flat());
  return proposal;
}

interface Past {
  isCurrent(claim: Claim): boolean;
  /** The ruling in force, and whether the question reaches far enough to undo it. */
  on(claim: Claim): (Ruling & { reversible: boolean }) | undefined;
}

function pastOf(question: Question, ledger: Ledger, decisions: Decided[]): Past {
  const current = new Set(newestParts(ledger.parts).values());
  const oneSymbol = ledger.claims[0]?.symbol === ledger.claims.at(-1)?.symbol;
  const keyOf = (subject: Subject): string => valueKey({ ...subject, hash: subject.hash ?? 0 });
  const inForce = new Map<string, Ruling & { reversible: boolean }>();
  for (const { symbol, rulings } of decisions) {
    // Accepting a whole session must not undo, in passing, what was decided about one of its symbols.
    const reversible = oneSymbol || symbol === undefined || question.symbol !== undefined;
    for (const made of rulings) {
      if (made.action !== "keep" || !inForce.has(keyOf(made))) inForce.set(keyOf(made), { ...made, reversible });
    }
  }
  return { isCurrent: ({ part }) => current.has(part), on: (claim) => inForce.get(valueKey(claim)) };
}

/** A ruling stops only its own name's older versions, so each name's newest needs one. */
function retract(proposal: Proposal, { claims, loaded, findings }: Case): void {
  if (!loaded && findings.length === 0) return;
  const newest = claims.filter(({ part }, i) => part.name !== claims[i - 1]?.part.name);
  const others = new Map(newest.map((claim) => [claim.hash, claim]));
  if (loaded) {
    others.delete(loaded.hash);
    proposal.rulings.push({ ...ruling("remove", loaded), wasLoaded: true });
  }
  for (const other of others.values()) proposal.rulings.push(ruling("remove", other));
  proposal.effects.push(effectOn(loaded ? "removed" : "silenced", claims[0]!, loaded?.rows ?? 0, findings));
}

function accept(proposal: Proposal, { claims, loaded, findings }: Case, past: Past): void {
  const passedOver = loaded ? claims.slice(0, claims.indexOf(loaded)) : claims;
  const loadable = passedOver.filter((claim) => claim.grade !== GRADE.broken);
  const errors = findings.filter(({ severity }) => severity === "error");
  const load = (effect: Effect["effect"], claim: Claim): void => {
    proposal.rulings.push(ruling("load", claim));
    proposal.effects.push(effectOn(effect, claim, claim.rows, errors));
  };

  if (errors.length > 0) {
    const claimOf = ({ hash, file }: Finding): Claim | undefined =>
      loadable.find((claim) => claim.hash === hash && claim.part.name === file);
    const hopeless = errors.filter((error) => !claimOf(error));
    if (hopeless.length > 0) proposal.obstacles.push(...hopeless);
    else load("loaded", loadable.find((claim) => errors.some((error) => claimOf(error) === claim))!);
    return;
  }

  // What was in the lake comes back, and not a refused version that was retracted along with it.
  const restored = loadable.find((claim) => past.on(claim)?.wasLoaded);
  const setAside = (claim: Claim): boolean => ["keep", "remove"].includes(past.on(claim)?.action ?? "");
  const wanted = restored ?? loadable.find((claim) => past.isCurrent(claim) && setAside(claim));
  if (!wanted || !past.on(wanted)!.reversible) {
    if (wanted) proposal.spared.push({ session: wanted.session, symbol: wanted.symbol });
    silence(proposal, findings, loaded);
    return;
  }
  for (const claim of claims.slice(0, claims.indexOf(wanted))) {
    if (past.on(claim)?.action === "remove") proposal.rulings.push(ruling("release", claim));
  }
  load(restored ? "restored" : "loaded", wanted);
}
