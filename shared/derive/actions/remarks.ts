/** What the datasets of actions found when they loaded them, as far as it bears on applying them. */

import { groupBy } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import { revisionLog } from "../../dataset/logs.ts";
import type { Ports } from "../../dataset/ports.ts";
import type { Remark } from "../../kinds/actions/remarks.ts";
import { type ActionType, TOPICS } from "../../kinds/actions/settings.ts";
import { currentDataset } from "../../kinds/recorded.ts";
import { readReview } from "../../partition/review.ts";
import { readSummaries } from "../../partition/summary.ts";
import { listHeads } from "../../store/commit.ts";
import { type Court, command, raise } from "./doubts.ts";
import { isTrusted, type SourceRemark, type Stated } from "./history.ts";

export async function readRemarks(ports: Ports, sources: string[]): Promise<SourceRemark[]> {
  const ofSource = async (source: string): Promise<SourceRemark[]> => {
    const heads = [...(await listHeads(ports, revisionLog(source))).values()];
    const dataset = await currentDataset(ports, source);
    const summaries = await readSummaries(ports.store, heads);
    const written = summaries.flatMap(({ remarks = [] }) => remarks as Remark[]);
    const reviewed = (dataset ? await readReview(ports, dataset, heads, summaries) : [])
      .flat()
      .filter(({ severity }) => severity === "error")
      .map(({ symbol, session, topic, rule }): Remark => ({ symbol, session, topic, doubt: rule }));
    const all = [...written, ...reviewed].sort((a, b) => a.session - b.session);
    const first = new Map<string, string>();
    return all.flatMap(({ currency, ...remark }): SourceRemark[] => {
      if (currency && !first.has(remark.symbol)) first.set(remark.symbol, currency);
      const usual = first.get(remark.symbol)!;
      if (currency && currency !== usual) return [{ ...remark, source, currency, usual }];
      return remark.doubt || remark.isVouched ? [{ ...remark, source }] : [];
    });
  };
  return (await Promise.all(sources.map(ofSource))).flat();
}

/** An action of no known type, such as a rights issue, counts as something that was handed out. */
export function typeOf({ topic }: Remark): ActionType {
  return TOPICS[topic] ?? "spinoff";
}

/** Gives each action the remarks of the sources that state it. */
export function withRemarks<A extends Omit<Stated, "remarks">>(actions: A[], remarks: SourceRemark[]): (A & Stated)[] {
  const key = (symbol: string, day: Day, type: ActionType): string => `${day}/${type}/${symbol}`;
  const byAction = groupBy(remarks, (remark) => key(remark.symbol, remark.session, typeOf(remark)));
  return actions.map((action) => {
    const own = byAction.get(key(action.symbol, action.day, action.type)) ?? [];
    return { ...action, remarks: own.filter(({ source }) => action.sources.includes(source)) };
  });
}

/** Reports an action that its own dataset holds in doubt. It is settled there. */
export function reportRefused(court: Court, action: Stated): void {
  const { day: session, symbol } = action;
  const remark = action.remarks.find(({ doubt, isSilenced }) => doubt && !isSilenced);
  if (!remark || isTrusted(action) || !court.isUsed(action)) return;
  const { source, doubt, topic } = remark;
  const message = `${source} has the error ${doubt} on this ${TOPICS[topic] ?? "action"}. It is not applied`;
  const retract = command("retract", source, { session, symbol }, TOPICS[topic] ?? "other");
  const remedy = `Settle that error, which barlake status ${source} shows. If there was no such action, run: ${retract}.`;
  court.problems.push({ session, symbol, rule: "refused-action", severity: "error", message, remedy });
}

/** The rule of loading sees only the payments in one file, or in weeks near each other. */
export function doubtCurrency(court: Court, action: Stated): void {
  const foreign = action.remarks.filter(({ currency }) => currency);
  if (foreign.length < action.sources.length || !isTrusted(action)) return;
  const { currency, usual, source } = foreign[0]!;
  const evidence = `is paid in ${currency}, and the symbol's first payment in ${usual}`;
  raise(court, {
    action,
    rule: "foreign-currency",
    evidence,
    hint: `Set currency on ${source} to that of the prices.`,
  });
}
