/** What people have decided about the problems of judged actions, and about drift. */

import type { Day } from "../base/day.ts";
import { fingerprintText } from "../base/hash.ts";
import { type Decision, decisionLog, type SliceDecision } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { valueKey } from "../dataset/problem.ts";
import { standingDecisions } from "../partition/decided.ts";
import { type Log, readPast } from "../store/commit.ts";
import { readDocs } from "../store/doc.ts";
import { WHOLE } from "../table/partitioning.ts";

/**
 * It has the one name `WHOLE`. A decision on an action is kept under each dataset that states it, so that it holds
 * wherever the action is used. One on bars, such as a silence, or on drift is kept under the derived dataset that reported it.
 */
export function judgedLog(dataset: string): Log<Decision> {
  return decisionLog(`${dataset}.judged`);
}

/** For `Builder.consult`: those in force under any of `datasets`, or undefined if there are none. */
export async function readRulings(ports: Ports, datasets: string[]): Promise<SliceDecision[] | undefined> {
  const entries = await Promise.all(datasets.map((dataset) => readPast(ports, judgedLog(dataset), WHOLE)));
  const docs = entries.flat().map(({ body }) => body.rulings);
  return docs.length === 0 ? undefined : [...standingDecisions((await readDocs(ports.store, docs)).flat()).values()];
}

/** What a decision is about. The rule is part of it: to accept a large dividend is not to accept its being sent twice. */
export interface Subject {
  session: Day;
  symbol: string;
  hash: number;
}

export function subjectOf(rule: string, session: Day, symbol: string, ...values: (string | number)[]): Subject {
  const written = values.map((value) => (typeof value === "number" ? value.toPrecision(9) : value));
  return { session, symbol, hash: fingerprintText([rule, ...written].join("/")) };
}

/** `load` after `accept`, and `keep` after `accept --keep`. */
export type Ruling = (subject: Subject) => SliceDecision["action"] | undefined;

export function rulingOf(decisions: SliceDecision[] = []): Ruling {
  const standing = standingDecisions(decisions);
  return (subject) => standing.get(valueKey(subject))?.action;
}
