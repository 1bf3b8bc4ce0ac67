/** A false dividend may share its day with a true split, so `retract` can take one type of action at a time. */

import { groupBy } from "../base/collections.ts";
import { formatDay } from "../base/day.ts";
import { UsageError } from "../base/errors.ts";
import { spotKey } from "../dataset/problem.ts";
import type { Proposal } from "./proposal.ts";
import type { Deciding } from "./request.ts";

export function topicOf({ dataset: { name, kind }, request: { type } }: Deciding): number | undefined {
  if (type === undefined) return undefined;
  if (!kind.types) throw new UsageError(`--type is for actions, which ${name} does not hold.`);
  if (!kind.types.includes(type)) throw new UsageError(`--type must be one of ${kind.types.join(", ")}.`);
  return kind.types.indexOf(type);
}

/** Whoever follows the remedy for one action does not mean the sound ones of its day. With no symbol, all are meant. */
export function refuseSeveralTypes({ dataset: { kind }, request }: Deciding, retracted: Proposal["retracted"]): void {
  if (!kind.types || request.symbol === undefined) return;
  const several = [...groupBy(retracted, spotKey).values()].find(
    (own) => new Set(own.map(({ hasProblem }) => hasProblem)).size > 1,
  );
  if (!several) return;
  const options = several.map(({ topic }) => `--type ${kind.types![topic]}`).join(" or ");
  const { symbol, session } = several[0]!;
  throw new UsageError(
    `${symbol} has several actions on ${formatDay(session)}. Say which to retract, with ${options}.`,
  );
}
