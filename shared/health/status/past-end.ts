/** What a vendor has sent that `end` leaves out. It is no gap, so nothing else would show it. */

import { sum } from "../../base/collections.ts";
import { settledLog } from "../../dataset/logs.ts";
import type { Ports } from "../../dataset/ports.ts";
import { currentDataset } from "../../kinds/recorded.ts";
import { listHeads } from "../../store/commit.ts";

/** The rows of the files that were read, and the files whose names are too late for them to be. */
export async function pastEnd(ports: Ports, name: string): Promise<{ rows: number; files: string[] }> {
  const dataset = await currentDataset(ports, name);
  if (!dataset) return { rows: 0, files: [] };
  const { pattern, end, kind, settings, recorded } = dataset;
  const marks = await listHeads(ports, settledLog(name, recorded.epoch));
  const wants = (file: string): boolean =>
    kind.everySession && !marks.has(file) && (pattern.match(file)?.span?.from ?? end) > end;
  const listed = await ports.source(name, settings).list({ prefixes: pattern.prefixes(), depth: pattern.depth, wants });
  const rows = sum(marks.values(), ({ body }) => body.steps.droppedBy.end ?? 0);
  return { rows, files: listed.map((file) => file.name).sort() };
}
