/** What the manifest says of a book's sessions beyond their rows. */

import type { Span } from "../../base/span.ts";
import { type Revision, revisionLog } from "../../dataset/logs.ts";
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
  for (const [i, { findings, extracts, unloaded = [] }] of (await readSummaries(ports.store, heads)).entries()) {
    const lacks = [...findings, ...(await acceptedIn(ports, settings.from, heads[i]!))].map(lackOf);
    const lack = (["part", "hours"] as const).find((own) => lacks.includes(own)) ?? (extracts && "extract");
    const faulted = [...new Set(findings.flatMap(({ rule, symbol }) => (FAULTS.includes(rule) && symbol) || []))];
    if (lack || unloaded.length + faulted.length > 0)
      remarks.push({ day: firstDayOf(heads[i]!.name), ...(lack && { lack }), unloaded, faulted });
  }
  return reached
    .map((days) => days.flatMap((day) => remarks.find((remark) => remark.day === day) ?? []))
    .map((own) => (own.length > 0 ? own : undefined));
}

/** A symbol with no row at all takes nothing from the other books. */
function lackOf({ rule, symbol, lacksOnly }: StoredProblem): Lack | undefined {
  if (rule !== "incomplete-session" || symbol || lacksOnly === "symbols") return undefined;
  return lacksOnly ?? "part";
}

/** To accept a gap does not fill it. A decision names no rule, so that is looked up in the entries with these rows. */
async function acceptedIn(ports: Ports, book: string, head: Entry<Revision>): Promise<StoredProblem[]> {
  const { inputs, revision } = head.body;
  if (inputs.decisions === 0) return [];
  const [inForce] = await readDecisionsInForce(ports, book, [{ name: head.name, upTo: inputs.decisions }]);
  const [past] = await readPasts(ports, revisionLog(book), [head]);
  const summaries = await readSummaries(
    ports.store,
    past!.filter(({ seq }) => seq >= revision),
  );
  return summaries.flatMap(({ findings }) => findings.filter((found) => inForce!.on(found)));
}
