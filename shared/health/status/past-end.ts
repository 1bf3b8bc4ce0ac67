/** What a vendor has sent that `end` leaves out. It is no gap, so nothing else would show it. */

import { sum } from "../../base/collections.ts";
import { count, some } from "../../base/text.ts";
import { settledLog } from "../../dataset/logs.ts";
import type { Ports } from "../../dataset/ports.ts";
import { currentDataset } from "../../kinds/recorded.ts";
import { listHeads } from "../../store/commit.ts";

export interface PastEnd {
  /** Of the files that were read. */
  rows: number;
  /** Those whose names are too late for them to be read. */
  files: string[];
}

/** Without `listsInbox`, it reads the manifest alone and finds no files. */
export async function pastEnd(ports: Ports, name: string, listsInbox = true): Promise<PastEnd> {
  const dataset = await currentDataset(ports, name);
  if (!dataset) return { rows: 0, files: [] };
  const { pattern, end, kind, settings, recorded } = dataset;
  const marks = await listHeads(ports, settledLog(name, recorded.epoch));
  const wants = (file: string): boolean =>
    kind.everySession && !marks.has(file) && (pattern.match(file)?.span?.from ?? end) > end;
  const search = { prefixes: pattern.prefixes(), depth: pattern.depth, wants };
  const listed = listsInbox ? await ports.source(name, settings).list(search) : [];
  const rows = sum(marks.values(), ({ body }) => body.steps.droppedBy.end ?? 0);
  return { rows, files: listed.map((file) => file.name).sort() };
}

export function describePastEnd({ end, rows, files }: PastEnd & { end: string }): string {
  const left = [rows > 0 && count(rows, "row"), files.length > 0 && `${count(files.length, "file")} (${some(files)})`];
  return `end: ${end} leaves out ${left.filter(Boolean).join(" and ")}. Remove it if whole sessions follow.`;
}
