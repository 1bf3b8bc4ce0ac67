/** The actions that a later list has left out, sought in all of a source's history. Its own rules see only a few weeks. */

import { revisionLog } from "../../dataset/logs.ts";
import type { Ports } from "../../dataset/ports.ts";
import { spotKey } from "../../dataset/problem.ts";
import { sliceKey } from "../../dataset/provenance.ts";
import { droppedFromLists } from "../../kinds/actions/lists.ts";
import { readCompact } from "../../partition/stored-provenance.ts";
import { readSummaries } from "../../partition/summary.ts";
import { listHeads } from "../../store/commit.ts";
import type { Input } from "../kind.ts";
import type { SourceRemark } from "./history.ts";

/** Whether its files' names can differ in more than a symbol. */
export function mayBeResent({ settings }: Input): boolean {
  const paths = "source" in settings ? settings.source.path : [];
  return paths.length > 1 || paths.some((path) => /[{*]/.test(path.replaceAll("{symbol}", "")));
}

export async function readDropped(ports: Ports, source: string): Promise<SourceRemark[]> {
  const heads = [...(await listHeads(ports, revisionLog(source))).values()];
  const provenances = await readCompact(ports, source, heads);
  const dropped = droppedFromLists(provenances.flatMap(({ versions }) => versions));
  if (dropped.size === 0) return [];
  // What a person has confirmed in its own dataset does not ask again.
  const summaries = await readSummaries(ports.store, heads);
  const confirmed = new Set(summaries.flatMap(({ overruled = [] }) => overruled.map(spotKey)));
  return provenances
    .flatMap(({ loaded }) => loaded)
    .flatMap((version) => {
      const { symbol, session, topic } = version;
      const lackedBy = dropped.get(sliceKey(version));
      return lackedBy && !confirmed.has(spotKey(version)) ? [{ source, symbol, session, topic, lackedBy }] : [];
    })
    .sort((a, b) => a.session - b.session);
}
