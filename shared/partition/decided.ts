import { decisionLog, type SliceDecision } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { type Values, valueKey } from "../dataset/problem.ts";
import { readHistories } from "../store/commit.ts";
import { readDocs } from "../store/doc.ts";

/** The decisions in force in one partition. */
export interface DecisionsInForce {
  /** What was decided about these values, if anything. Any decision stops the reports about them. */
  on(values: Values): SliceDecision["action"] | undefined;
  /** Set if these values were chosen over those of other files. */
  chosen(values: Values): SliceDecision["chosen"];
  /** Set if a person has said what the files with these values repeat of each other. */
  boundary(values: Values): SliceDecision["boundary"];
  /** Gaps that were accepted as real. */
  gaps: Values[];
  /** Those that some decision names. */
  symbols: Set<string | null>;
}

/** By `valueKey`, from `decisions` oldest first. A later one overrules, but one to `keep` things undoes nothing. */
export function standingDecisions<T extends SliceDecision>(decisions: T[]): Map<string, T> {
  const standing = new Map<string, T>();
  for (const decision of decisions) {
    if (decision.action !== "keep" || !standing.has(valueKey(decision))) standing.set(valueKey(decision), decision);
  }
  return standing;
}

function inForce(decisions: SliceDecision[]): DecisionsInForce {
  const standing = standingDecisions(decisions);
  const hashes = new Set(decisions.map(({ hash }) => hash));
  return {
    on: (values) => (hashes.size > 0 && hashes.has(values.hash) ? standing.get(valueKey(values))?.action : undefined),
    chosen: (values) => standing.get(valueKey(values))?.chosen,
    boundary: (values) => standing.get(valueKey(values))?.boundary,
    gaps: [...standing.values()].filter(({ hash }) => hash === null),
    symbols: new Set(decisions.map(({ symbol }) => symbol)),
  };
}

/** For each name of the decision log, what is in force after its entry `upTo`. */
export async function readDecisionsInForce(
  ports: Ports,
  dataset: string,
  names: { name: string; upTo: number }[],
): Promise<DecisionsInForce[]> {
  const ranges = names.map((range) => ({ ...range, after: 0 }));
  const decisions: DecisionsInForce[] = [];
  for (const entries of await readHistories(ports, decisionLog(dataset), ranges)) {
    const docs = entries.map(({ body }) => body.rulings);
    decisions.push(inForce(docs.length === 0 ? [] : (await readDocs(ports.store, docs)).flat()));
  }
  return decisions;
}
