/** `accept` on what a derived dataset found when it held actions against prices, and on a monitor's drift. */

import { groupBy } from "../base/collections.ts";
import { formatTime } from "../base/day.ts";
import { inSpan } from "../base/span.ts";
import { type Graph, ownerOf } from "../config/graph.ts";
import { readGraph } from "../config/recorded.ts";
import type { SliceDecision } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { formatSession } from "../dataset/problem.ts";
import { DRIFT, judgedLog } from "../derive/decisions.ts";
import type { DerivedProblem } from "../derive/kind.ts";
import { currentDerived, helpersOf } from "../derive/settings.ts";
import { readDerivedState } from "../health/status/derived-outcome.ts";
import { commit } from "../store/commit.ts";
import { putDoc } from "../store/doc.ts";
import { WHOLE } from "../table/partitioning.ts";
import type { Receipt } from "./decide.ts";
import type { DecisionRequest } from "./request.ts";

/** The helpers in use that judge the actions of `dataset`, or that judge for it. */
export async function judgesOf(ports: Ports, configured: Graph, dataset: string): Promise<string[]> {
  const isJudge = ([name, settings]: [string, { kind: string; inputs?: object }]): boolean =>
    ["judged-actions", "judged-nights", "monitor-verdict"].includes(settings.kind) &&
    (ownerOf(name) === dataset || isActions(dataset, settings.inputs));
  const isActions = (name: string, inputs = {}): boolean => name in inputs && configured.get(name)?.kind === "actions";
  const names = [...(await readGraph(ports))].filter(isJudge).map(([name]) => name);
  const inUse: string[] = [];
  // The manifest also has the helpers of earlier settings.
  for (const owner of new Set(names.map(ownerOf).filter((name) => configured.has(name))))
    inUse.push(...(await helpersOf(ports, (await currentDerived(ports, owner))!)).map(({ name }) => name));
  return names.filter((name) => inUse.includes(name));
}

/** The problems of `judges` that a request about `dataset` can settle. */
export async function judgedProblems(
  ports: Ports,
  judges: string[],
  dataset: string,
  { command, about, symbol, choice }: DecisionRequest,
): Promise<DerivedProblem[]> {
  if (command !== "accept" || choice !== undefined || !("span" in about)) return [];
  const found = new Map<string, DerivedProblem>();
  for (const judge of judges) {
    for (const problem of (await readDerivedState(ports, judge)).flatMap(({ summary }) => summary.findings)) {
      const isOurs = problem.about && (ownerOf(judge) === dataset || problem.about.datasets.includes(dataset));
      if (isOurs && inSpan(problem.session!, about.span) && problem.symbol === (symbol ?? problem.symbol))
        found.set(JSON.stringify([problem.session, problem.symbol, problem.about]), problem);
    }
  }
  // To accept a day's actions must not join two companies in passing.
  const errors = [...found.values()].filter(({ severity }) => severity === "error");
  return [...found.values()].filter(
    (problem) => errors.length === 0 || errors.includes(problem) || problem.rule === DRIFT,
  );
}

/** Records the decision on `problems`, which the next build of their judges then follows. */
export async function recordJudged(
  ports: Ports,
  dataset: string,
  problems: DerivedProblem[],
  { command, reason, by, symbol, keep }: DecisionRequest,
): Promise<Receipt> {
  let at = ports.now();
  const placed = problems.flatMap((problem) => problem.about!.datasets.map((home) => ({ home, problem })));
  for (const [home, own] of groupBy(placed, ({ home }) => home)) {
    const decisions = own.map(({ problem: { session, symbol, about } }): SliceDecision => {
      return { action: keep ? "keep" : "load", session, symbol, hash: about!.hash };
    });
    const rulings = await putDoc(ports.store, decisions);
    const body = { command, reason, by, ...(symbol !== undefined && { symbol }), rulings };
    at = (await commit(ports, judgedLog(home), [WHOLE], async () => [body]))[0]!.knownAt;
  }
  const effects = problems.map(({ session, symbol, rule, severity }): Receipt["effects"][0] => {
    const effect = keep || severity === "warning" || rule === DRIFT ? "silenced" : "applied";
    return { effect, session: formatSession(session), symbol, rows: effect === "applied" ? 1 : 0, rules: [rule] };
  });
  return { dataset, command, reason, by, at: formatTime(at), effects };
}
