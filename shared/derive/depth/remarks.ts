/** What the manifest says of a book's sessions beyond their rows. */

import type { Span } from "../../base/span.ts";
import { type Revision, revisionLog, type Summary } from "../../dataset/logs.ts";
import type { Ports } from "../../dataset/ports.ts";
import type { StoredProblem } from "../../dataset/problem.ts";
import { readDecisionsInForce } from "../../partition/decided.ts";
import { firstDayOf, readSummaries } from "../../partition/summary.ts";
import { readHeads, readPasts } from "../../store/commit.ts";
import type { Entry } from "../../store/ports.ts";
import { partitioning } from "../../table/partitioning.ts";
import type { DepthSettings, Lack, Remark } from "./settings.ts";
import { sessionsBefore } from "./slices.ts";

const FAULTS = ["sequence-gap", "unknown-order", "earlier-orders"];

/** For each span, the remarks on the sessions that it reads, if there are any. */
export async function remarksOn(
  ports: Ports,
  settings: Pick<DepthSettings, "shape" | "lookback" | "from">,
  spans: Span[],
): Promise<(Remark[] | undefined)[]> {
  const reached = spans.map(({ from }) => [from, ...sessionsBefore(settings, from).map(({ day }) => day)]);
  const names = [...new Set(reached.flat())].map((day) => partitioning("day").of(day));
  const heads = (await readHeads(ports, revisionLog(settings.from), names)).flatMap((head) => head ?? []);
  const remarks: Remark[] = [];
  for (const [i, summary] of (await readSummaries(ports.store, heads)).entries()) {
    const { findings, extracts, unloaded = [] } = summary;
    const gaps = [...findings, ...(await acceptedIn(ports, settings.from, heads[i]!, summary))].filter(lackOf);
    const lacks = gaps.filter(({ symbol }) => !symbol).map(lackOf);
    const lack = (["part", "hours"] as const).find((own) => lacks.includes(own)) ?? (extracts && "extract");
    const partial = [...new Set(gaps.flatMap(({ symbol }) => symbol || []))];
    const faulted = [...new Set(findings.flatMap(({ rule, symbol }) => (FAULTS.includes(rule) && symbol) || []))];
    const lacking: Partial<Remark> = { ...(lack && { lack }), ...(partial.length > 0 && { partial }) };
    if (lack || partial.length + unloaded.length + faulted.length > 0)
      remarks.push({ day: firstDayOf(heads[i]!.name), ...lacking, unloaded, faulted });
  }
  return reached
    .map((days) => days.flatMap((day) => remarks.find((remark) => remark.day === day) ?? []))
    .map((own) => (own.length > 0 ? own : undefined));
}

/** A symbol with no row at all takes nothing from the other books. */
function lackOf({ rule, lacksOnly }: StoredProblem): Lack | undefined {
  if (rule !== "incomplete-session" || lacksOnly === "symbols") return undefined;
  return lacksOnly ?? "part";
}

/**
 * To accept a gap does not fill it. A decision names no rule, so that is looked up: a session's in the entries with these
 * rows, and a slice's in any, since it had not loaded then.
 */
async function acceptedIn(
  ports: Ports,
  book: string,
  head: Entry<Revision>,
  { overruled = [] }: Summary,
): Promise<StoredProblem[]> {
  const { inputs, revision } = head.body;
  if (inputs.decisions === 0) return [];
  const [inForce] = await readDecisionsInForce(ports, book, [{ name: head.name, upTo: inputs.decisions }]);
  const [past] = await readPasts(ports, revisionLog(book), [head]);
  const stands = ({ symbol }: StoredProblem, seq: number): boolean =>
    symbol ? overruled.some((own) => own.symbol === symbol) : seq >= revision;
  return (await readSummaries(ports.store, past!)).flatMap(({ findings }, i) =>
    findings.filter((found) => inForce!.on(found) && stands(found, past![i]!.seq)),
  );
}
