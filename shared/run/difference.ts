/** How the loaded rows of a dataset differ between two states of a lake. */

import { formatDay } from "../base/day.ts";
import { count, some } from "../base/text.ts";
import { decisionLog, type Revision, revisionLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { changesBetween, type Provenance, type SliceVersion, sliceKey } from "../dataset/provenance.ts";
import { datasetAt } from "../kinds/recorded.ts";
import { readDecisionsInForce } from "../partition/decided.ts";
import { readProvenance } from "../partition/stored-provenance.ts";
import { listHeads, readHead } from "../store/commit.ts";
import type { Entry } from "../store/ports.ts";

export interface Tally {
  slices: number;
  rows: number;
  /** The first few, as `SYMBOL SESSION`. */
  examples: string[];
}

export interface Difference extends Record<"added" | "changed" | "removed", Tally> {
  /** Those of `added` that a person had retracted, and that come back only because they are judged anew. */
  unretracted?: Tally;
}

const EXAMPLES = 5;

const tally = (): Tally => ({ slices: 0, rows: 0, examples: [] });

function note(into: Tally, { symbol, session, rows }: SliceVersion): void {
  into.slices++;
  into.rows += rows;
  if (into.examples.length < EXAMPLES) into.examples.push(`${symbol} ${formatDay(session)}`);
}

export async function differenceBetween(before: Ports, after: Ports, dataset: string): Promise<Difference> {
  const difference: Difference = { added: tally(), changed: tally(), removed: tally() };
  const old = await listHeads(before, revisionLog(dataset));
  const judgingOf = async (ports: Ports, { body }: Entry<Revision>): Promise<number | undefined> =>
    (await datasetAt(ports, dataset, body.settings.seq)).settings.judgingVersion;
  for (const [partition, entry] of await listHeads(after, revisionLog(dataset))) {
    const head = old.get(partition);
    if (entry.body.file?.sha256 === head?.body.file?.sha256) continue;
    const [was, is] = [await readProvenance(before, dataset, head), await readProvenance(after, dataset, entry)];
    const isAfresh = head !== undefined && head.body.settings.epoch !== entry.body.settings.epoch;
    // Rows that only gain a column with a new release have not changed.
    const detail = !isAfresh || (await judgingOf(before, head)) === (await judgingOf(after, entry));
    const retracted = isAfresh ? await retractedIn(before, dataset, partition, was) : undefined;
    for (const change of changesBetween(was.loaded, is.loaded, { detail })) {
      const version = (change.before ?? change.after)!;
      note(difference[!change.before ? "added" : !change.after ? "removed" : "changed"], version);
      if (change.before || !retracted?.has(sliceKey(version))) continue;
      difference.unretracted ??= tally();
      note(difference.unretracted, version);
    }
  }
  return difference;
}

/** The slices that a decision keeps out of a partition. */
async function retractedIn(
  ports: Ports,
  dataset: string,
  name: string,
  { versions }: Provenance,
): Promise<Set<string>> {
  const upTo = (await readHead(ports, decisionLog(dataset), name))?.seq ?? 0;
  const [inForce] = await readDecisionsInForce(ports, dataset, [{ name, upTo }]);
  const retracted = versions.filter((version) => inForce!.on(version) === "remove");
  return new Set(retracted.map((version) => sliceKey(version)));
}

export function describeDifference(difference: Difference): string[] {
  return (Object.entries(difference) as [string, Tally][]).flatMap(([key, { slices, rows, examples }]) => {
    const what = key === "unretracted" ? "back after being retracted" : key;
    const more = slices > examples.length ? ", …" : "";
    return slices === 0
      ? []
      : [`${count(rows, "row")} in ${count(slices, "slice")} ${what}: ${some(examples, String, EXAMPLES)}${more}`];
  });
}
