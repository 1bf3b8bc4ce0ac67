import { decisionLog, type SliceDecision } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { readHistories } from "../store/commit.ts";
import { readDocs } from "../store/doc.ts";

type Subject = Omit<SliceDecision, "action">;

/** The decisions in force in one partition. */
export interface DecisionsInForce {
  /** What was decided about these values, if anything. Any decision stops the reports about them. */
  on(subject: Subject): SliceDecision["action"] | undefined;
  /** Gaps that were marked as real. */
  gaps: Subject[];
}

/** `decisions` are oldest first. A later one overrules, but to `keep` things as they are undoes nothing. */
export function inForce(decisions: SliceDecision[]): DecisionsInForce {
  const keyOf = ({ session, symbol, hash }: Subject): string => `${session}/${hash}/${symbol ?? ""}`;
  const decided = new Map<string, SliceDecision>();
  for (const decision of decisions) {
    if (decision.action !== "keep" || !decided.has(keyOf(decision))) decided.set(keyOf(decision), decision);
  }
  const hashes = new Set(decisions.map(({ hash }) => hash));
  return {
    on: (subject) => (hashes.size > 0 && hashes.has(subject.hash) ? decided.get(keyOf(subject))?.action : undefined),
    gaps: [...decided.values()].filter(({ hash }) => hash === null),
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
