/** How the loaded rows of a dataset differ between two states of a lake. */

import { formatDay } from "../base/day.ts";
import { count, some } from "../base/text.ts";
import { revisionLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { changesBetween } from "../dataset/provenance.ts";
import { readProvenance } from "../partition/stored-provenance.ts";
import { listHeads } from "../store/commit.ts";

export interface Tally {
  slices: number;
  rows: number;
  /** The first few, as `SYMBOL SESSION`. */
  examples: string[];
}

export type Difference = Record<"added" | "changed" | "removed", Tally>;

const EXAMPLES = 5;

export async function differenceBetween(before: Ports, after: Ports, dataset: string): Promise<Difference> {
  const tally = (): Tally => ({ slices: 0, rows: 0, examples: [] });
  const difference = { added: tally(), changed: tally(), removed: tally() };
  const old = await listHeads(before, revisionLog(dataset));
  for (const [partition, entry] of await listHeads(after, revisionLog(dataset))) {
    if (entry.body.file?.sha256 === old.get(partition)?.body.file?.sha256) continue;
    const [was, is] = [
      await readProvenance(before, dataset, old.get(partition)),
      await readProvenance(after, dataset, entry),
    ];
    for (const change of changesBetween(was.loaded, is.loaded, {
      detail: entry.body.settings.epoch === old.get(partition)?.body.settings.epoch,
    })) {
      const into = difference[!change.before ? "added" : !change.after ? "removed" : "changed"];
      const { symbol, session, rows } = (change.before ?? change.after)!;
      into.slices++;
      into.rows += rows;
      if (into.examples.length < EXAMPLES) into.examples.push(`${symbol} ${formatDay(session)}`);
    }
  }
  return difference;
}

export function describeDifference(difference: Difference): string[] {
  return Object.entries(difference).flatMap(([what, { slices, rows, examples }]) => {
    const more = slices > examples.length ? ", …" : "";
    return slices === 0
      ? []
      : [`${count(rows, "row")} in ${count(slices, "slice")} ${what}: ${some(examples, String, EXAMPLES)}${more}`];
  });
}
